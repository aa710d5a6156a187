//! A turn of closing in on a constant. Where an operand is no linear function of the input, or
//! depends on its length or structure, mutants are kept for as long as they come nearer.

use std::io;

use super::Engine;
use super::compares::{self, Sight, Site};
use super::counters;
use super::front::{Parent, Place};
use super::mutate::{Mutator, Style};

/// Mutation meets smaller constants anyway.
const SMALLEST: u64 = 16;
/// A climb ends after this many runs that came no nearer. It has up to `MOST_PATIENCE` times that, the
/// more often it has come nearer or been tried.
const PATIENCE: usize = 48;
const MOST_PATIENCE: usize = 16;
/// The most bytes that one step adds.
const LONGEST_STEP: usize = 1024;
/// The work of a turn. A climb goes on over many.
const TURN: f64 = 200_000.0;

pub(super) struct Climb {
    parent: Parent,
    goal: Site,
    /// The nearest input so far, and its distance.
    best: Vec<u8>,
    distance: u64,
    /// The distance at the last gain, the runs since, and how many gains there were.
    mark: u64,
    idle: usize,
    gains: usize,
}

impl Engine<'_> {
    pub(super) fn climb(&mut self, trial: &mut Vec<u8>) -> io::Result<()> {
        let Some(mut climb) = self.climb.take().or_else(|| self.begin_climb()) else {
            return Ok(());
        };
        while self.spent.work < TURN && self.go_on()? {
            // It goes on from an input at the limit too, whose mutants are the ones that cross it.
            if climb.idle >= PATIENCE * (1 + climb.gains / 2).min(MOST_PATIENCE) {
                return Ok(());
            }
            climb.idle += 1;
            trial.clone_from(&climb.best);
            Mutator {
                input: trial,
                cuts: &[],
                rng: &mut self.rng,
                tokens: &self.tokens,
                entries: &self.fronts[Place::Home].corpus.entries,
                max_len: self.max_len.min(climb.best.len() + LONGEST_STEP),
                style: if self.fronts[climb.parent].is_text(self.form) {
                    Style::Text
                } else {
                    Style::Bytes
                },
            }
            .nudge();
            let mut sights = [Sight::default()];
            self.try_watched(trial, climb.parent, &[climb.goal], &mut sights)?;
            let Some(distance) = sights[0].nearest else { continue };
            if (distance, trial.len()) <= (climb.distance, climb.best.len()) {
                // Creeping up on a far constant is not getting somewhere.
                if climb.mark - distance > climb.mark / 1024 {
                    (climb.mark, climb.idle, climb.gains) = (distance, 0, climb.gains + 1);
                }
                climb.distance = distance;
                climb.best.clone_from(trial);
            }
        }
        self.climb = Some(climb);
        Ok(())
    }

    fn begin_climb(&mut self) -> Option<Climb> {
        let index = self.fronts[Place::Home].corpus.pick(&mut self.rng);
        let parent = Parent { place: Place::Home, index };
        let best = Some(self.fronts[parent].input.clone()).filter(|it| !self.avoids(it))?;
        self.trace(&best);
        let (goal, mut sights) = (self.choose_constant()?, [Sight::default()]);
        compares::watch(&[goal], &mut sights, || self.run(&best));
        counters::clear();
        let distance = sights[0].nearest.filter(|&distance| distance > 0)?;
        let gains = usize::from(*self.fronts[Place::Home].tries.of(goal.last.site.into()));
        Some(Climb { parent, goal, best, distance, mark: distance, idle: 0, gains })
    }

    /// The constant of the last trace that has been tried least. One that a single side compares
    /// with is tried far more.
    fn choose_constant(&mut self) -> Option<Site> {
        let tries = &mut self.fronts[Place::Home].tries;
        let goals = self.log.numbers().filter(|(it, _)| {
            let below_most = (u64::MAX >> (64 - 8 * u32::from(it.width))).wrapping_sub(it.wanted);
            it.constant && it.width > 1 && it.wanted.min(below_most) > SMALLEST
        });
        let (last, _) = goals.min_by_key(|(goal, lone)| {
            let tries = usize::from(*tries.of(goal.site.into())) + 1;
            tries * if *lone { 16 } else { 256 } + self.rng.below(tries * 16)
        })?;
        tries.add(last.site.into());
        Some(Site { last, visits: 1 })
    }
}
