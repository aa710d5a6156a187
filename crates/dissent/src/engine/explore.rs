//! A turn of mutating one entry of a corpus at random.

use std::io;

use super::front::{Parent, Place};
use super::mutate::{Mutator, Style};
use super::{Engine, Origin, counters};
use crate::judgement::Verdict;

/// How many mutants share one reading of the counters, in a turn that skims.
const BATCH: usize = 16;
/// A turn costs some passes over the map, so one that skims has whole batches to spread them over.
const LEAST_SKIMMED: usize = 2 * BATCH;
/// Turns skim once a new entry takes this many runs, so that few batches run twice.
const SKIM_LULL: f64 = 200.0;
/// One turn in this many still reads every run's counters, for new counts and shorter inputs.
const EXACT: usize = 4;

impl Engine<'_> {
    /// Returns the entry whose turn it was.
    pub(super) fn explore(&mut self, place: Place, input: &mut Vec<u8>) -> io::Result<usize> {
        let (index, mutations) = self.fronts[place].corpus.next_turn(&mut self.rng);
        let parent = Parent { place, index };
        self.study(parent, mutations, input)?;
        let entry = &self.fronts[parent];
        let style = self.fronts[place].styles.choose(entry, self.form, &mut self.rng);

        // Reading the counters is a good part of a quick run, and most of one on a large map.
        let skims = self.fronts[place].lull.runs() > SKIM_LULL
            && place != Place::Parted
            && entry.cost < (4000 + counters::len() / 8) as f64
            && entry.noisy < 1.0 / BATCH as f64
            && !self.judge.description.fixes_up
            && entry.turns > 1
            && !self.rng.one_in(EXACT);
        let mutations = if skims { mutations.max(LEAST_SKIMMED) } else { mutations };
        let (finds, work) = (self.fronts[place].coverage.finds, entry.cost * mutations as f64);
        if skims {
            self.skim(parent, style, mutations)?;
        } else {
            for left in (0..mutations).rev() {
                if !self.go_on()? {
                    break;
                }
                self.make_mutant(parent, style, input);
                self.fronts[place].sample = left == 0;
                self.try_mutant(input, parent)?;
            }
        }
        let front = &mut self.fronts[place];
        front.count_turn(style, mutations, front.coverage.finds - finds, work);
        Ok(index)
    }

    /// Makes `input` a mutant of an entry.
    #[inline]
    fn make_mutant(&mut self, parent: Parent, style: Style, input: &mut Vec<u8>) {
        let (entry, front) = (&self.fronts[parent], &self.fronts[parent.place]);
        // Partings are too alike to have much to give each other.
        let donors = if parent.place == Place::Parted && self.rng.one_in(2) {
            &self.fronts[Place::Home]
        } else {
            front
        };
        input.clone_from(&entry.input);
        Mutator {
            style,
            input,
            cuts: &entry.cuts,
            rng: &mut self.rng,
            tokens: &self.tokens,
            entries: &donors.corpus.entries,
            max_len: self.max_len.min(entry.input.len().saturating_add(front.lull.growth())),
        }
        .mutate();
        // A lone comparison that was solved to no effect may set a flag, which matters further on.
        if !style.is_text()
            && let Some((at, token)) = self.tokens.pick_flag(&mut self.rng)
            && let Some(field) = input.get_mut(at..at + token.len())
        {
            field.copy_from_slice(token);
        }
    }

    /// Judges every mutant, but reads the counters once a batch, and only for new edges. If there
    /// is one, the batch runs again to tell which input reached it. So does a disagreement alone.
    fn skim(&mut self, parent: Parent, style: Style, mut left: usize) -> io::Result<()> {
        let (place, mut batch) = (parent.place, std::mem::take(&mut self.batch));
        batch.resize_with(BATCH, Vec::new);
        while left > 0 && self.go_on()? {
            let (mut len, mut bytes, mut odd) = (0, 0, None);
            for input in batch.iter_mut().take(left.min(self.runs_left as usize)) {
                self.make_mutant(parent, style, input);
                self.finish(input, place)?;
                (len, bytes) = (len + 1, bytes + input.len());
                if self.avoids(input) {
                    continue;
                }
                let run = self.run(input);
                self.count(run);
                if run.verdict == Verdict::Disagree
                    || !self.fronts[place].coverage.knows(run.variety)
                {
                    odd = Some(run);
                    break;
                }
            }
            let skimmed = self.fronts[place].coverage.skim();
            self.spent.work += skimmed.cost(bytes) + 200.0 * len as f64;
            // Its answers are still at hand, which matters if a side is flaky.
            if let Some(run) = odd {
                self.weigh(run, Origin::Fresh(place), true)?;
            }
            let first = if skimmed.novel { 0 } else { len - usize::from(odd.is_some()) };
            for input in &batch[first..len] {
                self.weigh_again(input, Origin::Mutant(parent))?;
            }
            left -= len;
        }
        self.batch = batch;
        Ok(())
    }
}
