//! Puts other releases of crates into the old build's graph.
//!
//! Cargo would give an old release the latest of its dependencies, which may have the very fix that
//! is being looked for. So each one whose requirement has been raised since is held at its *floor*:
//! the least version that the old release asks for.

use std::collections::{HashSet, VecDeque};

use anyhow::{Context, Result, bail};
use cargo_metadata::semver::{Op, Version, VersionReq};
use cargo_metadata::{DependencyKind, Metadata, Package, PackageId};

use super::manifests::Manifests;
use super::tree::RELEASES;
use super::{Task, registry};
use crate::against::Release;
use crate::exit::broken;

/// What compatible versions share.
pub fn series(version: &Version) -> [u64; 3] {
    match *version {
        Version { major: 0, minor: 0, patch, .. } => [0, 0, patch],
        Version { major: 0, minor, .. } => [0, minor, 0],
        Version { major, .. } => [major, 0, 0],
    }
}

fn floor(requirement: &VersionReq) -> Option<Version> {
    let bound = requirement
        .comparators
        .iter()
        .find(|it| matches!(it.op, Op::Caret | Op::Tilde | Op::GreaterEq | Op::Exact))?;
    let least = Version::new(bound.major, bound.minor.unwrap_or(0), bound.patch.unwrap_or(0));
    Some(Version { pre: bound.pre.clone(), ..least })
}

struct Graph(Metadata);

impl Graph {
    fn of(task: &Task, manifests: &Manifests) -> Result<Self> {
        let (manifest, features) =
            (manifests.package.join("Cargo.toml"), task.workspace.feature_flags(task.oracle));
        let graph = registry::resolve(task.workspace, &manifest, features).map(Self);
        graph
            .with_context(|| format!("the oracle does not build against {}", task.against))
            .map_err(broken)
    }

    /// Each package with one that it depends on.
    fn edges(&self) -> impl Iterator<Item = (&Package, &Package)> {
        let nodes = self.0.resolve.iter().flat_map(|resolve| &resolve.nodes);
        nodes.flat_map(move |node| {
            node.dependencies.iter().map(move |to| (&self.0[&node.id], &self.0[to]))
        })
    }

    /// The package that a release is to stand in for: one that the user's own code depends on
    /// before any other, and then a compatible one. Those that only dissent uses do not count.
    fn counterpart(&self, release: &Release) -> Result<&Package> {
        let mut used: HashSet<&PackageId> = self.0.workspace_members.iter().collect();
        let edges = Vec::from_iter(self.edges().filter(|(from, _)| from.name != "dissent"));
        while edges
            .iter()
            .filter(|(from, to)| used.contains(&from.id) && used.insert(&to.id))
            .count()
            > 0
        {}
        let is_named = |it: &&Package| it.name.replace('_', "-") == release.name.replace('_', "-");
        let named = self.0.packages.iter().filter(is_named).filter(|it| used.contains(&it.id));
        let is_direct =
            |it: &Package| edges.iter().any(|(from, to)| is_own(from) && to.id == it.id);
        let rank = |it: &&Package| {
            (
                is_own(it),
                is_direct(it),
                series(&it.version) == series(&release.version),
                it.version.clone(),
            )
        };
        named
            .max_by_key(rank)
            .with_context(|| format!("the oracle does not depend on {}", release.name))
    }
}

fn is_copy(package: &Package) -> bool {
    package.manifest_path.as_str().contains(RELEASES)
}

fn is_own(package: &Package) -> bool {
    package.source.is_none() && !is_copy(package) && package.name != "dissent"
}

pub(super) fn apply(
    task: &Task,
    manifests: &mut Manifests,
    floors: &mut Option<usize>,
) -> Result<()> {
    if task.against.releases.is_empty() {
        return Ok(());
    }
    let today = Graph::of(task, manifests)?;
    let (mut graph, mut copies) = (Graph(today.0.clone()), VecDeque::new());
    for release in &task.against.releases {
        let package = graph.counterpart(release)?;
        if package.name != release.name {
            bail!("that crate is spelled {}", package.name);
        }
        if stand_in(task, manifests, package, release)? {
            copies.push_back(release.name.clone());
            graph = Graph::of(task, manifests)?;
        }
    }
    while let Some((name, count)) = copies.pop_front().zip(floors.as_mut()) {
        let lowered = to_lower(&graph, &today, &name);
        for (package, release) in &lowered {
            let is_chosen = task.against.releases.iter().any(|it| it.name == release.name);
            // The least version that it names need not exist.
            if !is_chosen && stand_in(task, manifests, package, release).unwrap_or(false) {
                copies.push_back(release.name.clone());
                *count += 1;
            }
        }
        if !lowered.is_empty() {
            graph = Graph::of(task, manifests)?;
        }
    }
    Ok(())
}

/// The dependencies of a copy that are to be held at their floors, with those.
fn to_lower<'a>(graph: &'a Graph, today: &Graph, name: &str) -> Vec<(&'a Package, Release)> {
    let least = |of: &Package, on: &Package| {
        let entries = of
            .dependencies
            .iter()
            .filter(|it| on.name == it.name && it.kind != DependencyKind::Development);
        entries.filter_map(|it| floor(&it.req)).max()
    };
    let edges = graph
        .edges()
        .filter(|(from, to)| from.name == name && is_copy(from) && to.source.is_some());
    let lowered = edges.filter_map(|(copy, dependency)| {
        let version = least(copy, dependency)?;
        let newer = today.0.packages.iter().filter(|it| it.name == name);
        let was_raised = newer.filter_map(|it| least(it, dependency)).any(|it| it > version);
        // Another crate may need what the later version has.
        let mut users = graph.edges().filter(|(_, to)| to.id == dependency.id);
        let is_private = users.all(|(from, _)| is_own(from) || is_copy(from));
        (was_raised && is_private)
            .then(|| (dependency, Release { name: dependency.name.to_string(), version }))
    });
    lowered.collect()
}

/// Returns false if the package is that release already.
fn stand_in(
    task: &Task,
    manifests: &mut Manifests,
    package: &Package,
    release: &Release,
) -> Result<bool> {
    let source = package.source.as_ref();
    let git = source.and_then(|it| it.repr.strip_prefix("git+")?.split(['?', '#']).next());
    if source.is_some() && git.is_none() && package.version.cmp_precedence(&release.version).is_eq()
    {
        return Ok(false);
    }
    let (label, index) = (package.version.to_string(), registry::index_of(package));
    let copy = manifests
        .root
        .join(RELEASES)
        .join(&label)
        .join(format!("{}-{}", release.name, release.version));
    registry::copy(task.workspace, release, registry::registry_of(package), &copy)?;
    match source {
        Some(_) => {
            manifests.patch(git.or(index).unwrap_or("crates-io"), &release.name, &label, &copy)
        }
        None => manifests.replace(
            task,
            package.manifest_path.with_file_name("").as_ref(),
            &label,
            &copy,
        ),
    }
    .map(|()| true)
}
