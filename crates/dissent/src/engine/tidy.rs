//! Gives an entry the input that is easiest to go on from, among those that have its features.

use std::io;

use super::Engine;
use super::front::Parent;
use super::mutate::cut_to;
use super::study::Bisection;
use crate::input::Form;

/// A shorter entry is not worth trimming by itself.
const TRIMMED_LEN: usize = 24;
/// An entry is flattened once it has had about this many mutations, so not at once if it is slow.
const FLATTENING_RUNS: usize = 16;

impl Engine<'_> {
    /// Takes about as many runs as the turn has `mutations`.
    pub(super) fn tidy(
        &mut self,
        parent: Parent,
        mutations: usize,
        scratch: &mut Vec<u8>,
    ) -> io::Result<()> {
        let turns = self.fronts[parent].turns as usize;
        if matches!(turns, 1 | 8) && self.fronts[parent].input.len() >= TRIMMED_LEN {
            self.trim(parent, mutations.max(8), scratch)?;
        }
        if matches!(turns, 1 | 4 | 32) && mutations * turns >= FLATTENING_RUNS {
            self.flatten(parent, mutations * turns.min(2) / 2, scratch)?;
        }
        if turns <= 2 && self.form == Form::Bytes && !self.fronts[parent].textual {
            self.spread(parent, scratch)?;
        }
        Ok(())
    }

    /// Deletes halves, then quarters and so on. Whatever keeps the entry's features shortens it.
    fn trim(&mut self, parent: Parent, most: usize, trial: &mut Vec<u8>) -> io::Result<()> {
        let (mut chunk, mut end) = (self.fronts[parent].input.len(), 0);
        for _ in 0..most {
            trial.clone_from(&self.fronts[parent].input);
            if end == 0 {
                (chunk, end) = (chunk.min(trial.len()) / 2, trial.len());
            }
            if chunk < 4 || !self.go_on()? {
                break;
            }
            let until = end.min(trial.len());
            end = until.saturating_sub(chunk);
            trial.drain(end..until);
            cut_to(trial, self.max_len, self.form == Form::Text);
            self.try_mutant(trial, parent)?;
        }
        Ok(())
    }

    /// Makes the bytes that do not matter zeros, or in text `a`s. Those are what later code is
    /// likeliest to accept, and they make the parts of an input, and of different inputs, match.
    fn flatten(&mut self, parent: Parent, most: usize, trial: &mut Vec<u8>) -> io::Result<()> {
        let entry = &self.fronts[parent];
        let text = entry.is_text(self.form);
        let (plain, len) = (if text { b'a' } else { 0 }, entry.input.len());
        let (mut ranges, mut left) = (Bisection::of(len), most);
        while let Some(range) = ranges.next().filter(|_| left > 0) {
            trial.clone_from(&self.fronts[parent].input);
            if trial.len() != len || !self.go_on()? {
                break;
            }
            if trial[range.clone()].iter().all(|&byte| byte == plain) {
                continue;
            }
            trial[range.clone()].fill(plain);
            cut_to(trial, len, self.form == Form::Text);
            self.fronts[parent.place].flattening = true;
            self.try_mutant(trial, parent)?;
            self.fronts[parent.place].flattening = false;
            if self.fronts[parent].input != *trial {
                ranges.split(range);
            }
            left -= 1;
        }
        Ok(())
    }

    /// Gives room of its own to a structure that an offset points back at. The shortest input has
    /// all its structures on top of each other, where no field of one can change without the rest.
    fn spread(&mut self, parent: Parent, trial: &mut Vec<u8>) -> io::Result<()> {
        let input = self.fronts[parent].input.clone();
        let Ok(end @ 16..) = u8::try_from(input.len().next_multiple_of(8)) else { return Ok(()) };
        let offsets =
            (0..input.len()).filter(|&at| (1..=at).contains(&input[at].into()) && at >= 8);
        let mut usual = None;
        for at in offsets.take(8) {
            let mut path = |this: &mut Self, offset: u8, copies: bool| {
                trial.clone_from(&input);
                if copies {
                    trial.resize(end.into(), 0);
                    trial.extend_from_within(input[at].into()..input.len());
                }
                trial[at] = offset;
                let runs = trial.len() <= this.max_len && !this.avoids(trial) && this.go_on()?;
                runs.then(|| this.try_mutant(trial, parent).map(|_| this.last_work)).transpose()
            };
            usual = if usual.is_some() { usual } else { path(self, input[at], false)? };
            if path(self, end, false)? != usual
                && usual.is_some()
                && path(self, end, true)? == usual
            {
                return self.replace(parent.place, parent.index, trial);
            }
        }
        Ok(())
    }
}
