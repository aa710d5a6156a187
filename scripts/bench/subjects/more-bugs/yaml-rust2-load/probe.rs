pub fn probe(data: &[u8]) -> String {
    let Ok(text) = std::str::from_utf8(data) else { return "not utf-8".into() };
    match subject::YamlLoader::load_from_str(text) {
        Ok(documents) => format!("{documents:?}"),
        Err(_) => "error".into(),
    }
}
