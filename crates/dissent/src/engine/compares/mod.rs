//! Records the operands that instrumented code compares. The callbacks are compiled in behind a
//! gate, which is open only for single runs: a [`trace`] logs them all, and a [`watch`] a few.
#![cfg_attr(not(dissent_engine), allow(dead_code))]

#[cfg(dissent_engine)]
mod callbacks;
mod log;
mod watch;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[cfg(dissent_engine)]
pub(crate) use callbacks::Callbacks;
#[cfg(dissent_engine)]
pub(super) use callbacks::redirect;

pub(super) use log::{Log, Site, begin_side, trace};
pub(super) use watch::{Sight, watch};

/// The gate that LLVM tests before each callback.
#[cfg_attr(dissent_engine, unsafe(export_name = "__sancov_should_track"))]
static GATE: AtomicU64 = AtomicU64::new(0);

/// Runs `code` with the gate open, for the engine that the callbacks are redirected to.
pub(super) fn show<R>(code: impl FnOnce() -> R) -> R {
    GATE.store(1, Relaxed);
    let result = code();
    GATE.store(0, Relaxed);
    result
}

/// Two integers of `width` bytes. If `constant`, then `wanted` is in the code.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub found: u64,
    pub wanted: u64,
    pub width: u8,
    pub constant: bool,
    /// Tells where in the code they were compared. It is a hash, and the same in every process.
    pub site: u32,
}

impl Numbers {
    /// How much `found` is above `wanted`, the nearer way round, since they may be signed.
    #[inline]
    pub fn excess(&self) -> i64 {
        let unused = 64 - 8 * u32::from(self.width);
        (self.found.wrapping_sub(self.wanted) << unused) as i64 >> unused
    }
}
