//! Exit codes, and which one an error earns.

use std::fmt;

/// In rising rank: a command ends with the highest that it has earned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Clean = 0,
    Open = 1,
    Usage = 2,
    Broken = 3,
}

/// An error that makes a run's result meaningless. Any other is wrong usage or a bad file.
#[derive(Debug)]
pub struct Broken(String);

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Broken {}

pub fn broken(cause: impl fmt::Display) -> anyhow::Error {
    Broken(format!("{cause:#}")).into()
}

impl Exit {
    pub fn of(error: &anyhow::Error) -> Self {
        if error.is::<Broken>() { Self::Broken } else { Self::Usage }
    }
}
