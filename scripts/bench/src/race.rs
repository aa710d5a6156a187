//! Decides which runs are missing, builds for them, and makes them one at a time.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::contest::Contest;
use crate::engine::{Engine, EngineName, Trial, cargo_fuzz};
use crate::sample::Sample;
use crate::subject::Subject;
use crate::{checkout, process};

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

/// One engine on one subject.
struct Entry<'a> {
    name: EngineName,
    engine: Box<dyn Engine>,
    subject: &'a Subject,
    fingerprint: u64,
}

impl Race {
    pub fn run(&self) -> Result<Vec<Standing>> {
        let compiler = process::output(Command::new("rustc").arg("-vV"))?;
        let entries = self.subjects.iter().map(|subject| self.entries(subject, &compiler));
        let mut entries = entries.collect::<Result<Vec<_>>>()?;

        // All builds come first, so that a broken one shows at once and none runs between trials.
        for entry in entries.iter_mut().flatten() {
            if (1..=self.seeds).any(|seed| self.is_due(entry, seed)) {
                prepare(entry.name, &*entry.engine, entry.subject)?;
                if entry.subject.contest == Contest::Rate && entry.name != EngineName::CargoFuzz {
                    cargo_fuzz::CargoFuzz.build(entry.subject)?;
                }
                // Building may have brought a lock file up to date.
                entry.fingerprint = entry.engine.fingerprint(entry.subject, &compiler)?;
            }
        }
        // Engines take turns, so that a change in the machine's speed falls on all alike.
        for seed in 1..=self.seeds {
            for entry in entries.iter().flatten() {
                if self.is_due(entry, seed) {
                    self.measure(entry, seed, &compiler).with_context(|| {
                        format!("{} on {}, seed {seed}", entry.name, entry.subject.id())
                    })?;
                }
            }
        }
        let subjects = self.subjects.iter().zip(&entries);
        subjects.map(|(subject, entries)| self.standing(subject, entries)).collect()
    }

    fn entries<'a>(&self, subject: &'a Subject, compiler: &str) -> Result<Vec<Entry<'a>>> {
        let entry = |&name: &EngineName| {
            let engine = name.engine(self.farm);
            let fingerprint = engine.fingerprint(subject, compiler)?;
            Ok(Entry { name, engine, subject, fingerprint })
        };
        EngineName::value_variants().iter().map(entry).collect()
    }

    fn result_path(&self, entry: &Entry, seed: u32) -> PathBuf {
        let Entry { name, subject, fingerprint, .. } = entry;
        let file = format!("{name}-{fingerprint:016x}-{}s-seed{seed}.json", self.seconds);
        checkout::generated("results").join(subject.id()).join(file)
    }

    fn is_due(&self, entry: &Entry, seed: u32) -> bool {
        self.running.contains(&entry.name)
            && (self.fresh || !self.result_path(entry, seed).exists())
    }

    fn measure(&self, entry: &Entry, seed: u32, compiler: &str) -> Result<()> {
        let Entry { name, engine, subject, fingerprint } = entry;
        let scratch = scratch(*name, subject, &format!("seed{seed}"))?;
        let trial = Trial { subject, seed, seconds: self.seconds, scratch };
        let mut sample = engine.fuzz(&trial)?;
        // An edit would file the result under the wrong sources, and could add a rebuild's time.
        ensure!(
            engine.fingerprint(subject, compiler)? == *fingerprint,
            "the sources changed during the race; start it again"
        );
        if subject.contest == Contest::Rate {
            sample.edges = Some(cargo_fuzz::edges(&trial)?);
        }
        eprintln!(
            "{} {name} seed {seed}: {} inputs, {} reports, {:.2} s CPU, {:.2} s wall",
            subject.name, sample.inputs, sample.reports, sample.cpu_seconds, sample.wall_seconds
        );
        sample.store(&self.result_path(entry, seed))
    }

    fn standing(&self, subject: &Subject, entries: &[Entry]) -> Result<Standing> {
        let mut samples = BTreeMap::<_, Vec<_>>::new();
        for entry in entries {
            let kept = (1..=self.seeds).map(|seed| Sample::load(&self.result_path(entry, seed)));
            // A median of fewer seeds would not be the one that the table claims.
            if let Some(complete) = kept.collect::<Result<Option<_>>>()? {
                samples.insert(entry.name, complete);
            }
        }
        Ok(Standing { subject: subject.name.clone(), samples })
    }
}

/// Builds a subject and, for a known bug, proves that the bug survived into the binary.
pub fn prepare(name: EngineName, engine: &dyn Engine, subject: &Subject) -> Result<()> {
    let id = subject.id();
    eprintln!("building {id} for {name}");
    engine.build(subject).with_context(|| format!("cannot build {id} for {name}"))?;
    if subject.contest == Contest::Bugs {
        let scratch = scratch(name, subject, "check")?;
        let differs = |file| engine.differs(subject, &subject.file(file), &scratch);
        ensure!(!differs("control.bin")?, "{id} under {name} differs on control.bin");
        ensure!(
            differs("trigger.bin")?,
            "{id} under {name} agrees on trigger.bin; a shared dependency may need a pin"
        );
    }
    Ok(())
}

/// Emptied before each run, and left afterwards so that its logs and crash files can be read.
fn scratch(engine: EngineName, subject: &Subject, run: &str) -> Result<PathBuf> {
    checkout::empty_folder(checkout::generated(format!("{engine}/runs/{}/{run}", subject.id())))
}
