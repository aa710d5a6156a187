pub fn probe(data: &[u8]) -> String {
    let Ok(text) = std::str::from_utf8(data) else { return "not utf-8".into() };
    let (unicode, status) = subject::domain_to_unicode(text);
    format!("ascii={:?} unicode={:?}", subject::domain_to_ascii(text).ok(), status.ok().map(|()| unicode))
}
