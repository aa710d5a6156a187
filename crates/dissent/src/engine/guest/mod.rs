//! Fuzzing as the guest of another engine. That engine makes the inputs and reads a copy of the
//! counters. Judging, counting and keeping are done here, as for the built-in engine's inputs.

mod runtime;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;

pub(crate) use runtime::Runtime;

use super::front::Place;
use super::mutate::cut_to;
use super::trial::UNFIXED;
use super::{Engine, Origin, compares, counters};
use crate::input::{Form, MAX_INPUT};
use crate::judge::Judge;
use crate::process::board::Board;
use crate::process::protocol::{Event, Plan, RECIPE_MARK};
use crate::process::serve::Link;

/// The engine's map is the counters, and then a slot for each variety, told apart by this many bits.
const VARIETY_BITS: u32 = 12;
/// The time that a run has where no supervisor watches it.
const UNWATCHED_SECONDS: u32 = 60;

fn map_len() -> usize {
    counters::len() + (1 << VARIETY_BITS)
}

/// Fuzzes until the supervisor says stop or the plan's runs are done, and then ends the process,
/// since no engine's loop returns.
pub(crate) fn fuzz(
    judge: &mut Judge,
    link: &mut Link,
    mut plan: Plan,
    runtime: &Runtime,
) -> io::Result<()> {
    // AFL++ never tries it.
    plan.seeds.push(Vec::new().into());
    let (mut engine, mut input) = (Engine::start(judge, link, &mut plan)?, Vec::new());
    runtime.drive(&mut |raw, map| {
        let last = match engine.offer(raw, &mut input, map) {
            Ok(true) => return,
            Ok(false) => engine.end().map(|()| Event::Stopped),
            Err(error) => Err(error),
        };
        let last = last.unwrap_or_else(|error| Event::Broken(error.to_string()));
        let _unheard = engine.link.send(&last).and_then(|()| engine.link.flush());
        // SAFETY: takes a plain value.
        unsafe { libc::_exit(0) }
    })
}

/// Serves as the second process in which AFL++ logs comparisons. The first judges the same inputs.
pub(crate) fn log_compares(mut judge: Judge, runtime: &Runtime) -> io::Result<()> {
    let (board, mut input) = (Board::unshared()?, Vec::new());
    judge.set_quick(true);
    runtime.drive(&mut |raw, map| {
        // SAFETY: takes a plain value.
        unsafe { libc::alarm(UNWATCHED_SECONDS) };
        if adapt(&mut judge, &board, raw, MAX_INPUT, &mut input).unwrap_or(false) {
            counters::clear();
            compares::show(|| judge.run(&input, false));
            fill(map, judge.variety());
        }
        // SAFETY: takes a plain value.
        unsafe { libc::alarm(0) };
    })
}

impl Engine<'_> {
    /// Judges what the other engine made, and returns whether to go on.
    fn offer(&mut self, raw: &[u8], input: &mut Vec<u8>, map: &mut [u8]) -> io::Result<bool> {
        if !self.go_on()? {
            return Ok(false);
        }
        if adapt(self.judge, self.link.board, raw, self.max_len, input)? && !self.avoids(input) {
            self.spent = Default::default();
            let run = compares::show(|| self.run(input));
            self.count(run);
            fill(map, run.variety);
            if self.weigh(run, Origin::Fresh(Place::Home), true)?
                || self.spent.noisy + self.spent.explained > 0
            {
                counters::clear();
            }
        }
        self.refer()?;
        self.link.flush().map(|()| true)
    }
}

fn fill(map: &mut [u8], variety: u64) {
    let (edges, varieties) = map.split_at_mut(counters::len());
    counters::each(|base, counters| edges[base..][..counters.len()].copy_from_slice(counters));
    varieties[(variety >> (64 - VARIETY_BITS)) as usize] = 1;
}

/// Makes the engine's bytes into an input, as the built-in engine finishes its own, and returns
/// whether there is one. The same bytes always give the same input.
fn adapt(
    judge: &mut Judge,
    board: &Board,
    raw: &[u8],
    max_len: usize,
    input: &mut Vec<u8>,
) -> io::Result<bool> {
    let (text, fixes_up) = (judge.description.form == Form::Text, judge.description.fixes_up);
    let recipe = raw.strip_prefix(RECIPE_MARK).filter(|_| judge.description.generates);
    match recipe.map(|recipe| judge.generate(board, recipe)).transpose()? {
        None => raw.clone_into(input),
        Some(Some((made, _))) => *input = made,
        Some(None) => {
            counters::clear();
            return Ok(false);
        }
    }
    cut_to(input, max_len, text);
    let hash = || BuildHasherDefault::<DefaultHasher>::new().hash_one(raw) as usize;
    if fixes_up && !hash().is_multiple_of(UNFIXED) {
        judge.fix_up(board, input)?;
        cut_to(input, max_len, text);
    }
    if fixes_up || recipe.is_some() {
        counters::clear();
    }
    Ok(true)
}
