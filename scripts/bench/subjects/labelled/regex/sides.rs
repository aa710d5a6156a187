//! Compiles the first line as a pattern and gives the span of its first match in the rest.

/// Keeps counted repetitions from making a single input take seconds.
const SIZE_LIMIT: usize = 1 << 18;

/// Only ASCII is compared, because regex-lite's classes and case folding know no more.
fn split(input: &str) -> Option<(&str, &str)> {
    input.is_ascii().then(|| input.split_once('\n').unwrap_or((input, "")))
}

pub fn regex(input: &str) -> Result<Option<(usize, usize)>, regex::Error> {
    let Some((pattern, haystack)) = split(input) else { return Ok(None) };
    let regex = regex::RegexBuilder::new(pattern).size_limit(SIZE_LIMIT).build()?;
    Ok(regex.find(haystack).map(|found| (found.start(), found.end())))
}

pub fn regex_lite(input: &str) -> Result<Option<(usize, usize)>, regex_lite::Error> {
    let Some((pattern, haystack)) = split(input) else { return Ok(None) };
    let regex = regex_lite::RegexBuilder::new(pattern).size_limit(SIZE_LIMIT).build()?;
    Ok(regex.find(haystack).map(|found| (found.start(), found.end())))
}
