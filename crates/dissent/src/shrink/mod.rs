//! Makes a failing input small while it goes on failing in the same way.
//!
//! Every candidate passes one gate, which accepts only what is simpler than the best so far, so
//! shrinking ends. Bytes and text are only ever deleted from: to lower a byte often swaps one
//! cause for another that looks the same. A typed input is ordered by its decoded value.

mod complexity;
mod typed;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use complexity::Complexity;

use crate::input::Form;
use crate::likeness::{Bench, Relation};

/// The smallest input found that the bench calls the same as `input`. Without `polish`, bytes and
/// text get a fifth of the runs, which is enough to tell their cause.
pub fn shrink(input: &[u8], form: Form, polish: bool, bench: &mut dyn Bench) -> Vec<u8> {
    let (best, complexity, passing) = (input.to_vec(), Complexity::default(), HashSet::new());
    let mut shrinker = Shrinker { best, complexity, form, polish, bench, passing };
    let _finished = shrinker.run();
    shrinker.best
}

type Pass = fn(&mut Shrinker) -> Option<()>;

/// Its methods return `None` once the bench has ended the search.
struct Shrinker<'a> {
    best: Vec<u8>,
    /// Of the best input's value, if it is typed.
    complexity: Complexity,
    form: Form,
    polish: bool,
    bench: &'a mut dyn Bench,
    /// Hashes of what did not fail in the same way, so that the sides never see it twice.
    passing: HashSet<u64>,
}

impl Shrinker<'_> {
    fn run(&mut self) -> Option<()> {
        if self.form == Form::Typed {
            self.complexity = Complexity::of(&self.bench.decode(&self.best)??);
            return self.repeat(&typed::PASSES);
        }
        self.repeat(&[|it| it.delete_chunks(), |it| it.delete_pairs(), |it| it.delete_windows()])
    }

    /// Runs passes from the cheapest, and starts again whenever one gets somewhere.
    fn repeat(&mut self, passes: &[Pass]) -> Option<()> {
        let mut next = 0;
        while let Some(pass) = passes.get(next) {
            let before = self.best.clone();
            pass(self)?;
            next = if self.best == before { next + 1 } else { 0 };
        }
        Some(())
    }

    /// The one gate. Returns whether the candidate is now the best.
    fn attempt(&mut self, candidate: Vec<u8>) -> Option<bool> {
        if self.form == Form::Text && str::from_utf8(&candidate).is_err() || candidate == self.best
        {
            return Some(false);
        }
        let (mut hasher, mut complexity) = (DefaultHasher::new(), Complexity::default());
        if self.form == Form::Typed {
            let Some(value) = self.bench.decode(&candidate)? else { return Some(false) };
            complexity = Complexity::of(&value);
            value.hash(&mut hasher);
        } else {
            candidate.hash(&mut hasher);
        }
        let simpler = (&complexity, candidate.len(), &candidate)
            < (&self.complexity, self.best.len(), &self.best);
        if !simpler || self.passing.contains(&hasher.finish()) {
            return Some(false);
        }
        let same = self.bench.relation(&candidate)? == Relation::Same;
        if same {
            (self.best, self.complexity) = (candidate, complexity);
        } else {
            self.passing.insert(hasher.finish());
        }
        Some(same)
    }

    fn without(&self, start: usize, len: usize) -> Vec<u8> {
        let tail = self.best.get(start + len..).unwrap_or_default();
        [&self.best[..start.min(self.best.len())], tail].concat()
    }

    fn delete(&mut self, start: usize, len: usize) -> Option<bool> {
        self.attempt(self.without(start, len))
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
        for len in 2..=if self.polish || self.form == Form::Typed { 9 } else { 1 } {
            for start in (0..(self.best.len() + 1).saturating_sub(len)).rev() {
                self.delete(start, len)?;
            }
        }
        Some(())
    }

    /// Undoes nesting: deletes a pair of brackets, with what is between them or around them or not.
    fn delete_pairs(&mut self) -> Option<()> {
        const PAIRS: [&[u8; 2]; 6] = [b"()", b"[]", b"{}", b"<>", b"\"\"", b"''"];
        /// How many closing brackets are tried for each opening one, from either end.
        const TRIES: usize = 3;
        for first in 0..self.best.len() {
            let Some([_, close]) = PAIRS.into_iter().find(|pair| pair[0] == self.best[first])
            else {
                continue;
            };
            let lasts: Vec<usize> =
                (first + 1..self.best.len()).filter(|&at| self.best[at] == *close).collect();
            for &last in lasts.iter().rev().take(TRIES).chain(lasts.iter().take(TRIES)) {
                let (head, inside, tail) =
                    (&self.best[..first], &self.best[first + 1..last], &self.best[last + 1..]);
                // What opens a group often runs on past the bracket, as in `{"key":` and `(?:`.
                let skips =
                    (0..=inside.len().min(6)).map(|skip| [head, &inside[skip..], tail].concat());
                // Deep nesting goes many levels at a time.
                let pairs = inside.iter().zip(inside.iter().rev()).take(inside.len() / 2);
                let depth = pairs.take_while(|pair| *pair == (&self.best[first], close)).count();
                let levels = std::iter::successors(Some(depth), |levels| Some(levels / 2))
                    .take_while(|&it| it > 0);
                let levels = levels
                    .map(|levels| [head, &inside[levels..inside.len() - levels], tail].concat());
                let wholes = [inside.to_vec(), [head, tail].concat()];
                for candidate in Vec::from_iter(levels.chain(wholes).chain(skips)) {
                    if self.attempt(candidate)? {
                        return Some(());
                    }
                }
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests;
