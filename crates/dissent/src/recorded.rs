//! An outcome as a case holds it.

use serde::{Deserialize, Serialize};

use crate::outcome::Outcome;
use crate::value::Value;

/// An outcome without what changes between builds: places in the source, and printed output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recorded {
    Value(Value),
    Error(String),
    /// Any error.
    Rejected,
    Panic(String),
    Crash(String),
    Abstained,
    Timeout,
    Memory,
}

impl Recorded {
    /// Whether it ends the process.
    pub fn is_fatal(&self) -> bool {
        matches!(self, Self::Crash(_) | Self::Timeout | Self::Memory)
    }

    pub fn is_answer(&self) -> bool {
        matches!(self, Self::Value(_) | Self::Error(_) | Self::Rejected)
    }

    pub fn of(outcome: &Outcome) -> Self {
        match outcome.clone() {
            Outcome::Value(value) => Self::Value(value),
            Outcome::Error(text) => Self::Error(text),
            Outcome::Panic { message, .. } => Self::Panic(message),
            Outcome::Crash { cause, .. } => Self::Crash(cause),
            Outcome::Abstained => Self::Abstained,
            Outcome::Timeout { .. } => Self::Timeout,
            Outcome::Memory { .. } => Self::Memory,
        }
    }

    /// The same without the words of an error, if they do not matter.
    pub fn loosely(outcome: &Outcome, any_error_agrees: bool) -> Self {
        match outcome {
            Outcome::Error(_) if any_error_agrees => Self::Rejected,
            _ => Self::of(outcome),
        }
    }

    /// Whether a side that gives `now` gives this.
    pub fn is_met_by(&self, now: &Self) -> bool {
        self == now || matches!((self, now), (Self::Rejected, Self::Error(_)))
    }
}
