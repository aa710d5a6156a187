//! The raw result of one run.

use serde::{Deserialize, Serialize};

use crate::coverage::Curve;
use crate::process::Finished;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sample {
    /// Of the whole command, start-up and reporting included.
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub inputs: u64,
    /// What the run leaves a person to read: crash files or findings.
    pub reports: u64,
    /// Whether a report is a difference, rather than a timeout or the like.
    pub found: bool,
    /// Only of a pair.
    pub curve: Option<Curve>,
    /// Wall seconds from the start of fuzzing, by the engine's own account.
    pub first_finding_seconds: Option<f64>,
}

impl Sample {
    pub fn timing(run: &Finished) -> Self {
        Self { cpu_seconds: run.cpu_seconds, wall_seconds: run.wall_seconds, ..Self::default() }
    }

    /// CPU seconds to the bug, if it was found within `cap`.
    pub fn seconds_to_bug(&self, cap: f64) -> Option<f64> {
        (self.found && self.cpu_seconds <= cap).then_some(self.cpu_seconds)
    }
}
