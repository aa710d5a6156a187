//! Known differences: each kind explains what it says, and no more.

use dissent::internal::signature;
use dissent::{Judge, Oracle, Text, Tolerance, Verdict, ok};

#[derive(Debug, PartialEq)]
struct Reading {
    name: String,
    size: f64,
    other: f64,
}

/// Side N reads the input's Nth line as `NAME SIZE OTHER`, and rejects any other line with itself.
fn sides(count: usize) -> Oracle<Text, Reading> {
    let read = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [name, size, other] => Ok(Reading {
            name: name.into(),
            size: size.parse().unwrap(),
            other: other.parse().unwrap(),
        }),
        _ => Err(line.to_owned()),
    };
    let names = ["a", "b", "c"].into_iter().take(count).enumerate();
    names.fold(Oracle::text(), |oracle, (at, name)| {
        oracle.side(name, move |input| read(input.split('|').nth(at).unwrap()))
    })
}

/// The rules that explain the input, or else the sides to blame after a `!`.
fn result(judge: &mut Judge, input: &str) -> String {
    let judgement = judge.judge(input.as_bytes());
    assert_eq!(judgement, judge.judge(input.as_bytes()), "the cache changed the answer");
    match judgement.verdict {
        Verdict::Agree => judgement.rules.join(" "),
        _ => format!("!{}", judgement.blamed().concat()),
    }
}

#[test]
fn tables_and_tolerances_must_cover_every_difference() {
    let mut judge = (sides(2).known_values("names", "spelling", [("je", "jz")]))
        .known_tolerance("size", "rounding", "size", Tolerance::Relative(0.01))
        .build();
    for (input, expected) in [
        ("je 1 1|je 1 1", ""),
        ("jz 1 1|je 1 1", "names"),
        ("je 100 1|jz 100.5 1", "names size"),
        ("je 1 1|jnz 1 1", "!ab"),
        ("je 100 1|jz 102 1", "!ab"),
        ("je 1 100|je 1 100.5", "!ab"),
        ("je NaN 1|je 1 1", "!ab"),
        ("je inf 1|je 1e308 1", "!ab"),
    ] {
        assert_eq!(result(&mut judge, input), expected, "{input}");
    }
    // What a rule allows takes no part in the grouping of what it does not.
    assert_eq!(
        signature(&judge.judge(b"je 1 1|jz 1 2"), b""),
        signature(&judge.judge(b"x 1 1|x 1 2"), b"")
    );
}

#[test]
fn an_excused_side_leaves_the_others_compared_and_never_covers_a_panic() {
    let mut judge = (sides(3).known_error("gap", "not built", "c", "unsupported"))
        .known_when("big", "too large", "b", |_, answers| {
            answers.value("a").is_some_and(|it| it.size > 9.0)
        })
        .build();
    for (input, expected) in [
        ("x 1 1|x 1 1|unsupported", "gap"),
        ("x 1 1|y 1 1|unsupported", "!ab"),
        ("x 1 1|x 1 1|invalid", "!c"),
        ("unsupported|x 1 1|x 1 1", "!a"),
        ("x 10 1|no|x 10 1", "big"),
        ("x 10 1|no|y 10 1", "!ac"),
        ("x 10 1|x panic 1|x 10 1", "!b"),
    ] {
        assert_eq!(result(&mut judge, input), expected, "{input}");
    }
}

#[test]
fn a_repair_is_silent_only_if_the_sides_then_agree() {
    let mut judge = Oracle::text()
        .side("strict", |input| input.parse::<i8>().map_err(|_| "no"))
        .side("lenient", |input| input.trim().parse::<u8>().map(|it| it as i8).map_err(|_| "no"))
        .known_repair("space", "it trims", |input| {
            Some(input.trim().to_owned()).filter(|it| it != input)
        })
        .build();
    assert_eq!(result(&mut judge, " 5"), "space");
    assert_eq!(judge.judge(b" 5").reports[0].outcome, dissent::Outcome::Error("no".into()));
    assert_eq!(result(&mut judge, " 200"), "!strictlenient");
    assert_eq!(judge.judge(b" 200").repaired.unwrap().to_string(), "\"200\"");
    assert_eq!(result(&mut judge, "5"), "");

    let mut typed = Oracle::typed::<(u8, u8)>()
        .side("a", |&(a, b)| ok(a.max(b)))
        .side("b", |&(a, _)| ok(a))
        .known_repair("order", "it takes the first", |&(a, b)| Some((b, a)))
        .build();
    let judgement = typed.judge(&[1, 2]);
    assert_eq!(
        (judgement.verdict, judgement.decoded.unwrap().to_string()),
        (Verdict::Agree, "(1, 2)".into())
    );
}

#[test]
fn a_mistake_in_a_rule_is_not_blamed_on_a_side() {
    let mut judge =
        sides(2).known_when("typo", "why", "a", |_, answers| answers.error("z").is_some()).build();
    assert_eq!(result(&mut judge, "x|y"), "!(rules)");
    assert!(
        std::panic::catch_unwind(|| sides(2).known_error("gap", "why", "z", "").build()).is_err()
    );
}

#[test]
fn a_cause_names_only_the_mismatches_that_its_side_alone_explains() {
    let rejects = |side| move |_: &str, all: &dissent::Answers<_>| all.error(side).is_some();
    let mut judge = (sides(3).cause("strict_b", "b", rejects("b")))
        .cause("strict_c", "c", rejects("c"))
        .cause("any_a", "a", |input, _| input.starts_with("odd"))
        .key(|input, _| input.len())
        .build();
    for (input, expected) in [
        ("x 1 1|one|x 1 1", Some("strict_b")),
        ("y 2 2|another|y 2 2", Some("strict_b")),
        ("x 1 1|x 1 1|no", Some("strict_c")),
        ("x 1 1|no|no", Some("strict_b")),
        ("odd 1 1|x 1 1|x 1 1", Some("any_a")),
        ("x 1 1|no|x 1 2", None),
        ("x 1 1|x 1 2|x 1 1", None),
    ] {
        let judgement = judge.judge(input.as_bytes());
        assert_eq!((judgement.verdict, judgement.cause.as_deref()), (Verdict::Disagree, expected));
        if let Some(cause) = expected {
            assert_eq!(signature(&judgement, input.as_bytes()), format!("cause {cause}"));
        }
    }
    assert_eq!(judge.judge(b"odd 1 1|odd 1 1|odd 1 1").cause, None);
}

#[test]
fn a_side_that_equals_two_others_does_not_make_them_agree() {
    #[derive(Debug)]
    struct Partial(u8);
    impl PartialEq for Partial {
        fn eq(&self, other: &Self) -> bool {
            self.0 == other.0 || self.0 == b'?' || other.0 == b'?'
        }
    }
    let side = |at: usize| move |input: &[u8]| ok(Partial(input[at]));
    let mut judge =
        Oracle::bytes().side("a", side(0)).side("b", side(1)).side("c", side(2)).build();
    for input in ["?xy", "x?y", "xy?", "?xx", "x?x", "??x"] {
        assert_eq!(judge.judge(input.as_bytes()).verdict == Verdict::Agree, !input.contains('y'));
    }
}
