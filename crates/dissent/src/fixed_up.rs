//! Shrinking and surveying under an oracle's fix-up. Without it, nearly every candidate would
//! fail only its checksum.

use crate::input::Form;
use crate::likeness::{Bench, Relation};
use crate::shrink::shrink;
use crate::survey::{Survey, survey};
use crate::value::Value;

/// A bench that can also run the oracle's fix-up.
pub(crate) trait Fixing: Bench {
    fn has_fix_up(&self) -> bool;
    /// `None` ends the search.
    fn fixed_up(&mut self, input: &[u8]) -> Option<Vec<u8>>;
}

/// Judges each candidate after the fix-up.
struct FixedUp<'a> {
    bench: &'a mut dyn Fixing,
    /// The shortest input that failed in the same way, and the latest of that length.
    smallest: Vec<u8>,
}

impl<'a> FixedUp<'a> {
    /// `None` unless the failure survives the fix-up. It may be about a wrong checksum.
    fn new(bench: &'a mut dyn Fixing, input: &[u8]) -> Option<Self> {
        let mut this = Self { bench, smallest: input.to_vec() };
        (this.bench.has_fix_up() && this.relation(input) == Some(Relation::Same)).then_some(this)
    }
}

impl Bench for FixedUp<'_> {
    fn relation(&mut self, input: &[u8]) -> Option<Relation> {
        let input = self.bench.fixed_up(input)?;
        let relation = self.bench.relation(&input)?;
        if relation == Relation::Same && input.len() <= self.smallest.len() {
            self.smallest = input;
        }
        Some(relation)
    }

    fn decode(&mut self, input: &[u8]) -> Option<Option<Value>> {
        self.bench.decode(input)
    }
}

pub(crate) fn shrunk(input: &[u8], form: Form, polish: bool, bench: &mut dyn Fixing) -> Vec<u8> {
    let Some(mut fixed_up) = FixedUp::new(bench, input) else {
        return shrink(input, form, polish, bench);
    };
    shrink(input, form, polish, &mut fixed_up);
    fixed_up.smallest
}

pub(crate) fn surveyed(input: &[u8], form: Form, cheap: bool, bench: &mut dyn Fixing) -> Survey {
    let Some(mut fixed_up) = FixedUp::new(bench, input) else {
        return survey(input, form, cheap, bench);
    };
    let Survey { nearest, mends, .. } = survey(input, form, cheap, &mut fixed_up);
    // No byte can be just anything while a checksum covers it.
    Survey { nearest: nearest.and_then(|it| bench.fixed_up(&it)), wild: Vec::new(), mends }
}
