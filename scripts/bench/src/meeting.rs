//! The races that one command runs in turn, each followed by its tables.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::cli::{Measurement, Quick, SEEDS};
use crate::contest::Contest;
use crate::engine::EngineName;
use crate::race::{Allowance, Race, Terms};
use crate::report::{Report, plot};
use crate::subject::{self, Subject};

/// Races each set of subjects.
pub fn measure(
    mut sets: Vec<Vec<Subject>>,
    options: &Measurement,
    plot: Option<&Path>,
) -> Result<()> {
    subject::choose(&options.selection.subjects, &mut sets)?;
    let running = if options.kept { &[] } else { options.selection.engines() };
    hold(sets, plot, |contest, subjects| {
        let seconds = options.seconds.unwrap_or(contest.default_seconds());
        let all = Allowance { seeds: options.seeds, seconds };
        let terms = Terms { peers: all, dissent: all };
        Race { subjects, running: running.to_vec(), terms, fresh: options.fresh }
    })
}

/// The second set of bugs is left out, so that it stays one that nothing was tuned on.
pub fn quick(options: &Quick) -> Result<()> {
    let mut sets = vec![Subject::load_all(Contest::Pairs)?, Subject::load_all(Contest::Bugs)?];
    subject::choose(&options.subjects, &mut sets)?;
    hold(sets, options.plot.as_deref(), |contest, subjects| {
        let peers = Allowance { seeds: SEEDS, seconds: contest.default_seconds() };
        let seconds = if contest == Contest::Pairs { options.seconds } else { peers.seconds };
        let terms = Terms { peers, dissent: Allowance { seeds: options.seeds, seconds } };
        Race { subjects, running: vec![EngineName::Dissent], terms, fresh: true }
    })
}

fn hold(
    sets: Vec<Vec<Subject>>,
    plot: Option<&Path>,
    race: impl Fn(Contest, Vec<Subject>) -> Race,
) -> Result<()> {
    if sets.iter().all(Vec::is_empty) {
        println!("This set has no subjects.");
    }
    let mut failures = Vec::new();
    for subjects in sets {
        let Some(first) = subjects.first() else { continue };
        let (contest, set) = (first.contest, first.set());
        let race = race(contest, subjects);
        failures.extend(race.run()?.iter().map(|error| format!("\n  {error}")));
        let (terms, standings) = (race.terms, &race.standings()?);
        print!("## {set}\n\n{}", Report { contest, terms, standings }.render());
        if let Some(path) = plot.filter(|_| contest == Contest::Pairs) {
            plot::write(path, standings, terms)?;
        }
    }
    ensure!(failures.is_empty(), "runs are missing, for the errors above:{}", failures.concat());
    Ok(())
}
