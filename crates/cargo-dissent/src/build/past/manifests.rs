//! The old tree's manifests, changed so that its package has today's oracle and today's dissent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use path_clean::clean;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, value};

use super::Task;
use super::tree::Tree;
use crate::manifest::{read_manifest, table_at};

const KINDS: [&str; 5] = [
    "dependencies",
    "dev-dependencies",
    "dev_dependencies",
    "build-dependencies",
    "build_dependencies",
];

pub struct Manifests<'a> {
    tree: &'a Tree<'a>,
    /// The packages that it lacked.
    pub borrowed: Vec<String>,
    /// The folders of the old workspace and of the oracle's package.
    pub root: PathBuf,
    pub package: PathBuf,
    /// By folder. Every `path` of a dependency is absolute.
    files: BTreeMap<PathBuf, DocumentMut>,
}

/// Calls `visit` with each dependency's package name and entry.
fn each_dependency(manifest: &mut DocumentMut, mut visit: impl FnMut(&str, &mut Item)) {
    fn children(item: &mut Item) -> impl Iterator<Item = (String, &mut Item)> {
        let entries = item.as_table_like_mut().into_iter().flat_map(TableLike::iter_mut);
        entries.map(|(key, item)| (key.get().to_owned(), item))
    }
    let is_list = |(key, _): &(String, &mut Item)| KINDS.contains(&key.as_str());
    let mut lists = Vec::new();
    for top in children(manifest.as_item_mut()) {
        match top.0.as_str() {
            "workspace" => lists.extend(children(top.1).filter(is_list)),
            "target" => lists.extend(children(top.1).flat_map(|it| children(it.1)).filter(is_list)),
            "patch" => lists.extend(children(top.1)),
            _ => lists.extend(Some(top).filter(is_list)),
        }
    }
    for (key, entry) in lists.into_iter().flat_map(|(_, list)| children(list)) {
        let name = entry.get("package").and_then(Item::as_str).map_or(key, str::to_owned);
        visit(&name, entry);
    }
}

fn path_of(entry: &Item) -> Option<PathBuf> {
    entry.get("path")?.as_str().map(PathBuf::from)
}

fn text(path: &Path) -> Item {
    value(path.to_string_lossy().as_ref())
}

/// A manifest whose paths hold from anywhere. `home` is the folder that they are relative to.
fn read_anchored(file: &Path, home: &Path) -> Result<DocumentMut> {
    let mut manifest = read_manifest(file)?;
    each_dependency(&mut manifest, |_, entry| {
        if let Some(path) = path_of(entry) {
            entry["path"] = text(&clean(home.join(path)));
        }
    });
    Ok(manifest)
}

fn item_at<'a>(manifest: &'a DocumentMut, keys: &[&str]) -> Option<&'a Item> {
    keys.iter().try_fold(manifest.as_item(), |item, key| item.get(key))
}

fn entries_at<'a>(manifest: &'a DocumentMut, keys: &[&str]) -> Vec<(&'a str, &'a Item)> {
    item_at(manifest, keys)
        .and_then(Item::as_table_like)
        .into_iter()
        .flat_map(|it| it.iter())
        .collect()
}

/// Adds an entry that a table lacks, or else gives it the new one's features too.
fn fill(manifest: &mut DocumentMut, keys: &[&str], name: &str, new: &Item) {
    let new = new.clone().into_value().map_or_else(|item| item, Item::Value);
    let entry = table_at(manifest, keys.iter().copied())[name].or_insert(new.clone());
    for feature in new.get("features").and_then(Item::as_array).into_iter().flatten() {
        if let Some(version) = entry.as_str() {
            *entry = value(InlineTable::from_iter([("version", version)]));
        }
        if let Some(features) = entry["features"].or_insert(value(Array::new())).as_array_mut() {
            features.push(feature.clone());
        }
    }
}

impl<'a> Manifests<'a> {
    pub fn load(task: &Task, tree: &'a Tree) -> Result<Self> {
        let (home, name) = (task.oracle.manifest.with_file_name(""), &task.oracle.package);
        let inside = |path: &Path| {
            tree.place(path)
                .with_context(|| format!("{} is outside {}", path.display(), tree.top.display()))
        };
        let root = clean(inside(&task.workspace.root)?);
        let mut borrowed = Vec::new();
        inside(&home)?;
        let package = find_or_borrow(tree, &home, name, &mut borrowed)?;
        let mut this = Self { tree, borrowed, root: root.clone(), package, files: BTreeMap::new() };
        let read = |dir: &Path| read_anchored(&dir.join("Cargo.toml"), &tree.today(dir));
        let old_root =
            if root.join("Cargo.toml").exists() { read(&root)? } else { DocumentMut::new() };
        this.files.insert(this.package.clone(), read(&this.package)?);
        this.files.insert(root, old_root);
        this.graft(task)?;
        this.write_lock(&task.workspace.root)?;
        Ok(this)
    }

    fn file(&mut self, dir: &Path) -> &mut DocumentMut {
        self.files.get_mut(dir).expect("it was loaded")
    }

    /// Makes the package the workspace's one member, and gives it what the oracle needs.
    fn graft(&mut self, task: &Task) -> Result<()> {
        let (oracle, home) = (task.oracle, task.oracle.manifest.with_file_name(""));
        let today = read_anchored(&oracle.manifest, &home)?;
        let today_root =
            read_anchored(&task.workspace.root.join("Cargo.toml"), &task.workspace.root)?;
        let (root, package) = (self.root.clone(), self.package.clone());
        let member = pathdiff::diff_paths(&package, &root).unwrap_or_default();
        let root = self.file(&root);
        let workspace = table_at(root, ["workspace"]);
        workspace["members"] =
            value(Array::from_iter([Path::new(".").join(member).to_string_lossy().as_ref()]));
        workspace.as_table_like_mut().map(|table| table.remove("default-members"));
        for table in ["dependencies", "package", "lints"] {
            for (name, entry) in entries_at(&today_root, &["workspace", table]) {
                if item_at(root, &["workspace", table, name]).is_none() {
                    fill(root, &["workspace", table], name, entry);
                }
            }
        }
        let inherited = item_at(root, &["workspace", "package", "edition"])
            .and_then(Item::as_str)
            .map(str::to_owned);

        let old = self.file(&package);
        let source = fs_err::read_to_string(&oracle.source)?;
        let platforms =
            entries_at(&today, &["target"]).into_iter().map(|(it, _)| vec!["target", it]);
        for platform in platforms.chain([Vec::new()]) {
            let [normal, dev] = [KINDS[0], KINDS[1]].map(|kind| [&platform[..], &[kind]].concat());
            // The oracle can also use what the package has come to depend on.
            let is_wanted = |(name, entry): &(&str, &Item)| {
                let is_old = item_at(old, &normal).is_some_and(|list| list.get(name).is_some());
                !is_old
                    && entry.get("optional").is_none()
                    && source.contains(&name.replace('-', "_"))
            };
            let wanted = Vec::from_iter(entries_at(&today, &normal).into_iter().filter(is_wanted));
            for (name, entry) in entries_at(&today, &dev).into_iter().chain(wanted) {
                fill(old, &dev, name, entry);
            }
        }
        let path = pathdiff::diff_paths(clean(&oracle.source), &home).unwrap_or_default();
        let mut test = Table::from_iter([
            ("name", value(&oracle.target)),
            ("path", text(&path)),
            ("harness", value(false)),
        ]);
        let edition = task.workspace.package(oracle).edition.as_str();
        let own =
            item_at(old, &["package", "edition"]).map(|it| it.as_str().or(inherited.as_deref()));
        if own.flatten().unwrap_or("2015") != edition {
            test["edition"] = value(edition);
        }
        old["test"] = ArrayOfTables::from_iter([test]).into();
        self.follow_paths(task.today.library()?)
    }

    /// Points every local dependency into the tree, and dissent to today's.
    fn follow_paths(&mut self, library: &Path) -> Result<()> {
        let (tree, mut next) = (self.tree, Vec::from_iter(self.files.keys().cloned()));
        while let Some(dir) = next.pop() {
            let (mut met, manifest) =
                (Vec::new(), self.files.get_mut(&dir).expect("it was loaded"));
            let script = item_at(manifest, &["package", "build"]).is_some_and(Item::is_str);
            if script || dir.join("build.rs").exists() {
                tree.detach(&dir)?;
            }
            each_dependency(manifest, |name, entry| {
                if name == "dissent" && entry.get("workspace").is_none() {
                    *entry = value(InlineTable::from_iter([("package", name)]));
                    entry["path"] = text(library);
                } else if let Some(path) =
                    path_of(entry).filter(|path| !path.starts_with(&tree.dir))
                    && path.starts_with(&tree.top)
                {
                    let old = find_or_borrow(tree, &path, name, &mut self.borrowed);
                    old.iter().for_each(|old| entry["path"] = text(old));
                    met.push(old);
                }
            });
            // One that is nowhere may be unused, and otherwise cargo says so.
            for dir in met.into_iter().flatten() {
                if !self.files.contains_key(&dir) {
                    self.files.insert(
                        dir.clone(),
                        read_anchored(&dir.join("Cargo.toml"), &tree.today(&dir))?,
                    );
                    next.push(dir);
                }
            }
        }
        self.write()
    }

    fn write(&self) -> Result<()> {
        (self.files.iter()).try_for_each(|(dir, it)| {
            self.tree.write(&dir.join("Cargo.toml"), it.to_string().as_bytes())
        })
    }

    /// The old lock file, and today's versions of what it lacks, or else cargo would take the latest.
    fn write_lock(&self, today: &Path) -> Result<()> {
        let [old, today] =
            [&self.root, today].map(|dir| read_manifest(&dir.join("Cargo.lock")).ok());
        let Some(mut lock) = old.or(today.clone()) else { return Ok(()) };
        let packages = |lock: &DocumentMut| {
            Vec::from_iter(
                item_at(lock, &["package"])
                    .and_then(Item::as_array_of_tables)
                    .into_iter()
                    .flatten()
                    .cloned(),
            )
        };
        let series = |package: &Table| {
            let [name, version] =
                ["name", "version"].map(|key| package.get(key).and_then(Item::as_str));
            (
                name.map(str::to_owned),
                version.and_then(|it| it.parse().ok()).map(|it| super::pins::series(&it)),
            )
        };
        let had = Vec::from_iter(packages(&lock).iter().map(series));
        for mut package in today.iter().flat_map(packages) {
            if package.contains_key("source")
                && !had.contains(&series(&package))
                && let Some(list) = lock["package"].as_array_of_tables_mut()
            {
                package.set_position(None);
                list.push(package);
            }
        }
        self.tree.write(&self.root.join("Cargo.lock"), lock.to_string().as_bytes())
    }

    /// Takes in a copy of a release under the version of the package that it stands in for, which
    /// every dependent accepts.
    fn add_copy(&mut self, copy: &Path, version: &str) -> Result<()> {
        let mut manifest = read_manifest(&copy.join(super::registry::RELEASED_MANIFEST))?;
        manifest["package"]["version"] = value(version);
        manifest.remove("workspace");
        self.files.insert(copy.to_owned(), manifest);
        Ok(())
    }

    /// Has a copy stand in for a package from this source, as `[patch]` names it.
    pub fn patch(&mut self, source: &str, name: &str, version: &str, copy: &Path) -> Result<()> {
        self.add_copy(copy, version)?;
        let (root, key) = (self.root.clone(), format!("{name}-{}", self.files.len()));
        let entry = &mut table_at(self.file(&root), ["patch", source])[&key];
        *entry = value(InlineTable::from_iter([("package", name)]));
        entry["path"] = text(copy);
        self.write()
    }

    /// Has a copy stand in for the local package in this folder.
    pub fn replace(&mut self, task: &Task, local: &Path, version: &str, copy: &Path) -> Result<()> {
        self.add_copy(copy, version)?;
        for manifest in self.files.values_mut() {
            each_dependency(manifest, |_, entry| {
                if path_of(entry).is_some_and(|path| path == local) {
                    entry["path"] = text(copy);
                }
            });
        }
        if local == self.root {
            self.file(local).retain(|key, _| ["workspace", "patch", "profile"].contains(&key));
        }
        if local != self.package {
            return self.write();
        }
        self.package = copy.to_owned();
        self.graft(task)
    }
}

/// The folder in the tree of the package that is in `today`'s, even if it has moved since.
fn find_or_borrow(
    tree: &Tree,
    today: &Path,
    name: &str,
    borrowed: &mut Vec<String>,
) -> Result<PathBuf> {
    let is_it = |dir: &PathBuf| {
        let manifest = read_manifest(&dir.join("Cargo.toml"));
        manifest
            .is_ok_and(|it| item_at(&it, &["package", "name"]).and_then(Item::as_str) == Some(name))
    };
    let (place, mut folders) =
        (clean(tree.place(today).context("it is outside")?), vec![tree.dir.clone()]);
    let others = std::iter::from_fn(|| {
        let folder = folders.pop()?;
        let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
        let is_open = |it: &std::fs::DirEntry| {
            it.file_type().is_ok_and(|it| it.is_dir()) && it.file_name() != ".dissent"
        };
        folders.extend(entries.filter(is_open).map(|entry| entry.path()));
        Some(folder)
    });
    if let Some(found) = [place.clone()].into_iter().chain(others).find(is_it) {
        return Ok(found);
    }
    borrowed.push(name.to_owned());
    tree.borrow(today, &place).map(|()| place)
}
