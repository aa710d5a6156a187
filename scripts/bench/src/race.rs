//! Decides which runs are missing, builds for them, and makes them one at a time.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::ValueEnum;

use crate::contest::Contest;
use crate::coverage::neutral;
use crate::engine::{EngineName, Trial};
use crate::entry::Entry;
use crate::sample::Sample;
use crate::subject::Subject;

/// How many runs an engine gets on each subject, and how long each is.
#[derive(Clone, Copy, PartialEq)]
pub struct Allowance {
    pub seeds: u32,
    pub seconds: u32,
}

/// The peers' allowance is the race's own. dissent's is smaller while it is being tuned.
#[derive(Clone, Copy)]
pub struct Terms {
    pub peers: Allowance,
    pub dissent: Allowance,
}

impl Terms {
    pub fn of(self, engine: EngineName) -> Allowance {
        if engine == EngineName::Dissent { self.dissent } else { self.peers }
    }
}

pub struct Race {
    pub subjects: Vec<Subject>,
    /// The engines to run. The others contribute only what is kept.
    pub running: Vec<EngineName>,
    pub terms: Terms,
    pub fresh: bool,
}

/// All that is known of one subject.
pub struct Standing {
    pub subject: String,
    /// By seed. An engine without any is absent.
    pub samples: BTreeMap<EngineName, Vec<Sample>>,
}

impl Race {
    /// Makes the runs that are due, and returns the failures. An engine that fails on a subject
    /// sits out the rest of that subject, so that it costs a race of hours nothing else.
    pub fn run(&self) -> Result<Vec<anyhow::Error>> {
        let mut entries = Vec::new();
        for subject in &self.subjects {
            entries.extend(self.entries(subject, &self.running)?);
        }
        entries.retain(|entry| self.seeds(entry).any(|seed| self.is_due(entry, seed)));

        let mut failures = Vec::new();
        let mut survives = |result: Result<()>| {
            let noted = result.inspect_err(|error| eprintln!("error: {error:#}"));
            noted.map_err(|error| failures.push(error)).is_ok()
        };
        // All builds come first, so that a broken one shows at once and none runs between trials.
        entries.retain_mut(|entry| survives(prepare(entry)));
        // Engines take turns, so that a change in the machine's speed falls on all alike.
        for seed in 1..=self.terms.peers.seeds.max(self.terms.dissent.seeds) {
            entries.retain(|it| !self.is_due(it, seed) || survives(self.measure(it, seed)));
        }
        Ok(failures)
    }

    /// What is kept of every engine.
    pub fn standings(&self) -> Result<Vec<Standing>> {
        self.subjects.iter().map(|subject| self.standing(subject)).collect()
    }

    fn entries<'a>(&self, subject: &'a Subject, names: &[EngineName]) -> Result<Vec<Entry<'a>>> {
        names.iter().map(|&name| Entry::new(name, subject, self.fresh)).collect()
    }

    fn seeds(&self, entry: &Entry) -> std::ops::RangeInclusive<u32> {
        1..=self.terms.of(entry.name).seeds
    }

    fn run_name(&self, entry: &Entry, seed: u32) -> String {
        format!("{}s-seed{seed}", self.terms.of(entry.name).seconds)
    }

    fn is_due(&self, entry: &Entry, seed: u32) -> bool {
        self.seeds(entry).contains(&seed) && entry.is_due(&self.run_name(entry, seed))
    }

    fn measure(&self, entry: &Entry, seed: u32) -> Result<()> {
        let Entry { name, engine, subject, .. } = entry;
        let seconds = self.terms.of(*name).seconds;
        let sample = entry.result(&self.run_name(entry, seed), |scratch| {
            engine.fuzz(&Trial { subject, seed, seconds, scratch })
        })?;
        let edges = sample.curve.map(|it| format!("{} edges", it.edges_at(f64::INFINITY)));
        eprintln!(
            "{} {name} seed {seed}: {} inputs, {}, {:.2} s CPU, {:.2} s wall",
            subject.name,
            sample.inputs,
            edges.unwrap_or(format!("{} reports", sample.reports)),
            sample.cpu_seconds,
            sample.wall_seconds
        );
        Ok(())
    }

    fn standing(&self, subject: &Subject) -> Result<Standing> {
        let mut samples = BTreeMap::<_, Vec<_>>::new();
        for entry in self.entries(subject, EngineName::value_variants())? {
            for seed in self.seeds(&entry) {
                if let Some(sample) = entry.kept(&self.run_name(&entry, seed))? {
                    samples.entry(entry.name).or_default().push(sample);
                }
            }
        }
        Ok(Standing { subject: subject.name.clone(), samples })
    }
}

/// Builds all that an entry's runs need.
pub fn prepare(entry: &mut Entry) -> Result<()> {
    entry.prepare()?;
    if entry.subject.contest == Contest::Pairs { neutral::build(entry.subject) } else { Ok(()) }
}
