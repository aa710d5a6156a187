//! Measures of how good the oracles are, each of which can be held to a floor.

pub mod figures;
pub mod llvm;
pub mod profile;
pub mod unreached;

use serde_json::json;

use crate::exit::Exit;
use crate::report::{BOLD, Reporter};

/// The floors that a command has held its figures to.
#[derive(Default)]
pub struct Gates {
    failures: Vec<String>,
    count: usize,
}

pub fn percent(part: u64, all: u64) -> f64 {
    if all == 0 { 100.0 } else { part as f64 * 100.0 / all as f64 }
}

/// Rounded down, so that what misses a floor never seems to meet it.
pub fn tenths(percent: f64) -> String {
    format!("{:.1}%", (percent * 10.0).floor() / 10.0)
}

impl Gates {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn check(&mut self, holds: bool, failure: impl FnOnce() -> String) {
        self.count += 1;
        self.failures.extend((!holds).then(failure));
    }

    pub fn floor(&mut self, what: &str, percent: f64, floor: Option<crate::config::Percent>) {
        if let Some(crate::config::Percent(floor)) = floor {
            self.check(percent >= floor, || {
                format!("{what}: {} is below the floor of {floor}%", tenths(percent))
            });
        }
    }

    pub fn report(self, reporter: &mut Reporter) {
        for failure in &self.failures {
            reporter.say(format_args!(
                "{BOLD}Failed{BOLD:#}  {}",
                dissent::internal::printable(failure, 500)
            ));
            reporter.raise(Exit::Open);
        }
        match self.count {
            0 => reporter.say("No floor is set in dissent.toml."),
            _ if self.failures.is_empty() => reporter.say("Every floor is met."),
            _ => {}
        }
        reporter.field("failures", json!(self.failures));
    }
}
