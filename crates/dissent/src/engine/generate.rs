//! A turn of the oracle's generator. The bytes that it reads are a *recipe*, and a small change to
//! a recipe gives a similar input that is still valid.

use std::io;

use super::corpus::Entry;
use super::front::Place;
use super::mutate::{Mutator, Style, cut_to};
use super::{Engine, Origin, Tokens, counters};
use crate::input::Form;

/// The inputs in a turn of random recipes.
const RANDOM_TURN: usize = 16;
/// A recipe may be this many times as long as an input: `arbitrary` reads four bytes for an enum.
const RECIPE_FACTOR: usize = 8;
const LONGEST_RECIPE: usize = 1 << 20;

impl Engine<'_> {
    /// Returns the recipe that was mutated, if one was.
    pub(super) fn generate(&mut self, recipe: &mut Vec<u8>) -> io::Result<Option<usize>> {
        let mutates = !self.recipes.entries.is_empty() && !self.rng.one_in(2);
        let turn = mutates.then(|| self.recipes.next_turn(&mut self.rng));
        let (tokens, max_len) =
            (Tokens::default(), (self.max_len * RECIPE_FACTOR).min(LONGEST_RECIPE));
        for _ in 0..turn.map_or(RANDOM_TURN, |(_, mutations)| mutations) {
            if !self.go_on()? {
                break;
            }
            let (rng, entries) = (&mut self.rng, &self.recipes.entries);
            if let Some((parent, _)) = turn {
                recipe.clone_from(&entries[parent].input);
                let (input, tokens) = (&mut *recipe, &tokens);
                // A change of length gives every later byte another meaning.
                let style = if rng.one_in(3) { Style::Bytes } else { Style::BytesInPlace };
                Mutator { input, cuts: &[], rng, tokens, entries, max_len, style }.mutate();
            } else {
                // Enough for what the generator has read so far, and now and then far more.
                let most = if rng.one_in(16) {
                    max_len
                } else {
                    max_len.min(32 + self.longest_recipe * 2)
                };
                let len = 32 * rng.length(most.div_ceil(32));
                recipe.clear();
                recipe.resize_with(len, || rng.next() as u8);
            }
            self.try_recipe(recipe)?;
        }
        Ok(turn.map(|(parent, _)| parent))
    }

    fn try_recipe(&mut self, recipe: &[u8]) -> io::Result<()> {
        let input = self.judge.generate(self.link.board, recipe)?;
        counters::clear();
        self.spent.work += (200 + recipe.len() * 2 + counters::len() / 64) as f64;
        let Some((mut input, read)) = input else { return Ok(()) };
        self.longest_recipe = self.longest_recipe.max(read);
        let whole = input.clone();
        cut_to(&mut input, self.max_len, self.form == Form::Text);
        self.finish(&mut input, Place::Home)?;
        if self.try_input(&input, Origin::Fresh(Place::Home))? {
            let made =
                self.fronts[Place::Home].corpus.entries.last().expect("it was just kept").clone();
            // `arbitrary` reads lengths from the end, so the bytes that it read may not all be first.
            let short = self.judge.generate(self.link.board, &recipe[..read])?;
            counters::clear();
            let len =
                if short.is_some_and(|(input, _)| input == whole) { read } else { recipe.len() };
            self.recipes.add(Entry { input: recipe[..len].to_vec(), ..made });
        }
        Ok(())
    }
}
