/// Input: `pattern`, a newline, `haystack`.
pub fn probe(data: &[u8]) -> String {
    let Ok(text) = std::str::from_utf8(data) else { return "not utf-8".into() };
    let (pattern, haystack) = text.split_once('\n').unwrap_or((text, ""));
    let Ok(re) = subject::RegexBuilder::new(pattern).size_limit(1 << 18).build() else {
        return "error".into();
    };
    let spans: Vec<_> = re.find_iter(haystack).take(64).map(|m| m.range()).collect();
    format!("{spans:?}")
}
