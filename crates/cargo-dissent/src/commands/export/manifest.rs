//! The exported package's manifest, which has what each oracle has in its own package.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use cargo_metadata::{Dependency, DependencyKind, Package};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, value};

use super::{Target, reference};
use crate::manifest::{read_manifest, table_at};
use crate::workspace::{Workspace, has_library};

const TEMPLATE: &str = include_str!("Cargo.toml.txt");

const APART: &str = "export them apart, each with its own --out";

/// One entry of a table of dependencies.
struct Entry {
    /// Its name, version and place.
    source: InlineTable,
    default_features: bool,
    features: BTreeSet<String>,
}

/// By the platform, if only one has it, and then by the name that code uses.
type Entries = BTreeMap<(Option<String>, String), Entry>;

pub(super) fn write(workspace: &Workspace, targets: &[Target], dir: &Path) -> Result<String> {
    let mut manifest: DocumentMut = TEMPLATE.parse()?;
    let (mut entries, mut features, mut programs) =
        (Entries::new(), BTreeSet::new(), ArrayOfTables::new());
    for Target { oracle, name } in targets {
        let package = workspace.package(oracle);
        let (chosen, enabled) = workspace.features(oracle);
        if has_library(package) {
            let place = reference(workspace, dir, &oracle.manifest.with_file_name(""))?;
            let source = InlineTable::from_iter([("path", place)]);
            let entry = Entry {
                source,
                default_features: !workspace.flags.no_default_features,
                features: chosen.iter().filter(|it| !it.contains('/')).cloned().collect(),
            };
            add(&mut entries, (None, package.name.to_string()), entry)?;
        }
        for dependency in
            package.dependencies.iter().filter(|it| is_used(it, package, &chosen, &enabled))
        {
            let name = dependency.rename.as_ref().unwrap_or(&dependency.name).clone();
            let platform = dependency.target.as_ref().map(ToString::to_string);
            let asked = chosen.iter().filter_map(|it| it.strip_prefix(&name)?.strip_prefix('/'));
            let entry = Entry {
                source: source(workspace, dir, dependency)?,
                default_features: dependency.uses_default_features,
                features: dependency
                    .features
                    .iter()
                    .cloned()
                    .chain(asked.map(str::to_owned))
                    .collect(),
            };
            add(&mut entries, (platform, name), entry)?;
        }
        features.extend(enabled.into_iter().filter(|it| it != "default"));
        let mut program =
            Table::from_iter([("name", name), ("path", &format!("fuzz_targets/{name}.rs"))]);
        program.extend(["test", "doc", "bench"].map(|key| (key, false)));
        programs.push(program);
    }
    let editions =
        BTreeSet::from_iter(targets.iter().map(|it| workspace.package(it.oracle).edition.as_str()));
    let editions = Vec::from_iter(editions);
    ensure!(
        editions.len() == 1,
        "these oracles are of the editions {}\n{APART}",
        editions.join(" and ")
    );
    // The targets that we write need 2018's paths.
    manifest["package"]["edition"] = value(editions[0].max("2018"));
    // So that an oracle's `cfg(feature = ..)` holds as it does at home.
    if !features.is_empty() {
        let mut table = Table::from_iter([("default", Array::from_iter(&features))]);
        table.extend(features.iter().map(|feature| (feature, Array::new())));
        manifest["features"] = table.into();
    }
    for ((platform, name), Entry { mut source, default_features, features }) in entries {
        source.extend((!default_features).then_some(("default-features", false)));
        source.extend((!features.is_empty()).then(|| ("features", Array::from_iter(features))));
        let path = platform.as_deref().map(|platform| ["target", platform]).into_iter().flatten();
        table_at(&mut manifest, path.chain(["dependencies"]))[&name] = value(source);
    }
    manifest["bin"] = programs.into();
    copy_patches(workspace, dir, &mut manifest)?;
    Ok(manifest.to_string())
}

fn is_used(
    dependency: &Dependency,
    package: &Package,
    chosen: &BTreeSet<String>,
    enabled: &BTreeSet<String>,
) -> bool {
    let name = dependency.rename.as_ref().unwrap_or(&dependency.name);
    let mut effects =
        enabled.iter().filter_map(|feature| package.features.get(feature)).flatten().chain(chosen);
    let turns_on = |effect: &String| {
        effect.strip_prefix("dep:").or(effect.split_once('/').map(|it| it.0)) == Some(name.as_str())
    };
    dependency.kind != DependencyKind::Build && (!dependency.optional || effects.any(turns_on))
}

fn source(workspace: &Workspace, dir: &Path, dependency: &Dependency) -> Result<InlineTable> {
    let mut source = InlineTable::new();
    source.extend(dependency.rename.as_ref().map(|_| ("package", &dependency.name)));
    let git = dependency.source.as_ref().and_then(|source| source.repr.strip_prefix("git+"));
    if let Some(path) = &dependency.path {
        source.extend([("path", reference(workspace, dir, path.as_ref())?)]);
    } else if let Some(git) = git {
        let (repository, query) = git.split_once('?').unwrap_or((git, ""));
        source.extend([("git", repository)]);
        source.extend(
            form_urlencoded::parse(query.as_bytes())
                .map(|(key, name)| (key.into_owned(), name.into_owned())),
        );
    } else {
        source.extend([("version", dependency.req.to_string().trim_start_matches('^'))]);
        source.extend(dependency.registry.as_ref().map(|index| ("registry-index", index)));
    }
    Ok(source)
}

/// Adds an entry, or merges it with the one of the same name.
fn add(entries: &mut Entries, key: (Option<String>, String), new: Entry) -> Result<()> {
    let Some(old) = entries.get_mut(&key) else {
        entries.insert(key, new);
        return Ok(());
    };
    let version = |entry: &Entry| entry.source.get("version")?.as_str().map(str::to_owned);
    let place = |entry: &Entry| {
        let rest = entry.source.iter().filter(|(key, _)| *key != "version");
        Vec::from_iter(rest.map(|(key, value)| (key.to_owned(), value.to_string())))
    };
    let versions = version(old).zip(version(&new)).filter(|(old, new)| old != new);
    ensure!(
        place(old) == place(&new) && versions.as_ref().is_none_or(|(a, b)| series(a) == series(b)),
        "these oracles need both {0} = {1} and {0} = {2}\n{APART}",
        key.1,
        old.source,
        new.source
    );
    if let Some((a, b)) = versions.filter(|(a, b)| !a.split(", ").any(|part| part == b)) {
        old.source.insert("version", format!("{a}, {b}").into());
    }
    old.default_features |= new.default_features;
    old.features.extend(new.features);
    Ok(())
}

/// The start of a version that compatible releases share.
fn series(requirement: &str) -> Vec<&str> {
    let mut parts =
        Vec::from_iter(requirement.trim_start_matches(['=', '~', '>']).split(['.', ',']));
    parts.truncate(parts.iter().take_while(|part| **part == "0").count() + 1);
    parts
}

/// Cargo reads patches only at a workspace's root, and the exported package is its own.
fn copy_patches(workspace: &Workspace, dir: &Path, manifest: &mut DocumentMut) -> Result<()> {
    let root = read_manifest(&workspace.root.join("Cargo.toml"))?;
    let entries = |item: &Item| {
        let entries = item.as_table_like().into_iter().flat_map(|table| table.iter());
        Vec::from_iter(entries.map(|(key, item)| (key.to_owned(), item.clone())))
    };
    for (registry, patches) in root.get("patch").map(entries).unwrap_or_default() {
        for (name, patch) in entries(&patches) {
            let mut patch = patch.into_table().unwrap_or_default().into_inline_table();
            if let Some(path) = patch.get("path").and_then(|path| path.as_str()) {
                patch.insert("path", reference(workspace, dir, &workspace.root.join(path))?.into());
            }
            table_at(manifest, ["patch", &registry])[&name] = value(patch);
        }
    }
    Ok(())
}
