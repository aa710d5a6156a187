//! A subject: two side functions and their dependencies, written once for all engines.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Table;

use crate::checkout;
use crate::contest::Contest;
use crate::known_bug;
use crate::release::Release;
use crate::seeds::Seeds;

/// A second set of known bugs, which need not exist.
const MORE_BUGS: &str = "more-bugs";

pub struct Subject {
    pub contest: Contest,
    pub name: String,
    pub folder: PathBuf,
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
    /// Rates are comparable only at one input size. Without it, each engine has its default.
    pub max_len: Option<usize>,
    /// Without them, every engine starts from nothing.
    pub seeds: Option<Seeds>,
    pub dependencies: Table,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Input {
    Bytes,
    Text,
    /// The sides' own `Input`, decoded by `arbitrary_take_rest`.
    Typed,
}

impl Subject {
    /// One subject for each folder of `subjects/CONTEST`, by name.
    pub fn load_all(contest: Contest) -> Result<Vec<Self>> {
        Self::load_set(contest, contest.name())
    }

    pub fn load_more_bugs() -> Result<Vec<Self>> {
        let exists = set_folder(MORE_BUGS).exists();
        if exists { Self::load_set(Contest::Bugs, MORE_BUGS) } else { Ok(Vec::new()) }
    }

    pub fn load_every_set() -> Result<Vec<Self>> {
        let sets = Contest::ALL.map(Self::load_all).into_iter().chain([Self::load_more_bugs()]);
        Ok(sets.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn load_set(contest: Contest, set: &str) -> Result<Vec<Self>> {
        let mut subjects = Vec::new();
        for folder in checkout::entries(&set_folder(set))?.into_iter().filter(|it| it.is_dir()) {
            let name = checkout::name(&folder);
            subjects.push(match contest {
                Contest::Bugs => known_bug::load(name, folder)?,
                Contest::Pairs | Contest::Noisy | Contest::Labelled => Self {
                    contest,
                    name,
                    pair: read_toml(&folder.join("pair.toml"))?,
                    source: fs_err::read_to_string(folder.join("sides.rs"))?,
                    releases: Vec::new(),
                    folder,
                },
            });
        }
        Ok(subjects)
    }

    /// The name of its packages and targets, unique because they share a target directory.
    pub fn id(&self) -> String {
        format!("{}_{}", self.set(), self.name).replace(['-', '.'], "_")
    }

    pub fn set(&self) -> String {
        checkout::name(self.folder.parent().expect("a subject is in a set's folder"))
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// A labelled pair shares its `pair.toml` with a timed one, but is fuzzed as a user would.
    pub fn max_len(&self) -> Option<usize> {
        self.pair.max_len.filter(|_| self.contest != Contest::Labelled)
    }

    pub fn seeds(&self) -> Vec<String> {
        self.pair.seeds.map(Seeds::generate).unwrap_or_default()
    }

    /// For each side, the expression that every engine evaluates, given `input`.
    pub fn calls(&self) -> [String; 2] {
        self.pair.sides.each_ref().map(|side| {
            let call = format!("sides::{side}(input)");
            let caught = format!("sides::quiet::catch(|| {call})");
            match self.contest {
                Contest::Pairs => format!("drop(std::hint::black_box({caught}))"),
                // A panic that both releases share is no difference between them.
                Contest::Bugs => format!("{caught}.unwrap_or_else(|| String::from(\"panic\"))"),
                Contest::Noisy | Contest::Labelled => call,
            }
        })
    }
}

/// Keeps the named subjects of each set, or all if none is named.
pub fn choose(names: &[String], sets: &mut [Vec<Subject>]) -> Result<()> {
    let known = Vec::from_iter(sets.iter().flatten().map(|subject| &*subject.name));
    for name in names {
        let choices = known.join(", ");
        ensure!(known.contains(&&**name), "no subject is named `{name}`; choose from: {choices}");
    }
    for set in sets {
        set.retain(|subject| names.is_empty() || names.contains(&subject.name));
    }
    Ok(())
}

/// The named subjects of a set, or all of it.
pub fn chosen(names: &[String], mut set: Vec<Subject>) -> Result<Vec<Subject>> {
    choose(names, std::slice::from_mut(&mut set))?;
    Ok(set)
}

fn set_folder(set: &str) -> PathBuf {
    checkout::bench().join("subjects").join(set)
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
        for subject in Subject::load_every_set().unwrap() {
            for side in &subject.pair.sides {
                assert!(subject.source.contains(side), "{}: {side}", subject.id());
            }
        }
    }
}
