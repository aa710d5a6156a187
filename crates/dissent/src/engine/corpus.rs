//! The inputs that a worker mutates, and which of them gets the next turn.

use super::rng::Rng;
use crate::judgement::Verdict;

/// Mutations in the turn of an entry of ordinary cost. Cheaper entries get more and dearer ones
/// fewer, so that a turn is always about the same time.
const TURN: f64 = 64.0;
const LONGEST_TURN: f64 = 512.0;

pub(super) struct Entry {
    pub input: Vec<u8>,
    /// The features that it was the first to have.
    pub features: Vec<u32>,
    /// How many of those, from the start, were of new edges.
    pub edges: usize,
    pub variety: u64,
    pub verdict: Verdict,
    /// Whether it is UTF-8 and mostly printable.
    pub textual: bool,
    /// Roughly the nanoseconds that one of its mutants takes.
    pub cost: f64,
    /// How many of its mutants have lately been disagreements that were known already, 0 to 1.
    pub stale: f64,
    pub turns: u32,
}

pub(super) struct Corpus {
    pub entries: Vec<Entry>,
    /// How often each feature came up in a sample of one input a turn.
    pub frequency: Vec<u32>,
    /// Running totals of the entries' weights, as of the last weighing.
    totals: Vec<f64>,
    turns_to_weighing: usize,
    ordinary_cost: f64,
}

impl Corpus {
    pub fn new(counters: usize) -> Self {
        Self {
            entries: Vec::new(),
            frequency: vec![0; counters * 8],
            totals: Vec::new(),
            turns_to_weighing: 0,
            ordinary_cost: 1.0,
        }
    }

    pub fn add(&mut self, entry: Entry) {
        self.totals.push(self.totals.last().unwrap_or(&0.0) + self.weight(&entry));
        self.entries.push(entry);
    }

    /// An entry's share of the time. It is high while its features are rare among all inputs,
    /// and falls with each turn, so that effort moves to the frontier.
    fn weight(&self, entry: &Entry) -> f64 {
        let rarity = |at: usize, feature: u32| {
            let seen = self.frequency[feature as usize].saturating_add(entry.turns);
            // A new count on an old edge is seldom a new behaviour.
            (if at < entry.edges { 1.0 } else { 0.125 }) / (f64::from(seen) + 2.0)
        };
        let features = entry.features.iter().enumerate().map(|(at, &feature)| rarity(at, feature));
        let floor = 0.03 / (f64::from(entry.turns) + 2.0);
        let rarest = features.fold(floor, f64::max);
        let breadth = (entry.edges.max(1) as f64).sqrt().sqrt();
        // A turn cannot be shorter than one run.
        let overrun = (entry.cost / (self.ordinary_cost * TURN)).max(1.0);
        rarest * breadth * (1.0 - 0.9 * entry.stale) / overrun
    }

    fn weigh(&mut self) {
        let mut costs: Vec<f64> = self.entries.iter().map(|entry| entry.cost).collect();
        self.ordinary_cost =
            *costs.select_nth_unstable_by(self.entries.len() / 2, f64::total_cmp).1;
        let mut total = 0.0;
        for at in 0..self.entries.len() {
            total += self.weight(&self.entries[at]);
            self.totals[at] = total;
        }
        // Weighing is linear in the entries, and this keeps it to a few percent of the time.
        self.turns_to_weighing = 4 + self.entries.len() / 32;
    }

    /// The entry whose turn it is, and how many mutations it gets. The corpus must not be empty.
    pub fn next_turn(&mut self, rng: &mut Rng) -> (usize, usize) {
        if self.turns_to_weighing == 0 {
            self.weigh();
        }
        self.turns_to_weighing -= 1;
        let point = rng.fraction() * self.totals[self.totals.len() - 1];
        let at = self.totals.partition_point(|&total| total <= point).min(self.totals.len() - 1);
        let entry = &mut self.entries[at];
        entry.turns = entry.turns.saturating_add(1);
        (at, (TURN * self.ordinary_cost / entry.cost).clamp(1.0, LONGEST_TURN) as usize)
    }
}
