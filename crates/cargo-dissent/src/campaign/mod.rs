//! A campaign: the oracles take turns at one budget, and each turn is a [`Bout`].

mod journal;
mod schedule;
mod shard;

use std::time::{Duration, Instant};

use anyhow::Result;
pub use journal::{Journal, Turn};
pub use schedule::floors;
pub use shard::Shard;

use crate::against::Against;
use crate::bout::{Bout, Terms};
use crate::build::{Builds, nothing_differs};
use crate::cli::{BuildFlags, FuzzFlags};
use crate::engines::{self, Ready};
use crate::exchange::Exchange;
use crate::interrupt;
use crate::report::{Record, Reporter};
use crate::sieve;
use crate::workspace::{Oracle, Workspace};

/// The time of a run that is given none.
const USUAL_TIME: Duration = Duration::from_secs(60);
/// A corpus is minimized once it has twice the inputs that it had, and at least this many.
const LEAST_MINIMIZED: usize = 2000;
/// The time that triage has for what is left at the end, where it usually needs seconds.
const SETTLING_LIMIT: Duration = Duration::from_secs(300);

pub struct Campaign<'a> {
    workspace: &'a Workspace,
    /// The oracles that are built and have not broken.
    pub entrants: Vec<Entrant<'a>>,
    engines: Vec<Ready>,
    pub journal: Journal,
    pub exchange: Option<Exchange>,
}

pub struct Entrant<'a> {
    pub bout: Bout<'a>,
    pub builds: Builds,
    /// The size of its corpus when the campaign began or last minimized it.
    minimal: Option<usize>,
}

/// The named oracles, or those that the settings name, or all.
pub fn chosen<'a>(workspace: &'a Workspace, names: &[String]) -> Result<Vec<&'a Oracle>> {
    workspace.unskipped(
        workspace.config.oracles.as_deref().filter(|_| names.is_empty()).unwrap_or(names),
    )
}

pub fn budget(workspace: &Workspace, flags: &FuzzFlags) -> Duration {
    flags.time.or(workspace.config.time).unwrap_or(USUAL_TIME)
}

impl<'a> Campaign<'a> {
    /// Reads all that the oracles have on disk, so that a bad file stops it, and then builds them.
    /// One that does not build is in the journal as failed.
    pub fn prepare(
        workspace: &'a Workspace,
        oracles: &[&'a Oracle],
        flags: &FuzzFlags,
        journal: Journal,
        reporter: &mut Reporter,
    ) -> Result<Self> {
        let build: &BuildFlags = &flags.build.or(&workspace.config);
        let against = Against::parse(&build.against, workspace)?;
        let bout = |&oracle| {
            Bout::load(workspace, oracle, Terms::new(workspace, oracle, flags, build), build)
        };
        let bouts = oracles.iter().map(bout).collect::<Result<Vec<_>>>()?;
        let engines =
            engines::prepare(build.engine.unwrap_or_default(), &workspace.flags, reporter)?;
        let mut this = Self { workspace, entrants: Vec::new(), engines, journal, exchange: None };
        let mut unchanged = 0;
        for mut bout in bouts {
            let built = Builds::new(workspace, bout.oracle, build, against.as_ref(), reporter);
            match built.and_then(|builds| builds.map(|it| bout.equip(&it).map(|()| it)).transpose())
            {
                Ok(Some(builds)) => this.entrants.push(Entrant { bout, builds, minimal: None }),
                Ok(None) => {
                    unchanged += 1;
                    reporter.unchanged(bout.oracle);
                }
                Err(error) => this.fail(bout.oracle, error, reporter),
            }
        }
        if unchanged == oracles.len() && !build.skip_unchanged {
            return Err(nothing_differs());
        }
        Ok(this)
    }

    fn fail(&mut self, oracle: &Oracle, error: anyhow::Error, reporter: &mut Reporter) {
        self.journal.begin(oracle).error = Some(format!("{error:#}"));
        reporter.failed(oracle, error);
    }

    /// Gives out turns until the journal's budget is spent.
    pub fn fuzz(&mut self, seed: u64, reporter: &mut Reporter) -> Result<()> {
        interrupt::catch()?;
        while !interrupt::requested() {
            let oracles = Vec::from_iter(self.entrants.iter().map(|it| it.bout.oracle));
            let Some((index, length)) = self.journal.next_turn(self.workspace, &oracles) else {
                break;
            };
            // The first turn of each has the seed that was asked for, so that a run can be repeated.
            let earlier = self.journal.own_turns(oracles[index]).count() as u64;
            let seed =
                seed ^ earlier << 32 ^ self.journal.shard.map_or(0, |it| u64::from(it.index) << 48);
            match self.take_turn(index, length, seed) {
                Ok(true) => break,
                Ok(false) => {}
                Err(error) => {
                    self.fail(oracles[index], error, reporter);
                    self.entrants.remove(index);
                }
            }
            self.journal.save()?;
            self.push(&oracles[index..=index])?;
        }
        self.journal.save()
    }

    /// Returns whether it has found what the run was to stop at.
    fn take_turn(&mut self, index: usize, length: Duration, seed: u64) -> Result<bool> {
        let (start, Entrant { bout, builds, minimal }) =
            (Instant::now(), &mut self.entrants[index]);
        self.journal.begin(bout.oracle).limits = Some(bout.terms.limits);
        let mut record =
            bout.run(builds, &self.engines, seed, length, &mut |pulse| self.journal.note(pulse))?;
        let stops = bout.terms.stop_at_first && record.findings.iter().any(|it| it.is_open());
        let size = record.fuzzed.as_ref().map_or(0, |it| it.corpus);
        let has_grown = size >= (*minimal.get_or_insert(size) * 2).max(LEAST_MINIMIZED);
        if has_grown
            && self.journal.is_campaign
            && self.workspace.config.minimize != Some(false)
            && record.edges() >= bout.store.least_reach()?
            && !interrupt::requested()
        {
            *minimal = Some(
                sieve::minimize(&mut builds.fuzzed.session(bout.terms.limits)?, &bout.store)?.1,
            );
        }
        record.findings.clear();
        self.journal.end(record, start.elapsed());
        Ok(stops)
    }

    /// Takes in what the store has for the oracles. A failure waits for the end.
    pub fn pull(&mut self, reporter: &mut Reporter) -> Result<()> {
        let Some(exchange) = &mut self.exchange else { return Ok(()) };
        for Entrant { bout, .. } in &self.entrants {
            self.journal.adopt(exchange.pull(bout.oracle, &bout.store, reporter)?);
        }
        Ok(())
    }

    /// Sends the store what it lacks of these oracles.
    pub fn push(&mut self, oracles: &[&Oracle]) -> Result<()> {
        let Some(exchange) = &mut self.exchange else { return Ok(()) };
        oracles.iter().try_for_each(|oracle| exchange.push(self.workspace, oracle, &self.journal))
    }

    /// Rechecks each oracle's findings, triages what waits, and minimizes its corpus.
    pub fn settle(&mut self, reporter: &mut Reporter) {
        for mut entrant in std::mem::take(&mut self.entrants) {
            let name = &entrant.bout.oracle.label;
            reporter.aside(format_args!("{name}: judging its findings and corpus for the report"));
            match self.settle_one(&mut entrant) {
                Ok(record) => {
                    self.journal.begin(entrant.bout.oracle).record =
                        Record { fuzzed: None, sides: Vec::new(), ..record };
                    self.entrants.push(entrant);
                }
                Err(error) => self.fail(entrant.bout.oracle, error, reporter),
            }
        }
    }

    fn settle_one(&self, Entrant { bout, builds, .. }: &mut Entrant) -> Result<Record> {
        // A merge has no limits of its own, and looser ones would close the shards' findings.
        bout.terms.limits = self.journal.limits(bout.oracle).unwrap_or(bout.terms.limits);
        bout.terms.runs = Some(0);
        let mut record =
            bout.run(builds, &self.engines[..1], 0, SETTLING_LIMIT, &mut |_| Ok(()))?;
        let mut session = builds.fuzzed.session(bout.terms.limits)?;
        let edges = self.journal.record(bout.oracle).edges();
        let (before, least) = (bout.store.reach()?, bout.store.least_reach()?);
        if edges < least {
            record.notes.push(format!(
                "its corpus reaches {edges} edges and not the {before} that it did, so it is not minimized"
            ));
        } else if self.workspace.config.minimize != Some(false) {
            sieve::minimize(&mut session, &bout.store)?;
        }
        bout.store.set_reach(edges.max(least))?;
        let mut inputs = bout.store.corpus()?.inputs;
        inputs.extend(bout.seeds.own.iter().cloned());
        (record.matrix, record.findings) =
            (Some(sieve::matrix(&mut session, &inputs)?), Vec::new());
        Ok(record)
    }
}
