//! The command line.

mod flags;
pub mod values;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
pub use flags::{BuildFlags, CargoFlags, EngineChoice, FuzzFlags, LimitFlags, Outlets, Sanitizer};
use values::choice;

use crate::campaign::Shard;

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

const EXIT_CODES: &str = "Exit codes: 0 nothing open, 1 open findings or a failed gate, 2 wrong usage or a bad file, 3 a broken run";

#[derive(Args)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// Take the settings of this profile in dissent.toml
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// Where the working corpus and the findings are [default: .dissent]
    #[arg(long, global = true, value_name = "DIR")]
    pub state: Option<PathBuf>,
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
        /// As Markdown, for a bug report
        #[arg(long)]
        markdown: bool,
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
    /// Fuzz unattended, resuming if need be, and report what is new since the last campaign
    Campaign(Campaign),
    /// Join what a campaign's shards have stored, and report
    Merge(Merge),
    /// Write the report of the last campaign or run as HTML, JUnit and Markdown
    Report {
        /// [default: .dissent/report]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Build the oracles into a folder that runs campaigns without Rust
    Bundle(Bundle),
    /// Measure which lines and regions the corpus and the cases reach
    Coverage(Coverage),
    /// Measure how many of cargo-mutants' changes the replay catches
    Mutants(Mutants),
    /// Hold edges, rate and agreement to what baselines/NAME.toml records
    Baseline(Baseline),
    /// Write a package for cargo-fuzz and its like, or job files for a scheduler
    Export(Export),
    /// Try each engine on a canary, and say how to install what is missing
    Doctor,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub fuzz: FuzzFlags,
    /// Stop each worker after this many inputs. With --seed and one job, the run repeats exactly
    #[arg(long, value_name = "N")]
    pub runs: Option<u64>,
    /// Stop at the first open finding
    #[arg(long)]
    pub stop_at_first: bool,
}

#[derive(Args)]
pub struct Campaign {
    #[command(flatten)]
    pub fuzz: FuzzFlags,
    /// Be machine K of N, each of which has the whole --time
    #[arg(long, value_name = "K/N", requires = "id")]
    pub shard: Option<Shard>,
    /// Start anew, even if the last campaign is unfinished
    #[arg(long, conflicts_with = "id")]
    pub fresh: bool,
    #[command(flatten)]
    pub outlets: Outlets,
}

#[derive(Args)]
pub struct Merge {
    /// NAME or PACKAGE/NAME [default: all]
    pub names: Vec<String>,
    #[command(flatten)]
    pub outlets: Outlets,
}

#[derive(Args)]
pub struct Bundle {
    pub dir: PathBuf,
    /// NAME or PACKAGE/NAME [default: all]
    pub names: Vec<String>,
}

#[derive(Args)]
pub struct Coverage {
    /// NAME or PACKAGE/NAME [default: all]
    pub names: Vec<String>,
    /// Leave out the working corpus, and count only what `cargo test` replays
    #[arg(long)]
    pub committed: bool,
    /// [default: .dissent/coverage]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct Mutants {
    /// NAME or PACKAGE/NAME [default: all]
    pub names: Vec<String>,
    /// Let the packages' other tests catch mutants too
    #[arg(long)]
    pub with_tests: bool,
    /// For cargo-mutants, such as --shard or --in-diff
    #[arg(last = true)]
    pub arguments: Vec<OsString>,
}

#[derive(Args)]
pub struct Baseline {
    /// NAME or PACKAGE/NAME [default: all]
    pub names: Vec<String>,
    /// Record today's figures instead
    #[arg(long)]
    pub update: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Scheduler {
    Github,
    Gitlab,
    Slurm,
    Kubernetes,
}

#[derive(Args, Clone, Copy)]
pub struct LineFlags {
    /// Take each line of the files as an input
    #[arg(long)]
    pub lines: bool,
    /// The same for lines of hex digits, in which `#` starts a comment
    #[arg(long)]
    pub hex: bool,
}

#[derive(Args)]
pub struct Check {
    pub name: String,
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub lines: LineFlags,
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
    #[command(flatten)]
    pub lines: LineFlags,
    #[command(flatten)]
    pub limits: LimitFlags,
}

#[derive(Args)]
pub struct Export {
    /// NAME or PACKAGE/NAME [default: all]
    pub names: Vec<String>,
    /// Write job files for these schedulers instead of a package
    #[arg(long, value_enum, value_delimiter = ',', conflicts_with = "names")]
    pub jobs: Vec<Scheduler>,
    /// The folder to write to [default: fuzz, or where the scheduler's files belong]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write nothing, and exit with 1 if what is there is out of date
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
