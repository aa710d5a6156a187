//! What a race needs of a fuzzer. A new peer is one module here and one name below.

mod afl;
pub mod cargo_fuzz;
pub mod dissent;
mod honggfuzz;
pub mod peer;

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;

use crate::checkout;
use crate::contest::Contest;
use crate::coverage::{Corpus, Recorder, neutral};
use crate::process::{self, Finished};
use crate::sample::Sample;
use crate::subject::Subject;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, ValueEnum)]
pub enum EngineName {
    Dissent,
    CargoFuzz,
    /// cargo-fuzz with -use_value_profile=1
    CargoFuzzVp,
    Afl,
    Honggfuzz,
}

impl EngineName {
    pub fn engine(self) -> Box<dyn Engine> {
        match self {
            Self::Dissent => Box::new(dissent::Dissent),
            Self::CargoFuzz => Box::new(cargo_fuzz::CargoFuzz { value_profile: false }),
            Self::CargoFuzzVp => Box::new(cargo_fuzz::CargoFuzz { value_profile: true }),
            Self::Afl => Box::new(afl::Afl),
            Self::Honggfuzz => Box::new(honggfuzz::Honggfuzz),
        }
    }
}

impl fmt::Display for EngineName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.to_possible_value().expect("no variant is skipped");
        f.write_str(value.get_name())
    }
}

/// One run, from no corpus but the subject's seeds and with no dictionary.
pub struct Trial<'a> {
    pub subject: &'a Subject,
    pub seed: u32,
    pub seconds: u32,
    /// An empty folder for logs and output.
    pub scratch: PathBuf,
}

impl Trial<'_> {
    /// Makes the folder that a peer starts from.
    fn seed_folder(&self, seeds: &[String]) -> Result<PathBuf> {
        checkout::fill_folder(self.scratch.join("corpus"), seeds)
    }

    /// Times an engine's command and, on a pair, follows the coverage of its corpus.
    fn measure(&self, command: &mut Command, corpus: Corpus) -> Result<(Finished, Sample)> {
        let log = self.scratch.join("fuzz");
        if self.subject.contest != Contest::Pairs {
            let run = process::timed(command, &log)?;
            let timing = Sample::timing(&run);
            return Ok((run, timing));
        }
        let mut recorder = Recorder::new(corpus, &self.scratch);
        let run = process::watched(command, &log, || recorder.look())?;
        let curve = Some(recorder.finish(self.subject, run.cpu_seconds)?);
        let sample = Sample { curve, ..Sample::timing(&run) };
        Ok((run, sample))
    }
}

pub trait Engine {
    /// Hashes all that decides what `build` makes, without building.
    fn hash(&self, subject: &Subject, hasher: &mut DefaultHasher) -> Result<()>;

    /// Installs the engine if need be, then generates and builds the subject's package.
    fn build(&self, subject: &Subject) -> Result<()>;

    /// Whether the built subject shows a difference on one file.
    fn differs(&self, subject: &Subject, input: &Path, scratch: &Path) -> Result<bool>;

    fn fuzz(&self, trial: &Trial) -> Result<Sample>;

    /// Tells apart results that must not be mixed.
    fn fingerprint(&self, subject: &Subject, compiler: &str) -> Result<u64> {
        let mut hasher = DefaultHasher::new();
        (compiler, subject.max_len(), subject.seeds()).hash(&mut hasher);
        (subject.contest == Contest::Pairs).then(|| neutral::recipe(subject)).hash(&mut hasher);
        self.hash(subject, &mut hasher)?;
        Ok(hasher.finish())
    }
}
