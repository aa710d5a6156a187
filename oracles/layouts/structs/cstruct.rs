//! dissect.cstruct's compiled and interpreted readers, and cstructsharp: whether a definition is
//! valid, what its last struct reads from some bytes, and what that writes again.
//!
//! The bytes are in hex in a comment on the first line, as in `// 01 ff`, and zeros follow them.

use std::collections::BTreeMap;

use dissent::{Answers, Worker};
use serde::Deserialize;

const GRAMMAR: &[(&str, &[&str])] = &[
    ("input", &["//<bytes><bytes><bytes>\n<root>", "//<bytes><bytes><bytes>\n<types>\n<root>"]),
    ("bytes", &[" <byte> <byte>", " <byte> <byte> <byte><bytes>", "<bytes><bytes>"]),
    ("byte", &["00", "01", "02", "03", "41", "7f", "7f", "80", "ff"]),
    (
        "types",
        &[
            "<enum>\n#define N <count>\ntypedef <integer> t;\n<kind> in { <scalar> p; <scalar> q<length>; };",
        ],
    ),
    (
        "enum",
        &[
            "enum e : <integer> { A, B = <count>, C };",
            "flag e : <integer> { A, B = 4, C };",
            "enum e { A = 1 };",
        ],
    ),
    ("kind", &["struct", "union"]),
    (
        "root",
        &[
            "struct root { uint8 n; <a> };",
            "struct root { uint8 n; <a> <b> };",
            "struct root { <bits> uint8 n; <b> };",
        ],
    ),
    ("a", &["<type> a;", "<type> a<length>;", "<bits>", "<kind> { <scalar> x; <scalar> y; } a;"]),
    (
        "b",
        &[
            "<type> b;",
            "<type> b<length>;",
            "<type> b[<sum>];",
            "struct { <scalar> z; };",
            "<integer> *b;",
        ],
    ),
    ("bits", &["<integer> c:<width>; <integer> d:<width>;", "uint16 c:<width>; uint16 d:<width>;"]),
    ("width", &["1", "3", "4", "8"]),
    (
        "type",
        &["<scalar>", "<scalar>", "<scalar>", "<scalar>", "uleb128", "ileb128", "e", "t", "in"],
    ),
    (
        "scalar",
        &[
            "<integer>",
            "<integer>",
            "char",
            "wchar",
            "float",
            "double",
            "uint24",
            "int48",
            "DWORD",
            "unsigned short",
        ],
    ),
    ("integer", &["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]),
    ("length", &["[<count>]", "[<count>]", "[]", "[<count>][<count>]"]),
    ("count", &["0", "1", "2", "3"]),
    ("sum", &["<term>", "<term> <operator> <term>", "(<sum>) & 3"]),
    ("term", &["n", "n", "<count>", "sizeof(<integer>)", "-<count>", "~n & 1", "N"]),
    ("operator", &["+", "-", "*", "/", "%", "&", "|", "^", "<<<<", ">>"]),
];

/// An integer that no float holds is text, as are bytes, by Latin-1.
#[derive(Debug, Deserialize, PartialEq)]
#[serde(untagged)]
enum Member {
    Number(f64),
    Text(String),
    List(Vec<Member>),
    Struct(BTreeMap<String, Member>),
}

#[derive(Debug, Deserialize, PartialEq)]
struct Read {
    value: Member,
    /// In hex, or nothing if the writer refuses.
    written: Option<String>,
}

/// Whether the side refuses the definition in one of these words.
fn says(side: &'static str, words: &'static [&str]) -> impl Fn(&str, &Answers<Read>) -> bool {
    move |_, all| all.error(side).is_some_and(|error| words.iter().any(|it| error.contains(it)))
}

dissent::main!({
    let python = |function| {
        let worker = Worker::python("dissect_side.py", function).install("scripts/install-farm");
        worker.interpreter("../../../target/tools/farm/bin/python")
    };
    let node = Worker::node("cstructsharp_side.mjs", "read").install("scripts/install-farm");
    dissent::Oracle::<_, Read>::text()
        .reference_program("interpreted", python("interpreted"))
        .program("compiled", python("compiled"))
        .program("cstructsharp", node)
        .any_error_agrees()
        .grammar(GRAMMAR)
        .known_error(
            "fixed_unions",
            "cstructsharp needs to know a union's size",
            "cstructsharp",
            "must have fixed storage",
        )
        .known_error(
            "open_arrays",
            "and that of the items of an array without a length",
            "cstructsharp",
            "needs a fixed-size",
        )
        .known_error(
            "negative_length",
            "dissect.cstruct reads no items",
            "cstructsharp",
            "cannot be negative",
        )
        .known_error(
            "ascii",
            "its strings are ASCII, and dissect.cstruct's are bytes",
            "cstructsharp",
            "invalid for its encoding",
        )
        .known_when(
            "straddling",
            "dissect.cstruct starts no new unit for a bit-field",
            "cstructsharp",
            says("interpreted", &["Straddled bit fields"]),
        )
        .known_error(
            "narrow_sums",
            "cstructsharp's expressions have 32 bits",
            "cstructsharp",
            "32-bit range",
        )
        .known_error(
            "short_pointers",
            "its pointers have 63 bits",
            "cstructsharp",
            "Pointer address exceeds",
        )
        .known_error("short_shifts", "the same", "cstructsharp", "shift count must be")
        .known_error(
            "fixed_dimensions",
            "and those of an array of arrays",
            "cstructsharp",
            "Every dimension",
        )
        .known_error(
            "fixed_enums",
            "its enums have a fixed width",
            "cstructsharp",
            "must resolve to a scalar",
        )
        .known_error(
            "lacking_type",
            "each knows other names of types",
            "cstructsharp",
            "Unknown type",
        )
        .known_when(
            "extra_type",
            "the same",
            "cstructsharp",
            says("interpreted", &["Unknown type"]),
        )
        .cause("remainder_rounds_down", "cstructsharp", |text, all| {
            let mut lengths = text.split('[').skip(1).filter_map(|it| it.split(']').next());
            all.value("cstructsharp").is_some()
                && lengths.any(|it| it.contains(['%', '/']) && it.contains(['-', '~']))
        })
        .cause("end_of_array_missed", "cstructsharp", |text, all| {
            text.contains("[]") && says("interpreted", &["bytes, but expected"])(text, all)
        })
        .cause(
            "lax_parser",
            "cstructsharp",
            says(
                "interpreted",
                &["line ", "Unmatched token", "Tokenizer", "Invalid expression", "Duplicate type"],
            ),
        )
        .cause(
            "declarations_unchecked",
            "cstructsharp",
            says(
                "cstructsharp",
                &["Duplicate", "width must be", "recursive struct", "declared as"],
            ),
        )
        .cause("signed_flag_made_positive", "cstructsharp", |text, all| {
            text.replace(' ', "").contains("flage:int") && all.value("cstructsharp").is_some()
        })
        .cause("unit_shared_across_signs", "cstructsharp", |text, _| {
            let kinds = text
                .split(['{', ';'])
                .filter(|it| it.contains(':'))
                .filter_map(|it| it.split_whitespace().next());
            kinds
                .clone()
                .zip(kinds.skip(1))
                .any(|(a, b)| a != b && a.trim_start_matches('u') == b.trim_start_matches('u'))
        })
        .cause("byte_order_of_a_field", "cstructsharp", |text, all| {
            let is_marked =
                |field: &str| field.split('[').next().is_some_and(|it| it.contains(['<', '>']));
            all.value("cstructsharp").and(all.value("interpreted")).is_some()
                && text.split(';').any(is_marked)
        })
        .cause("syntax_unchecked", "cstructsharp", says("cstructsharp", &["invalid syntax"]))
});
