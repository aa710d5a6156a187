//! How a candidate's judgement relates to a disagreement, and the symbols that it is about.

use std::fmt;

use dissent::internal::{Goal, Relation, symbols};
use dissent::{Judgement, Oracle};

#[derive(PartialEq)]
struct Printed(String);

impl fmt::Debug for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Side N gives the Nth answer: `-` abstains, `!` panics, `?` starts an error, and anything else
/// is a value's `Debug` text.
fn judge(answers: &str) -> Judgement {
    let side = |at: usize| {
        move |input: &str| match input.split('|').nth(at).unwrap() {
            "-" => None,
            "!" => panic!("broken"),
            error if error.starts_with('?') => Some(Err(error[1..].to_owned())),
            value => Some(Ok(Printed(value.to_owned()))),
        }
    };
    (Oracle::text().side("a", side(0)).side("b", side(1)))
        .known_error("gap", "not built", "b", "unsupported")
        .known_values("names", "spelling", [("Je", "Jz")])
        .cause("odd", "b", |input, _| input.ends_with("Odd"))
        .build()
        .judge(answers.as_bytes())
}

#[test]
fn a_candidate_is_related_by_its_verdict_and_symbols() {
    use Relation::*;
    let goal = Goal::new(&judge("Load|Store"), b"");
    for (answers, input, expected) in [
        ("Load|Store", "", Same),
        ("Store|Load", "", Same),
        ("Lad|Stoe", "", Same),
        ("Load|Serot", "", Similar),
        ("Load|Jump", "", Similar),
        ("Load|Jump", "a JUMP", Same),
        ("Call|Jump", "jump", Similar),
        ("1|2", "", Different),
        ("Load|?", "", Different),
        ("Load|Load", "", Accepted { preserves: true }),
        ("Store|Store", "", Accepted { preserves: false }),
        ("Je|Jz", "", Accepted { preserves: false }),
        ("?bad|?bad", "", Rejected),
        ("Load|?unsupported", "", Neither),
        ("Load|-", "", Neither),
    ] {
        assert_eq!(goal.read(&judge(answers)).relation(input.as_bytes()), expected, "{answers}");
    }
}

#[test]
fn words_may_come_and_go_only_if_they_echo_the_input() {
    use Relation::*;
    let goal = Goal::new(&judge("1|?unknown key colour"), b"colour");
    for (answers, input, expected) in [
        ("2|?unknown key colour", "", Same),
        ("1|?unknown key", "", Same),
        ("1|?unknown key size", "size", Same),
        ("1|?unknown key size", "", Different),
        ("1|?unknown colour", "", Different),
        ("?unknown key colour|1", "", Different),
    ] {
        assert_eq!(goal.read(&judge(answers)).relation(input.as_bytes()), expected, "{answers}");
    }
}

#[test]
fn symbols_are_the_few_plain_words_of_a_mismatch() {
    for (answers, expected) in [
        ("Load|Store", "Load Store"),
        ("[Aa, (Bb, Aa), 12]|[Bb, Cc]", "Aa Bb Cc"),
        ("[None, true, false, X]|1", ""),
        (r#""mov eax, 1"|"Ld1.b""#, "mov Ld1"),
        (r#""aGVsbG8"|"1st""#, ""),
        ("Abcdefghijklmnopqrstuvwx|Abcdefghijklmnopqrstuvwxy", "Abcdefghijklmnopqrstuvwx"),
        ("[Aa, Bb, Cc, Dd]|[Ee, Ff, Gg, Hh]", "Aa Bb Cc Dd Ee Ff Gg Hh"),
        ("[Aa, Bb, Cc, Dd]|[Ee, Ff, Gg, Hh, Ii]", ""),
        ("[Aa, Bb, Cc, Dd]|[Ee, Ff, Gg, Hh, Ii, Jj]", ""),
        ("Load|!", ""),
        ("Load|Odd", ""),
    ] {
        assert_eq!(symbols(&judge(answers)).join(" "), expected, "{answers}");
    }
}
