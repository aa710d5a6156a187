//! regex against regex-lite: whether a pattern is valid, and the groups of each of its matches.
//! The input is the pattern, a newline and the haystack.

use std::sync::LazyLock;

use regex::Regex;

/// Keeps a pattern such as `a{999}{999}` from taking seconds to compile.
const SIZE_LIMIT: usize = 1 << 18;

/// The syntax that both crates claim, over few letters, so that patterns often match.
const GRAMMAR: &[(&str, &[&str])] = &[
    ("input", &["<choice>\n<haystack>"]),
    ("choice", &["<sequence>", "<sequence>", "<sequence>|<choice>", "<sequence>|", "|<sequence>"]),
    ("sequence", &["<item>", "<item><sequence>"]),
    ("item", &["<atom>", "<atom>", "<atom><repeat>", "<atom><repeat>?", "<look>", "(?<flags>)"]),
    ("atom", &["<letter>", "<letter><letter>", ".", "<class>", "<escape>", "<group>", "<group>"]),
    (
        "group",
        &["(<choice>)", "(?:<choice>)", "(?<flags>:<choice>)", "(?P<<<letter>><choice>)", "()"],
    ),
    ("repeat", &["*", "+", "?", "{<count>}", "{<count>,}", "{<count>,<count>}"]),
    ("count", &["0", "1", "2", "3"]),
    ("flags", &["<flag>", "-<flag>", "<flag><flag>"]),
    ("flag", &["i", "m", "s", "x", "U", "R"]),
    ("look", &["^", "$", r"\A", r"\z", r"\b", r"\B", r"\<<", r"\>", r"\b{<edge>}"]),
    ("edge", &["start", "end", "start-half", "end-half"]),
    ("class", &["[<members>]", "[^<members>]"]),
    ("members", &["<member>", "<member><members>"]),
    ("member", &["<letter>", "a-<letter>", "0-z", "<escape>", "[:<name>:]", "[:^<name>:]", "-"]),
    ("name", &["alpha", "digit", "lower", "upper", "space", "blank", "punct", "word", "cntrl"]),
    (
        "escape",
        &[r"\d", r"\D", r"\s", r"\S", r"\w", r"\W", r"\n", r"\r", r"\x41", r"\x{62}", r"\."],
    ),
    ("letter", &["a", "a", "b", "b", "c"]),
    ("haystack", &["", "<byte>", "<byte><haystack>", "<byte><byte><byte><haystack>"]),
    ("byte", &["a", "a", "a", "b", "b", "c", "A", "0", " ", ".", "\n", "\r"]),
];

/// How many matches are compared.
const MATCHES: usize = 32;

/// In a pattern: the flag `i`, and a range from before the end of the capitals to the small letters.
static FOLDS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\(\?[a-zA-Z]*i").unwrap());
static BOTH_CASES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\x00-Z]-[a-\x7f]").unwrap());

#[derive(Debug, PartialEq)]
struct Match {
    start: usize,
    end: usize,
    groups: Vec<Option<(usize, usize)>>,
}

/// The two crates have the same interface but share no trait.
macro_rules! matches_of {
    ($library:ident) => {
        |input: &str| {
            // regex-lite does not claim Unicode classes or case folding.
            input.is_ascii().then(|| {
                let (pattern, haystack) = input.split_once('\n').unwrap_or((input, ""));
                let regex = $library::RegexBuilder::new(pattern).size_limit(SIZE_LIMIT).build();
                regex.map(|it| {
                    // Where `find` and `captures` take different engines, each is compared.
                    let all = it.find_iter(haystack).zip(it.captures_iter(haystack)).take(MATCHES);
                    Vec::from_iter(all.map(|(whole, groups)| Match {
                        start: whole.start(),
                        end: whole.end(),
                        groups: groups.iter().map(|it| Some((it?.start(), it?.end()))).collect(),
                    }))
                })
            })
        }
    };
}

dissent::main!(
    dissent::Oracle::text()
        .reference("regex", matches_of!(regex))
        .side("regex-lite", matches_of!(regex_lite))
        .any_error_agrees()
        .grammar(GRAMMAR)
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
        .known_error(
            "unicode_off",
            "regex-lite ignores the u flag",
            "regex",
            "Unicode not allowed here"
        )
        .cause("flags_repeated", "regex-lite", |input, all| {
            let error = all.error("regex").unwrap_or_default();
            input.contains("(?") && error.contains("repetition operator missing expression")
        })
        .cause("escaped_letter_in_range", "regex-lite", |input, all| {
            FOLDS.is_match(input)
                && all.error("regex-lite").is_some_and(|it| it.contains("single character"))
        })
        .cause("negated_before_folded", "regex-lite", |input, _| {
            FOLDS.is_match(input)
                && ["[:^lower:]", "[:^upper:]"].iter().any(|it| input.contains(it))
        })
        .cause("range_folded_in_part", "regex-lite", |input, _| {
            FOLDS.is_match(input) && BOTH_CASES.is_match(input)
        })
);
