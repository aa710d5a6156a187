//! Scores one seed's findings against the labels.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::engine::dissent::Finding;
use crate::labelled::Labelled;

/// What dissent reported: first of a run, then of a check of the labelled files in the same store.
#[derive(Serialize, Deserialize)]
pub struct Observation {
    pub run: Vec<Finding>,
    pub check: Vec<Finding>,
}

#[derive(Default)]
pub struct Score {
    pub causes: usize,
    /// Causes that a person who reads the smallest file of each finding never sees.
    pub hidden: Vec<String>,
    pub findings: usize,
    /// Findings whose files have several causes.
    pub mixed: usize,
    pub findings_after_run: usize,
    /// Causes of the smallest file of a finding that the run already had.
    pub met: usize,
    /// Files that no finding holds, although each is labelled as a mismatch.
    pub unplaced: usize,
}

impl Score {
    pub fn of(labelled: &Labelled, Observation { run, check }: &Observation) -> Self {
        let (mut shown, mut met, mut mixed) = (BTreeSet::new(), BTreeSet::new(), 0);
        for finding in check {
            let files = labelled.0.iter().filter(|(name, _)| finding.holds(name));
            let smallest = files.clone().min_by_key(|(name, file)| (file.input.len(), *name));
            // A failure that was met while shrinking has no file.
            let Some((_, smallest)) = smallest else { continue };
            shown.insert(&smallest.cause);
            if run.iter().any(|earlier| earlier.id == finding.id) {
                met.insert(&smallest.cause);
            }
            mixed += usize::from(files.clone().any(|(_, file)| file.cause != smallest.cause));
        }
        let causes: BTreeSet<_> = labelled.0.values().map(|file| &file.cause).collect();
        let is_placed = |name: &str| check.iter().any(|finding| finding.holds(name));
        Self {
            causes: causes.len(),
            hidden: causes.difference(&shown).map(|&cause| cause.clone()).collect(),
            findings: check.len(),
            mixed,
            findings_after_run: run.len(),
            met: met.len(),
            unplaced: labelled.0.keys().filter(|name| !is_placed(name)).count(),
        }
    }

    pub fn plus(mut self, other: &Self) -> Self {
        self.causes += other.causes;
        self.hidden.extend_from_slice(&other.hidden);
        self.findings += other.findings;
        self.mixed += other.mixed;
        self.findings_after_run += other.findings_after_run;
        self.met += other.met;
        self.unplaced += other.unplaced;
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(id: &str, files: &[&str]) -> Finding {
        let files = files.iter().map(|name| format!("inputs/{name}").into()).collect();
        Finding { id: id.into(), files, ..Finding::default() }
    }

    fn score(run: Vec<Finding>, check: Vec<Finding>) -> Score {
        let labelled = Labelled::of(&[("a", "11", "x"), ("b", "2", "y"), ("c", "3", "z")]);
        Score::of(&labelled, &Observation { run, check })
    }

    #[test]
    fn only_the_smallest_file_by_length_then_name_shows_its_cause() {
        let score = score(vec![], vec![finding("1", &["a", "c", "b"])]);
        assert_eq!(score.hidden, ["x", "z"]);
        assert_eq!((score.causes, score.mixed, score.met, score.unplaced), (3, 1, 0, 0));
    }

    #[test]
    fn a_cause_is_met_through_a_finding_of_the_run() {
        let run = vec![finding("1", &[]), finding("9", &[])];
        let score = score(run, vec![finding("1", &["a", "b"]), finding("2", &["c"])]);
        assert_eq!((score.met, score.findings_after_run), (1, 2));
    }

    #[test]
    fn a_finding_without_files_counts_and_a_file_without_a_finding_is_hidden() {
        let score = score(vec![], vec![finding("1", &[]), finding("2", &["a"])]);
        assert_eq!(score.hidden, ["y", "z"]);
        assert_eq!((score.findings, score.mixed, score.unplaced), (2, 0, 2));
    }
}
