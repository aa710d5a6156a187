//! The sides' outcomes on one input, and what they amount to.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::outcome::Outcome;
use crate::value::{Difference, Value};
use crate::wording::{fixed_words, masked_words};

/// What the outcomes on one input amount to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Every side that answered gave the same answer, or known differences explain the rest.
    Agree,
    /// Two answers differ, or a side panicked or died.
    Disagree,
    /// The input did not decode, or too few sides answered.
    #[default]
    Inconclusive,
}

/// The kinds of finding. They are ordered from the mildest, with a law between a mismatch and a panic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// A law does not hold.
    Law,
}

impl Ord for Kind {
    fn cmp(&self, other: &Self) -> Ordering {
        let rank =
            |it: Self| if it == Self::Law { (Self::Mismatch as u8, 1) } else { (it as u8, 0) };
        rank(*self).cmp(&rank(*other))
    }
}

impl PartialOrd for Kind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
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
    /// The known difference that leaves it out of the comparison.
    pub excused: Option<String>,
    /// The words of its error or panic that do not come from the input.
    pub(crate) words: Vec<String>,
    /// Whether it abstains where its twin in the other build answers, which is a change.
    #[serde(default)]
    pub(crate) is_silent: bool,
}

impl Report {
    pub(crate) fn new(side: String, outcome: Outcome, is_program: bool) -> Self {
        let fixed_words = if is_program { masked_words } else { fixed_words };
        let words = match &outcome {
            Outcome::Error(text) => fixed_words(text),
            // An assertion goes on to print the values.
            Outcome::Panic { message, .. } => {
                fixed_words(message.split([':', '\n']).next().unwrap_or_default())
            }
            _ => Vec::new(),
        };
        Self { side, outcome, group: 0, reference: false, excused: None, words, is_silent: false }
    }

    /// Whether it counts toward the verdict: it neither abstained nor is excused.
    pub fn is_compared(&self) -> bool {
        (self.outcome != Outcome::Abstained || self.is_silent) && self.excused.is_none()
    }
}

/// The sides' outcomes on one input, and the verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    /// The known differences that applied. If the verdict is to agree, they are why.
    pub rules: Vec<String>,
    /// The input after its repairs, if the sides still disagree on it. The reports are then of it.
    pub repaired: Option<Value>,
    /// What the oracle's own [`key`](crate::Oracle::key) gave for a mismatch.
    pub key: Option<String>,
    /// The oracle's [`cause`](crate::Oracle::cause) that explains a mismatch.
    #[serde(default)]
    pub cause: Option<String>,
    /// Pairs of parts, the lesser first, that known differences allow.
    pub(crate) tolerated: BTreeSet<(Value, Value)>,
    /// The law that is broken. The reports then do not disagree.
    #[serde(default)]
    pub breach: Option<Box<Breach>>,
}

/// How an input breaks a law.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Breach {
    /// The law's name.
    pub law: String,
    /// What the law made of the input, such as where it cut it. It may be empty.
    pub detail: String,
    /// The sides that break it.
    pub sides: Vec<String>,
    /// The outcomes that the law requires to agree.
    pub judgement: Judgement,
}

impl Judgement {
    /// The kind of finding, if the sides disagree.
    pub fn kind(&self) -> Option<Kind> {
        if let Some(breach) = &self.breach {
            return breach.judgement.kind().max(Some(Kind::Law));
        }
        let faults = self.reports.iter().filter_map(|report| report.outcome.fault());
        // The first death, because that is all that a worker sees of such an input.
        let fault = faults.clone().find(|kind| kind.is_fatal()).or(faults.max());
        (self.verdict == Verdict::Disagree).then(|| fault.unwrap_or(Kind::Mismatch))
    }

    /// The sides that were compared, grouped by agreement. The reference's group is first,
    /// and then the larger before the smaller.
    pub fn groups(&self) -> Vec<Vec<&Report>> {
        let mut groups = vec![Vec::new(); self.reports.len()];
        for report in self.reports.iter().filter(|report| report.is_compared()) {
            groups[report.group].push(report);
        }
        groups.retain(|group| !group.is_empty());
        groups.sort_by_key(|group| {
            std::cmp::Reverse((group.iter().any(|report| report.reference), group.len()))
        });
        groups
    }

    /// One value for each group that has one, in the order of the groups.
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.groups().into_iter().filter_map(|group| match &group[0].outcome {
            Outcome::Value(value) => Some(value),
            _ => None,
        })
    }

    /// The first `limit` differences between two of its values that no known difference allows.
    pub fn differences<'a>(&self, a: &'a Value, b: &'a Value, limit: usize) -> Vec<Difference<'a>> {
        if self.tolerated.is_empty() {
            return a.differences(b, limit);
        }
        let open = |difference: &Difference| {
            let pair = difference.left.zip(difference.right);
            !pair.is_some_and(|(a, b)| {
                self.tolerated.contains(&(a.min(b).clone(), a.max(b).clone()))
            })
        };
        a.differences(b, usize::MAX).into_iter().filter(open).take(limit).collect()
    }

    /// The sides that faulted or, for a mismatch, those that differ from the reference or else
    /// from the largest agreeing group: all of them in a tie.
    pub fn blamed(&self) -> Vec<&str> {
        if let Some(breach) = &self.breach {
            return breach.sides.iter().map(String::as_str).collect();
        }
        let groups = self.groups();
        let innocent = match &groups[..] {
            [first, second, ..] if !first.iter().any(|report| report.reference) => {
                (first.len() > second.len()).then(|| first[0].group)
            }
            _ => groups.first().map(|first| first[0].group),
        };
        let blamed = |report: &&Report| match self.kind() {
            None => false,
            Some(Kind::Mismatch) => report.is_compared() && Some(report.group) != innocent,
            Some(_) => report.outcome.fault().is_some(),
        };
        self.reports.iter().filter(blamed).map(|report| report.side.as_str()).collect()
    }

    /// The judgement when all that is known is one fault.
    pub(crate) fn of_fault(side: &str, outcome: Outcome) -> Self {
        let report = Report::new(side.to_owned(), outcome, false);
        Self { verdict: Verdict::Disagree, reports: vec![report], ..Self::default() }
    }

    /// Fills in the outcome of a side that was left out because it kills the process.
    #[cfg(not(dissent_engine))]
    pub(crate) fn add_fault(&mut self, side: usize, outcome: Outcome) {
        if let Some(report) = self.reports.get_mut(side) {
            report.outcome = outcome;
            self.verdict = Verdict::Disagree;
            self.reason = None;
            (self.key, self.cause, self.breach) = (None, None, None);
        }
    }
}
