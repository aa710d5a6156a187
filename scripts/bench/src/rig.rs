//! dissent on one subject, for the timings that are measured afresh each time and never kept.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::checkout;
use crate::engine::dissent::{Dissent, ensure_sound};
use crate::engine::{EngineName, Trial};
use crate::entry::Entry;
use crate::process::{self, Finished};
use crate::subject::Subject;

pub struct Rig<'a> {
    pub subject: &'a Subject,
    pub scratch: PathBuf,
}

impl<'a> Rig<'a> {
    /// Builds the subject, and empties its store.
    pub fn new(subject: &'a Subject) -> Result<Self> {
        Entry::new(EngineName::Dissent, subject, false)?.prepare()?;
        Dissent.forget(subject)?;
        let scratch = checkout::empty_folder(checkout::generated("timings").join(subject.id()))?;
        Ok(Self { subject, scratch })
    }

    /// `cargo dissent ACTION ORACLE`.
    pub fn command(&self, action: &[&str]) -> Command {
        Dissent.command(self.subject, action)
    }

    pub fn fuzzer(&self, seed: u32, seconds: u32, jobs: u32) -> Command {
        let trial = Trial { subject: self.subject, seed, seconds, scratch: self.scratch.clone() };
        Dissent.fuzzer(&trial, jobs)
    }

    pub fn forget(&self) -> Result<()> {
        Dissent.forget(self.subject)
    }

    /// Times one of dissent's commands.
    pub fn time(&self, command: &mut Command) -> Result<Finished> {
        let run = process::timed(command, &self.log())?;
        ensure_sound(&run)?;
        Ok(run)
    }

    /// Times a command that must succeed.
    pub fn time_other(&self, command: &mut Command) -> Result<Finished> {
        let run = process::timed(command, &self.log())?;
        ensure!(run.status.success(), "{command:?} ended with {}", run.ending());
        Ok(run)
    }

    /// Times one of dissent's commands, and shows `look` its standard error so far at each step.
    pub fn follow(
        &self,
        command: &mut Command,
        step: Duration,
        mut look: impl FnMut(&str) -> Result<()> + Send,
    ) -> Result<Finished> {
        let stderr = self.log().with_extension("err");
        let run = process::watched(command, &self.log(), || {
            look(&String::from_utf8_lossy(&fs_err::read(&stderr)?)).map(|()| step)
        })?;
        ensure_sound(&run)?;
        Ok(run)
    }

    fn log(&self) -> PathBuf {
        self.scratch.join("last")
    }
}
