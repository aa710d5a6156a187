//! The work on an entry that is not random. It is done on its 1st, 2nd, 4th... turn.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use super::front::{Parent, Place};

use super::{Engine, counters};
use crate::input::Form;

/// A longer typed input is not cut into items, which takes time by the square of its length.
const LONGEST_CUT: usize = 1024;

#[derive(Clone, Copy)]
pub(super) enum Study {
    Tidying,
    Patches,
    Slopes,
}

/// The ranges of an input, from the whole to its bytes, for as long as they are split.
pub(super) struct Bisection(VecDeque<Range<usize>>);

impl Bisection {
    pub fn of(len: usize) -> Self {
        Self(std::iter::once(0..len).collect())
    }

    pub fn next(&mut self) -> Option<Range<usize>> {
        self.0.pop_front()
    }

    /// At a power of two, as fields are aligned.
    pub fn split(&mut self, range: Range<usize>) {
        if range.len() > 1 {
            let middle = range.start + range.len().next_power_of_two() / 2;
            self.0.extend([range.start..middle, middle..range.end]);
        }
    }
}

impl Engine<'_> {
    pub(super) fn study(
        &mut self,
        parent: Parent,
        mutations: usize,
        scratch: &mut Vec<u8>,
    ) -> io::Result<()> {
        let entry = &self.fronts[parent];
        let turns = entry.turns as usize;
        if !turns.is_power_of_two() {
            return Ok(());
        }
        if entry.has_edges {
            self.within_budget(Study::Tidying, parent.place, |this| {
                this.tidy(parent, mutations, scratch)
            })?;
        }
        let input = self.fronts[parent].input.clone();
        if self.avoids(&input) {
            return Ok(());
        }

        let uncut = self.form == Form::Typed && self.fronts[parent].cuts.is_empty();
        if uncut && turns > 1 && input.len() < LONGEST_CUT.min(turns * 32) {
            self.fronts[parent].cuts = self.find_cuts(input.clone());
        }
        // It may have been kept before it was known which gaps are usual.
        if parent.place == Place::Home && matches!(turns, 4 | 64) && self.partings.are_possible() {
            self.run_parted(&input, None);
            counters::clear();
        }
        if counters::len() > 0 { self.solve(parent, input, mutations, scratch) } else { Ok(()) }
    }

    /// Does a study if there is time for it, and returns whether there was.
    pub(super) fn within_budget(
        &mut self,
        study: Study,
        place: Place,
        run: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<bool> {
        let finds = self.fronts[place].coverage.finds;
        let open = self.fronts[place].budgets[study as usize].is_open();
        if open {
            let ((), work) = self.timed(run)?;
            let front = &mut self.fronts[place];
            front.budgets[study as usize].charge(front.coverage.finds - finds, work);
        }
        Ok(open)
    }

    /// Where the items of a typed input's lists begin and end. `arbitrary` puts a flag in the low
    /// bit of a byte there, so flipping it makes the value much longer or shorter.
    fn find_cuts(&mut self, mut input: Vec<u8>) -> Vec<u32> {
        let mut size = |input: &[u8]| {
            self.link.board.begin(input);
            let size = self.judge.decoded_len(input);
            self.spent.work += size as f64 * 8.0;
            size
        };
        let (whole, mut cuts) = (size(&input), Vec::new());
        for at in 0..input.len() {
            input[at] ^= 1;
            cuts.extend((size(&input).abs_diff(whole) > 2).then_some(at as u32));
            input[at] ^= 1;
        }
        cuts.push(input.len() as u32);
        counters::clear();
        cuts
    }
}
