//! A *front* of the search: a corpus, the coverage that decides what joins it, and what has been
//! tried on it.

use std::ops::{Index, IndexMut};

use super::corpus::{Corpus, Entry};
use super::coverage::{Collected, Coverage};
use super::lull::Lull;
use super::mutate::{Style, Styles};
use super::shares::Budget;
use super::tries::Tries;
use super::{counters, pass};
use crate::judgement::Verdict;

/// An entry of at least this length hands over edges to any mutant of half its length that has them.
const SPLIT_LEN: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// The corpus that is stored and shared.
    Home,
    /// The inputs on which the sides' paths part.
    Parted,
    /// The corpus of the current excursion.
    Away,
}

/// An entry of some front.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Parent {
    pub place: Place,
    pub index: usize,
}

pub(super) struct Fronts([Front; 3]);

impl Fronts {
    pub fn new() -> Self {
        Self(std::array::from_fn(|_| Front::new()))
    }
}

impl Index<Place> for Fronts {
    type Output = Front;

    fn index(&self, place: Place) -> &Front {
        &self.0[place as usize]
    }
}

impl IndexMut<Place> for Fronts {
    fn index_mut(&mut self, place: Place) -> &mut Front {
        &mut self.0[place as usize]
    }
}

impl Index<Parent> for Fronts {
    type Output = Entry;

    fn index(&self, parent: Parent) -> &Entry {
        &self[parent.place].corpus.entries[parent.index]
    }
}

impl IndexMut<Parent> for Fronts {
    fn index_mut(&mut self, parent: Parent) -> &mut Entry {
        &mut self[parent.place].corpus.entries[parent.index]
    }
}

pub(super) struct Front {
    pub coverage: Coverage,
    pub corpus: Corpus,
    pub lull: Lull,
    pub tries: Tries,
    pub styles: Styles,
    /// For each kind of [`Study`](super::study::Study).
    pub budgets: [Budget; 3],
    /// Set to sample the next run's features.
    pub sample: bool,
    /// Set while a mutant as long as its parent is the plainer of the two.
    pub flattening: bool,
    /// The edges that the last run took over from its parent.
    inherited: Vec<u32>,
}

/// An input that has just been judged.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub input: &'a [u8],
    pub verdict: Verdict,
    pub variety: u64,
}

impl Front {
    pub fn new() -> Self {
        let (coverage, corpus) = (Coverage::new(), Corpus::new(counters::len()));
        let (lull, styles, budgets, inherited) = Default::default();
        Self {
            coverage,
            corpus,
            lull,
            tries: Tries::new(),
            styles,
            budgets,
            sample: false,
            flattening: false,
            inherited,
        }
    }

    /// Takes in a turn's mutations.
    pub fn count_turn(&mut self, style: Style, runs: usize, finds: u64, work: f64) {
        self.styles.add(style, finds, work);
        self.budgets.iter_mut().for_each(|budget| budget.earn(work, &self.styles.all));
        self.lull.add(runs, self.corpus.entries.len());
    }

    /// Mutation needs something to start from, even if every input so far was avoided.
    pub fn ensure_entry(&mut self) {
        if self.corpus.entries.is_empty() {
            let run = Run { input: &[], verdict: Verdict::Inconclusive, variety: 0 };
            self.corpus.add(self.entry(run, 1.0));
        }
    }

    /// Reads and clears a run's counters. Also returns the parent, if the run is a shorter input
    /// that can take its place. Every byte less makes the mutations of the others likelier.
    #[inline]
    pub fn collect(&mut self, run: Run, parent: Option<usize>) -> (Collected, Option<usize>) {
        self.inherited.clear();
        let shorter = |&parent: &usize| {
            run.input.len() < self.corpus.entries[parent].input.len() + usize::from(self.flattening)
        };
        let shortened = parent.filter(shorter).filter(|&parent| self.inherit(run, parent));
        if std::mem::take(&mut self.sample) {
            self.coverage.sample(&mut self.corpus.frequency);
        }
        let mut collected = self.coverage.collect(run.verdict, run.variety);
        collected.novel |= !self.inherited.is_empty();
        collected.novel &= shortened.is_none() || self.coverage.fresh_edge();
        (collected, shortened)
    }

    /// Whether a shorter mutant has all that its parent is kept for. If it is much shorter and has
    /// some of the edges, it takes those over.
    #[inline]
    fn inherit(&mut self, run: Run, parent: usize) -> bool {
        let entry = &mut self.corpus.entries[parent];
        if run.verdict != entry.verdict {
            return false;
        }
        let count = |feature: u32| counters::get(feature as usize / 8);
        let has = |&feature: &u32| match entry.has_edges {
            true => count(feature) != 0,
            false => pass::class(count(feature)) == 1 << (feature % 8),
        };
        if run.variety == entry.variety && entry.features.iter().all(has) {
            return true;
        }
        if entry.has_edges && entry.input.len() >= SPLIT_LEN.max(run.input.len() * 2) {
            self.inherited.extend(entry.features.extract_if(.., |feature| count(*feature) != 0));
            entry.has_edges = !entry.features.is_empty();
        }
        false
    }

    /// The entry for the run that was collected last. One with edges of its own is kept for those
    /// alone, since to hold on to their counts would keep it long.
    pub fn entry(&self, run: Run, cost: f64) -> Entry {
        let Coverage { fresh, fresh_edges, .. } = &self.coverage;
        let edges = [&fresh[..*fresh_edges], &self.inherited].concat();
        let mut entry = Entry {
            has_edges: !edges.is_empty(),
            features: if edges.is_empty() { fresh.clone() } else { edges },
            variety: run.variety,
            verdict: run.verdict,
            cost,
            stale: f64::from(run.verdict == Verdict::Disagree),
            noisy: f64::from(run.verdict == Verdict::Disagree),
            favour: 1.0,
            ..Entry::default()
        };
        entry.set_input(run.input);
        entry
    }
}
