//! Tries the oracle's laws on an input on which the sides do not disagree.

use serde::{Deserialize, Serialize};

use super::row::{Row, write_bounded};
use super::{Judge, Slot};
use crate::judgement::{Breach, Judgement, Report, Verdict};
use crate::outcome::Outcome;
use crate::panic;
use crate::process::board::{LAWS, bump};
use crate::side::{Call, Class};

/// An input is cut at every length while that is no more than this many bytes in all, and
/// beyond that at as many even steps as are.
const CUT_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Law {
    pub name: String,
    pub(crate) trial: Trial,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Trial {
    /// The oracle's predicate with this index.
    Property(usize),
    /// The oracle's encoder with this index.
    RoundTrip(usize),
    Truncation,
    /// Of the side with this index.
    Stream(usize),
}

/// A breach without its law's name.
struct Broken {
    detail: String,
    sides: Vec<String>,
    judgement: Judgement,
}

fn disagreement(reports: impl IntoIterator<Item = (String, Outcome)>) -> Judgement {
    let report = |(group, (side, outcome))| Report { group, ..Report::new(side, outcome, false) };
    let reports = reports.into_iter().enumerate().map(report).collect();
    Judgement { verdict: Verdict::Disagree, reports, ..Judgement::default() }
}

impl Judge {
    /// The first law that the held answers break, truncation aside.
    #[inline(never)]
    pub(super) fn broken_law(&mut self, input: &[u8]) -> Option<Box<Breach>> {
        for index in 0..self.description.laws.len() {
            let broken = match self.description.laws[index].trial {
                Trial::Property(predicate) => self.property(predicate, input),
                Trial::RoundTrip(encoder) => self.round_trip(encoder, input),
                Trial::Stream(side) => self.stream(side, input),
                Trial::Truncation => None,
            };
            if let Some(broken) = broken {
                return Some(self.breach(index, broken));
            }
        }
        None
    }

    fn breach(&self, law: usize, Broken { detail, sides, judgement }: Broken) -> Box<Breach> {
        Box::new(Breach { law: self.description.laws[law].name.clone(), detail, sides, judgement })
    }

    fn counts(&self, side: usize) -> bool {
        self.rows[side].has_answer() && self.rows[side].excused.is_none()
    }

    fn property(&mut self, predicate: usize, input: &[u8]) -> Option<Broken> {
        // It would take a side that was not called for one that abstains.
        if self.skipped() != 0 {
            return None;
        }
        let mut held = Ok(());
        self.as_stage(LAWS, |this| held = this.sides.holds(predicate, input));
        let judgement = disagreement([("it".to_owned(), Outcome::Error(held.err()?))]);
        Some(Broken { detail: String::new(), sides: self.description.sides.clone(), judgement })
    }

    fn stream(&mut self, side: usize, input: &[u8]) -> Option<Broken> {
        let ways = [(Call::ByteByByte, "byte by byte"), (Call::Uneven, "in interrupted chunks")];
        ways.into_iter().find_map(|(call, how)| self.call_again((side, call), input, how))
    }

    fn round_trip(&mut self, encoder: usize, input: &[u8]) -> Option<Broken> {
        let accepts = |&side: &usize| self.counts(side) && self.rows[side].class == Class::Value;
        let first = (0..self.rows.len()).find(accepts)?;
        let mut encoded = Ok(false);
        self.as_stage(LAWS, |this| encoded = this.sides.encode(encoder, first));
        let broken = match encoded {
            Ok(false) => return None,
            Ok(true) => (first..self.rows.len())
                .find_map(|side| self.call_again((side, Call::Again), input, "afterwards"))
                .map(|broken| {
                    let mut text = String::new();
                    self.as_stage(LAWS, |this| {
                        write_bounded(&mut text, |out| this.sides.write_input(input, out));
                    });
                    Broken { detail: format!("encoded as {text}"), ..broken }
                }),
            Err(error) => Some(Broken {
                detail: String::new(),
                sides: vec![self.description.sides[first].clone()],
                judgement: disagreement([("the encoder".to_owned(), Outcome::Error(error))]),
            }),
        };
        self.decode_again(input);
        broken
    }

    /// Calls a side on the held input, and holds that answer against its first.
    fn call_again(&mut self, slot @ (side, _): Slot, input: &[u8], how: &str) -> Option<Broken> {
        if !self.counts(side) {
            return None;
        }
        let (class, mut again) = (self.rows[side].class, Row::default());
        self.enter(side);
        let same = panic::catch(|| {
            again.take(self.sides.call(slot, input), || self.sides.fault(slot));
            let same = match again.class {
                Class::Abstained | Class::Silent => true,
                _ if again.class != class => false,
                Class::Value => self.sides.values_equal((side, Call::First), slot),
                Class::Error | Class::Fault => self.description.any_error_agrees,
            };
            if !same {
                self.write(side);
                write_bounded(&mut again.text, |out| self.sides.write(slot, out));
            }
            same
        });
        let again = match same {
            Ok(true) => return None,
            Ok(false) => again.outcome(),
            Err(panic) => panic.into(),
        };
        self.as_side(side, |this| this.write(side));
        let (name, first) = (&self.description.sides[side], self.rows[side].outcome());
        if again == first && !matches!(&first, Outcome::Value(value) if !value.holds_nan()) {
            return None;
        }
        let judgement = disagreement([(name.clone(), first), (format!("{name} {how}"), again)]);
        Some(Broken { detail: String::new(), sides: vec![name.clone()], judgement })
    }

    /// Judges the cuts of an input that was just accepted. Returns `None` if none was judged, and
    /// the input's own answers are still written down.
    #[inline(never)]
    pub(super) fn broken_cut(&mut self, input: &[u8]) -> Option<Option<Box<Breach>>> {
        let law = self.description.laws.iter().position(|law| law.trial == Trial::Truncation)?;
        if self.quick || self.verdict != Verdict::Agree || !self.accepted() {
            return None;
        }
        let step = (input.len() * input.len() / 2).div_ceil(CUT_BYTES).max(1);
        let lengths = Vec::from_iter((0..input.len()).rev().step_by(step).rev());
        for batch in lengths.chunks((CUT_BYTES / 32 / input.len().max(1)).max(1)) {
            self.announce_unwatched(batch.iter().map(|&len| &input[..len]));
            for &len in batch {
                // The time limit is for each cut.
                bump(&self.header.started);
                if self.compare(&input[..len], false, false, |_| {}) == Verdict::Disagree {
                    let judgement = self.judgement();
                    let sides = judgement.blamed().into_iter().map(str::to_owned).collect();
                    let detail = format!("cut to {len} of {} bytes", input.len());
                    return Some(Some(self.breach(law, Broken { detail, sides, judgement })));
                }
            }
        }
        Some(None)
    }
}
