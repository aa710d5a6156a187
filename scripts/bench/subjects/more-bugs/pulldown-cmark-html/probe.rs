pub fn probe(data: &[u8]) -> String {
    let Ok(text) = std::str::from_utf8(data) else { return "not utf-8".into() };
    let mut html = String::new();
    subject::html::push_html(&mut html, subject::Parser::new(text));
    html
}
