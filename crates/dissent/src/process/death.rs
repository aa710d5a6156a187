//! What the end of a worker amounts to.

use std::process::ExitStatus;

use super::board::{IDLE, stage_name};
use super::protocol::Description;
use super::system::child;
use crate::judgement::{Judgement, Kind};
use crate::outcome::Outcome;

/// How a worker died, and on what.
#[derive(Clone, Debug)]
pub struct Death {
    pub input: Vec<u8>,
    pub outcome: Outcome,
    pub(super) running: u32,
}

impl Death {
    /// The index of the side that was running, if one was.
    pub fn side(&self) -> Option<usize> {
        (self.running < crate::judge::MAX_SIDES as u32).then_some(self.running as usize)
    }

    /// Whether any of the user's code was running.
    pub fn in_user_code(&self) -> bool {
        self.running != IDLE
    }

    /// A judgement that holds this one outcome.
    pub fn judgement(&self, description: &Description) -> Judgement {
        let side = self.side().and_then(|side| description.sides.get(side));

        Judgement::of_fault(
            side.map_or(stage_name(self.running), String::as_str),
            self.outcome.clone(),
        )
    }
}

/// `limit` is the one that it was stopped for, and `places` the lines of its call stack.
pub(super) fn cause_of_death(
    limit: Option<Kind>,
    status: ExitStatus,
    output: &str,
    places: &[String],
) -> Outcome {
    let place = places.first().cloned().unwrap_or_default();
    // A failed allocation and a stack overflow are both an abort after a message from Rust's runtime.
    let said = |words: &str| output.lines().rev().take(4).any(|line| line.contains(words));
    if limit == Some(Kind::Timeout) {
        return Outcome::Timeout { place };
    }
    if limit.is_some() || said("memory allocation of ") {
        return Outcome::Memory { place };
    }
    if said("has overflowed its stack") {
        // The stack can run out anywhere. The cycle of calls is the cause, so take its least line.
        let repeats = |line: &&String| places.iter().filter(|other| other == line).count() > 2;
        let place = places.iter().filter(repeats).min().cloned().unwrap_or(place);
        return Outcome::Crash { cause: "stack overflow".to_owned(), place, output: String::new() };
    }
    let cause = child::signal(status)
        .unwrap_or_else(|| format!("exit with status {}", status.code().unwrap_or(-1)));
    Outcome::Crash { cause, place, output: output.trim().to_owned() }
}
