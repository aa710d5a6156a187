//! The command line.

use std::path::PathBuf;

use clap::builder::RangedI64ValueParser;
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

use crate::engine::EngineName;
use crate::paths::UserPath;

pub const SEEDS: u32 = 5;

/// Races dissent against its peers, one run at a time, and prints Markdown tables.
///
/// With no contest it runs the whole race: `pairs`, `bugs` and `bugs --more`.
///
/// Results are kept in target/race/results, so a race can be stopped at any point and resumes. A
/// result is used again only while the subject, the compiler and the engine are unchanged.
#[derive(Parser)]
#[command(name = "race", bin_name = "scripts/race", args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub whole: Plotted,
}

impl Cli {
    pub fn only_reads(&self) -> bool {
        match &self.command {
            None => self.whole.measurement.kept,
            Some(
                Command::Pairs(Plotted { measurement, .. })
                | Command::Bugs { measurement, .. }
                | Command::Noisy { measurement, .. },
            ) => measurement.kept,
            Some(_) => false,
        }
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Build every subject and check that each known bug shows, without measuring
    Build(Selection),
    /// Five minutes for tuning: dissent afresh on the pairs and bugs, against the peers' kept runs
    Quick(Quick),
    /// Inputs per CPU second and coverage over CPU time, on pairs of libraries (60 s a run)
    Pairs(Plotted),
    /// CPU seconds to find a bug that a published crate once had (at most 30 s a run)
    Bugs {
        #[command(flatten)]
        measurement: Measurement,
        /// The second set, in scripts/bench/subjects/more-bugs
        #[arg(long)]
        more: bool,
    },
    /// Inputs per CPU second and reports left to read, on a pair that often disagrees (20 s a run)
    Noisy {
        #[command(flatten)]
        measurement: Measurement,
    },
    /// Inputs per wall second with two jobs against one
    Scaling {
        /// Folder names under scripts/bench/subjects/pairs [default: all]
        subjects: Vec<String>,
        /// Runs per subject and number of jobs, with seeds from 1
        #[arg(long, default_value_t = 3, value_parser = positive())]
        seeds: u32,
        /// Length of one run
        #[arg(long, default_value_t = 5, value_parser = positive())]
        seconds: u32,
    },
    /// `--against` the old release of each known bug, beside both releases in one binary
    Against {
        /// Folder names under scripts/bench/subjects/bugs [default: all]
        subjects: Vec<String>,
        /// Runs per subject and way, with seeds from 1
        #[arg(long, default_value_t = 3, value_parser = positive())]
        seeds: u32,
    },
    /// Inputs per second of Python, Node and a command, and serde_json against Python's json
    Programs {
        /// Runs per subject, with seeds from 1
        #[arg(long, default_value_t = 3, value_parser = positive())]
        seeds: u32,
    },
    /// Rate, memory and disk over one long run
    Endurance {
        /// A folder name under scripts/bench/subjects/pairs
        #[arg(default_value = "regex")]
        subject: String,
        /// Length of the run
        #[arg(long, default_value_t = 1800, value_parser = positive())]
        seconds: u32,
    },
    /// Wall time of the other commands that a user waits on, at usual and larger sizes
    Paths {
        /// Folder names under scripts/bench/subjects/pairs
        #[arg(default_value = "json")]
        subjects: Vec<String>,
        /// Paths to time [default: all]
        #[arg(long, value_delimiter = ',')]
        only: Vec<UserPath>,
    },
    /// Causes hidden, split and mixed by dissent's findings, on model-labelled inputs
    Grouping(GroupingOptions),
    /// CPU seconds and bytes left after shrinking model-labelled inputs, against `cargo fuzz tmin`
    Shrinking {
        /// Folder names under scripts/bench/subjects/labelled [default: all]
        subjects: Vec<String>,
        /// Inputs of each pair that the peer shrinks too
        #[arg(long, default_value_t = 24, value_parser = value_parser!(u16).range(1..))]
        sample: u16,
        /// Measure again, whatever is kept
        #[arg(long)]
        fresh: bool,
    },
}

#[derive(Args)]
pub struct Selection {
    /// Folder names under scripts/bench/subjects/CONTEST [default: all]
    pub subjects: Vec<String>,
    /// Engines to build and run; the tables still show the others' kept results [default: all]
    #[arg(long, value_delimiter = ',')]
    engines: Vec<EngineName>,
}

impl Selection {
    pub fn engines(&self) -> &[EngineName] {
        or_all(&self.engines)
    }
}

#[derive(Args)]
pub struct Measurement {
    #[command(flatten)]
    pub selection: Selection,
    /// Runs per subject and engine, with seeds from 1
    #[arg(long, default_value_t = SEEDS, value_parser = positive())]
    pub seeds: u32,
    /// Length of one run
    #[arg(long, value_parser = positive())]
    pub seconds: Option<u32>,
    /// Measure again, whatever is kept
    #[arg(long)]
    pub fresh: bool,
    /// Only print what is kept, which is safe beside a running race
    #[arg(long, conflicts_with_all = ["fresh", "engines"])]
    pub kept: bool,
}

#[derive(Args)]
pub struct Plotted {
    #[command(flatten)]
    pub measurement: Measurement,
    /// Draw the pairs' coverage over time in this SVG file
    #[arg(long, value_name = "PATH")]
    pub plot: Option<PathBuf>,
}

#[derive(Args)]
pub struct Quick {
    /// Folder names under scripts/bench/subjects/pairs and bugs [default: all]
    pub subjects: Vec<String>,
    /// dissent's runs per subject, with seeds from 1
    #[arg(long, default_value_t = 1, value_parser = positive())]
    pub seeds: u32,
    /// Length of dissent's run on a pair
    #[arg(long, default_value_t = 20, value_parser = positive())]
    pub seconds: u32,
    /// Draw the pairs' coverage over time in this SVG file
    #[arg(long, value_name = "PATH")]
    pub plot: Option<PathBuf>,
}

#[derive(Args)]
pub struct GroupingOptions {
    /// Folder names under scripts/bench/subjects/labelled, or under bugs [default: all]
    pub subjects: Vec<String>,
    /// Count the findings of the known bugs instead, on which the grouping was not tuned
    #[arg(long)]
    pub bugs: bool,
    /// Runs per subject, with seeds from 1 [default: 3, or 1 with --bugs]
    #[arg(long, value_parser = positive())]
    pub seeds: Option<u32>,
    /// Length of one run [default: 20, or 10 with --bugs]
    #[arg(long, value_parser = positive())]
    pub seconds: Option<u32>,
    /// Measure again, whatever is kept
    #[arg(long)]
    pub fresh: bool,
}

pub fn or_all<T: ValueEnum>(chosen: &[T]) -> &[T] {
    if chosen.is_empty() { T::value_variants() } else { chosen }
}

fn positive() -> RangedI64ValueParser<u32> {
    value_parser!(u32).range(1..)
}
