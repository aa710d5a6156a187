//! Steers toward inputs on which the sides' paths part, though their answers still agree.
//!
//! An input's *gap* is how many more edges the other sides reach than the first. Sides that are
//! akin, such as two releases or a port and its original, have the same few gaps on most inputs.
//! Any other gap means that the input met code in which they differ, and a disagreement is likely
//! to be near. Such inputs have a corpus of their own, for which all coverage is new again.

use std::collections::HashMap;
use std::io;

use super::Engine;
use super::counters::{self, Held};
use super::front::{Front, Place, Run};
use crate::input::Form;
use crate::judgement::Verdict;

/// A gap is usual if one input of the corpus in this many has it.
const USUAL: u32 = 16;
/// Until this many inputs are measured, no gap is unusual.
const FEWEST: u32 = 32;
/// A gap this far from every usual one is a real parting. A nearer one may be a hash table's luck.
const FAR: u64 = 8;
/// A gap that this share of the corpus has promises half as much as one that none has.
const RARE: f64 = 0.005;
/// The most time that partings get beside exploring, and the turns for each entry that it lasts.
const WORTH: f64 = 1.5;
const FRESH_TURNS: f64 = 25.0;

#[derive(Default)]
pub(super) struct Partings {
    /// How many inputs of the corpus have had each gap, and how many in all.
    census: HashMap<i64, u32>,
    measured: u32,
    usual: Vec<i64>,
    /// The share of the corpus whose gaps are usual.
    kinship: f64,
    /// How many had been measured when the entries were last reviewed.
    reviewed: u32,
    /// The length of the shortest parting with each gap.
    shortest: HashMap<i64, usize>,
    turns: f64,
    held: Held,
}

impl Partings {
    /// The time that partings deserve beside exploring: less between unlike sides, where every
    /// input has a gap of its own, and less once each entry has had many turns.
    pub fn worth(&self, front: &Front) -> f64 {
        let freshness = front.corpus.entries.len() as f64 * FRESH_TURNS / (self.turns + 1.0);
        WORTH * self.kinship.powi(2) * freshness.min(1.0)
    }

    pub fn are_possible(&self) -> bool {
        self.measured >= FEWEST && !self.usual.is_empty()
    }

    fn count(&mut self, gap: i64) {
        let count = self.census.entry(gap).or_default();
        (*count, self.measured) = (*count + 1, self.measured + 1);
        if !self.usual.contains(&gap) {
            self.usual.push(gap);
        }

        self.usual.retain(|gap| self.census[gap] * USUAL >= self.measured);
        let alike: u32 = self.usual.iter().map(|gap| self.census[gap]).sum();
        self.kinship = f64::from(alike) / f64::from(self.measured);
    }

    /// How much a gap promises, from 0 for a usual one to 1 for one that is rare and far from those.
    fn promise(&self, gap: i64) -> f64 {
        let nearest = self.usual.iter().map(|usual| usual.abs_diff(gap)).min();
        let Some(distance @ 1..) = nearest.filter(|_| self.are_possible()) else { return 0.0 };
        let share =
            f64::from(self.census.get(&gap).copied().unwrap_or(0)) / f64::from(self.measured);
        distance.min(FAR) as f64 / FAR as f64 / (1.0 + share / RARE)
    }

    /// Keeps the run whose counts are held, if it is new among partings.
    fn offer(&mut self, front: &mut Front, run: Run, gap: i64, parent: Option<usize>) {
        let variety = (run.variety ^ gap as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (run, favour) = (Run { variety, ..run }, self.promise(gap));
        // A mutant that has lost most of the gap must not take over its parent's edges.
        let parent = parent.filter(|&parent| front.corpus.entries[parent].favour <= favour * 2.0);
        self.held.put_back();
        let (collected, shortened) = front.collect(run, parent);
        let shortest = self.shortest.entry(gap).or_insert(usize::MAX);
        let record = run.input.len() < std::mem::replace(shortest, run.input.len().min(*shortest));
        if let Some(parent) = shortened.filter(|_| !collected.novel) {
            front.corpus.entries[parent].set_input(run.input);
        } else if collected.novel || record {
            let mut entry = front.entry(run, collected.cost(run.input.len()));
            if record && !entry.has_edges {
                // It stands for its gap, which is worth an edge.
                (entry.features, entry.has_edges) = (Vec::new(), true);
            }
            (entry.gap, entry.favour) = (gap, favour);
            front.corpus.add(entry);
        }
    }
}

impl Engine<'_> {
    /// Runs a new input of the corpus again, for its gap.
    pub(super) fn look_for_parting(&mut self, input: &[u8]) {
        if self.judge.description.sides.len() > self.judge.description.programs.len() + 1 {
            if let (_, Some(gap)) = self.run_parted(input, None) {
                self.partings.count(gap);
            }
            counters::clear();
        }
    }

    /// Judges an input while watching each side's path, and leaves its counters to be read. It has
    /// a gap if the sides agree by themselves.
    pub(super) fn run_parted<'a>(
        &mut self,
        input: &'a [u8],
        parent: Option<usize>,
    ) -> (Run<'a>, Option<i64>) {
        let (partings, mut first, mut gap) = (&mut self.partings, 0, 0);
        partings.held.forget();
        self.link.board.begin(input);
        let (typed, description) = (self.form == Form::Typed, &self.judge.description);
        let twins = description.twins.saturating_sub(description.programs.len() / 2);
        let verdict = self.judge.run_watched(input, false, |next| match next {
            0 if typed => drop(partings.held.take()),
            0 => {}
            // Against an old build, it is how many more that one reaches.
            _ if twins > 0 => {
                gap += partings.held.take() as i64 * if next > twins { 1 } else { -1 }
            }
            1 => first = partings.held.take() as i64,
            _ => gap += partings.held.take() as i64 - first,
        });
        let run = Run { input, verdict, variety: self.judge.variety() };
        let agree = verdict == Verdict::Agree && self.judge.applied_rules().is_empty();
        if agree && partings.promise(gap) > 0.0 {
            partings.offer(&mut self.fronts[Place::Parted], run, gap, parent);
        }
        partings.held.put_back();
        self.spent.work += (100 + counters::len() / 16) as f64;
        (run, agree.then_some(gap))
    }

    /// A turn of mutating a parting. Returns which.
    pub(super) fn part(&mut self, input: &mut Vec<u8>) -> io::Result<Option<usize>> {
        if self.partings.measured >= self.partings.reviewed * 2 {
            return self.review().map(|()| None);
        }
        self.partings.turns += 1.0;
        self.explore(Place::Parted, input).map(Some)
    }

    /// Chooses the partings again, the most promising first, now that more is known of what is usual.
    fn review(&mut self) -> io::Result<()> {
        let partings = &mut self.partings;
        let mut entries =
            std::mem::replace(&mut self.fronts[Place::Parted], Front::new()).corpus.entries;
        entries.iter_mut().for_each(|entry| entry.favour = partings.promise(entry.gap));
        entries.retain(|entry| entry.favour > 0.0);
        entries.sort_by_key(|entry| (-entry.favour.log2() as u32, entry.input.len()));
        partings.reviewed = partings.measured;
        partings.shortest.clear();
        for entry in entries {
            if self.go_on()? && !self.avoids(&entry.input) {
                self.run_parted(&entry.input, None);
                counters::clear();
                self.spent.work += entry.cost;
            }
        }
        Ok(())
    }
}
