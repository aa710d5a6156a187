//! Makes a failing input small while it goes on failing in the same way.

use crate::input::Form;

/// Shrinks `input`. `still_fails` judges a candidate, and returns `None` to end the search early.
///
/// Every accepted candidate is shorter than the last, or as long and simpler, so this ends.
/// A text oracle is only offered valid UTF-8.
pub fn shrink(
    input: &[u8],
    form: Form,
    still_fails: &mut dyn FnMut(&[u8]) -> Option<bool>,
) -> Vec<u8> {
    let mut shrinker = Shrinker { best: input.to_vec(), form, still_fails, trial: Vec::new() };
    let _finished = shrinker.run();
    shrinker.best
}

struct Shrinker<'a> {
    best: Vec<u8>,
    form: Form,
    still_fails: &'a mut dyn FnMut(&[u8]) -> Option<bool>,
    trial: Vec<u8>,
}

impl Shrinker<'_> {
    fn run(&mut self) -> Option<()> {
        loop {
            let before = self.best.clone();
            self.delete_chunks()?;
            self.delete_windows()?;
            self.delete_pairs()?;
            if self.form == Form::Typed {
                self.lower_bytes()?;
            }
            if self.best == before {
                return Some(());
            }
        }
    }

    /// The one gate for candidates: the concatenation of `parts` of the best input and new bytes.
    fn attempt(&mut self, build: impl FnOnce(&[u8], &mut Vec<u8>)) -> Option<bool> {
        self.trial.clear();
        build(&self.best, &mut self.trial);
        let smaller = (self.trial.len(), &self.trial) < (self.best.len(), &self.best);
        let valid = self.form != Form::Text || str::from_utf8(&self.trial).is_ok();
        let accepted = smaller && valid && (self.still_fails)(&self.trial)?;
        if accepted {
            std::mem::swap(&mut self.best, &mut self.trial);
        }
        Some(accepted)
    }

    fn delete(&mut self, start: usize, len: usize) -> Option<bool> {
        self.attempt(|best, trial| {
            trial.extend(&best[..start]);
            trial.extend(best.get(start + len..).unwrap_or_default());
        })
    }

    /// Deletes halves, then quarters and so on, from the end, where unread bytes are.
    fn delete_chunks(&mut self) -> Option<()> {
        let mut len = self.best.len().next_power_of_two();
        while len > 0 {
            for start in (0..self.best.len()).step_by(len).rev() {
                self.delete(start, len)?;
            }
            len /= 2;
        }
        Some(())
    }

    /// Deletes short runs at every offset: a token, a character, a list's element.
    fn delete_windows(&mut self) -> Option<()> {
        for len in (2..=9).rev() {
            for start in (0..self.best.len()).rev() {
                if start + len <= self.best.len() {
                    self.delete(start, len)?;
                }
            }
        }
        Some(())
    }

    /// Deletes both ends at once, as nesting needs.
    fn delete_pairs(&mut self) -> Option<()> {
        // Quadratic, so only once the input is short.
        if self.best.len() > 48 {
            return Some(());
        }
        for last in (1..self.best.len()).rev() {
            for first in 0..last {
                if last < self.best.len() {
                    self.attempt(|best, trial| {
                        let kept = [&best[..first], &best[first + 1..last], &best[last + 1..]];
                        kept.iter().for_each(|part| trial.extend(*part));
                    })?;
                }
            }
        }
        Some(())
    }

    /// Bytes of a typed input are numbers and choices, and lower ones decode to simpler values.
    fn lower_bytes(&mut self) -> Option<()> {
        for at in 0..self.best.len() {
            let byte = self.best[at];
            for lower in [0, 1, byte / 2, byte.saturating_sub(1)] {
                let lowered = self.attempt(|best, trial| {
                    trial.extend(best);
                    trial[at] = lower;
                })?;
                if lowered {
                    break;
                }
            }
        }
        Some(())
    }
}
