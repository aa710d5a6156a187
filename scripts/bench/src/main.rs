//! The command line of the side-by-side benchmark, which `scripts/race` builds and runs.

mod checkout;
mod contest;
mod engine;
mod entry;
mod grouping;
mod known_bug;
mod labelled;
mod markdown;
mod package;
mod process;
mod race;
mod release;
mod report;
mod sample;
mod shrinking;
mod statistics;
mod subject;

use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

use crate::contest::Contest;
use crate::engine::EngineName;
use crate::entry::Entry;
use crate::grouping::Grouping;
use crate::race::Race;
use crate::subject::Subject;

/// Shorter than other runs, because there are many known bugs.
const BUG_GROUPING_SECONDS: u32 = 10;

/// Races dissent against its peers, one run at a time, and prints a Markdown table.
///
/// Results are kept in target/race/results, so an interrupted race resumes. A result is used again
/// only while the subject, the compiler and the engine are unchanged.
#[derive(Parser)]
#[command(name = "race", bin_name = "scripts/race")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build every subject and check that each known bug shows, without measuring
    Build(Selection),
    /// Inputs per CPU second and edges reached, on four pairs of libraries (8 s a run)
    Rate(Measurement),
    /// Inputs per CPU second and reports left to read, on a pair that often disagrees (20 s a run)
    Noisy {
        #[command(flatten)]
        measurement: Measurement,
        /// Give dissent the repository's own x86_64 oracle in place of the frozen pair
        #[arg(long)]
        farm: bool,
    },
    /// CPU seconds to find a bug that a published crate once had (at most 30 s a run)
    Bugs(Measurement),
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
struct GroupingOptions {
    /// Folder names under scripts/bench/subjects/labelled, or under bugs [default: all]
    subjects: Vec<String>,
    /// Count the findings of the known bugs instead, on which the grouping was not tuned
    #[arg(long)]
    bugs: bool,
    /// Runs per subject, with seeds from 1 [default: 3, or 1 with --bugs]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    seeds: Option<u32>,
    /// Length of one run [default: 20, or 10 with --bugs]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    seconds: Option<u32>,
    /// Measure again, whatever is kept
    #[arg(long)]
    fresh: bool,
}

#[derive(Args)]
struct Selection {
    /// Folder names under scripts/bench/subjects/CONTEST [default: all]
    subjects: Vec<String>,
    /// Engines to build and run; the table still shows the others' kept results [default: all]
    #[arg(long, value_delimiter = ',')]
    engines: Vec<EngineName>,
}

#[derive(Args)]
struct Measurement {
    #[command(flatten)]
    selection: Selection,
    /// Runs per subject and engine, with seeds from 1
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    seeds: u32,
    /// Length of one run
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    seconds: Option<u32>,
    /// Measure again, whatever is kept
    #[arg(long)]
    fresh: bool,
}

impl Selection {
    fn engines(&self) -> &[EngineName] {
        if self.engines.is_empty() { EngineName::value_variants() } else { &self.engines }
    }
}

/// The named subjects of the contests, or all of them.
fn subjects(chosen: &[String], contests: &[Contest]) -> Result<Vec<Subject>> {
    let mut subjects = Vec::new();
    for &contest in contests {
        subjects.extend(Subject::load_all(contest)?);
    }
    let names: Vec<_> = subjects.iter().map(|subject| &*subject.name).collect();
    for name in chosen {
        ensure!(
            names.contains(&name.as_str()),
            "no subject is named `{name}`; choose from {}",
            names.join(", ")
        );
    }
    subjects.retain(|s| chosen.is_empty() || chosen.contains(&s.name));
    Ok(subjects)
}

fn main() -> Result<()> {
    match Cli::parse().command {
        Command::Build(selection) => build(&selection),
        Command::Rate(measurement) => measure(Contest::Rate, &measurement, false),
        Command::Noisy { measurement, farm } => measure(Contest::Noisy, &measurement, farm),
        Command::Bugs(measurement) => measure(Contest::Bugs, &measurement, false),
        Command::Grouping(options) => group(&options),
        Command::Shrinking { subjects: chosen, sample, fresh } => {
            let subjects = subjects(&chosen, &[Contest::Labelled])?;
            print!("{}", shrinking::measure(&subjects, sample.into(), fresh)?);
            Ok(())
        }
    }
}

fn build(selection: &Selection) -> Result<()> {
    let subjects = subjects(&selection.subjects, &Contest::ALL)?;
    for name in selection.engines() {
        for subject in &subjects {
            Entry::new(*name, subject, false, false)?.prepare()?;
        }
    }
    Ok(())
}

fn group(options: &GroupingOptions) -> Result<()> {
    let (contest, seeds, seconds) = if options.bugs {
        (Contest::Bugs, 1, BUG_GROUPING_SECONDS)
    } else {
        (Contest::Labelled, 3, Contest::Labelled.default_seconds())
    };
    let grouping = Grouping {
        subjects: subjects(&options.subjects, &[contest])?,
        seeds: options.seeds.unwrap_or(seeds),
        seconds: options.seconds.unwrap_or(seconds),
        fresh: options.fresh,
    };
    print!("{}", if options.bugs { grouping.of_bugs()? } else { grouping.of_labelled()? });
    Ok(())
}

fn measure(contest: Contest, measurement: &Measurement, farm: bool) -> Result<()> {
    let seconds = measurement.seconds.unwrap_or(contest.default_seconds());
    let race = Race {
        subjects: subjects(&measurement.selection.subjects, &[contest])?,
        running: measurement.selection.engines().to_vec(),
        seeds: measurement.seeds,
        seconds,
        fresh: measurement.fresh,
        farm,
    };
    print!("{}", report::render(contest, seconds, &race.run()?));
    Ok(())
}
