//! Which neighbours a survey tries, and what it concludes from them.

use super::{Mend, Survey, is_printable, survey};
use crate::input::Form;
use crate::likeness::{Bench, Relation, Relation::*};
use crate::value::Value;

const MENDED: Relation = Accepted { preserves: true };

struct Script<F>(F, Vec<Vec<u8>>);

impl<F: Fn(&[u8]) -> Option<Relation>> Bench for Script<F> {
    fn relation(&mut self, input: &[u8]) -> Option<Relation> {
        self.1.push(input.to_vec());
        self.0(input)
    }

    fn decode(&mut self, _: &[u8]) -> Option<Option<Value>> {
        unreachable!("a survey does not decode")
    }
}

fn tried(input: &[u8], form: Form, cheap: bool) -> Vec<Vec<u8>> {
    let mut script = Script(|_: &[u8]| Some(Same), Vec::new());
    survey(input, form, cheap, &mut script);
    script.1
}

/// Surveys an input whose unlisted neighbours fail in the same way.
fn surveyed(input: &[u8], form: Form, neighbours: &[(&[u8], Relation)]) -> Survey {
    let relation =
        |input: &[u8]| Some(neighbours.iter().find(|it| it.0 == input).map_or(Same, |it| it.1));
    survey(input, form, true, &mut Script(relation, Vec::new()))
}

#[test]
fn printable_bytes_are_more_than_eight_and_all_text() {
    let inputs: [&[u8]; 4] = [b"two words", b"one\n\ttwo\n", b"12345678", b"two\0words"];
    assert_eq!(inputs.map(is_printable), [true, true, false, false]);
}

#[test]
fn the_number_of_runs_depends_on_the_form_the_length_and_the_cost() {
    for (input, form, cheap, runs) in [
        (&[5; 32][..], Form::Bytes, true, 32 * 256),
        (&[5; 33], Form::Bytes, true, 33 * 11),
        (&[5; 2], Form::Bytes, false, 2 * 11),
        (&[5; 600], Form::Bytes, false, 512 * 11),
        (b"xxxxxxxxx", Form::Bytes, true, 9 * 8),
        (b"xxxxxxxxx", Form::Typed, true, 9 * 256),
        ("x\u{20ac}".as_bytes(), Form::Text, true, 2 * 8),
        ("\u{20ac}".as_bytes(), Form::Bytes, false, 3 * 11),
    ] {
        assert_eq!(tried(input, form, cheap).len(), runs, "{input:?} as {form:?}");
    }
}

#[test]
fn a_deletion_comes_first_and_then_the_fewest_flipped_bits() {
    assert_eq!(tried(&[5], Form::Bytes, false).concat(), [4, 7, 1, 13, 21, 37, 69, 133, 0, 255]);
    assert_eq!(tried(b"c", Form::Text, true).concat(), b"ab7 Z0~");
    assert_eq!(tried(b"b", Form::Text, true).concat(), b"ca Z0~7");
    assert_eq!(tried(b"xy", Form::Text, true)[..3], [&b"y"[..], b"x", b"yy"]);
    assert_eq!(tried(b"", Form::Text, true), [b"0"]);
}

#[test]
fn only_the_smallest_changes_that_keep_the_meaning_are_mends() {
    let other = Accepted { preserves: false };
    let found = surveyed(
        &[0x10, 0xf0, 9],
        Form::Bytes,
        &[
            (&[0x10, 9], MENDED),
            (&[0xf0, 9], other),
            (&[0x11, 0xf0, 9], other),
            (&[0x10, 0xe4, 9], MENDED),
            (&[0x10, 0xf6, 9], MENDED),
            (&[0x10, 0x10, 9], MENDED),
        ],
    );
    let flip = |bit| Mend::Flip { at: 1, bit };
    assert_eq!(Vec::from_iter(found.mends), [Mend::Delete(0xf0), flip(1), flip(2), flip(4)]);
    assert_eq!((found.wild, found.nearest), (vec![2], Some(vec![0x10, 0xe4, 9])));
}

#[test]
fn text_is_changed_by_characters_and_mended_only_by_deletion() {
    let neighbours = [("a\u{20ac}".as_bytes(), MENDED), (b"x", MENDED)];
    let found = surveyed("x\u{20ac}".as_bytes(), Form::Text, &neighbours);
    assert_eq!(Vec::from_iter(found.mends), [Mend::Delete(0xe2)]);
    assert_eq!((found.wild, found.nearest), (vec![1, 2, 3], Some(b"x".to_vec())));
}

#[test]
fn the_nearest_input_is_the_one_whose_agreement_says_most() {
    let neighbours: [(&[u8], _); 4] =
        [(&[1], Neither), (&[2], Rejected), (&[3], Accepted { preserves: false }), (&[7], MENDED)];
    for (known, nearest) in [(1, None), (2, Some(vec![2])), (3, Some(vec![3])), (4, Some(vec![7]))]
    {
        assert_eq!(surveyed(&[0], Form::Bytes, &neighbours[..known]).nearest, nearest);
    }
}

#[test]
fn a_bench_can_end_the_survey() {
    let mut script = Script(|_: &[u8]| None, Vec::new());
    assert!(survey(b"xyz", Form::Text, true, &mut script).wild.is_empty());
    assert_eq!(script.1.len(), 1);
}
