pub fn probe(data: &[u8]) -> String {
    let Ok(text) = std::str::from_utf8(data) else { return "not utf-8".into() };
    match subject::types::IriStr::new(text) {
        Ok(iri) => format!("{} normalized={}", iri.normalize(), iri.is_normalized()),
        Err(_) => "error".into(),
    }
}
