/// Input: a byte of options, then one pattern a line, and the haystack on the last line.
pub fn probe(data: &[u8]) -> String {
    let Some((&flags, rest)) = data.split_first() else { return "empty".into() };
    let mut patterns: Vec<&[u8]> = rest.split(|&byte| byte == b'\n').collect();
    let haystack = patterns.pop().unwrap_or_default();
    patterns.retain(|pattern| !pattern.is_empty());
    let searcher =
        subject::AhoCorasickBuilder::new().ascii_case_insensitive(flags & 1 != 0).build(patterns);
    let span = |m: subject::Match| (m.pattern(), m.start(), m.end());
    let plain: Vec<_> = searcher.find_iter(haystack).take(64).map(span).collect();
    let overlapping: Vec<_> = searcher.find_overlapping_iter(haystack).take(64).map(span).collect();
    format!("{plain:?} {overlapping:?}")
}
