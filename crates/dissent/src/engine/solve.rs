//! The part of a turn that aims at an entry's failed comparisons rather than mutating at random.

use std::collections::VecDeque;
use std::io;

use super::{Engine, Origin, compares, counters, mutate};
use crate::input::Form;

/// The nanoseconds that a thorough turn may take. It is a few runs of a slow side, and of a fast
/// one enough to colour a header and try every patch.
const THOROUGH: f64 = 500_000.0;
/// Fewer patches than this are not worth a trace, and a shorter input is not worth colouring.
const FEWEST: usize = 8;

/// How often a way of making inputs has reached new edges, for the work that it took.
#[derive(Default)]
pub(super) struct Yield {
    successes: f64,
    work: f64,
}

impl Yield {
    pub fn add(&mut self, (edges_before, work_before): (u64, f64), (edges, work): (u64, f64)) {
        self.successes += f64::from(edges > edges_before);
        self.work += work - work_before;
    }

    /// Hopeful while there is little to go on.
    fn rate(&self) -> f64 {
        (self.successes + 4.0) / (self.work + 1e6)
    }
}

impl Engine<'_> {
    /// Tries patches on an entry's 1st, 2nd, 4th... turn, the more the better they have paid.
    pub(super) fn solve_if_due(
        &mut self,
        parent: usize,
        mutations: usize,
        scratch: &mut Vec<u8>,
    ) -> io::Result<()> {
        let entry = &self.corpus.entries[parent];
        if !entry.turns.is_power_of_two()
            || self.coverage.counters() == 0
            || self.avoids(&entry.input)
        {
            return Ok(());
        }
        let share = (self.patch_yield.rate() / self.mutation_yield.rate()).clamp(0.125, 2.0);
        let mut most = (mutations as f64 * share) as usize;
        if entry.edges > 0 && matches!(entry.turns, 2 | 16 | 256) {
            most = most.max(((THOROUGH / entry.cost) as usize).min(entry.input.len() * 8));
        }
        if self.rng.below(FEWEST) < most {
            let (before, most, mut input) =
                (self.progress(), most.max(FEWEST), entry.input.clone());
            if entry.turns > 1 && input.len() >= FEWEST {
                self.colour(parent, &mut input, most, scratch)?;
            }
            self.patch(parent, &input, most, scratch)?;
            self.patch_yield.add(before, self.progress());
        }
        Ok(())
    }

    /// Puts random bytes wherever that leaves the input's path alone, in at most `most` runs. An
    /// operand is then found at its own place, and not at every zero.
    fn colour(
        &mut self,
        parent: usize,
        input: &mut Vec<u8>,
        most: usize,
        trial: &mut Vec<u8>,
    ) -> io::Result<()> {
        let text = self.form == Form::Text || self.corpus.entries[parent].textual;
        // The empty range changes nothing, and so gives the path to keep.
        let (mut ranges, mut path) = (VecDeque::from([0..0, 0..input.len()]), None);
        for _ in 0..most {
            let Some(range) = ranges.pop_front() else { break };
            if !self.go_on()? {
                break;
            }
            trial.clone_from(input);
            trial[range.clone()]
                .iter_mut()
                .for_each(|byte| *byte = mutate::recolour(*byte, text, &mut self.rng));
            let before = self.spent.work;
            self.try_input(trial, Origin::Mutant(parent))?;
            let taken = (self.spent.work - before, self.judge.variety());
            if *path.get_or_insert(taken) == taken {
                std::mem::swap(input, trial);
            } else if range.len() > 1 {
                let middle = range.start + range.len().next_power_of_two() / 2;
                ranges.extend([range.start..middle, middle..range.end]);
            }
        }
        Ok(())
    }

    /// Traces an input's comparisons, and tries up to `most` inputs that would satisfy one.
    fn patch(
        &mut self,
        parent: usize,
        input: &[u8],
        most: usize,
        trial: &mut Vec<u8>,
    ) -> io::Result<()> {
        self.link.board.begin(input);
        compares::trace(&mut self.log, || {
            self.judge.run(input, false);
        });
        counters::clear();
        // In rough nanoseconds: each callback, and each search for an operand.
        self.spent.work += (self.log.calls * 30 + self.log.numbers.len() * 100) as f64;
        for patch in self.patches.derive(input, &self.log, most, &mut self.tokens, &mut self.rng) {
            if !self.go_on()? {
                break;
            }
            input.clone_into(trial);
            trial.splice(patch.at..patch.at + patch.len, patch.with.iter().copied());
            trial.truncate(self.max_len);
            if self.form == Form::Text {
                mutate::mend_utf8(trial);
            }
            if self.try_input(trial, Origin::Mutant(parent))? && self.coverage.fresh_edge() {
                self.tokens.learn(&patch.with);
            }
        }
        Ok(())
    }
}
