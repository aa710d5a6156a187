//! The judge's dealings with sides that are programs, which are too slow to get every input.

use super::{Judge, Trial};
use crate::process::board::Board;
use crate::program::Trouble;

impl Judge {
    /// Whether a quick run leaves anything out.
    pub(crate) fn has_slow_parts(&self) -> bool {
        let cuts = self.description.laws.iter().any(|law| law.trial == Trial::Truncation);
        cuts || !self.description.programs.is_empty()
    }

    /// Leaves out programs and the law of truncation from now on, or stops doing so. One side that
    /// is left alone agrees with itself.
    pub(crate) fn set_quick(&mut self, quick: bool) {
        self.quick = quick;
        self.deferred = if quick { self.description.program_set() } else { 0 };
        self.quorum = (self.rows.len() - self.deferred.count_ones() as usize).min(2);
    }

    /// Tells the programs which inputs are judged next, and in which order.
    pub(crate) fn announce<'a>(&mut self, board: &Board, inputs: impl Iterator<Item = &'a [u8]>) {
        let programs = self.description.program_set() != 0;
        // Decoding is the user's code, and a death needs its input.
        self.announce_unwatched(
            inputs.take_while(|_| programs).inspect(|input| board.begin(input)),
        );
    }

    pub(super) fn announce_unwatched<'a>(&mut self, inputs: impl Iterator<Item = &'a [u8]>) {
        let programs = self.description.program_set() & !self.skipped();
        for input in inputs.take_while(|_| programs != 0) {
            if self.begin(input) {
                for side in (0..self.rows.len()).filter(|side| programs >> side & 1 == 1) {
                    // A panic here happens again when the side is called.
                    self.as_side(side, |this| this.sides.announce(side, input));
                }
            }
            self.release();
        }
    }

    /// The programs that cannot be run, by index.
    pub(crate) fn troubles(&mut self) -> Vec<(usize, Trouble)> {
        (0..self.rows.len())
            .filter_map(|side| Some((side, self.sides.check(side).err()?)))
            .collect()
    }
}
