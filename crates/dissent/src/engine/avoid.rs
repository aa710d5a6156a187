//! Keeps the engine off inputs that are known to kill the worker. Each such death costs as much
//! as ten thousand runs, and a shallow one would otherwise take the whole budget.

use serde::{Deserialize, Serialize};

/// Bytes that were seen to be fatal whatever follows them, and perhaps whatever comes before.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Fatal {
    pub bytes: Vec<u8>,
    pub anywhere: bool,
}

impl Fatal {
    #[inline]
    pub(super) fn is_in(&self, input: &[u8]) -> bool {
        let starts = if self.anywhere { input.len() } else { input.len().min(1) };
        (0..starts).any(|at| {
            self.bytes.first() == Some(&input[at]) && input[at..].starts_with(&self.bytes)
        })
    }
}
