//! A program's process, under the limits that a side has.

use std::io;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::outcome::Outcome;
use crate::process::board::{self, IDLE};
use crate::process::system::child;

/// How often a program's memory is checked.
pub(super) const TICK: Duration = Duration::from_millis(20);
/// The most that a program may give for one input: an answer, or its output and files.
pub(super) const MAX_OUTPUT: usize = 64 << 20;
/// How much of the end of what a program printed explains its death.
pub(super) const OUTPUT_SHOWN: usize = 4096;

/// Dropping it ends the process and all that it started.
pub(super) struct Running {
    pub child: Child,
    /// Where the supervisor can read its group, to end that if we cannot.
    published: Option<&'static AtomicU32>,
    reaped: bool,
}

impl Running {
    pub fn start(mut command: Command) -> io::Result<Self> {
        child::isolate(&mut command);
        child::end_with_thread(&mut command);
        let child = command.spawn()?;
        let takes =
            |slot: &&AtomicU32| slot.compare_exchange(0, child.id(), Relaxed, Relaxed).is_ok();
        let published = board::watching().header.groups.iter().find(takes);
        Ok(Self { child, published, reaped: false })
    }

    /// Ends it, and returns its exit code or else what killed it.
    pub fn end(&mut self) -> Result<i32, String> {
        if !std::mem::replace(&mut self.reaped, true) {
            child::kill(&mut self.child);
            self.published.inspect(|slot| slot.store(0, Relaxed));
        }
        let status = self.child.wait().map_err(|error| error.to_string())?;
        match child::signal(status) {
            // The supervisor restarts a worker that was killed from outside, and says no more.
            Some(cause) if cause == "killed" => Err("killed by a signal".to_owned()),
            Some(cause) => Err(cause),
            None => Ok(status.code().unwrap_or(-1)),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _however = self.end();
    }
}

/// A wait for a program. Meanwhile we enforce the limits, and the supervisor sees an idle worker.
pub(super) struct Wait {
    side: u32,
    pub timeout: Duration,
    pub since: Instant,
    checked: Instant,
}

impl Wait {
    pub fn begin() -> Self {
        let (header, now) = (board::watching().header, Instant::now());
        let side = header.running.swap(IDLE, Relaxed);
        Self { side, timeout: header.timeout(side), since: now, checked: now }
    }

    /// Gives the outcome for a limit that the program has passed.
    pub fn check(&mut self, running: &Running) -> Result<(), Outcome> {
        let now = Instant::now();
        let gap = now - self.checked;
        if gap < TICK / 2 {
            return Ok(());
        }
        // A long gap is a suspended machine or job, which is not the program's time.
        self.since = (self.since + gap.saturating_sub(TICK * 10)).min(now);
        self.checked = now;
        let memory = board::watching().header.memory.load(Relaxed);
        if now - self.since > self.timeout {
            Err(Outcome::Timeout { place: String::new() })
        } else if child::resident(running.child.id()).is_some_and(|bytes| bytes > memory) {
            Err(Outcome::Memory { place: String::new() })
        } else {
            Ok(())
        }
    }
}

impl Drop for Wait {
    fn drop(&mut self) {
        board::watching().header.running.store(self.side, Relaxed);
    }
}

pub(super) fn crash(cause: impl Into<String>, output: &[u8]) -> Outcome {
    let output = String::from_utf8_lossy(&output[output.len().saturating_sub(OUTPUT_SHOWN)..]);
    Outcome::Crash { cause: cause.into(), place: String::new(), output: output.trim().to_owned() }
}

pub(super) fn too_much_output() -> Outcome {
    crash(format!("more than {} MiB of output", MAX_OUTPUT >> 20), b"")
}
