//! yara-x against libyara.

use std::time::Duration;

use farm_yara::{Match, Matches, TIME_LIMIT, says, split, uses};

fn yara_x(input: &str) -> Option<Result<Matches, String>> {
    let ((data, source), mut compiler) = (split(input)?, yara_x::Compiler::new());
    if let Err(error) = compiler.enable_includes(false).relaxed_re_syntax(true).add_source(source) {
        return Some(Err(error.title().to_owned()));
    }
    let rules = compiler.build();
    let mut scanner = yara_x::Scanner::new(&rules);
    let found = scanner.set_timeout(Duration::from_secs(TIME_LIMIT.into())).scan(&data).ok()?;
    let rules = found.matching_rules().map(|rule| {
        let strings = rule.patterns().filter(|it| it.matches().len() > 0).map(|string| {
            let all = string
                .matches()
                .map(|it| Match { offset: it.range().start, length: it.range().len() });
            (string.identifier().trim_start_matches('$').to_owned(), all.collect())
        });
        (rule.identifier().to_owned(), strings.collect())
    });
    Some(Ok(rules.collect()))
}

dissent::main!({
    let strict = |oracle: dissent::Oracle<_, _>, (name, words)| {
        oracle.known_error(name, "yara-x refuses more than YARA does", "yara-x", words)
    };
    [
        ("strict_regex", "invalid regular expression"),
        ("reserved_name", "conflicts with an existing identifier"),
        ("strict_types", "wrong type"),
        ("any_prefix", "arbitrary regular expression prefix"),
        ("short_base64", "invalid pattern"),
        ("negative_number", "unexpected negative number"),
        ("number_range", "number out of range"),
    ]
    .into_iter()
    .fold(farm_yara::oracle("yara-x", yara_x), strict)
    .known_repair(
        "word_after_regex",
        "yara-x takes every letter after a regex for a flag",
        |input| {
            let mut spaced = input.to_owned();
            for word in ["condition", "ascii", "wide", "nocase", "fullword", "private"] {
                for end in ['/', 'i', 's'] {
                    spaced = spaced.replace(&format!("{end}{word}"), &format!("{end} {word}"));
                }
            }
            Some(spaced).filter(|it| it != input)
        },
    )
    .known_repair("order_of_flags", "YARA has `i` before `s`", |input| {
        input.contains("/si").then(|| input.replace("/si", "/is"))
    })
    .known_error(
        "extensions",
        "yara-x has more functions, such as int64",
        "libyara",
        "undefined identifier",
    )
    .known_error("wide_literals", "and literals of 64 unsigned bits", "libyara", "integer overflow")
    .known_error(
        "constant_division",
        "only libyara evaluates constants as it compiles",
        "libyara",
        "division by zero",
    )
    .cause("lax_hex", "yara-x", says("libyara", &["invalid hex string"]))
    .cause(
        "lax_syntax",
        "yara-x",
        says("libyara", &["syntax error", "non-ascii", "repeat interval"]),
    )
    .cause("count_exceeded", "yara-x", uses("yara-x", &[&["]{", ".{"]]))
});
