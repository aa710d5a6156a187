//! Verdicts, blame and signatures, through the public interface.

use dissent::internal::signature;
use dissent::{Judgement, Kind, Oracle, Outcome, Value, Verdict, ok};

/// Side N answers by the input's Nth character: a digit is a value, `!` panics, `-` abstains and
/// anything else is an error with that text.
fn judge(input: &str, reference: Option<usize>, any_error: bool) -> Judgement {
    let mut oracle = Oracle::text();
    for (at, name) in ["a", "b", "c", "d"].into_iter().enumerate().take(input.len()) {
        let side = move |input: &str| match input.chars().nth(at).unwrap() {
            '!' => panic!("side {at}"),
            '-' => None,
            other => Some(other.to_digit(10).ok_or(other)),
        };
        oracle = if reference == Some(at) {
            oracle.reference(name, side)
        } else {
            oracle.side(name, side)
        };
    }
    if any_error { oracle.any_error_agrees() } else { oracle }.build().judge(input.as_bytes())
}

#[test]
fn verdicts_and_blame() {
    use Verdict::*;
    for (input, reference, any_error, verdict, blamed) in [
        ("11", None, false, Agree, ""),
        ("12", None, false, Disagree, "ab"),
        ("12", Some(1), false, Disagree, "a"),
        ("121", None, false, Disagree, "b"),
        ("121", Some(1), false, Disagree, "ac"),
        ("1122", None, false, Disagree, "abcd"),
        ("xx", None, false, Agree, ""),
        ("xy", None, false, Disagree, "ab"),
        ("xy", None, true, Agree, ""),
        ("xy1", None, true, Disagree, "c"),
        ("1-", None, false, Inconclusive, ""),
        ("-11", Some(0), false, Agree, ""),
        ("-112", Some(0), false, Disagree, "d"),
        ("1", None, false, Agree, ""),
        ("-", None, false, Inconclusive, ""),
        ("!!", None, true, Disagree, "ab"),
        ("!-", None, false, Disagree, "a"),
        ("12!", Some(0), false, Disagree, "c"),
    ] {
        let judgement = judge(input, reference, any_error);
        assert_eq!(
            (judgement.verdict, &*judgement.blamed().concat()),
            (verdict, blamed),
            "{input}"
        );
    }
}

#[test]
fn a_panic_has_its_message_and_place_unless_the_side_catches_it() {
    let judgement = judge("1!", None, false);
    let Outcome::Panic { message, place } = &judgement.reports[1].outcome else { panic!() };
    assert_eq!((judgement.kind(), message.as_str()), (Some(Kind::Panic), "side 1"));
    assert!(place.contains("tests/judging.rs:"), "{place}");
    assert_eq!(judgement.reports[0].outcome, Outcome::Value(Value::Number("1".into())));

    let careful = |_: &[u8]| ok(std::panic::catch_unwind(|| panic!("mine")).is_err());
    assert_eq!(Oracle::bytes().side("a", careful).build().judge(b"").verdict, Verdict::Agree);
}

#[test]
fn a_panic_in_a_destructor_or_the_generator_is_blamed_there() {
    #[derive(Debug, PartialEq)]
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("dropped");
        }
    }
    assert_eq!(Oracle::bytes().side("a", |_| ok(Bomb)).build().judge(b"").blamed(), ["a"]);

    #[derive(Debug)]
    struct Unbuildable;
    impl dissent::arbitrary::Arbitrary<'_> for Unbuildable {
        fn arbitrary(_: &mut dissent::arbitrary::Unstructured) -> dissent::arbitrary::Result<Self> {
            panic!("no")
        }
    }
    let judgement = Oracle::typed::<Unbuildable>().side("a", |_| ok(())).build().judge(b"");
    assert_eq!(judgement.blamed(), ["(generator)"]);
}

#[test]
fn equality_decides_except_that_nan_matches_nan() {
    fn verdict<T: PartialEq + std::fmt::Debug + Clone + 'static>(a: T, b: T) -> Verdict {
        let oracle =
            Oracle::bytes().side("a", move |_| ok(a.clone())).side("b", move |_| ok(b.clone()));
        oracle.build().judge(b"").verdict
    }
    #[derive(Clone, PartialEq)]
    struct Hidden(u8);
    impl std::fmt::Debug for Hidden {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("\"NaN\"")
        }
    }
    assert_eq!(verdict(0.0, -0.0), Verdict::Agree);
    assert_eq!(verdict((1, f64::NAN), (1, f64::NAN)), Verdict::Agree);
    assert_eq!(verdict((1, f64::NAN), (2, f64::NAN)), Verdict::Disagree);
    assert_eq!(verdict(1.0, f64::NAN), Verdict::Disagree);
    assert_eq!(verdict(Hidden(1), Hidden(2)), Verdict::Disagree);
}

#[test]
fn signatures_ignore_the_particulars_of_the_input() {
    let of = |input| signature(&judge(input, None, false), b"");
    assert_eq!(of("12"), of("73"));
    assert_eq!(of("1!"), of("x!"));
    assert_ne!(of("112"), of("121"));
    assert_ne!(of("1x"), of("x1"));
    assert_eq!(of("11"), "");

    let mut echo = Oracle::text()
        .side("a", |input| Err::<(), _>(format!("bad key {input}!")))
        .side("b", |_| ok(()))
        .build();
    for input in ["", "x", "some word", "two\nlines", "é€ 12 +'", "it's \"so"] {
        assert_eq!(
            signature(&echo.judge(input.as_bytes()), input.as_bytes()),
            "a rejects: bad key; b accepts"
        );
    }
}

#[test]
fn text_that_is_not_utf8_is_inconclusive() {
    let judgement = Oracle::text().side("a", |_| ok(())).build().judge(b"\xff");
    assert_eq!(
        (judgement.verdict, judgement.reason.as_deref()),
        (Verdict::Inconclusive, Some("not UTF-8"))
    );
}

#[test]
fn a_panic_on_a_sides_own_thread_keeps_its_message() {
    let scoped =
        |_: &[u8]| ok(std::thread::scope(|scope| scope.spawn(|| panic!("inner")).is_finished()));
    let judgement = Oracle::bytes().side("a", scoped).build().judge(b"");
    let Outcome::Panic { message, place } = &judgement.reports[0].outcome else { panic!() };
    assert!(message == "inner" && place.contains("judging.rs"), "{message} at {place}");
}
