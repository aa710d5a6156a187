//! libyara as the reference for other engines: whether rules are valid, which match, and where their
//! strings do. The input is one line of data, in which `~` stands for a zero byte, and then the rules.

use std::collections::BTreeMap;

use dissent::{Answers, Oracle, Text};

const GRAMMAR: &[(&str, &[&str])] = &[
    (
        "input",
        &[
            "<data>\nrule r { <body> }",
            "<data>\n<kind> rule q { <body> } rule r { condition: <not>q }",
        ],
    ),
    ("data", &["<chunk>", "<chunk><data>", "<chunk><chunk><data>"]),
    ("chunk", &["a", "a", "b", "ab", "abc", "A", " ", "~", "a~b~", "`c", "YWJj", "0"]),
    ("kind", &["", "private", "global"]),
    ("not", &["", "not "]),
    (
        "body",
        &[
            "strings: $a = <string> condition: $a",
            "strings: $a = <string> $b = <string> condition: any of them and <test>",
            "condition: <number> <order> <number>",
        ],
    ),
    (
        "string",
        &[
            "\"<text>\"<modifiers>",
            "{ <byte><hex> <byte> }",
            "/<choice>/<flags><shared>",
            "/<choice>/",
        ],
    ),
    ("text", &["a", "ab", "abc", "B", "a b", "\\x00", "<text><text>"]),
    (
        "modifiers",
        &["<shared>", "<shared><shared>", " xor", " xor(1-2) wide", " base64", " base64wide"],
    ),
    ("shared", &["", " nocase", " wide", " ascii wide", " fullword", " private"]),
    ("byte", &["61", "61", "62", "63", "00", "6?", "?1", "??", "~61"]),
    (
        "hex",
        &[
            "",
            " <byte><hex>",
            " [<small>]<hex>",
            " [<small>-3]<hex>",
            " [-]",
            " ( <byte> | <byte> <byte> )<hex>",
        ],
    ),
    ("flags", &["", "i", "s"]),
    ("choice", &["<sequence>", "<sequence>", "<sequence>|<choice>"]),
    ("sequence", &["<item>", "<item><sequence>"]),
    ("item", &["<atom>", "<atom>", "<atom><repeat>", "\\b", "\\B", "^", "$"]),
    ("atom", &["a", "a", "b", "ab", ".", "[ab]", "[^a]", "\\w", "\\s", "\\x00", "(<choice>)"]),
    ("repeat", &["*", "+", "?", "*?", "+?", "{<small>}", "{<small>,}", "{,2}", "{1,2}?"]),
    (
        "test",
        &["<term>", "not <term>", "defined <number>", "(<test> or <test>)", "(<test> and <test>)"],
    ),
    (
        "term",
        &[
            "$a",
            "$b at <number>",
            "$a in (<number>..<number>)",
            "<number> <order> <number>",
            "<many> of them",
            "<many> of ($a, $b) in (<number>..<number>)",
            "<many> of them at <number>",
            "for <many> of them : (# <order> <number>)",
            "for <many> i in (<small>..#a) : (@a[i] <order> <number>)",
            "for <many> i in (<number>, 2) : (i <order> <number>)",
            "\"<text>\" <holds> \"<text>\"",
            "\"<text>\" matches /<choice>/",
        ],
    ),
    ("many", &["any", "all", "none", "<small>", "#b"]),
    ("holds", &["contains", "icontains", "startswith", "iendswith", "iequals", "<order>"]),
    ("order", &["==", "!=", "<<", ">="]),
    (
        "number",
        &[
            "<small>",
            "<small>",
            "filesize",
            "#a",
            "@b",
            "!a[<number>]",
            "#a in (<small>..<number>)",
            "<read>(<number>)",
            "-<number>",
            "~<number>",
            "(<number> <operator> <number>)",
            "1.5",
            "0x7fffffffffffffff",
        ],
    ),
    ("read", &["uint8", "int8", "uint16", "int16be", "uint32be"]),
    ("operator", &["+", "-", "*", "\\", "%", "&", "|", "^", "<<<<", ">>"]),
    ("small", &["0", "1", "2", "3"]),
];

/// libyara's shortest, in seconds. A side that reaches it abstains, since a rule can loop for long.
pub const TIME_LIMIT: u8 = 1;

#[derive(Debug, PartialEq)]
pub struct Match {
    pub offset: usize,
    pub length: usize,
}

/// For each rule that matches, its strings that do.
pub type Matches = BTreeMap<String, BTreeMap<String, Vec<Match>>>;

/// Nothing for rules that would read a file or use a module.
pub fn split(input: &str) -> Option<(Vec<u8>, &str)> {
    let (data, rules) = input.split_once('\n')?;
    let is_alone = !["import", "include", "\0"].iter().any(|word| rules.contains(word));
    is_alone.then(|| (data.replace('~', "\0").into_bytes(), rules))
}

/// The results of libyara and boreal have the same shape but share no trait.
#[macro_export]
macro_rules! matches_of {
    ($rules:expr, $name:ident, $strings:ident) => {
        $crate::Matches::from_iter($rules.iter().map(|rule| {
            let strings = rule.$strings.iter().filter(|it| !it.matches.is_empty()).map(|string| {
                let all = string.matches.iter().map(|it| $crate::Match { offset: it.offset, length: it.length });
                (string.$name.trim_start_matches('$').to_owned(), all.collect())
            });
            (rule.$name.to_owned(), strings.collect())
        }))
    };
}

fn libyara(input: &str) -> Option<Result<Matches, String>> {
    let (data, source) = split(input)?;
    let compiler = yara::Compiler::new().expect("there is memory").add_rules_str(source);
    match compiler.and_then(|it| Ok(it.compile_rules()?)) {
        Ok(rules) => Some(Ok(matches_of!(
            rules.scan_mem(&data, TIME_LIMIT.into()).ok()?,
            identifier,
            strings
        ))),
        Err(error) => Some(Err(error.to_string())),
    }
}

/// Whether the side refuses the rules in one of these words.
pub fn says(
    side: &'static str,
    words: &'static [&str],
) -> impl Fn(&str, &Answers<Matches>) -> bool {
    move |_, all| all.error(side).is_some_and(|error| words.iter().any(|it| error.contains(it)))
}

/// Whether both engines take the rules, and those have a word of each of these lists.
pub fn uses(
    side: &'static str,
    lists: &'static [&[&str]],
) -> impl Fn(&str, &Answers<Matches>) -> bool {
    move |input, all| {
        let rules = input.split_once('\n').unwrap_or_default().1;
        all.value(side).and(all.value("libyara")).is_some()
            && lists.iter().all(|words| words.iter().any(|it| rules.contains(it)))
    }
}

/// A string of the grammar's at an offset, without spaces.
const FIXED: [&str; 3] = ["$aat", "$bat", "themat"];

/// Whether they differ only in strings of which `few` has one of the matches of `many`.
fn keeps_one_place(few: &Matches, many: &Matches) -> bool {
    let is_kept = |(few, many): (&Vec<Match>, &Vec<Match>)| {
        few == many || matches!(&few[..], [one] if many.contains(one))
    };
    few.keys().eq(many.keys())
        && few.values().zip(many.values()).all(|(few, many)| {
            few.keys().eq(many.keys()) && few.values().zip(many.values()).all(is_kept)
        })
}

/// An engine's matches, or why it refuses the rules, or nothing if it abstains.
pub type Engine = fn(&str) -> Option<Result<Matches, String>>;

/// It has the causes that lie in libyara or in what YARA leaves open.
pub fn oracle(name: &'static str, engine: Engine) -> Oracle<Text, Matches> {
    // Or else libyara is set up again for each input.
    std::mem::forget(yara::Yara::new());
    Oracle::text()
        .reference("libyara", libyara)
        .side(name, engine)
        .any_error_agrees()
        .grammar(GRAMMAR)
        .known_when(
            "fixed_offset",
            "libyara looks for `$a at 1` only there",
            name,
            move |input, all| {
                let both = all.value("libyara").zip(all.value(name));
                FIXED.iter().any(|it| input.replace(' ', "").contains(it))
                    && both.is_some_and(|(few, many)| keeps_one_place(few, many))
            },
        )
        .cause("open_quote_at_the_end", name, move |input, all| {
            // libyara passes over all that follows the quote.
            all.error(name).is_some()
                && libyara(&format!("{input}n ?")).is_some_and(|it| it.is_ok())
        })
        .cause("rule_names_itself", name, says(name, &["unknown identifier"]))
        .cause("empty_matches", name, move |input, all| {
            // What is private or false has no matches to look at.
            let input = input.replace("private", "").replace("condition:", "condition: true or ");
            let both = [libyara, engine].into_iter().filter_map(|it| it(&input)?.ok());
            let strings = both.flat_map(Matches::into_values).flat_map(BTreeMap::into_values);
            all.value(name).and(all.value("libyara")).is_some()
                && strings.flatten().any(|it| it.length == 0)
        })
        .cause(
            "text_matches_at_its_end",
            name,
            uses(name, &[&["matches"], &["$/", "$)", "$|", r"\b", r"\B"]]),
        )
        .cause("ascii_and_wide", name, uses(name, &[&["ascii"], &["wide"]]))
}
