//! Makes any number of distinct inputs that look like a pair's corpus.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use fastrand::Rng;

use crate::rig::Rig;
use crate::subject::Input;
use crate::{checkout, process};

/// A run of this many inputs gives the corpus. Unlike one of some seconds, it repeats exactly.
const RUNS: &str = "--runs=200000";
const RUN_LIMIT_SECONDS: u32 = 60;

pub struct Inputs {
    corpus: Vec<Vec<u8>>,
    text: bool,
    folder: PathBuf,
}

impl Inputs {
    /// Leaves the store empty.
    pub fn of(rig: &Rig) -> Result<Self> {
        let folder = rig.scratch.join("inputs");
        rig.time(rig.fuzzer(1, RUN_LIMIT_SECONDS, 1).arg(RUNS))?;
        process::output(rig.command(&["corpus", "export"]).arg(&folder))?;
        rig.forget()?;
        let files = checkout::entries(&folder)?;
        let corpus: Vec<_> = files.iter().map(fs_err::read).collect::<Result<_, _>>()?;
        ensure!(!corpus.is_empty(), "the run left no corpus");
        Ok(Self { corpus, text: matches!(rig.subject.pair.input, Input::Text), folder })
    }

    /// Fills a scratch folder, the same one each time.
    pub fn write(&self, count: usize) -> Result<PathBuf> {
        checkout::fill_folder(self.folder.clone(), &self.vary(count))
    }

    /// Each is an input of the corpus with a few characters put in.
    pub fn vary(&self, count: usize) -> Vec<Vec<u8>> {
        let (mut rng, mut seen, mut inputs) = (Rng::with_seed(1), HashSet::new(), Vec::new());
        while inputs.len() < count {
            let mut input = self.corpus[rng.usize(..self.corpus.len())].clone();
            for _ in 0..rng.u8(1..=4) {
                input.insert(rng.usize(..=input.len()), rng.u8(b' '..=b'~'));
            }
            if (!self.text || str::from_utf8(&input).is_ok()) && seen.insert(input.clone()) {
                inputs.push(input);
            }
        }
        inputs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variants_of_text_are_distinct_and_text() {
        let inputs = Inputs { corpus: vec!["é€".into()], text: true, folder: PathBuf::new() };
        let texts = inputs.vary(2000).into_iter().map(|input| String::from_utf8(input).unwrap());
        assert_eq!(texts.collect::<HashSet<_>>().len(), 2000);
    }
}
