//! Compiles the first line as a pattern and finds it in the rest.

use std::ops::Range;

/// Keeps counted repetitions from making a single input take seconds.
const SIZE_LIMIT: usize = 1 << 18;

fn split(input: &str) -> (&str, &str) {
    input.split_once('\n').unwrap_or((input, ""))
}

pub fn regex(input: &str) -> Result<Option<Range<usize>>, regex::Error> {
    let (pattern, haystack) = split(input);
    let regex = regex::RegexBuilder::new(pattern).size_limit(SIZE_LIMIT).build()?;
    Ok(regex.find(haystack).map(|found| found.range()))
}

pub fn regex_lite(input: &str) -> Result<Option<Range<usize>>, regex_lite::Error> {
    let (pattern, haystack) = split(input);
    let regex = regex_lite::RegexBuilder::new(pattern).size_limit(SIZE_LIMIT).build()?;
    Ok(regex.find(haystack).map(|found| found.range()))
}
