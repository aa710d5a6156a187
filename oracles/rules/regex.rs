//! regex against regex-lite: whether a pattern is valid, and where it first matches.
//! The input is the pattern, a newline and the haystack.

/// Keeps a pattern such as `a{999}{999}` from taking seconds to compile.
const SIZE_LIMIT: usize = 1 << 18;

#[derive(Debug, PartialEq)]
struct Match {
    start: usize,
    end: usize,
}

/// The two crates have the same interface but share no trait.
macro_rules! first_match {
    ($library:ident) => {
        |input: &str| {
            // regex-lite does not claim Unicode classes or case folding.
            input.is_ascii().then(|| {
                let (pattern, haystack) = input.split_once('\n').unwrap_or((input, ""));
                let regex = $library::RegexBuilder::new(pattern).size_limit(SIZE_LIMIT).build();
                regex.map(|it| {
                    it.find(haystack).map(|at| Match { start: at.start(), end: at.end() })
                })
            })
        }
    };
}

dissent::main!(
    dissent::Oracle::text()
        .reference("regex", first_match!(regex))
        .side("regex-lite", first_match!(regex_lite))
        .any_error_agrees()
        .known_error(
            "unsupported",
            "regex-lite names the syntax that it leaves out",
            "regex-lite",
            "not supported"
        )
        .known_error(
            "bytes_mode",
            "regex-lite ignores the u flag",
            "regex",
            "can match invalid UTF-8"
        )
        .known_error(
            "size_limit",
            "the two limits measure different things",
            "regex",
            "exceeds size limit"
        )
        .known_error(
            "lite_size_limit",
            "the two limits measure different things",
            "regex-lite",
            "exceeded size limit"
        )
        .known_error(
            "nesting_limit",
            "regex-lite allows 50 levels, and regex 250",
            "regex-lite",
            "too much nesting"
        )
);
