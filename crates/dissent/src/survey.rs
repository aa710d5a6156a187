//! Looks at the neighbours of a failing input: which bytes matter, and which changes end the failure.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::input::Form;
use crate::likeness::{Bench, Relation};

/// Up to this length every value of every byte is tried, and up to the second a few of each.
const THOROUGH_LEN: usize = 32;
const SURVEYED_LEN: usize = 512;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// The closest input on which the sides agree.
    pub nearest: Option<Vec<u8>>,
    /// The offsets of bytes that can be anything.
    pub wild: Vec<usize>,
    /// The smallest changes after which every side accepts the input, with the same meaning.
    /// Inputs that one change mends usually have one cause.
    pub mends: BTreeSet<Mend>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Mend {
    /// Deleting a byte with this value.
    Delete(u8),
    /// Flipping this bit, perhaps with others of its byte.
    Flip { at: usize, bit: u8 },
}

/// Surveys an input. Unless runs are `cheap`, only a few values of each byte are tried.
pub fn survey(input: &[u8], form: Form, cheap: bool, bench: &mut dyn Bench) -> Survey {
    let mut surveyor = Surveyor { input, bench, survey: Survey::default(), distance: (u8::MAX, 0) };
    let text = form == Form::Text || form == Form::Bytes && is_printable(input);
    let _finished = surveyor.run(text, cheap && !text && input.len() <= THOROUGH_LEN);
    surveyor.survey
}

/// Whether bytes look like a line of text rather than a few bytes that happen to be letters.
pub fn is_printable(input: &[u8]) -> bool {
    input.len() > 8
        && input.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
}

struct Surveyor<'a> {
    input: &'a [u8],
    bench: &'a mut dyn Bench,
    survey: Survey,
    /// Of the nearest input: how little its agreement says, and how much it differs.
    distance: (u8, u32),
}

impl Surveyor<'_> {
    fn run(&mut self, text: bool, thorough: bool) -> Option<()> {
        let input = self.input;
        let characters = str::from_utf8(input).ok().filter(|_| text);
        let width = |at: usize| {
            characters.map_or(Some(1), |it| Some(it.get(at..)?.chars().next()?.len_utf8()))
        };
        let units = (0..input.len().min(SURVEYED_LEN)).filter_map(|at| Some((at, width(at)?)));
        for (at, len) in units.clone() {
            // In text a deletion is the plainest change, and in binary a flipped bit is.
            let relation = self.try_change(at, len, &[], if text { 0 } else { 9 })?;
            if relation == (Relation::Accepted { preserves: true }) {
                self.survey.mends.insert(Mend::Delete(input[at]));
            }
        }
        for (at, len) in units {
            let old = input[at];
            let mut values: Vec<u8> = match (text, thorough) {
                (true, _) => [b'a', b'Z', b'0', b'7', b' ', b'~', (old ^ 1) & 0x7f].to_vec(),
                (false, true) => (0..=255).collect(),
                (false, false) => (0..8).map(|bit| old ^ 1 << bit).chain([0, 0xff]).collect(),
            };
            values.sort_by_key(|new| (new ^ old).count_ones());
            let (mut wild, mut fewest_bits) = (true, 8);
            for new in values.into_iter().filter(|&new| new != old) {
                let (flips, bits) = (new ^ old, (new ^ old).count_ones());
                let relation = self.try_change(at, len, &[new], bits)?;
                wild &= relation == Relation::Same;
                if !text
                    && relation == (Relation::Accepted { preserves: true })
                    && bits <= fewest_bits
                {
                    fewest_bits = bits;
                    let flipped = (0..8).filter(|bit| flips >> bit & 1 == 1);
                    self.survey.mends.extend(flipped.map(|bit| Mend::Flip { at, bit }));
                }
            }
            if wild {
                self.survey.wild.extend(at..at + len);
            }
        }
        if input.is_empty() {
            self.try_change(0, 0, b"0", 1)?;
        }
        Some(())
    }

    fn try_change(&mut self, at: usize, len: usize, with: &[u8], size: u32) -> Option<Relation> {
        let changed = [&self.input[..at], with, &self.input[at + len..]].concat();
        let relation = self.bench.relation(&changed)?;
        let rank = match relation {
            Relation::Accepted { preserves } => u8::from(!preserves),
            Relation::Rejected => 2,
            _ => return Some(relation),
        };
        if (rank, size) < self.distance {
            (self.distance, self.survey.nearest) = ((rank, size), Some(changed));
        }
        Some(relation)
    }
}

#[cfg(test)]
mod tests;
