//! What the engine asks of the judge: partial runs, summaries of a run, and bounded text.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::Judge;
use super::row::{is_cut, write_bounded};
use crate::wording::masked_words;
use crate::{Oracle, Outcome, Text, Value, Verdict, ok};

/// Side N answers by the input's Nth character: a digit is a value, `!` and `?` panic, `-` abstains
/// and anything else is an error with that text. Side `c` is excused for `u`.
fn sides() -> Oracle<Text, u32> {
    let side = |at: usize| {
        move |input: &str| match input.chars().nth(at).unwrap() {
            mark @ ('!' | '?') => panic!("{mark}"),
            '-' => None,
            other => Some(other.to_digit(10).ok_or(other)),
        }
    };
    (Oracle::text().side("a", side(0)).side("b", side(1)).side("c", side(2))).known_error(
        "gap",
        "not built",
        "c",
        "u",
    )
}

fn after<'a>(judge: &'a mut Judge, input: &[u8]) -> &'a Judge {
    judge.run(input, true);
    judge
}

#[test]
fn a_run_says_who_was_compared_and_in_which_group() {
    let mut judge = sides().build();
    for (input, compared, groups, accepted, rules) in [
        (&b"111"[..], 0b111, [Some(0), Some(0), Some(0)], true, &[][..]),
        (b"122", 0b111, [Some(0), Some(1), Some(1)], true, &[]),
        (b"-xx", 0b110, [None, Some(1), Some(1)], false, &[]),
        (b"11u", 0b011, [Some(0), Some(0), None], false, &[0]),
        (b"1!1", 0b101, [Some(0), Some(1), Some(0)], true, &[]),
        (b"1--", 0, [Some(0), None, None], true, &[]),
    ] {
        let run = after(&mut judge, input);
        assert_eq!(
            (run.compared_sides(), run.groups(), run.accepted(), run.applied_rules()),
            (compared, groups.to_vec(), accepted, rules)
        );
    }
    judge.run(b"111", false);
    let undecoded = after(&mut judge, b"\xff");
    assert_eq!((undecoded.compared_sides(), undecoded.variety()), (0, 0));
    assert_eq!(undecoded.groups(), [None; 3]);
}

#[test]
fn variety_tells_apart_classes_groups_variants_excuses_and_breaches() {
    let mut judge = sides().law("short", |input, _| input.len() == 3).build();
    let mut variety = |input: &str| after(&mut judge, input.as_bytes()).variety();
    let inputs =
        ["111", "112", "121", "122", "123", "xxx", "11x", "11u", "11-", "11!", "1-1", "1111"];
    assert_eq!(BTreeSet::from_iter(inputs.map(&mut variety)).len(), inputs.len());
    assert_eq!(["777", "553", "11y"].map(&mut variety), ["111", "112", "11x"].map(&mut variety));

    let mut judge = Oracle::bytes().side("a", |input| ok(input.first().copied())).build();
    let [none, one, two] = [&[][..], &[1], &[2]].map(|input| after(&mut judge, input).variety());
    assert!(none != one && one == two);
}

#[test]
fn a_fingerprint_is_of_the_outcomes_or_else_of_the_cause_or_the_breach() {
    let mut judge = (sides().cause("high", "a", |input, _| input.starts_with(['8', '9'])))
        .law("plain", |input, _| {
            input.get(3..).filter(|it| it.len() > 1).map_or(Ok(()), |it| Err(it.to_owned()))
        })
        .build();
    let mut print = |input: &str| after(&mut judge, input.as_bytes()).fingerprint();
    let inputs = ["111", "112", "113", "11x", "11!", "11?", "811", "111no", "111never"];
    assert_eq!(BTreeSet::from_iter(inputs.map(&mut print)).len(), inputs.len());
    assert_eq!(["112.", "922", "222no"].map(&mut print), ["112", "811", "111no"].map(&mut print));
}

#[test]
fn a_judgement_has_a_reason_a_key_or_a_cause_only_with_its_verdict() {
    let mut judge = (sides().cause("high", "a", |input, _| input.starts_with('9')))
        .key(|input, _| input.to_owned())
        .build();
    for (input, reason, key, cause, excused) in [
        ("111", None, None, None, None),
        ("1--", Some("too few sides answered"), None, None, None),
        ("112", None, Some("112"), None, None),
        ("911", None, None, Some("high"), None),
        ("91!", None, None, None, None),
        ("11u", None, None, None, Some("gap")),
    ] {
        let it = judge.judge(input.as_bytes());
        assert_eq!(
            [&it.reason, &it.key, &it.cause, &it.reports[2].excused].map(Option::as_deref),
            [reason, key, cause, excused],
            "{input}"
        );
        assert_eq!(it.decoded, None);
    }
    let mut judgement = judge.judge(b"1--");
    judgement.add_fault(1, Outcome::Timeout { place: String::new() });
    assert_eq!((judgement.blamed(), &judgement.reason), (vec!["b"], &None));
}

#[test]
fn a_side_that_is_left_out_abstains_and_suspends_properties() {
    let mut judge = sides().law("never", |_, _| false).build();
    for (left_out, input) in [(0b001, b"!11"), (0b010, b"1!1"), (0b100, b"11!")] {
        judge.left_out = left_out;
        let mut calls = Vec::new();
        assert_eq!(judge.run_watched(input, false, |it| calls.push(it)), Verdict::Agree);
        assert_eq!((calls, judge.compared_sides()), (vec![0, 1, 2], 0b111 ^ left_out));
    }
}

#[test]
fn a_side_runs_alone_and_every_answer_is_dropped() {
    #[derive(Debug)]
    struct Noted(char, Rc<RefCell<String>>);
    impl PartialEq for Noted {
        fn eq(&self, _: &Self) -> bool {
            true
        }
    }
    impl Drop for Noted {
        fn drop(&mut self) {
            self.1.borrow_mut().push(self.0);
        }
    }
    let log = Rc::new(RefCell::new(String::new()));
    let side = |name| {
        let log = Rc::clone(&log);
        move |_: &[u8]| ok(Noted(name, Rc::clone(&log)))
    };
    let mut judge =
        Oracle::bytes().side("a", side('a')).side("b", side('b')).side("c", side('c')).build();
    for (side, expected) in ["01a", "01b", "01c"].into_iter().enumerate() {
        judge.run_alone(side, b"", |count| log.borrow_mut().push_str(&count.to_string()));
        assert_eq!(log.take(), expected);
    }
    judge.run(b"", false);
    assert_eq!(log.take(), "abc");
}

#[test]
fn a_destructor_that_panics_is_a_disagreement() {
    #[derive(arbitrary::Arbitrary, Debug, PartialEq)]
    struct Bomb(bool);
    impl Drop for Bomb {
        fn drop(&mut self) {
            assert!(!self.0, "dropped");
        }
    }
    let mut answer = Oracle::bytes().side("a", |input| ok(Bomb(input == [1]))).build();
    let mut input = Oracle::typed::<Bomb>().side("a", |_| ok(())).build();
    for (judge, blamed) in [(&mut answer, "a"), (&mut input, "(generator)")] {
        assert_eq!(judge.run(&[0], false), Verdict::Agree);
        assert_eq!(judge.run(&[1], false), Verdict::Disagree);
        assert_eq!(judge.judgement().blamed(), [blamed]);
    }
}

#[test]
fn a_typed_input_decodes_without_its_sides() {
    #[derive(Debug)]
    struct Even(#[expect(dead_code)] u8);
    impl arbitrary::Arbitrary<'_> for Even {
        fn arbitrary(u: &mut arbitrary::Unstructured) -> arbitrary::Result<Self> {
            let even = Some(u.arbitrary::<u8>()?).filter(|it| it % 2 == 0);
            even.map(Self).ok_or(arbitrary::Error::IncorrectFormat)
        }
    }
    let mut judge = Oracle::<_, ()>::typed::<Even>().side("a", |_| Err("no")).build();
    assert_eq!(
        (judge.decode(&[12]), judge.decoded_len(&[12])),
        (Some(Value::parse("Even(12)")), 8)
    );
    assert_eq!((judge.decode(&[13]), judge.decoded_len(&[13])), (None, 0));
}

#[test]
fn a_run_that_is_not_described_still_writes_down_a_disagreement() {
    let mut judge = (sides().law("short", |input, _| input.len() == 3).truncation())
        .known_repair("nine", "why", |input| input.strip_prefix('9').map(|it| format!("1{it}")))
        .build();
    judge.set_quick(true);
    for (input, verdict) in [
        ("112", Verdict::Disagree),
        ("11u", Verdict::Agree),
        ("3333", Verdict::Disagree),
        ("911", Verdict::Agree),
        ("912", Verdict::Disagree),
        ("92-", Verdict::Disagree),
    ] {
        assert_eq!(judge.run(input.as_bytes(), false), verdict, "{input}");
        if verdict == Verdict::Disagree {
            assert_eq!(judge.judgement(), judge.judge(input.as_bytes()));
        }
    }
}

#[test]
fn a_repair_that_leaves_too_few_answers_explains_nothing() {
    let mut judge = sides().known_repair("mute", "why", |_| Some("1--".to_owned())).build();
    assert_eq!(judge.run(b"112", false), Verdict::Disagree);
    let judgement = judge.judgement();
    assert_eq!((judgement.blamed(), judgement.rules.len()), (vec!["c"], 0));
}

#[test]
fn text_is_cut_at_a_character_and_marked() {
    const MOST: usize = 2 * 1024 * 1024;
    let mut text = "stale".to_owned();
    for (head, tail, kept) in
        [(1, "yz", "yz"), (MOST - 2, "yz", "yz"), (MOST - 2, "y\u{e9}", "y [cut]")]
    {
        write_bounded(&mut text, |out| out.write_str(&"x".repeat(head)).and(out.write_str(tail)));
        assert_eq!((&text[head..], is_cut(&text)), (kept, kept != tail));
    }
}

#[test]
fn a_programs_words_are_all_that_masking_leaves() {
    assert_eq!(masked_words("no key 'name' at 12\nin the map"), ["key", "the", "map"]);
}

#[test]
fn sides_that_only_a_third_has_kept_apart_agree_without_it() {
    let oracle = || {
        crate::Oracle::bytes()
            .side("a", |_| crate::ok(crate::Partial(Some(1))))
            .side("b", |_| crate::ok(crate::Partial(None)))
            .side("c", |_| crate::ok(crate::Partial(Some(2))))
    };
    assert_eq!(oracle().build().run(b"", false), Verdict::Disagree);
    for describe in [false, true] {
        let mut judge = oracle().known_when("rule", "why", "a", |_, _| true).build();
        assert_eq!(judge.run(b"", describe), Verdict::Agree);
    }
    let judgement = oracle().cause("bug", "a", |_, _| true).build().judge(b"");
    assert_eq!(judgement.cause.as_deref(), Some("bug"));
}
