//! Laws: what breaks each, who is blamed, and when they are not tried.

use std::cell::RefCell;
use std::io::Read;
use std::rc::Rc;

use dissent::internal::signature;
use dissent::{Feed, Judge, Kind, Oracle, ok};

/// The broken law, its detail, the blamed and the signature, or else the verdict and the blamed.
fn result(judge: &mut Judge, input: &str) -> String {
    let judgement = judge.judge(input.as_bytes());
    let blamed = judgement.blamed().concat();
    match &judgement.breach {
        Some(breach) => format!("{blamed} [{}] {}", breach.detail, signature(&judgement, b"")),
        None => format!("{:?} {blamed}", judgement.verdict).trim_end().to_owned(),
    }
}

#[test]
fn a_property_is_tried_only_where_the_sides_agree_unrepaired() {
    let mut judge = Oracle::text()
        .side("a", |input| input.parse::<i8>().map_err(|_| "no"))
        .side("b", |input| input.trim().parse::<u8>().map(|it| it as i8).map_err(|_| "no"))
        .known_repair("space", "it trims", |input| input.strip_prefix(' ').map(str::to_owned))
        .known_when("sign", "unsigned", "b", |input, _| input == "-3")
        .law("lucky", |input, _| input != "13" || panic!("unlucky"))
        .law("even", |_, all| match all.value("a") {
            Some(value) if value % 2 != 0 => Err("odd value"),
            _ => Ok(()),
        })
        .build();
    for (input, expected) in [
        ("2", "Agree"),
        ("3", "ab [] law even: it rejects: odd value"),
        ("4", "Agree"),
        ("-3", "ab [] law even: it rejects: odd value"),
        ("-1", "Disagree ab"),
        (" 3", "Agree"),
        ("13", "Disagree (laws)"),
    ] {
        assert_eq!(result(&mut judge, input), expected, "{input}");
    }
    assert_eq!(judge.judge(b"3").kind(), Some(Kind::Law));
    assert_eq!(judge.judge(b"\xff").kind(), None);
}

#[test]
fn a_round_trip_blames_the_side_that_answers_otherwise_or_the_encoder() {
    let mut judge = Oracle::text()
        .side("a", |input| (input != "6").then(|| input.parse::<u8>().map_err(|_| "bad number")))
        .side("b", |input| match input {
            "+4" => panic!("plus"),
            "+5" => None,
            "+7" | "8" => Some(Err("unsupported")),
            _ => Some(input.parse::<u8>().map_err(|_| "bad number")),
        })
        .known_when("eight", "why", "b", |input, _| input == "8")
        .round_trip("print", |&value: &u8| match value {
            1 => None,
            2 | 6 => Some(Err("too hard")),
            3 => Some(Ok("33".to_owned())),
            _ => Some(Ok(format!("+{value}"))),
        })
        .build();
    for (input, expected) in [
        ("0", "Agree"),
        ("1", "Agree"),
        ("x", "Agree"),
        ("5", "Agree"),
        ("8", "Agree"),
        ("2", "a [] law print: the encoder rejects: too hard"),
        ("6", "b [] law print: the encoder rejects: too hard"),
        (
            "3",
            "a [encoded as \"33\"] law print: a accepts; a afterwards differs in . (a number / a number)",
        ),
        ("7", "b [encoded as \"+7\"] law print: b accepts; b afterwards rejects: unsupported"),
    ] {
        assert_eq!(result(&mut judge, input), expected, "{input}");
    }
    let panicked = judge.judge(b"4");
    assert_eq!((panicked.kind(), panicked.blamed()), (Some(Kind::Panic), vec!["b"]));
}

#[test]
fn a_value_that_prints_the_same_comes_back_only_if_it_holds_nan() {
    #[derive(Debug)]
    struct Unequal;
    impl PartialEq for Unequal {
        fn eq(&self, _: &Self) -> bool {
            false
        }
    }
    let nan = Oracle::text().side("a", |_| ok(f64::NAN)).round_trip("same", |_| ok(String::new()));
    assert_eq!(result(&mut nan.build(), ""), "Agree");
    let odd = Oracle::text().side("a", |_| ok(Unequal)).round_trip("same", |_| ok(String::new()));
    assert_eq!(
        result(&mut odd.build(), ""),
        "a [encoded as \"\"] law same: a accepts; a afterwards differs invisibly"
    );
}

#[test]
fn a_stream_must_not_depend_on_how_it_is_fed() {
    let whole = |feed: &mut Feed| {
        let mut text = String::new();
        feed.read_to_string(&mut text).unwrap();
        text.parse::<u32>()
    };
    let mut careful = Oracle::text().stream("a", whole).build();
    assert_eq!([result(&mut careful, "123"), result(&mut careful, "x")], ["Agree"; 2]);

    let once = |feed: &mut Feed| match feed.read(&mut [0; 8]) {
        Ok(0 | 1) | Err(_) => Err::<(), _>("short"),
        Ok(_) => Err("long"),
    };
    assert_eq!(
        result(&mut Oracle::text().stream("a", once).build(), "123"),
        "a [] law stream: a rejects: long; a byte by byte rejects: short"
    );
    let mut lenient = Oracle::text().stream("a", once).any_error_agrees().build();
    assert_eq!(result(&mut lenient, "123"), "Agree");
}

#[test]
fn truncation_finds_the_shortest_cut_of_an_accepted_input() {
    let mut judge = Oracle::text()
        .reference("a", |input| if input.ends_with('.') { Err("early end") } else { Ok(()) })
        .side("b", |input| if input.ends_with("..") { Err("early end") } else { Ok(()) })
        .truncation()
        .build();
    for (input, expected) in [
        ("", "Agree"),
        ("123", "Agree"),
        ("1.2.3", "b [cut to 2 of 5 bytes] law truncation: a rejects: early end; b accepts"),
        ("1..", "Agree"),
        ("1.2.", "Disagree b"),
    ] {
        assert_eq!(result(&mut judge, input), expected, "{input}");
    }
}

#[test]
fn a_long_input_is_cut_at_even_steps() {
    for (len, step) in [(5, 1), (8192, 1), (8193, 2), (100_000, 150)] {
        let seen = Rc::new(RefCell::new(Vec::new()));
        let log = Rc::clone(&seen);
        let side = move |input: &[u8]| {
            log.borrow_mut().push(input.len());
            ok(())
        };
        Oracle::bytes().side("a", side).truncation().build().judge(&vec![0; len]);
        let cuts = ((len - 1) % step..len).step_by(step);
        assert!(seen.take().into_iter().eq([len].into_iter().chain(cuts).chain([len])), "{len}");
    }
}
