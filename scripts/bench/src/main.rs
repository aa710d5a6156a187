//! The side-by-side benchmark, which `scripts/race` builds and runs.

mod against;
mod checkout;
mod cli;
mod contest;
mod coverage;
mod endurance;
mod engine;
mod entry;
mod grouping;
mod known_bug;
mod labelled;
mod markdown;
mod meeting;
mod package;
mod paths;
mod process;
mod programs;
mod race;
mod release;
mod report;
mod rig;
mod sample;
mod scaling;
mod seeds;
mod shrinking;
mod solo;
mod statistics;
mod subject;

use anyhow::Result;
use clap::Parser;

use crate::cli::{Cli, Command, GroupingOptions, Plotted, Selection, or_all};
use crate::contest::Contest;
use crate::entry::Entry;
use crate::grouping::Grouping;
use crate::subject::{Subject, chosen};

/// Shorter than other runs, because there are many known bugs.
const BUG_GROUPING_SECONDS: u32 = 10;

fn main() -> Result<()> {
    let cli = Cli::parse();
    let _lock = (!cli.only_reads()).then(checkout::lock).transpose()?;
    let Some(command) = cli.command else {
        let [pairs, bugs] = [Contest::Pairs, Contest::Bugs].map(Subject::load_all);
        let (sets, whole) = (vec![pairs?, bugs?, Subject::load_more_bugs()?], cli.whole);
        return meeting::measure(sets, &whole.measurement, whole.plot.as_deref());
    };
    match command {
        Command::Build(selection) => build(&selection),
        Command::Quick(options) => meeting::quick(&options),
        Command::Pairs(Plotted { measurement, plot }) => {
            let set = Subject::load_all(Contest::Pairs)?;
            meeting::measure(vec![set], &measurement, plot.as_deref())
        }
        Command::Bugs { measurement, more } => {
            let set =
                if more { Subject::load_more_bugs() } else { Subject::load_all(Contest::Bugs) };
            meeting::measure(vec![set?], &measurement, None)
        }
        Command::Noisy { measurement } => {
            meeting::measure(vec![Subject::load_all(Contest::Noisy)?], &measurement, None)
        }
        Command::Scaling { subjects, seeds, seconds } => {
            print(scaling::measure(&pairs(&subjects)?, seeds, seconds))
        }
        Command::Against { subjects, seeds } => {
            print(against::measure(&chosen(&subjects, Subject::load_all(Contest::Bugs)?)?, seeds))
        }
        Command::Programs { seeds } => print(programs::measure(seeds)),
        Command::Endurance { subject, seconds } => {
            print(endurance::measure(&pairs(&[subject])?[0], seconds))
        }
        Command::Paths { subjects, only } => {
            let pairs = pairs(&subjects)?;
            or_all(&only).iter().try_for_each(|&path| print(paths::measure(path, &pairs)))
        }
        Command::Grouping(options) => group(&options),
        Command::Shrinking { subjects, sample, fresh } => {
            let subjects = chosen(&subjects, Subject::load_all(Contest::Labelled)?)?;
            print(shrinking::measure(&subjects, sample.into(), fresh))
        }
    }
}

fn pairs(names: &[String]) -> Result<Vec<Subject>> {
    chosen(names, Subject::load_all(Contest::Pairs)?)
}

fn print(tables: Result<String>) -> Result<()> {
    tables.map(|tables| print!("{tables}"))
}

fn build(selection: &Selection) -> Result<()> {
    let subjects = chosen(&selection.subjects, Subject::load_every_set()?)?;
    for name in selection.engines() {
        for subject in &subjects {
            race::prepare(&mut Entry::new(*name, subject, false)?)?;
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
        subjects: chosen(&options.subjects, Subject::load_all(contest)?)?,
        seeds: options.seeds.unwrap_or(seeds),
        seconds: options.seconds.unwrap_or(seconds),
        fresh: options.fresh,
    };
    print(if options.bugs { grouping.of_bugs() } else { grouping.of_labelled() })
}
