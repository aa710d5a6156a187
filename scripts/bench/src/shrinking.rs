//! Shrinks the labelled inputs with dissent, and a sample of them with libFuzzer's minimizer.

mod report;
mod score;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use self::score::{Reproducers, Score};
use crate::engine::dissent::{Checked, Dissent};
use crate::engine::{EngineName, cargo_fuzz};
use crate::entry::Entry;
use crate::labelled::Labelled;
use crate::subject::Subject;

struct Match<'a> {
    subject: &'a Subject,
    dissent: Entry<'a>,
    peer: Entry<'a>,
    all: Labelled,
    sample: Labelled,
}

pub fn measure(subjects: &[Subject], sample_size: usize, fresh: bool) -> Result<String> {
    let matches = subjects.iter().map(|subject| Match::prepare(subject, sample_size, fresh));
    let mut scores = Vec::new();
    for pair in matches.collect::<Result<Vec<_>>>()? {
        eprintln!("shrinking {} inputs of {}", pair.all.0.len(), pair.subject.name);
        scores.push((&*pair.subject.name, pair.score()?));
    }
    Ok(report::render(scores))
}

impl<'a> Match<'a> {
    fn prepare(subject: &'a Subject, sample_size: usize, fresh: bool) -> Result<Self> {
        let all = Labelled::load(subject)?;
        let sample = all.sample(sample_size);
        let mut dissent = Entry::new(EngineName::Dissent, subject, fresh)?;
        dissent.prepare_for([alone_run(&all), together_run(&all)])?;
        let mut peer = Entry::new(EngineName::CargoFuzz, subject, fresh)?;
        peer.prepare_for(sample.0.keys().map(|name| peer_run(name)))?;
        Ok(Self { subject, dissent, peer, all, sample })
    }

    fn score(&self) -> Result<Score> {
        let (reproducers, seconds) = self.shrink_alone()?;
        let mut score = Score::of(&self.all, &self.sample, &reproducers);
        score.all.cpu_seconds = self.time_together(&self.all)?;
        score.sample.cpu_seconds = self.sample.0.keys().map(|name| seconds[name]).sum();
        for (name, example) in &self.sample.0 {
            let minimized = self.peer.result(&peer_run(name), |scratch| {
                cargo_fuzz::minimize(self.subject, &example.input, &scratch)
            })?;
            score.peer_bytes += minimized.bytes;
            score.peer_cpu_seconds += minimized.cpu_seconds;
        }
        Ok(score)
    }

    /// Also gives the seconds that each input spent in the shrinker.
    fn shrink_alone(&self) -> Result<(Reproducers, BTreeMap<String, f64>)> {
        self.dissent.result(&alone_run(&self.all), |scratch| {
            let folder = self.all.write(&scratch)?;
            let (mut reproducers, mut seconds) = (Reproducers::new(), BTreeMap::new());
            for name in self.all.0.keys() {
                let Checked { findings, shrink_seconds, .. } =
                    self.check_afresh(&folder.join(name), &scratch)?;
                seconds.insert(name.clone(), shrink_seconds);
                let finding = findings.into_iter().find(|finding| finding.holds(name));
                reproducers.extend(finding.map(|finding| (name.clone(), finding.input)));
            }
            Ok((reproducers, seconds))
        })
    }

    /// One command for all the files, because each command pays for cargo's freshness check.
    fn time_together(&self, files: &Labelled) -> Result<f64> {
        self.dissent.result(&together_run(files), |scratch| {
            Ok(self.check_afresh(&files.write(&scratch)?, &scratch)?.cpu_seconds)
        })
    }

    fn check_afresh(&self, path: &Path, scratch: &Path) -> Result<Checked> {
        Dissent.forget(self.subject)?;
        Dissent.check(self.subject, path, scratch)
    }
}

fn alone_run(files: &Labelled) -> String {
    format!("alone-{}", files.digest())
}

fn together_run(files: &Labelled) -> String {
    format!("together-{}", files.digest())
}

fn peer_run(file: &str) -> String {
    format!("tmin-{file}")
}
