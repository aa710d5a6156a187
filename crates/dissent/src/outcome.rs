//! What one side did with one input.

use serde::{Deserialize, Serialize};

use crate::judgement::Kind;
use crate::value::Value;

/// What one side did with one input.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// It returned `Ok`.
    Value(Value),
    /// It returned `Err`, with this text.
    Error(String),
    /// It does not support this input.
    Abstained,
    /// A panic escaped it.
    Panic {
        /// The panic's message.
        message: String,
        /// `file:line:column`, or empty if unknown.
        place: String,
    },
    /// It ended the process.
    Crash {
        /// How: a stack overflow, a signal or an exit status.
        cause: String,
        /// The line that was running, or empty if unknown.
        place: String,
        /// The end of what it wrote to standard error.
        output: String,
    },
    /// It did not return within the time limit.
    Timeout {
        /// The line that was running when it was stopped, or empty if unknown.
        place: String,
    },
    /// It went over the memory limit, or an allocation failed.
    Memory {
        /// The line that was running when it was stopped, or empty if unknown.
        place: String,
    },
}

impl Outcome {
    /// The kind of finding that this outcome is by itself, whatever the other sides did.
    pub fn fault(&self) -> Option<Kind> {
        match self {
            Self::Value(_) | Self::Error(_) | Self::Abstained => None,
            Self::Panic { .. } => Some(Kind::Panic),
            Self::Crash { .. } => Some(Kind::Crash),
            Self::Timeout { .. } => Some(Kind::Timeout),
            Self::Memory { .. } => Some(Kind::Memory),
        }
    }

    /// Whether another process ended the worker, which says nothing about the input.
    #[doc(hidden)]
    pub fn is_outside_kill(&self) -> bool {
        matches!(self, Self::Crash { cause, .. } if cause == "killed")
    }
}
