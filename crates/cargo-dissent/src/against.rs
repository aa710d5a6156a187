//! What `--against` names: a commit, releases of some crates, or both.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::semver::Version;

use crate::git::Repository;
use crate::workspace::Workspace;

#[derive(Clone, Default, PartialEq)]
pub struct Against {
    /// Without one, the old build is of the working tree.
    pub commit: Option<String>,
    pub releases: Vec<Release>,
}

#[derive(Clone, PartialEq)]
pub struct Release {
    pub name: String,
    pub version: Version,
}

impl Against {
    /// `None` if there are no words.
    pub fn parse(words: &[String], workspace: &Workspace) -> Result<Option<Self>> {
        let mut this = Self::default();
        for word in words {
            let is_name = |name: &str| {
                !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
            };
            let parts =
                word.split_once('@').filter(|(name, rest)| is_name(name) && !rest.starts_with('{'));
            let commit = || {
                let repository = Repository::around(&workspace.root);
                repository
                    .with_context(|| format!("`--against {word}` needs a git repository"))?
                    .commit(word)
            };
            match parts
                .map(|(name, version)| (name, version.trim_start_matches(['v', '=']).parse()))
            {
                Some((name, Ok(version))) => {
                    ensure!(
                        this.releases.iter().all(|it| it.name != name),
                        "`--against` names {name} twice"
                    );
                    this.releases.push(Release { name: name.to_owned(), version });
                }
                Some((name, Err(_))) if commit().is_err() => {
                    bail!("`{word}` needs a whole version, such as {name}@1.2.3")
                }
                _ => ensure!(
                    this.commit.replace(commit()?).is_none(),
                    "`--against` takes at most one revision"
                ),
            }
        }
        Ok((!words.is_empty()).then_some(this))
    }

    /// Words that name the same whatever becomes of the branches.
    pub fn words(&self) -> Vec<String> {
        self.commit.iter().cloned().chain(self.releases.iter().map(Release::to_string)).collect()
    }
}

/// Those words for people.
pub fn shortened(words: &[String]) -> Vec<&str> {
    words
        .iter()
        .map(|word| if word.contains('@') { word } else { word.get(..10).unwrap_or(word) })
        .collect()
}

impl fmt::Display for Against {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&shortened(&self.words()).join(" and "))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.name, self.version)
    }
}
