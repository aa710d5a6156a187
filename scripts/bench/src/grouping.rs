//! Measures how dissent's findings line up with root causes.

mod report;
mod score;

use anyhow::Result;

use self::score::{Observation, Score};
use crate::engine::dissent::Dissent;
use crate::engine::{EngineName, Trial};
use crate::entry::Entry;
use crate::known_bug;
use crate::labelled::Labelled;
use crate::subject::Subject;

pub struct Grouping {
    pub subjects: Vec<Subject>,
    pub seeds: u32,
    pub seconds: u32,
    pub fresh: bool,
}

impl Grouping {
    /// Fuzzes each pair, then has dissent file the labelled inputs among what it found.
    pub fn of_labelled(&self) -> Result<String> {
        let mut pairs = Vec::new();
        for subject in &self.subjects {
            let labelled = Labelled::load(subject)?;
            pairs.push((self.prepare(subject, &labelled.digest())?, labelled));
        }
        let mut scores = Vec::new();
        for (entry, labelled) in &pairs {
            let score = |seed| Ok(Score::of(labelled, &self.observe(entry, labelled, seed)?));
            scores
                .push((&*entry.subject.name, (1..=self.seeds).map(score).collect::<Result<_>>()?));
        }
        Ok(report::labelled(&scores, self.seeds, self.seconds))
    }

    /// Counts the findings of pairs that the grouping was not tuned on.
    pub fn of_bugs(&self) -> Result<String> {
        const INPUTS: &str = "unlabelled";
        let entries = self.subjects.iter().map(|subject| self.prepare(subject, INPUTS));
        let mut bugs = Vec::new();
        for entry in entries.collect::<Result<Vec<_>>>()? {
            let Entry { subject, .. } = entry;
            let count = |seed| {
                entry.result(&self.run_name(INPUTS, seed), |scratch| {
                    let trial = Trial { subject, seed, seconds: self.seconds, scratch };
                    Ok(Dissent.findings_of_run(&trial)?.len())
                })
            };
            bugs.push(report::Bug {
                name: &subject.name,
                causes: known_bug::reachable_causes(subject)?,
                findings: (1..=self.seeds).map(count).collect::<Result<_>>()?,
            });
        }
        Ok(report::bugs(&bugs, self.seeds, self.seconds))
    }

    fn prepare<'a>(&self, subject: &'a Subject, inputs: &str) -> Result<Entry<'a>> {
        let mut entry = Entry::new(EngineName::Dissent, subject, self.fresh)?;
        entry.prepare_for((1..=self.seeds).map(|seed| self.run_name(inputs, seed)))?;
        Ok(entry)
    }

    fn observe(&self, entry: &Entry, labelled: &Labelled, seed: u32) -> Result<Observation> {
        let subject = entry.subject;
        entry.result(&self.run_name(&labelled.digest(), seed), |scratch| {
            let trial = Trial { subject, seed, seconds: self.seconds, scratch };
            let run = Dissent.findings_of_run(&trial)?;
            let folder = labelled.write(&trial.scratch)?;
            let check = Dissent.check(subject, &folder, &trial.scratch)?.findings;
            Ok(Observation { run, check })
        })
    }

    fn run_name(&self, inputs: &str, seed: u32) -> String {
        format!("grouping-{inputs}-{}s-seed{seed}", self.seconds)
    }
}
