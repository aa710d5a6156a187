//! Totals the sizes of shrunk inputs, and counts those that slipped to another cause.

use std::collections::BTreeMap;

use crate::labelled::Labelled;

/// What each file shrank to. A file that no finding held is absent.
pub type Reproducers = BTreeMap<String, Vec<u8>>;

/// What dissent made of some inputs.
#[derive(Default)]
pub struct Totals {
    pub inputs: usize,
    pub bytes_before: usize,
    pub bytes_after: usize,
    pub cpu_seconds: f64,
}

#[derive(Default)]
pub struct Score {
    pub all: Totals,
    pub sample: Totals,
    pub peer_bytes: usize,
    pub peer_cpu_seconds: f64,
    /// Inputs whose reproducer is also that of an input with another label.
    pub slipped: usize,
    /// Inputs that no finding held. They count at their full length.
    pub unplaced: usize,
}

impl Totals {
    fn of(files: &Labelled, reproducers: &Reproducers) -> Self {
        let after = files.0.iter().map(|(name, file)| reproducers.get(name).unwrap_or(&file.input));
        Self {
            inputs: files.0.len(),
            bytes_before: files.bytes(),
            bytes_after: after.map(Vec::len).sum(),
            cpu_seconds: 0.0,
        }
    }

    fn add(&mut self, other: &Self) {
        self.inputs += other.inputs;
        self.bytes_before += other.bytes_before;
        self.bytes_after += other.bytes_after;
        self.cpu_seconds += other.cpu_seconds;
    }
}

impl Score {
    /// All but the times and the peer's figures.
    pub fn of(all: &Labelled, sample: &Labelled, reproducers: &Reproducers) -> Self {
        let shrunk: Vec<_> =
            reproducers.iter().map(|(name, bytes)| (bytes, &all.0[name].cause)).collect();
        let slipped = shrunk.iter().filter(|(bytes, cause)| {
            shrunk.iter().any(|(other, other_cause)| other == bytes && other_cause != cause)
        });
        Self {
            all: Totals::of(all, reproducers),
            sample: Totals::of(sample, reproducers),
            slipped: slipped.count(),
            unplaced: all.0.len() - reproducers.len(),
            ..Self::default()
        }
    }

    pub fn plus(mut self, other: &Self) -> Self {
        self.all.add(&other.all);
        self.sample.add(&other.sample);
        self.peer_bytes += other.peer_bytes;
        self.peer_cpu_seconds += other.peer_cpu_seconds;
        self.slipped += other.slipped;
        self.unplaced += other.unplaced;
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(shrunk: &[(&str, &str)]) -> Score {
        let all = Labelled::of(&[("a", "111", "x"), ("b", "222", "x"), ("c", "333", "y")]);
        let reproducers = shrunk.iter().map(|&(name, bytes)| (name.into(), bytes.into()));
        Score::of(&all, &all.sample(2), &reproducers.collect())
    }

    #[test]
    fn a_shared_reproducer_is_a_slip_only_across_causes() {
        assert_eq!(score(&[("a", "0"), ("b", "0"), ("c", "1")]).slipped, 0);
        assert_eq!(score(&[("a", "0"), ("b", "1"), ("c", "1")]).slipped, 2);
    }

    #[test]
    fn an_input_without_a_finding_keeps_its_length() {
        let Score { all, sample, unplaced, .. } = score(&[("a", "0"), ("b", "00")]);
        assert_eq!((all.bytes_before, all.bytes_after, sample.bytes_after, unplaced), (9, 6, 4, 1));
    }
}
