//! Decides which runs are missing, builds for them, and makes them one at a time.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::ValueEnum;

use crate::contest::Contest;
use crate::engine::{Engine, EngineName, Trial, cargo_fuzz};
use crate::entry::Entry;
use crate::sample::Sample;
use crate::subject::Subject;

pub struct Race {
    pub subjects: Vec<Subject>,
    /// The engines to run. The others contribute only what is kept.
    pub running: Vec<EngineName>,
    pub seeds: u32,
    pub seconds: u32,
    pub fresh: bool,
    pub farm: bool,
}

/// All that is known of one subject.
pub struct Standing {
    pub subject: String,
    pub samples: BTreeMap<EngineName, Vec<Sample>>,
}

impl Race {
    pub fn run(&self) -> Result<Vec<Standing>> {
        let entries = self.subjects.iter().map(|subject| self.entries(subject));
        let mut entries = entries.collect::<Result<Vec<_>>>()?;

        // All builds come first, so that a broken one shows at once and none runs between trials.
        for entry in entries.iter_mut().flatten() {
            if (1..=self.seeds).any(|seed| self.is_due(entry, seed)) {
                entry.prepare()?;
                if entry.subject.contest == Contest::Rate && entry.name != EngineName::CargoFuzz {
                    cargo_fuzz::CargoFuzz.build(entry.subject)?;
                }
            }
        }
        // Engines take turns, so that a change in the machine's speed falls on all alike.
        for seed in 1..=self.seeds {
            for entry in entries.iter().flatten() {
                if self.is_due(entry, seed) {
                    self.measure(entry, seed)?;
                }
            }
        }
        let subjects = self.subjects.iter().zip(&entries);
        subjects.map(|(subject, entries)| self.standing(subject, entries)).collect()
    }

    fn entries<'a>(&self, subject: &'a Subject) -> Result<Vec<Entry<'a>>> {
        let entry = |&name| Entry::new(name, subject, self.farm, self.fresh);
        EngineName::value_variants().iter().map(entry).collect()
    }

    fn run_name(&self, seed: u32) -> String {
        format!("{}s-seed{seed}", self.seconds)
    }

    fn is_due(&self, entry: &Entry, seed: u32) -> bool {
        self.running.contains(&entry.name) && entry.is_due(&self.run_name(seed))
    }

    fn measure(&self, entry: &Entry, seed: u32) -> Result<()> {
        let Entry { name, engine, subject, .. } = entry;
        let sample = entry.result(&self.run_name(seed), |scratch| {
            let trial = Trial { subject, seed, seconds: self.seconds, scratch };
            let mut sample = engine.fuzz(&trial)?;
            if subject.contest == Contest::Rate {
                sample.edges = Some(cargo_fuzz::edges(&trial)?);
            }
            Ok(sample)
        })?;
        eprintln!(
            "{} {name} seed {seed}: {} inputs, {} reports, {:.2} s CPU, {:.2} s wall",
            subject.name, sample.inputs, sample.reports, sample.cpu_seconds, sample.wall_seconds
        );
        Ok(())
    }

    fn standing(&self, subject: &Subject, entries: &[Entry]) -> Result<Standing> {
        let mut samples = BTreeMap::<_, Vec<_>>::new();
        for entry in entries {
            let kept = (1..=self.seeds).map(|seed| entry.kept(&self.run_name(seed)));
            // A median of fewer seeds would not be the one that the table claims.
            if let Some(complete) = kept.collect::<Result<Option<_>>>()? {
                samples.insert(entry.name, complete);
            }
        }
        Ok(Standing { subject: subject.name.clone(), samples })
    }
}
