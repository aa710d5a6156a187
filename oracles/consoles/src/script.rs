//! What to send to a console, and what it must print.

use std::collections::BTreeMap;
use std::time::Duration;

use regex_lite::{Regex, RegexBuilder};

use crate::Gdb;

/// For each check by its name, what its pattern's first group matched.
pub type Checks = BTreeMap<String, String>;

#[derive(Clone, Default)]
#[must_use]
pub struct Script {
    pub(crate) steps: Vec<Step>,
    limit: Option<Duration>,
}

#[derive(Clone)]
pub(crate) enum Step {
    Send(String),
    Expect { name: String, pattern: Regex, limit: Option<Duration> },
    Debug(Gdb),
}

/// In a pattern, `.` matches a line's end too, and `$` only the end of all that has been printed.
#[track_caller]
pub(crate) fn compile(pattern: &str) -> Regex {
    let compiled = RegexBuilder::new(pattern).dot_matches_new_line(true).build();
    compiled.unwrap_or_else(|error| panic!("cannot use the pattern {pattern:?}: {error}"))
}

impl Script {
    pub fn new() -> Self {
        Self::default()
    }

    fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    pub fn send(self, text: &str) -> Self {
        self.then(Step::Send(text.to_owned()))
    }

    pub fn line(self, text: &str) -> Self {
        self.send(&format!("{text}\n"))
    }

    /// Waits until what follows the last match has this one. Carriage returns are dropped first.
    /// A check with an empty name must hold, but is not compared.
    #[track_caller]
    pub fn expect(self, name: &str, pattern: &str) -> Self {
        let (name, pattern, limit) = (name.to_owned(), compile(pattern), self.limit);
        self.then(Step::Expect { name, pattern, limit })
    }

    /// Each later check fails after this long, with the transcript. Without it, one that waits for
    /// longer than a side may is a timeout.
    pub fn within(self, limit: Duration) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// Stops the machine under gdb, and lets it go on. Later checks see what gdb printed.
    pub fn debug(self, gdb: Gdb) -> Self {
        self.then(Step::Debug(gdb))
    }
}
