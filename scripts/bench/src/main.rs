//! The command line of the side-by-side benchmark, which `scripts/race` builds and runs.

mod checkout;
mod contest;
mod engine;
mod known_bug;
mod package;
mod process;
mod race;
mod release;
mod report;
mod sample;
mod statistics;
mod subject;

use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

use crate::contest::Contest;
use crate::engine::EngineName;
use crate::race::Race;
use crate::subject::Subject;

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

    fn subjects(&self, contests: &[Contest]) -> Result<Vec<Subject>> {
        let mut subjects = Vec::new();
        for &contest in contests {
            subjects.extend(Subject::load_all(contest)?);
        }
        let names: Vec<_> = subjects.iter().map(|subject| &*subject.name).collect();
        for name in &self.subjects {
            ensure!(
                names.contains(&name.as_str()),
                "no subject is named `{name}`; choose from {}",
                names.join(", ")
            );
        }
        subjects.retain(|s| self.subjects.is_empty() || self.subjects.contains(&s.name));
        Ok(subjects)
    }
}

fn main() -> Result<()> {
    match Cli::parse().command {
        Command::Build(selection) => build(&selection),
        Command::Rate(measurement) => measure(Contest::Rate, &measurement, false),
        Command::Noisy { measurement, farm } => measure(Contest::Noisy, &measurement, farm),
        Command::Bugs(measurement) => measure(Contest::Bugs, &measurement, false),
    }
}

fn build(selection: &Selection) -> Result<()> {
    let subjects = selection.subjects(&Contest::ALL)?;
    for name in selection.engines() {
        let engine = name.engine(false);
        for subject in &subjects {
            race::prepare(*name, &*engine, subject)?;
        }
    }
    Ok(())
}

fn measure(contest: Contest, measurement: &Measurement, farm: bool) -> Result<()> {
    let seconds = measurement.seconds.unwrap_or(contest.default_seconds());
    let race = Race {
        subjects: measurement.selection.subjects(&[contest])?,
        running: measurement.selection.engines().to_vec(),
        seeds: measurement.seeds,
        seconds,
        fresh: measurement.fresh,
        farm,
    };
    print!("{}", report::render(contest, seconds, &race.run()?));
    Ok(())
}
