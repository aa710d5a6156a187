//! Keeps the engine off inputs that are known to kill the worker. Each such death costs as much
//! as ten thousand runs, and a shallow one would otherwise take the whole budget.

use serde::{Deserialize, Serialize};

/// Bytes that were seen to be fatal.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Fatal {
    /// As the whole input.
    Alone(Vec<u8>),
    /// Whatever follows them.
    First(Vec<u8>),
    /// Whatever surrounds them.
    Anywhere(Vec<u8>),
}

impl Fatal {
    #[inline]
    pub(super) fn is_in(&self, input: &[u8]) -> bool {
        let starts = |bytes: &[u8], at: usize| {
            bytes.first() == input.get(at) && input[at..].starts_with(bytes)
        };
        match self {
            Self::Alone(bytes) => bytes == input,
            Self::First(bytes) => starts(bytes, 0),
            Self::Anywhere(bytes) => (0..input.len()).any(|at| starts(bytes, at)),
        }
    }
}
