//! The inputs that a worker mutates, and which of them gets the next turn.

use super::mutate::is_textual;
use super::rng::Rng;
use crate::input::Form;
use crate::judgement::Verdict;

/// A turn lasts about this many nanoseconds, so cheap entries get more runs than dear ones.
/// Starting one takes 2,000, and longer ones are slow to follow up what is new.
const TURN_TIME: f64 = 80_000.0;
/// With slow sides, it lasts as long as this many runs of ordinary cost.
const SHORTEST_TURN: f64 = 8.0;
const LONGEST_TURN: f64 = 512.0;
/// What a new count on an old edge is worth beside a new edge. It is seldom a new behaviour.
const COUNT_WORTH: f64 = 1.0 / 32.0;

#[derive(Clone, Default)]
pub(super) struct Entry {
    pub input: Vec<u8>,
    /// What it is kept for: edges that no shorter entry is known to reach, or else counts.
    pub features: Vec<u32>,
    pub has_edges: bool,
    pub variety: u64,
    pub verdict: Verdict,
    /// Whether it is UTF-8 and mostly printable.
    pub textual: bool,
    /// Roughly the nanoseconds that one of its mutants takes.
    pub cost: f64,
    /// How many of its mutants have lately been disagreements that were known already, 0 to 1.
    pub stale: f64,
    /// The same, without those that a rule explains.
    pub noisy: f64,
    pub turns: u32,

    /// Of a typed input, the offsets at which its lists' items begin and end, once they are known.
    pub cuts: Vec<u32>,
    /// Of a parting, how its sides' paths differ.
    pub gap: i64,
    /// A factor of its weight.
    pub favour: f64,
}

impl Entry {
    /// Returns the input that it had.
    pub fn set_input(&mut self, input: &[u8]) -> Vec<u8> {
        (self.textual, self.cuts) = (is_textual(input), Vec::new());
        std::mem::replace(&mut self.input, input.to_vec())
    }

    pub fn is_text(&self, form: Form) -> bool {
        form == Form::Text || form == Form::Bytes && self.textual
    }

    /// Takes in what a turn showed of its mutants.
    pub fn learn(&mut self, cost: f64, stale: f64, noisy: f64) {
        if cost > 0.0 {
            self.cost = (self.cost + cost) / 2.0;
        }
        (self.stale, self.noisy) = ((self.stale + stale) / 2.0, (self.noisy + noisy) / 2.0);
    }
}

pub(super) struct Corpus {
    pub entries: Vec<Entry>,
    /// How often each feature came up in a sample of one input a turn.
    pub frequency: Vec<u32>,
    /// Whether the second policy of [`weights`](Self::weights) gets turns.
    pub favours_short: bool,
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
            favours_short: true,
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
        let seen = |&feature: &u32| match entry.has_edges {
            true => {
                self.frequency[feature as usize & !7..][..8].iter().map(|&it| u64::from(it)).sum()
            }
            false => u64::from(self.frequency[feature as usize]),
        };
        let rarest = entry.features.iter().take(64).map(seen).min().unwrap_or(0) as f64;
        let (worth, breadth) = match entry.has_edges {
            true => (1.0, (entry.features.len().max(1) as f64).sqrt().sqrt()),
            false => (COUNT_WORTH, 1.0),
        };
        let turns = f64::from(entry.turns) + 2.0;
        let rarity = (worth / (rarest + turns)).max(COUNT_WORTH / turns);
        // A turn cannot be shorter than one run.
        let overrun = (entry.cost / self.turn()).max(1.0);
        let len = entry.input.len() as f64;
        let weights = [rarity * breadth / (len + 16.0), worth * (len + 6.0).powi(-4) / turns];
        weights.map(|weight| weight * entry.favour * (1.0 - 0.9 * entry.stale) / overrun)
    }

    /// The length of a turn.
    fn turn(&self) -> f64 {
        TURN_TIME.max(self.ordinary_cost * SHORTEST_TURN)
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

    /// An entry by weight. The corpus must not be empty.
    pub fn pick(&self, rng: &mut Rng) -> usize {
        let (policy, last) =
            (usize::from(self.favours_short && rng.one_in(4)), self.totals.len() - 1);
        let point = rng.fraction() * self.totals[last][policy];
        self.totals.partition_point(|totals| totals[policy] <= point).min(last)
    }

    /// The entry whose turn it is, and how many mutations it gets. The corpus must not be empty.
    pub fn next_turn(&mut self, rng: &mut Rng) -> (usize, usize) {
        if self.turns_to_weighing == 0 {
            self.weigh();
        }
        self.turns_to_weighing -= 1;
        let at = self.pick(rng);
        let entry = &mut self.entries[at];
        entry.turns = entry.turns.saturating_add(1);
        let entry_cost = entry.cost;
        (at, (self.turn() / entry_cost).clamp(1.0, LONGEST_TURN) as usize)
    }
}
