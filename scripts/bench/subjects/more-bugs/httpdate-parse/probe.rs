pub fn probe(data: &[u8]) -> String {
    let Ok(text) = std::str::from_utf8(data) else { return "not utf-8".into() };
    match subject::parse_http_date(text) {
        Ok(time) => subject::fmt_http_date(time),
        Err(_) => "error".into(),
    }
}
