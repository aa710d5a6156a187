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
);
