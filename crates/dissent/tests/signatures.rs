//! The exact signatures, kinds and differences of judgements, and the masking of messages.

use std::fmt;

use dissent::internal::{mask, occurs_in, signature};
use dissent::{Judgement, Kind, Oracle, Outcome, Text, Tolerance, Verdict};

#[derive(PartialEq)]
struct Printed(String);

impl fmt::Debug for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.trim_end())
    }
}

/// Side N gives the Nth answer: `!` starts a panic, `?` an error, and anything else is a value's
/// `Debug` text.
fn sides(answers: &str) -> Oracle<Text, Printed> {
    answers.split('|').zip(["a", "b", "c", "d"]).fold(Oracle::text(), |oracle, (answer, name)| {
        let answer = answer.to_owned();
        oracle.side(name, move |_| match answer.split_at(1) {
            ("!", message) => panic!("{message}"),
            ("?", error) => Err(error.to_owned()),
            _ => Ok(Printed(answer.clone())),
        })
    })
}

fn judge(answers: &str) -> Judgement {
    sides(answers).build().judge(b"")
}

#[test]
fn a_difference_is_named_by_its_field_and_the_sorts_of_its_parts() {
    for (answers, expected) in [
        ("1|2", "in . (a number / a number)"),
        ("\"x\"|'x'", "in . (a string / something)"),
        ("Some(1)|None", "in . (Some / None)"),
        ("[1]|1", "in . (a collection / a number)"),
        ("[1]|[1, 2]", "in . (nothing / a number)"),
        ("Load|Store", "in ."),
        ("true|false", "in . (true / false)"),
        ("P { x: 1, y: [2] }|P { x: 1, y: [3] }", "in P.y (a number / a number)"),
        ("1|1 ", "invisibly"),
    ] {
        assert_eq!(signature(&judge(answers), b""), format!("a accepts; b differs {expected}"));
    }
}

#[test]
fn a_signature_has_the_groups_the_words_and_the_key() {
    for (answers, input, expected) in [
        ("?no such key 12|1|1", "", "b, c accepts; a rejects: such key"),
        ("?bad key\nin the map|1", "a KEY", "a rejects: bad the map; b accepts"),
        ("?see the end|1", "", "a rejects: see the end; b accepts"),
        ("?unknown but invalid end|1", "", "a rejects: unknown but invalid end; b accepts"),
        ("?not caf\u{e9} either|1", "", "a rejects: not either; b accepts"),
    ] {
        assert_eq!(signature(&judge(answers), input.as_bytes()), expected);
    }
    let keyed = sides("1|?").key(|input, _| input.len()).build().judge(b"four");
    assert_eq!(signature(&keyed, b""), "a accepts; b rejects: ; key 4");
}

#[test]
fn a_fault_hides_the_other_sides_and_a_death_hides_later_faults() {
    let mut judgement = judge("!one two three four five|1|!failed: left right");
    for report in &mut judgement.reports {
        if let Outcome::Panic { place, .. } = &mut report.outcome {
            *place = "here".into();
        }
    }
    assert_eq!(
        signature(&judgement, b""),
        "a panics at here: one two three four; c panics at here: failed"
    );
    let place = || "there".to_owned();
    let crash = Outcome::Crash { cause: "abort".into(), place: place(), output: "bye".into() };
    judgement.reports[2].outcome = crash.clone();
    for (death, kind, expected) in [
        (Outcome::Timeout { place: place() }, Kind::Timeout, "b times out"),
        (Outcome::Memory { place: place() }, Kind::Memory, "b runs out of memory"),
        (crash, Kind::Crash, "b crashes: abort there"),
    ] {
        judgement.reports[1].outcome = death;
        assert_eq!((judgement.kind(), &*signature(&judgement, b"")), (Some(kind), expected));
    }
}

#[test]
fn kinds_are_ordered_from_the_mildest_and_only_deaths_are_fatal() {
    use Kind::*;
    let kinds = [Flaky, Mismatch, Law, Panic, Timeout, Memory, Crash];
    assert!(kinds.windows(2).all(|pair| pair[0] < pair[1]));
    assert_eq!(kinds.map(Kind::is_fatal), [false, false, false, false, true, true, true]);
    assert_eq!(format!("{Mismatch} {Law:>5}"), "mismatch   law");
}

#[test]
fn differences_leave_out_what_a_rule_allows() {
    let oracle = sides("[Jz, 1, 2, 3]|[Je, 4, 5, 6]").known_values("names", "why", [("Je", "Jz")]);
    let judgement = oracle.build().judge(b"");
    let values = Vec::from_iter(judgement.values());
    let open = judgement.differences(values[0], values[1], 2);
    assert_eq!(Vec::from_iter(open.iter().map(|it| it.left.unwrap().to_string())), ["1", "2"]);
    assert_eq!(judgement.rules, ["names"]);
}

#[test]
fn a_tolerance_holds_up_to_its_bound_and_only_at_its_field() {
    use Tolerance::*;
    let nested = "P { size: S { width: 1 } }|P { size: S { width: 2 } }";
    for (answers, field, tolerance, agrees) in [
        ("10|12", "", Absolute(2.0), true),
        ("10|13", "", Absolute(2.0), false),
        ("10.5|12.5", "", Absolute(2.0), true),
        ("10.5|12.75", "", Absolute(2.0), false),
        ("9007199254740992|9007199254740993", "", Absolute(0.5), false),
        ("-6|-8", "", Relative(0.25), true),
        ("5|8", "", Relative(0.25), false),
        ("1|1|2|2", "", Absolute(1.0), true),
        ("1|9|2", "", Absolute(1.0), false),
        ("1|?1", "", Absolute(1.0), false),
        ("1|?2", "", Absolute(1.0), false),
        ("1|1 ", "", Absolute(1.0), false),
        (nested, "size.width", Absolute(1.0), true),
        (nested, ".width", Absolute(1.0), true),
        (nested, "S", Absolute(1.0), true),
        (nested, "size", Absolute(1.0), false),
        (nested, "idth", Absolute(1.0), false),
    ] {
        let mut judge = sides(answers).known_tolerance("close", "why", field, tolerance).build();
        assert_eq!(judge.judge(b"").verdict == Verdict::Agree, agrees, "{answers} at {field}");
    }
}

#[test]
fn masking_keeps_what_the_program_wrote() {
    for (message, expected) in [
        ("x is bad", "_ is bad"),
        ("got }, not ]", "got _, not _"),
        ("snake_case and snake_1", "snake_case and _"),
        ("non-empty -flag a-1", "non-empty -flag a_"),
        ("it's Bob's", "it's Bob's"),
        ("an 'open quote", "an 'open quote"),
        ("\"abcd\" and `` end", "_ and _ end"),
        ("at:12 or:-3 end", "at:_ or:_ end"),
        ("one\ttwo \u{20ac}\u{20ac}.", "one_two _."),
        ("version 1.2.3!", "version _!"),
    ] {
        assert_eq!(mask(message), expected);
    }
    assert_eq!(mask(&"word ".repeat(100)), "word ".repeat(80));
    assert!(occurs_in("Key", b"a kEY!") && !occurs_in("key", b"ke y"));
}
