//! Which packages differ between today's build and an old one, going by what was compiled.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cargo_metadata::Artifact;
use cargo_metadata::semver::Version;
use serde::Serialize;
use toml_edit::{Item, TableLike};
use xxhash_rust::xxh3::xxh3_128;

use super::Task;
use super::registry::RELEASED_MANIFEST;
use super::tree::Tree;
use crate::build::Compiled;
use crate::git::Repository;
use crate::manifest::read_manifest;
use crate::workspace::Workspace;

#[derive(Clone, Default, Serialize)]
pub struct Changes {
    pub differing: Vec<Change>,
    /// The packages that an old release depends on and that are the same in both.
    pub shared: Vec<String>,
    /// The workspace's packages that did not exist, and so are today's in both.
    pub borrowed: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct Change {
    pub package: String,
    /// Its versions in each build, which are the same if only its source or its features differ.
    pub old: Vec<String>,
    pub new: Vec<String>,
}

/// One package of a build.
#[derive(Default, PartialEq)]
struct Contents {
    features: BTreeSet<String>,
    /// Hashes of its folder if it is from elsewhere, and otherwise of what the compiler read.
    sources: BTreeSet<u128>,
}

type Packages = BTreeMap<String, BTreeMap<String, Contents>>;

/// A package's name and true version, which a copy has only in its folder's name.
fn identify(artifact: &Artifact) -> (String, String) {
    let (url, end) = artifact.package_id.repr.rsplit_once('#').unwrap_or_default();
    let folder = url.split('?').next().and_then(|url| url.rsplit('/').next()).unwrap_or_default();
    let (name, version) = end.split_once('@').unwrap_or((folder, end));
    let released = artifact.manifest_path.parent().filter(|_| is_copy(artifact));
    let released = released.and_then(|dir| dir.file_name()?.strip_prefix(name)?.strip_prefix('-'));
    (name.to_owned(), released.unwrap_or(version).to_owned())
}

fn is_copy(artifact: &Artifact) -> bool {
    artifact.manifest_path.with_file_name(RELEASED_MANIFEST).exists()
}

fn is_local(artifact: &Artifact) -> bool {
    artifact.package_id.repr.starts_with("path+")
}

impl Compiled {
    fn packages(&self) -> Packages {
        let mut packages = Packages::new();
        for artifact in &self.artifacts {
            let (name, version) = identify(artifact);
            let contents = packages.entry(name).or_default().entry(version).or_default();
            contents.features.extend(artifact.features.iter().cloned());
            let hash = |file: &Path| xxh3_128(&std::fs::read(file).unwrap_or_default());
            let sources = if is_local(artifact) { self.sources(artifact) } else { Vec::new() };
            match is_local(artifact) {
                // What cannot be told is taken to differ.
                true if sources.is_empty() => drop(contents.sources.insert(fastrand::u128(..))),
                true => contents.sources.extend(sources.iter().map(|it| hash(it))),
                false => drop(
                    contents.sources.insert(xxh3_128(artifact.manifest_path.as_str().as_bytes())),
                ),
            }
        }
        packages.remove("dissent");
        packages
    }

    /// The source files of the packages that are chosen by their name and whether they are local.
    pub fn sources_of(&self, is_chosen: &dyn Fn(&str, bool) -> bool) -> BTreeSet<PathBuf> {
        let chosen = self.artifacts.iter().filter(|it| is_chosen(&identify(it).0, is_local(it)));
        chosen.flat_map(|artifact| self.sources(artifact)).collect()
    }

    /// Whether a package of this build is as some registry has it.
    pub fn has_release_of(&self, name: &str) -> bool {
        let is_released = |it: &&Artifact| !is_local(it) && !it.package_id.repr.starts_with("git+");
        self.artifacts.iter().filter(is_released).any(|it| identify(it).0 == name)
    }

    /// The versions of a package in this build.
    pub fn versions(&self, name: &str) -> Vec<Version> {
        let all = self.artifacts.iter().map(identify).filter(|(it, _)| it == name);
        BTreeSet::from_iter(all.filter_map(|(_, version)| version.parse().ok()))
            .into_iter()
            .collect()
    }
}

/// Whether a build script could have read this file, which the compiler's lists do not show.
fn may_be_read_by_a_script(file: &Path, workspace: &Workspace) -> bool {
    let is_listed = file.extension().is_some_and(|it| it == "rs" || it == "md");
    !workspace.is_data(file)
        && !is_listed
        && !file.ends_with("Cargo.toml")
        && !file.ends_with("Cargo.lock")
}

impl Changes {
    pub(super) fn between(
        task: &Task,
        tree: &Tree,
        lacked: &[String],
        today: &Compiled,
        past: &Compiled,
    ) -> Result<Self> {
        for release in &task.against.releases {
            let has_it = past
                .versions(&release.name)
                .iter()
                .any(|it| it.cmp_precedence(&release.version).is_eq());
            ensure!(
                has_it,
                "the oracle's build does not use {}; is it behind a feature?",
                release.name
            );
        }
        let (old, new) = (past.packages(), today.packages());
        let own = || past.artifacts.iter().filter(|it| is_local(it) && !is_copy(it));
        let files = task
            .against
            .commit
            .as_ref()
            .map(|it| Repository { top: tree.top.clone() }.changed_since(it));
        let scripts_may_differ = files
            .transpose()?
            .iter()
            .flatten()
            .any(|it| may_be_read_by_a_script(&tree.top.join(it), task.workspace));
        let scripted = own().filter(|it| scripts_may_differ && it.target.is_custom_build());
        let scripted = BTreeSet::from_iter(scripted.map(|it| identify(it).0));
        let names = BTreeSet::from_iter(old.keys().chain(new.keys()));
        // A package of one's own may have had only its version raised.
        let contents = |of: &'_ Packages, name: &String| {
            of.get(name).map(|it| {
                it.values().map(|it| (it.features.clone(), it.sources.clone())).collect::<Vec<_>>()
            })
        };
        let differs =
            |name: &String| scripted.contains(name) || contents(&old, name) != contents(&new, name);
        let versions = |of: &Packages, name| {
            of.get(name).into_iter().flat_map(|it| it.keys().cloned()).collect()
        };
        let differing = names.iter().filter(|name| differs(name));
        let differing = differing.map(|&name| Change {
            package: name.clone(),
            old: versions(&old, name),
            new: versions(&new, name),
        });

        let mut shared = BTreeSet::new();
        for copy in past.artifacts.iter().filter(|it| is_copy(it)) {
            let manifest = read_manifest(copy.manifest_path.as_ref())?;
            let entries = manifest
                .get("dependencies")
                .and_then(Item::as_table_like)
                .into_iter()
                .flat_map(TableLike::iter);
            let used = entries.map(|(key, it)| {
                it.get("package").and_then(Item::as_str).unwrap_or(key).to_owned()
            });
            shared.extend(used.filter(|name| old.contains_key(name) && !differs(name)));
        }
        let borrowed = own().filter(|it| it.target.is_lib()).map(|it| identify(it).0);
        let borrowed = borrowed.filter(|name| lacked.contains(name));
        Ok(Self {
            differing: differing.collect(),
            shared: shared.into_iter().collect(),
            borrowed: borrowed.collect(),
        })
    }

    /// For people, a line each.
    pub fn lines(&self) -> Vec<String> {
        let line = |Change { package, old, new }: &Change| match (old.join(", "), new.join(", ")) {
            (old, new) if old == new => format!("{package}: its source or features"),
            (old, new) if old.is_empty() => format!("{package}: {new} is new"),
            (old, new) if new.is_empty() => format!("{package}: {old} is gone"),
            (old, new) => format!("{package}: {old}, now {new}"),
        };
        let mut lines = Vec::from_iter(self.differing.iter().map(line));
        if !self.shared.is_empty() {
            lines.push(format!(
                "the same in both, so no change of theirs shows: {}",
                self.shared.join(", ")
            ));
        }
        if !self.borrowed.is_empty() {
            lines.push(format!("not there then, so today's in both: {}", self.borrowed.join(", ")));
        }
        lines
    }
}
