//! The flags that several commands have. Where one is not given, `dissent.toml` has its say.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::values::{duration, jobs, max_len, memory};
use crate::config::Config;
use crate::engines::Engine;

#[derive(Args, Default)]
pub struct FuzzFlags {
    /// NAME or PACKAGE/NAME [default: all]
    pub names: Vec<String>,
    /// The whole budget after the build, shared by the oracles [default: 60s]
    #[arg(long, value_parser = duration)]
    pub time: Option<Duration>,
    /// Worker processes [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = jobs)]
    pub jobs: Option<NonZeroUsize>,
    /// Seed of the mutations [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The longest generated input [default: 4096, or the longest seed]
    #[arg(long, value_name = "N", value_parser = max_len)]
    pub max_len: Option<u64>,
    #[command(flatten)]
    pub build: BuildFlags,
    #[command(flatten)]
    pub limits: LimitFlags,
}

impl FuzzFlags {
    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or_else(|| fastrand::u32(..).into())
    }
}

#[derive(Args, Clone, Default)]
pub struct BuildFlags {
    /// What makes the inputs [default: builtin]
    #[arg(long, value_enum)]
    pub engine: Option<EngineChoice>,
    /// Fuzz with this sanitizer
    #[arg(long, value_enum)]
    pub sanitizer: Option<Sanitizer>,
    /// Fuzz without it, but run each input of the corpus once with this sanitizer
    #[arg(long, value_enum, value_name = "SANITIZER", conflicts_with = "sanitizer")]
    pub sanitize_corpus: Option<Sanitizer>,
    /// Judge each side against itself in an old build: of a git revision, or with other releases
    #[arg(long, value_name = "REV|CRATE@VERSION")]
    pub against: Vec<String>,
    /// Pass over an oracle whose two builds are the same, even if all are
    #[arg(long, requires = "against")]
    pub skip_unchanged: bool,
}

#[derive(Clone, Copy, Default, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineChoice {
    #[default]
    Builtin,
    Libfuzzer,
    Afl,
    Honggfuzz,
    /// Those that are installed, on one corpus
    All,
}

impl EngineChoice {
    pub fn one(self) -> Option<Engine> {
        match self {
            Self::Builtin => Some(Engine::Builtin),
            Self::Libfuzzer => Some(Engine::Libfuzzer),
            Self::Afl => Some(Engine::Afl),
            Self::Honggfuzz => Some(Engine::Honggfuzz),
            Self::All => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sanitizer {
    Address,
}

impl BuildFlags {
    pub fn or(&self, config: &Config) -> Self {
        let (sanitizer, sanitize_corpus) = match (self.sanitizer, self.sanitize_corpus) {
            (None, None) => {
                (config.sanitizer, config.sanitize_corpus.filter(|_| config.sanitizer.is_none()))
            }
            given => given,
        };
        Self { engine: self.engine.or(config.engine), sanitizer, sanitize_corpus, ..self.clone() }
    }
}

#[derive(Args, Clone, Copy, Default)]
pub struct LimitFlags {
    /// The longest that a side may take on one input [default: 5s]
    #[arg(long, value_parser = duration)]
    pub timeout: Option<Duration>,
    /// The most memory that a worker may use [default: 2GiB]
    #[arg(long, value_parser = memory)]
    pub memory: Option<u64>,
}

/// Where a campaign's results go.
#[derive(Args)]
pub struct Outlets {
    /// Where the corpus and the findings stay between nights
    #[arg(long, value_name = "DIR|s3://BUCKET/PREFIX")]
    pub store: Option<String>,
    /// What this night's shards and their merge have in common, such as a CI run's number
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub id: Option<String>,
    /// The report's folder [default: .dissent/report]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Cargo's options")]
pub struct CargoFlags {
    /// Only this package's oracles
    #[arg(long, short, global = true, value_name = "NAME")]
    pub package: Vec<String>,
    /// Every package's oracles, which is the default
    #[arg(long, global = true, conflicts_with = "package")]
    workspace: bool,
    /// Features to turn on
    #[arg(long, short = 'F', global = true)]
    pub features: Vec<String>,
    /// Turn on every feature
    #[arg(long, global = true)]
    pub all_features: bool,
    /// Do not turn on the `default` feature
    #[arg(long, global = true)]
    pub no_default_features: bool,
    /// Path to Cargo.toml
    #[arg(long, global = true, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Folder for build output
    #[arg(long, global = true, value_name = "DIR")]
    pub target_dir: Option<PathBuf>,
    /// Override a value of cargo's configuration
    #[arg(long, global = true, value_name = "KEY=VALUE")]
    config: Vec<String>,
    /// Fail if Cargo.lock would change
    #[arg(long, global = true)]
    locked: bool,
    /// Do not use the network
    #[arg(long, global = true)]
    offline: bool,
    /// Both --locked and --offline
    #[arg(long, global = true)]
    frozen: bool,
}

impl CargoFlags {
    pub fn is_offline(&self) -> bool {
        self.offline || self.frozen
    }

    /// The flags that every cargo command takes.
    pub fn common(&self) -> Vec<String> {
        let switches =
            [(self.locked, "--locked"), (self.offline, "--offline"), (self.frozen, "--frozen")];
        let switches = switches.into_iter().filter(|(on, _)| *on).map(|(_, flag)| flag.to_owned());
        switches.chain(self.config.iter().map(|value| format!("--config={value}"))).collect()
    }

    /// The same for a lock file of our own.
    pub fn unlocked(&self) -> Vec<String> {
        Self { locked: false, frozen: false, offline: self.is_offline(), ..self.clone() }.common()
    }
}
