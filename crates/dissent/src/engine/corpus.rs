//! The inputs that a worker mutates, and which of them gets the next turn.

use super::rng::Rng;
use crate::judgement::Verdict;

/// Mutations in the turn of an entry of ordinary cost. Cheaper entries get more and dearer ones
/// fewer, so that a turn is always about the same time.
const TURN: f64 = 64.0;
const LONGEST_TURN: f64 = 512.0;
/// With slow sides a turn has fewer runs, down to 8, to keep it near this many nanoseconds.
const TURN_TIME: f64 = 200_000.0;
/// What a new count on an old edge is worth beside a new edge. It is seldom a new behaviour.
const COUNT_WORTH: f64 = 1.0 / 32.0;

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
    /// Running totals of the entries' weights under each policy, as of the last weighing.
    totals: Vec<[f64; 2]>,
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
        let ([a, b], [x, y]) =
            (self.totals.last().copied().unwrap_or_default(), self.weights(&entry));
        self.totals.push([a + x, b + y]);
        self.entries.push(entry);
    }

    /// An entry's share of the time under each of two policies. The first goes for new code: it is
    /// high while the entry's features are rare among all inputs. The second goes for bugs in
    /// known code, most of which a short input shows. Both fall with each turn.
    fn weights(&self, entry: &Entry) -> [f64; 2] {
        let rarity = |at: usize, feature: u32| {
            let seen = self.frequency[feature as usize].saturating_add(entry.turns);
            (if at < entry.edges { 1.0 } else { COUNT_WORTH }) / (f64::from(seen) + 2.0)
        };
        let features = entry.features.iter().enumerate().map(|(at, &feature)| rarity(at, feature));
        let floor = COUNT_WORTH / (f64::from(entry.turns) + 2.0);
        let rarest = features.fold(floor, f64::max);
        let breadth = (entry.edges.max(1) as f64).sqrt().sqrt();
        // A turn cannot be shorter than one run.
        let overrun = (entry.cost / self.turn()).max(1.0);
        let len = entry.input.len() as f64;
        let worth = if entry.edges > 0 { 1.0 } else { COUNT_WORTH };
        let weights = [
            rarest * breadth / (len + 16.0),
            worth * (len + 6.0).powi(-4) / (f64::from(entry.turns) + 2.0),
        ];
        weights.map(|weight| weight * (1.0 - 0.9 * entry.stale) / overrun)
    }

    /// The length of a turn.
    fn turn(&self) -> f64 {
        (self.ordinary_cost * TURN).min(TURN_TIME).max(self.ordinary_cost * 8.0)
    }

    fn weigh(&mut self) {
        let mut costs: Vec<f64> = self.entries.iter().map(|entry| entry.cost).collect();
        self.ordinary_cost =
            *costs.select_nth_unstable_by(self.entries.len() / 2, f64::total_cmp).1;
        let mut totals = [0.0; 2];
        for at in 0..self.entries.len() {
            let [a, b] = self.weights(&self.entries[at]);
            totals = [totals[0] + a, totals[1] + b];
            self.totals[at] = totals;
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
        let policy = usize::from(rng.below(8) < 3);
        let point = rng.fraction() * self.totals[self.totals.len() - 1][policy];
        let at = self
            .totals
            .partition_point(|totals| totals[policy] <= point)
            .min(self.totals.len() - 1);
        let entry = &mut self.entries[at];
        entry.turns = entry.turns.saturating_add(1);
        let entry_cost = entry.cost;
        (at, (self.turn() / entry_cost).clamp(1.0, LONGEST_TURN) as usize)
    }
}
