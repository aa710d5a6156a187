//! What each pass reaches by itself and at what cost, and the order of values.

use std::collections::HashSet;
use std::fmt::Debug;

use arbitrary::{Arbitrary, Unstructured};

use super::{Complexity, Shrinker, shrink, typed::PASSES};
use crate::input::Form;
use crate::likeness::{Bench, Relation};
use crate::value::Value;

struct Counted<'a> {
    fails: &'a dyn Fn(&[u8]) -> bool,
    decode: fn(&[u8]) -> Option<Value>,
    runs: Vec<Vec<u8>>,
    decodes: usize,
}

impl<'a> Counted<'a> {
    fn new(fails: &'a dyn Fn(&[u8]) -> bool) -> Self {
        Self { fails, decode: |_| None, runs: Vec::new(), decodes: 0 }
    }
}

impl Bench for Counted<'_> {
    fn relation(&mut self, input: &[u8]) -> Option<Relation> {
        self.runs.push(input.to_vec());
        Some(if (self.fails)(input) { Relation::Same } else { Relation::Similar })
    }

    fn decode(&mut self, input: &[u8]) -> Option<Option<Value>> {
        self.decodes += 1;
        Some((self.decode)(input))
    }
}

fn shrinker<'a>(input: &[u8], form: Form, bench: &'a mut dyn Bench) -> Shrinker<'a> {
    let complexity =
        bench.decode(input).flatten().map(|it| Complexity::of(&it)).unwrap_or_default();
    Shrinker {
        best: input.to_vec(),
        complexity,
        form,
        polish: false,
        bench,
        passing: HashSet::new(),
    }
}

fn decode<T: for<'a> Arbitrary<'a>>(bytes: &[u8]) -> Option<T> {
    T::arbitrary(&mut Unstructured::new(bytes)).ok()
}

/// What the typed pass with this index in [`PASSES`] leaves, and what that cost.
fn pass<T: for<'a> Arbitrary<'a> + Debug>(
    index: usize,
    input: &[u8],
    fails: fn(T) -> bool,
) -> String {
    let fails = |bytes: &[u8]| decode(bytes).is_some_and(fails);
    assert!(fails(input), "{:?} does not fail", decode::<T>(input));
    let mut bench = Counted::new(&fails);
    bench.decode = |bytes| decode::<T>(bytes).map(|it| Value::parse(&format!("{it:?}")));
    let mut shrinker = shrinker(input, Form::Typed, &mut bench);
    PASSES[index](&mut shrinker).expect("the bench never ends the search");
    let best = shrinker.best;
    let (value, runs) = (decode::<T>(&best).unwrap(), bench.runs.len());
    format!("{value:?} in {} bytes, {runs} runs, {} decodings", best.len(), bench.decodes)
}

#[track_caller]
fn check(table: &[(String, &str)]) {
    table.iter().for_each(|(actual, expected)| assert_eq!(actual, expected));
}

#[derive(Debug)]
struct List(Vec<u8>);

impl Arbitrary<'_> for List {
    fn arbitrary(u: &mut Unstructured) -> arbitrary::Result<Self> {
        (0..u.arbitrary::<u8>()? % 32).map(|_| u.arbitrary()).collect::<Result<_, _>>().map(Self)
    }
}

#[derive(Debug)]
struct Big(u16);

impl Arbitrary<'_> for Big {
    fn arbitrary(u: &mut Unstructured) -> arbitrary::Result<Self> {
        u.arbitrary().map(|bytes| Self(u16::from_be_bytes(bytes)))
    }
}

#[test]
fn values_are_ordered_by_parts_then_by_numbers() {
    let values =
        ["0", "1", "-1", "2", "1000", "0.5", "-0.5", "1.5", "[0, 0]", "[0, 9]", "[9, 0]", "[1, 1]"];
    let order = values.map(|text| Complexity::of(&Value::parse(text)));
    assert!(order.windows(2).all(|pair| pair[0] < pair[1]), "{order:?}");
    for (text, parts) in
        [("\"a\u{e9}c\"", 4), ("{1: [2]}", 4), ("'x'", 1), ("<a+b>", 6), ("None", 1)]
    {
        assert_eq!(Complexity::of(&Value::parse(text)).parts, parts, "{text}");
    }
}

#[test]
fn chunks_go_from_the_end_and_windows_only_with_polish() {
    let runs = |form, polish| {
        let mut bench = Counted::new(&|_| false);
        assert_eq!(shrink(b"abcde", form, polish, &mut bench), b"abcde");
        String::from_utf8(bench.runs.join(&b' ')).unwrap()
    };
    let chunks = " abcd e abe cde abce abde acde bcde";
    assert_eq!(runs(Form::Text, false), chunks);
    assert_eq!(runs(Form::Bytes, true), format!("{chunks} abc ade ab ae de a"));
}

#[test]
fn a_pair_goes_by_levels_then_whole_then_with_what_follows_its_opening() {
    for (input, expected) in [
        ("a(bc)d", "bc ad abcd acd"),
        ("a(b)c)", "b)c a ab)c a)c ac b ac) abc)"),
        ("a)(b", ""),
        ("x''y", " xy"),
    ] {
        let mut bench = Counted::new(&|_| false);
        shrinker(input.as_bytes(), Form::Text, &mut bench).delete_pairs().unwrap();
        assert_eq!(String::from_utf8(bench.runs.join(&b' ')).unwrap(), expected);
    }
    let mut bench = Counted::new(&|input| input == b"a[[[[xyz]]]]b");
    shrinker(b"a[[[[[[xyz]]]]]]b", Form::Text, &mut bench).delete_pairs().unwrap();
    assert_eq!(bench.runs, [&b"axyzb"[..], b"a[[[xyz]]]b", b"a[[[[xyz]]]]b"]);
}

#[test]
fn deleting_passes_keep_the_part_that_fails() {
    let ramp = Vec::from_iter(1..=16);
    let long = Vec::from_iter((0..=199).rev());
    check(&[
        (
            pass::<[u8; 4]>(0, &ramp, |it| it.contains(&3)),
            "[3, 0, 0, 0] in 1 bytes, 6 runs, 10 decodings",
        ),
        (
            pass::<[u8; 4]>(1, &[9, 8, 7, 6, 5], |it| it[0] == 9 && it.contains(&5) || it[3] == 6),
            "[9, 8, 5, 0] in 3 bytes, 5 runs, 6 decodings",
        ),
        (
            pass::<[u8; 4]>(2, &ramp, |it| it[1] == 2),
            "[1, 2, 0, 0] in 2 bytes, 2 runs, 4 decodings",
        ),
        (
            pass::<[u8; 4]>(2, &[9, 8, 7, 6], |it| it.contains(&6)),
            "[8, 7, 6, 0] in 3 bytes, 2 runs, 3 decodings",
        ),
        (pass::<u8>(2, &long, |it| it == 199 || it == 10), "199 in 1 bytes, 1 runs, 2 decodings"),
        (
            pass::<[u8; 2]>(2, &long, |it| it == [199, 198]),
            "[199, 198] in 2 bytes, 3 runs, 4 decodings",
        ),
        (
            pass::<(u8, u8)>(6, &long[184..], |it| it == (15, 14) || it == (15, 3)),
            "(15, 14) in 3 bytes, 6 runs, 7 decodings",
        ),
        (
            pass::<[u8; 8]>(6, &long[184..], |it| it[7] == 8),
            "[15, 14, 13, 12, 11, 10, 9, 8] in 16 bytes, 21 runs, 22 decodings",
        ),
        (pass::<u8>(6, &long, |_| true), "199 in 200 bytes, 0 runs, 1 decodings"),
    ]);
}

#[test]
fn a_length_is_counted_down_with_what_it_counted() {
    check(&[
        (
            pass::<List>(5, &[4, 9, 8, 7, 6], |it| {
                it.0.starts_with(&[9, 8]) && it.0.ends_with(&[6])
            }),
            "List([9, 8, 6]) in 4 bytes, 13 runs, 27 decodings",
        ),
        (
            pass::<List>(5, &[5, 9, 8, 7, 6, 5], |it| it.0.len() % 3 == 2 && it.0.ends_with(&[5])),
            "List([6, 5]) in 3 bytes, 5 runs, 20 decodings",
        ),
        (
            pass::<(u8, List, u8)>(5, &[7, 3, 9, 8, 7, 6], |it| it.1.0 == [9, 8, 7]),
            "(7, List([9, 8, 7]), 6) in 6 bytes, 15 runs, 32 decodings",
        ),
    ]);
}

#[test]
fn numbers_are_lowered_in_either_byte_order_and_equal_ones_together() {
    check(&[
        (
            pass::<u32>(3, &[0x78, 0x56, 0x34, 0x12], |it| it >= 1000),
            "1000 in 4 bytes, 45 runs, 193 decodings",
        ),
        (
            pass::<u64>(3, &[0xff; 8], |it| it > 1 << 40),
            "1099511627777 in 8 bytes, 93 runs, 319 decodings",
        ),
        (pass::<i16>(3, &[0, 0x90], |it| it <= -300), "-300 in 2 bytes, 26 runs, 136 decodings"),
        (
            pass::<i16>(3, &[0xd4, 0xfe], |it| it.unsigned_abs() >= 300),
            "300 in 2 bytes, 29 runs, 64 decodings",
        ),
        (
            pass::<Big>(3, &[0x12, 0x34], |it| it.0 >= 300),
            "Big(300) in 2 bytes, 34 runs, 56 decodings",
        ),
        (pass::<Big>(3, &[0x12], |it| it.0 >= 300), "Big(300) in 2 bytes, 31 runs, 52 decodings"),
        (pass::<u32>(3, &[0, 4], |it| it >= 1000), "1000 in 2 bytes, 37 runs, 184 decodings"),
        (
            pass::<(bool, u16, u16)>(3, &[1, 7, 7, 7, 7], |it| it.1 == it.2 && it.1 >= 300),
            "(true, 300, 300) in 5 bytes, 121 runs, 257 decodings",
        ),
        (
            pass::<(Option<u8>, u8)>(3, &[1, 200, 0], |it| it.0 > Some(20)),
            "(Some(21), 0) in 3 bytes, 26 runs, 59 decodings",
        ),
        (
            pass::<List>(3, &[2, 90, 90], |it| it.0.len() == 2 && it.0[0] > 40),
            "List([41, 0]) in 3 bytes, 33 runs, 64 decodings",
        ),
        (
            pass::<(bool, u8, i8)>(4, &[1, 100, 0x90], |it| it.1 > 20 && it.2 < -5),
            "(false, 21, -6) in 3 bytes, 49 runs, 58 decodings",
        ),
        (
            pass::<List>(4, &[0xe3, 1, 2, 3], |it| it.0.len() == 3),
            "List([0, 0, 0]) in 4 bytes, 7 runs, 10 decodings",
        ),
    ]);
}

#[test]
fn amounts_move_between_numbers_and_keep_their_sum() {
    check(&[
        (
            pass::<(u8, u8)>(7, &[30, 40], |(a, b)| a.checked_add(b) == Some(70)),
            "(0, 70) in 2 bytes, 1 runs, 19 decodings",
        ),
        (
            pass::<(u8, u8)>(7, &[100, 90], |(a, b)| a.checked_add(b) == Some(190) && b <= 127),
            "(63, 127) in 2 bytes, 8 runs, 19 decodings",
        ),
        (
            pass::<(i8, i8)>(7, &[0xce, 0xce], |(a, b)| a.checked_add(b) == Some(-100) && b > -70),
            "(-31, -69) in 2 bytes, 8 runs, 19 decodings",
        ),
        (
            pass::<(u16, u16)>(7, &[0, 3, 0, 3], |(a, b)| a.checked_add(b) == Some(1536) && a > 99),
            "(100, 1436) in 4 bytes, 10 runs, 29 decodings",
        ),
        (
            pass::<(u16, u16)>(7, &[1, 2, 3, 4], |it| it == (0x201, 0x403)),
            "(513, 1027) in 4 bytes, 17 runs, 84 decodings",
        ),
    ]);
}

#[test]
fn another_variant_is_chosen_with_its_numbers_zeroed() {
    check(&[
        (
            pass::<(bool, u8, u8)>(8, &[0, 5, 6], |it| it.0 || it.1 * it.2 == 30),
            "(true, 0, 0) in 3 bytes, 2 runs, 14 decodings",
        ),
        (
            pass::<(u8, bool, bool)>(8, &[5, 1, 1], |it| it.0 == 5),
            "(5, true, true) in 3 bytes, 3 runs, 44 decodings",
        ),
    ]);
}
