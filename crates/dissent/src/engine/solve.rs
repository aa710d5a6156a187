//! The part of a turn that aims at an entry's failed comparisons rather than mutating at random.

use std::io;

use super::front::Parent;
use super::study::{Bisection, Study};
use super::{Engine, compares, counters, mutate, patches};
use crate::input::Form;

/// The nanoseconds that a thorough turn may take. It is a few runs of a slow side, and of a fast
/// one enough to colour a header and try every patch.
const THOROUGH: f64 = 400_000.0;
/// Fewer patches than this are not worth a trace, and a shorter input is not worth colouring.
const FEWEST: usize = 8;

impl Engine<'_> {
    /// Tries patches on an entry's input, the more the better they have paid, and then slopes.
    pub(super) fn solve(
        &mut self,
        parent: Parent,
        mut input: Vec<u8>,
        mutations: usize,
        scratch: &mut Vec<u8>,
    ) -> io::Result<()> {
        let (front, entry) = (&self.fronts[parent.place], &self.fronts[parent]);
        let share = front.budgets[Study::Patches as usize].share(&front.styles.all);
        let mut most = ((mutations as f64 * share) as usize).max(FEWEST);
        if entry.has_edges && matches!(entry.turns, 2 | 16 | 256) {
            most = most.max(((THOROUGH / entry.cost) as usize).min(input.len() * 8));
        }
        let colours = entry.turns > 1 && input.len() >= FEWEST;
        let traced = self.within_budget(Study::Patches, parent.place, |this| {
            if colours {
                this.colour(parent, &mut input, most, scratch)?;
            }
            this.patch(parent, &input, most, scratch)
        })?;
        if traced {
            self.within_budget(Study::Slopes, parent.place, |this| {
                this.solve_by_slopes(parent, &input, scratch)
            })?;
        }
        Ok(())
    }

    /// Puts random bytes wherever that leaves the input's path alone, in at most `most` runs. An
    /// operand is then found at its own place, and not at every zero.
    fn colour(
        &mut self,
        parent: Parent,
        input: &mut Vec<u8>,
        most: usize,
        trial: &mut Vec<u8>,
    ) -> io::Result<()> {
        let text = self.fronts[parent].is_text(self.form);
        let (mut ranges, mut path) = (Bisection::of(input.len()), None);
        for _ in 0..most {
            // The empty range changes nothing, and so gives the path to keep.
            let Some(range) = path.map_or(Some(0..0), |_| ranges.next()) else { break };
            if !self.go_on()? {
                break;
            }
            trial.clone_from(input);
            trial[range.clone()]
                .iter_mut()
                .for_each(|byte| *byte = mutate::recolour(*byte, text, &mut self.rng));
            self.try_mutant(trial, parent)?;
            let taken = (self.last_work, trial.len(), self.judge.variety());
            if *path.get_or_insert(taken) == taken
                && trial.len() == input.len()
                && !self.avoids(trial)
            {
                std::mem::swap(input, trial);
            } else {
                ranges.split(range);
            }
        }
        Ok(())
    }

    /// Runs an input for its comparisons alone.
    pub(super) fn trace(&mut self, input: &[u8]) {
        self.link.board.begin(input);
        compares::trace(&mut self.log, || {
            self.judge.run_watched(input, false, compares::begin_side);
        });
        counters::clear();
        self.spent.work += self.log.cost();
    }

    /// Traces an input's comparisons, and tries up to `most` inputs that would satisfy one.
    fn patch(
        &mut self,
        parent: Parent,
        input: &[u8],
        most: usize,
        trial: &mut Vec<u8>,
    ) -> io::Result<()> {
        self.trace(input);
        let front = &mut self.fronts[parent.place];
        let room = self.max_len.saturating_sub(input.len()).min(front.lull.growth() * 4);
        for patch in patches::derive(
            input,
            room,
            &self.log,
            most,
            &mut front.tries,
            &mut self.tokens,
            &mut self.rng,
        ) {
            if !self.go_on()? {
                break;
            }
            let edges = self.fronts[parent.place].coverage.edges;
            patch.apply(input, trial);
            mutate::cut_to(trial, self.max_len, self.form == Form::Text);
            if self.try_mutant(trial, parent)?
                && self.fronts[parent.place].coverage.edges > edges
                && patch.len > 0
            {
                self.tokens.learn_at(&patch.with, patch.at);
            }
        }
        Ok(())
    }
}
