//! The command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, Parser, Subcommand, ValueEnum};
use dissent::internal::{Limits, MAX_INPUT};

use crate::engines::Engine;

/// The arguments as cargo passes them, also when the binary is run by its own name.
pub fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if arguments.get(1).is_none_or(|first| first != "dissent") {
        arguments.insert(arguments.len().min(1), "dissent".into());
    }
    arguments
}

#[derive(Parser)]
#[command(name = "cargo", bin_name = "cargo")]
pub enum Cargo {
    /// Find where implementations disagree, and keep each case as a test
    #[command(version, display_name = "cargo-dissent", after_help = EXIT_CODES)]
    Dissent(Cli),
}

const EXIT_CODES: &str =
    "Exit codes: 0 nothing open, 1 open findings, 2 wrong usage or a bad file, 3 a broken run";

#[derive(Args)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    pub json: bool,
    #[command(flatten)]
    pub cargo: CargoFlags,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a working oracle, its [[test]] entry and the dev-dependency
    New {
        name: String,
        /// Where the library comes from: a folder or a git URL [default: where this command did]
        #[arg(long, value_name = "PATH|URL")]
        library: Option<String>,
    },
    /// List the workspace's oracles
    List,
    /// Build what `run` needs
    Build {
        /// NAME or PACKAGE/NAME [default: all]
        names: Vec<String>,
        #[command(flatten)]
        build: BuildFlags,
    },
    /// Fuzz, then list what was found
    Run(Run),
    /// Judge files and folders without fuzzing, then group and shrink what disagrees
    Check(Check),
    /// List the findings of earlier runs
    Findings {
        name: Option<String>,
        /// List known and fixed findings too
        #[arg(long)]
        all: bool,
    },
    /// Explain one finding
    Show {
        /// A finding's id, or any unique prefix
        id: String,
    },
    /// Write a finding to regressions/NAME/CASE.toml: a test that is red until the sides agree
    Keep(Keep),
    /// Walk through the open findings: keep each, keep it as known, or skip it
    Review(Review),
    /// Name the commit or release that changed what a finding's input does
    Bisect(Bisect),
    /// Write what the sides answer on some inputs to regressions/NAME/SET.toml, as goldens
    Record(Record),
    /// Accept today's outcomes in the known cases and goldens that have changed
    Update(Update),
    /// Work with an oracle's corpus
    #[command(subcommand)]
    Corpus(Corpus),
    /// Write a package for cargo-fuzz, cargo-afl, cargo-hfuzz and cargo-bolero
    Export(Export),
    /// Try each engine on a canary, and say how to install what is missing
    Doctor,
}

#[derive(Args)]
pub struct Run {
    /// NAME or PACKAGE/NAME [default: all]
    pub names: Vec<String>,
    /// The whole budget after the build, shared by the oracles
    #[arg(long, default_value = "60s", value_parser = duration)]
    pub time: Duration,
    /// Stop each worker after this many inputs. With --seed and one job, the run repeats exactly
    #[arg(long, value_name = "N")]
    pub runs: Option<u64>,
    /// Worker processes [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = jobs)]
    pub jobs: Option<NonZeroUsize>,
    /// Seed of the mutations [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The longest generated input [default: 4096, or the longest seed]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_INPUT as u64))]
    pub max_len: Option<u64>,
    /// Stop at the first open finding
    #[arg(long)]
    pub stop_at_first: bool,
    #[command(flatten)]
    pub build: BuildFlags,
    #[command(flatten)]
    pub limits: LimitFlags,
}

#[derive(Args)]
pub struct BuildFlags {
    /// What makes the inputs
    #[arg(long, value_enum, default_value_t)]
    pub engine: EngineChoice,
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

#[derive(Clone, Copy, Default, ValueEnum)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Sanitizer {
    Address,
}

#[derive(Args)]
pub struct Check {
    pub name: String,
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    /// Judge with this sanitizer
    #[arg(long, value_enum)]
    pub sanitizer: Option<Sanitizer>,
    /// Judge each side against itself in an old build
    #[arg(long, value_name = "REV|CRATE@VERSION")]
    pub against: Vec<String>,
    #[command(flatten)]
    pub limits: LimitFlags,
}

#[derive(Args)]
pub struct Bisect {
    /// A finding's id, or any unique prefix
    pub id: String,
    /// Where to start [default: what it was found against]
    #[arg(long, value_name = "REV|CRATE@VERSION")]
    pub against: Vec<String>,
    #[command(flatten)]
    pub limits: LimitFlags,
}

#[derive(Args)]
pub struct Record {
    pub name: String,
    /// The file's name: letters, digits, `_`, `-` and `.`. Cases that it has stay as they are
    pub set: String,
    /// Files and folders [default: corpus/NAME]
    pub paths: Vec<PathBuf>,
    /// Take each line of the files as an input
    #[arg(long)]
    pub lines: bool,
    #[command(flatten)]
    pub limits: LimitFlags,
}

#[derive(Args)]
pub struct Export {
    /// NAME or PACKAGE/NAME [default: all]
    pub names: Vec<String>,
    /// The package's folder [default: fuzz, at the workspace's root]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write nothing, and exit with 1 if the package is out of date
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct Keep {
    /// A finding's id, or any unique prefix
    pub id: String,
    /// The case's name: letters, digits, `_`, `-` and `.`
    pub case: String,
    /// Pin today's outcomes instead: a test that is green until they change
    #[arg(long, value_name = "REASON")]
    pub known: Option<String>,
    /// Replace a case of the same name
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub limits: LimitFlags,
}

#[derive(Args)]
#[command(
    after_help = "With any of these choices, nothing is asked and other findings are skipped."
)]
pub struct Review {
    pub name: Option<String>,
    /// Keep this finding, under this name or the suggested one
    #[arg(long, value_name = "ID[=CASE]", value_parser = choice)]
    pub keep: Vec<(String, Option<String>)>,
    /// Keep this finding as known. Add --keep to name it
    #[arg(long, value_name = "ID=REASON", value_parser = choice)]
    pub known: Vec<(String, Option<String>)>,
    /// Skip this finding
    #[arg(long, value_name = "ID", value_parser = choice)]
    pub skip: Vec<(String, Option<String>)>,
    /// Keep every other finding under its suggested name
    #[arg(long)]
    pub keep_all: bool,
    /// Keep every other finding as known
    #[arg(long, value_name = "REASON", conflicts_with = "keep_all")]
    pub known_all: Option<String>,
    #[command(flatten)]
    pub limits: LimitFlags,
}

#[derive(Args)]
pub struct Update {
    /// [default: all]
    pub name: Option<String>,
    /// [default: all]
    pub cases: Vec<String>,
    /// Also accept what the bytes of typed cases decode to now
    #[arg(long)]
    pub decoded: bool,
    #[command(flatten)]
    pub limits: LimitFlags,
}

#[derive(Subcommand)]
pub enum Corpus {
    /// Write the working corpus and the seeds as raw files
    Export { name: String, dir: PathBuf },
    /// Add raw files, or the folders of cargo-fuzz, AFL++ or honggfuzz, to the working corpus
    Import {
        name: String,
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Drop the inputs of the working corpus that add nothing
    Minimize {
        name: String,
        #[command(flatten)]
        limits: LimitFlags,
    },
    /// Write a minimal corpus of agreeing inputs to corpus/NAME/saved, for `cargo test` to replay
    Save {
        name: String,
        #[command(flatten)]
        limits: LimitFlags,
    },
}

#[derive(Args, Clone, Copy)]
pub struct LimitFlags {
    /// The longest that a side may take on one input
    #[arg(long, default_value = "5s", value_parser = duration)]
    timeout: Duration,
    /// The most memory that a worker may use
    #[arg(long, default_value = "2GiB", value_parser = memory)]
    memory: u64,
}

impl From<LimitFlags> for Limits {
    fn from(flags: LimitFlags) -> Self {
        Self { timeout: flags.timeout, memory: flags.memory }
    }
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

/// A bare number is seconds, as for every other fuzzer.
fn duration(text: &str) -> Result<Duration, String> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    let parsed = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text));
    match parsed {
        Ok(duration) if !duration.is_zero() && duration <= YEAR => Ok(duration),
        Ok(_) => Err("it must be more than zero and at most a year".to_owned()),
        Err(error) => Err(format!("{error}; write it like 90s, 10m or 2h")),
    }
}

fn memory(text: &str) -> Result<u64, String> {
    match text.parse::<ByteSize>() {
        Ok(size) if size >= ByteSize::mib(32) => Ok(size.as_u64()),
        Ok(_) => Err("a worker needs at least 32MiB; write it like 512MiB or 2GiB".to_owned()),
        Err(error) => Err(format!("{error}; write it like 512MiB or 2GiB")),
    }
}

fn choice(text: &str) -> Result<(String, Option<String>), String> {
    let (id, rest) = text.split_once('=').map_or((text, None), |(id, rest)| (id, Some(rest)));
    Ok((id.to_owned(), rest.map(str::to_owned)))
}

fn jobs(text: &str) -> Result<NonZeroUsize, String> {
    let jobs = text.parse().ok().filter(|jobs: &NonZeroUsize| jobs.get() <= 1024);
    jobs.ok_or_else(|| "it must be a number from 1 to 1024".to_owned())
}
