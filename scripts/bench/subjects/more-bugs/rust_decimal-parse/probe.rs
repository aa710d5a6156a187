pub fn probe(data: &[u8]) -> String {
    let Ok(text) = std::str::from_utf8(data) else { return "not utf-8".into() };
    match text.parse::<subject::Decimal>() {
        Ok(number) => format!("{number} scale={}", number.scale()),
        Err(_) => "error".into(),
    }
}
