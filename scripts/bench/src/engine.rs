//! What a race needs of a fuzzer. A new peer is one module here and one name below.

pub mod cargo_fuzz;
pub mod dissent;

use std::fmt;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;

use crate::sample::Sample;
use crate::subject::Subject;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, ValueEnum)]
pub enum EngineName {
    CargoFuzz,
    Dissent,
}

impl EngineName {
    /// With `farm`, dissent runs the repository's own x86 oracle whatever the subject.
    pub fn engine(self, farm: bool) -> Box<dyn Engine> {
        match self {
            Self::CargoFuzz => Box::new(cargo_fuzz::CargoFuzz),
            Self::Dissent => Box::new(dissent::Dissent { farm }),
        }
    }
}

impl fmt::Display for EngineName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.to_possible_value().expect("no variant is skipped");
        f.write_str(value.get_name())
    }
}

/// One run, always from an empty corpus and with no dictionary.
pub struct Trial<'a> {
    pub subject: &'a Subject,
    pub seed: u32,
    pub seconds: u32,
    /// An empty folder for logs and output.
    pub scratch: PathBuf,
}

impl Trial<'_> {
    /// Where the engine leaves its corpus as raw files, in a contest that counts edges.
    pub fn corpus(&self) -> PathBuf {
        self.scratch.join("corpus")
    }
}

pub trait Engine {
    /// Hashes all that decides what `build` makes, without building.
    fn hash(&self, subject: &Subject, hasher: &mut DefaultHasher) -> Result<()>;

    /// Installs the engine if need be, then generates and builds the subject's package.
    fn build(&self, subject: &Subject) -> Result<()>;

    /// Whether the built subject shows a difference or a panic on one file.
    fn differs(&self, subject: &Subject, input: &Path, scratch: &Path) -> Result<bool>;

    fn fuzz(&self, trial: &Trial) -> Result<Sample>;

    /// Tells apart results that must not be mixed.
    fn fingerprint(&self, subject: &Subject, compiler: &str) -> Result<u64> {
        let mut hasher = DefaultHasher::new();
        hasher.write(compiler.as_bytes());
        self.hash(subject, &mut hasher)?;
        Ok(hasher.finish())
    }
}
