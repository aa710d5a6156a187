//! A subject: two side functions and their dependencies, written once for all engines.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Table;

use crate::checkout;
use crate::contest::Contest;
use crate::known_bug;
use crate::release::Release;

pub struct Subject {
    pub contest: Contest,
    pub name: String,
    pub pair: Pair,
    /// The module that defines the side functions.
    pub source: String,
    /// Releases that must be copied before the pair's path dependencies exist.
    pub releases: Vec<Release>,
}

/// The contents of a `pair.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    pub input: Input,
    /// The names of the side functions.
    pub sides: [String; 2],
    pub dependencies: Table,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Input {
    Bytes,
    Text,
}

impl Subject {
    /// One subject for each folder of `subjects/CONTEST`, by name.
    pub fn load_all(contest: Contest) -> Result<Vec<Self>> {
        let mut subjects = Vec::new();
        for entry in fs_err::read_dir(contest_folder(contest))? {
            let entry = entry?;
            let (name, folder) = (entry.file_name().display().to_string(), entry.path());
            subjects.push(match contest {
                Contest::Bugs => known_bug::load(name, &folder)?,
                Contest::Rate | Contest::Noisy | Contest::Labelled => Self {
                    contest,
                    name,
                    pair: read_toml(&folder.join("pair.toml"))?,
                    source: fs_err::read_to_string(folder.join("sides.rs"))?,
                    releases: Vec::new(),
                },
            });
        }
        subjects.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(subjects)
    }

    /// The name of its packages and targets, unique because they share a target directory.
    pub fn id(&self) -> String {
        format!("{}_{}", self.contest.name(), self.name.replace('-', "_"))
    }

    pub fn file(&self, name: &str) -> PathBuf {
        contest_folder(self.contest).join(&self.name).join(name)
    }
}

fn contest_folder(contest: Contest) -> PathBuf {
    checkout::bench().join("subjects").join(contest.name())
}

pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = fs_err::read_to_string(path)?;
    toml::from_str(&text).with_context(|| format!("cannot parse {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_subject_loads_and_defines_its_sides() {
        for contest in Contest::ALL {
            let subjects = Subject::load_all(contest).unwrap();
            assert!(!subjects.is_empty());
            for subject in subjects {
                for side in &subject.pair.sides {
                    assert!(subject.source.contains(side), "{}: {side}", subject.id());
                }
            }
        }
    }
}
