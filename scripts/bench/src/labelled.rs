//! A pair's mismatching inputs, each model-labelled with its root cause. No person checked them.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::checkout;
use crate::subject::Subject;

#[derive(Clone, Deserialize)]
pub struct Example {
    #[serde(with = "hex")]
    pub input: Vec<u8>,
    pub cause: String,
}

/// Examples by file name. A name is a hash of the input, so neither it nor the order tells a cause.
#[derive(Clone)]
pub struct Labelled(pub BTreeMap<String, Example>);

impl Labelled {
    pub fn load(subject: &Subject) -> Result<Self> {
        let path = subject.file("inputs.jsonl");
        let examples: Vec<Example> = (fs_err::read_to_string(&path)?.lines())
            .map(serde_json::from_str)
            .collect::<Result<_, _>>()
            .with_context(|| format!("cannot parse {}", path.display()))?;
        Ok(Self(examples.into_iter().map(|example| (digest(&example.input), example)).collect()))
    }

    /// Tells apart results that were measured on different inputs.
    pub fn digest(&self) -> String {
        digest(&Vec::from_iter(self.0.keys()))
    }

    pub fn bytes(&self) -> usize {
        self.0.values().map(|example| example.input.len()).sum()
    }

    /// One example of each cause, then a second of each, and so on up to `size`.
    pub fn sample(&self, size: usize) -> Self {
        let mut seen = BTreeMap::<&str, usize>::new();
        let mut turns = Vec::new();
        for (name, example) in &self.0 {
            let turn = seen.entry(&example.cause).or_default();
            turns.push((*turn, name));
            *turn += 1;
        }
        turns.sort();
        let chosen = turns.into_iter().take(size);
        Self(chosen.map(|(_, name)| (name.clone(), self.0[name].clone())).collect())
    }

    /// Writes the inputs to a new folder under `scratch`, and returns that folder.
    pub fn write(&self, scratch: &Path) -> Result<PathBuf> {
        let folder = checkout::empty_folder(scratch.join("inputs"))?;
        for (name, example) in &self.0 {
            fs_err::write(folder.join(name), &example.input)?;
        }
        Ok(folder)
    }

    /// From each file's name, input and cause.
    #[cfg(test)]
    pub fn of(files: &[(&str, &str, &str)]) -> Self {
        let file = |&(name, input, cause): &(&str, &str, &str)| {
            (name.into(), Example { input: input.into(), cause: cause.into() })
        };
        Self(files.iter().map(file).collect())
    }
}

fn digest(value: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contest::Contest;

    #[test]
    fn every_line_becomes_a_file_of_its_own() {
        for subject in Subject::load_all(Contest::Labelled).unwrap() {
            let text = fs_err::read_to_string(subject.file("inputs.jsonl")).unwrap();
            assert_eq!(Labelled::load(&subject).unwrap().0.len(), text.lines().count());
        }
    }

    #[test]
    fn a_sample_takes_the_causes_in_turn() {
        let all = Labelled::of(&[("a", "", "x"), ("b", "", "x"), ("c", "", "x"), ("d", "", "y")]);
        assert_eq!(Vec::from_iter(all.sample(3).0.into_keys()), ["a", "b", "d"]);
        assert_eq!(all.sample(9).0.len(), 4);
    }
}
