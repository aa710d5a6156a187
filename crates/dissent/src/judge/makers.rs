//! Runs the oracle's generator, fix-up and reader of fixtures. A fault in one is no input's, so it
//! breaks the run.

use std::io;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use arbitrary::Unstructured;

use super::Judge;
use crate::fixture::Fixture;
use crate::panic;
use crate::process::board::{Board, IDLE, MAKING};

/// A generator whose first this many calls fail is broken.
const MAX_FAILURES: u32 = 5000;

type Generator = Box<dyn FnMut(&mut Unstructured) -> arbitrary::Result<Vec<u8>>>;
type Reader = Box<dyn FnMut(&Path) -> Result<Vec<Fixture>, String>>;
type FixUp = Box<dyn FnMut(&mut Vec<u8>)>;

#[derive(Default)]
pub(crate) struct Makers {
    pub generator: Option<Generator>,
    pub fix_up: Option<FixUp>,
    pub reader: Option<Reader>,
    /// How often the generator has been called, and whether it has ever made an input.
    calls: u32,
    succeeded: bool,
}

impl Judge {
    /// The input that the generator makes from these bytes, if any, and how many of them it read.
    pub(crate) fn generate(
        &mut self,
        board: &Board,
        choices: &[u8],
    ) -> io::Result<Option<(Vec<u8>, usize)>> {
        let Some(generator) = &mut self.makers.generator else { return Ok(None) };
        board.begin(choices);
        let mut rest = Unstructured::new(choices);
        let input = supervised(board, "generator", || generator(&mut rest))?;
        let Makers { calls, succeeded, .. } = &mut self.makers;
        (*calls, *succeeded) = (calls.saturating_add(1), *succeeded || input.is_ok());
        match input {
            Err(error) if !*succeeded && *calls >= MAX_FAILURES => Err(io::Error::other(format!(
                "the oracle's generator made no input in {MAX_FAILURES} tries: {error}"
            ))),
            input => Ok(input.ok().map(|input| (input, choices.len().saturating_sub(rest.len())))),
        }
    }

    pub(crate) fn read_fixtures(&mut self, file: &Path) -> Result<Vec<Fixture>, String> {
        let Some(reader) = &mut self.makers.reader else { return Ok(Vec::new()) };
        let read = panic::catch(|| reader(file));
        read.map_err(|panic| format!("its reader panicked at {}: {}", panic.place, panic.message))?
    }

    pub(crate) fn fix_up(&mut self, board: &Board, input: &mut Vec<u8>) -> io::Result<()> {
        let Some(fix_up) = &mut self.makers.fix_up else { return Ok(()) };
        board.begin(input);
        supervised(board, "fix-up", || fix_up(input))
    }
}

fn supervised<R>(board: &Board, name: &str, code: impl FnOnce() -> R) -> io::Result<R> {
    board.header().running.store(MAKING, Relaxed);
    let result = panic::catch(code);
    board.header().running.store(IDLE, Relaxed);
    result.map_err(|panic| {
        let (place, message, input) = (panic.place, panic.message, board.describe_input());
        io::Error::other(format!("the oracle's {name} panicked at {place} on {input}: {message}"))
    })
}
