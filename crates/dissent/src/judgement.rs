//! The sides' outcomes on one input, and what they amount to.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::outcome::Outcome;
use crate::value::Value;

/// Stands in for a side's name when building a typed input is what failed.
pub(crate) const GENERATOR: &str = "(generator)";

/// What the outcomes on one input amount to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Every side that answered gave the same answer.
    Agree,
    /// Two answers differ, or a side panicked or died.
    Disagree,
    /// The input did not decode, or too few sides answered.
    #[default]
    Inconclusive,
}

/// The kinds of finding, from the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// A failure that did not happen again on the same input.
    Flaky,
    /// The sides answered differently.
    Mismatch,
    /// A panic escaped a side.
    Panic,
    /// A side did not return in time.
    Timeout,
    /// A side needed too much memory.
    Memory,
    /// A side ended the process.
    Crash,
}

impl Kind {
    /// Whether reproducing it costs a process.
    pub fn is_fatal(self) -> bool {
        self > Self::Panic
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One side's part in a [`Judgement`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The side's name.
    pub side: String,
    /// What it did.
    pub outcome: Outcome,
    /// The index of the first side that it agrees with, which may be its own.
    pub group: usize,
    /// Whether it is the oracle's reference.
    pub reference: bool,
}

/// The sides' outcomes on one input, and the verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Judgement {
    /// What the outcomes amount to.
    pub verdict: Verdict,
    /// One for each side, in the oracle's order. None if the input did not decode.
    pub reports: Vec<Report>,
    /// The input of a typed oracle.
    pub decoded: Option<Value>,
    /// Why the verdict is inconclusive.
    pub reason: Option<String>,
}

impl Judgement {
    /// The kind of finding, if the sides disagree.
    pub fn kind(&self) -> Option<Kind> {
        let fault = self.reports.iter().filter_map(|report| report.outcome.fault()).max();
        (self.verdict == Verdict::Disagree).then(|| fault.unwrap_or(Kind::Mismatch))
    }

    /// The sides that did not abstain, grouped by agreement. The reference's group is first,
    /// and then the larger before the smaller.
    pub fn groups(&self) -> Vec<Vec<&Report>> {
        let mut groups = vec![Vec::new(); self.reports.len()];
        for report in self.reports.iter().filter(|report| report.outcome != Outcome::Abstained) {
            groups[report.group].push(report);
        }
        groups.retain(|group| !group.is_empty());
        groups.sort_by_key(|group| {
            std::cmp::Reverse((group.iter().any(|report| report.reference), group.len()))
        });
        groups
    }

    /// The sides that faulted or, for a mismatch, those that differ from the reference or else
    /// from the largest agreeing group: all of them in a tie.
    pub fn blamed(&self) -> Vec<&str> {
        let groups = self.groups();
        let innocent = match &groups[..] {
            [first, second, ..] if !first.iter().any(|report| report.reference) => {
                (first.len() > second.len()).then(|| first[0].group)
            }
            _ => groups.first().map(|first| first[0].group),
        };
        let blamed = |report: &&Report| match self.kind() {
            None => false,
            Some(Kind::Mismatch) => {
                report.outcome != Outcome::Abstained && Some(report.group) != innocent
            }
            Some(_) => report.outcome.fault().is_some(),
        };
        self.reports.iter().filter(blamed).map(|report| report.side.as_str()).collect()
    }

    /// The judgement when all that is known is one fault.
    pub(crate) fn of_fault(side: &str, outcome: Outcome) -> Self {
        let report = Report { side: side.to_owned(), outcome, group: 0, reference: false };
        Self { verdict: Verdict::Disagree, reports: vec![report], decoded: None, reason: None }
    }

    /// Fills in the outcome of a side that was left out because it kills the process.
    #[cfg(not(dissent_engine))]
    pub(crate) fn add_fault(&mut self, side: usize, outcome: Outcome) {
        if let Some(report) = self.reports.get_mut(side) {
            report.outcome = outcome;
            self.verdict = Verdict::Disagree;
            self.reason = None;
        }
    }
}
