//! How long a corpus goes without growing, which tells how far its search has come.

/// Enough for most tokens, and for the next few fields of a header.
const LEAST_GROWTH: usize = 32;

#[derive(Default)]
pub(super) struct Lull {
    entries: usize,
    /// The runs since the last new entry, and between the last few.
    current: f64,
    usual: f64,
}

impl Lull {
    /// Counts a turn's runs, after which the corpus has this many entries.
    pub fn add(&mut self, runs: usize, entries: usize) {
        self.current += runs as f64;
        let added = entries - std::mem::replace(&mut self.entries, entries);
        if added > 0 {
            let runs = std::mem::take(&mut self.current);
            self.usual = 0.875 * self.usual + 0.125 * runs / added as f64;
        }
    }

    /// About how many runs a new entry takes.
    pub fn runs(&self) -> f64 {
        self.usual.max(self.current / 8.0)
    }

    /// From 0 while entries come thick and fast to 1 once each takes this many runs.
    pub fn depth(&self, runs: f64) -> f64 {
        (self.runs() / runs).min(1.0)
    }

    /// How much longer a mutant may be than its parent. While short inputs still find new code,
    /// long ones would only reach it first, and be slow to run and to mutate.
    pub fn growth(&self) -> usize {
        LEAST_GROWTH + self.runs() as usize / 2
    }
}
