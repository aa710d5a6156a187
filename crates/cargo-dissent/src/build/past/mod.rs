//! The old build that `--against` asks for: today's oracle file, compiled as a shared library in a
//! copy of the workspace that has a dependency graph and a target folder of its own.

mod changes;
mod head_start;
mod manifests;
mod pins;
mod registry;
mod tree;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use changes::Changes;
use manifests::Manifests;
pub use registry::releases_between;
use tempfile::TempPath;
use tree::Tree;

use super::{Compiled, Order, Purpose, compile};
use crate::against::Against;
use crate::exit::broken;
use crate::workspace::{Oracle, Workspace};

pub struct Past {
    pub against: Against,
    /// Its own link to the library, which the next old build replaces.
    pub library: TempPath,
    pub changes: Changes,
    pub(super) compiled: Compiled,
}

/// What is the same for every attempt at an old build.
struct Task<'a> {
    workspace: &'a Workspace,
    oracle: &'a Oracle,
    today: &'a Compiled,
    against: &'a Against,
    folder: PathBuf,
    is_quiet: bool,
}

/// Unless it `is_quiet`, cargo's messages go to standard error.
pub(super) fn build(
    workspace: &Workspace,
    oracle: &Oracle,
    today: &Compiled,
    against: &Against,
    is_quiet: bool,
) -> Result<Past> {
    // Cargo goes by files' times, which it can trust only within one kind of tree.
    let kind = if against.commit.is_some() { "commit" } else { "releases" };
    let folder = workspace.target_dir.join("dissent/old").join(kind);
    fs_err::create_dir_all(&folder)?;
    let lock = fs_err::File::create(folder.join("lock"))?;
    lock.lock()?;
    head_start::give(today, &folder.join("target"))?;
    let task = Task { workspace, oracle, today, against, folder, is_quiet };
    let mut floors = Some(0);
    match task.attempt(&mut floors) {
        Err(_) if floors > Some(0) => {
            if !is_quiet {
                eprintln!(
                    "That did not build with the least versions that it asks for. Trying later ones."
                );
            }
            task.attempt(&mut None)
        }
        built => built,
    }
}

impl Task<'_> {
    /// `floors` counts the dependencies that are held at their least version, unless it is `None`.
    fn attempt(&self, floors: &mut Option<usize>) -> Result<Past> {
        let Self { workspace, oracle, today, against, .. } = *self;
        let tree = Tree::plant(workspace, against.commit.as_deref(), &self.folder)?;
        let unfit = || format!("the oracle does not build against {against}");
        let mut manifests = Manifests::load(self, &tree).with_context(unfit).map_err(broken)?;
        pins::apply(self, &mut manifests, floors)?;
        self.overlay(&tree, &manifests.package)?;
        let order = Order {
            manifest: &manifests.package.join("Cargo.toml"),
            root: &manifests.root,
            parent: &self.folder.join("target"),
            sanitizer: None,
            purpose: Purpose::Past,
            is_quiet: self.is_quiet,
        };
        let compiled = compile(workspace, oracle, &order)?.ok_or_else(|| {
            broken(format!(
                "{}; cargo's message is above\n\
                 Today's oracle file is compiled for both, so it can use only what both have.",
                unfit()
            ))
        })?;
        let changes = Changes::between(self, &tree, &manifests.borrowed, today, &compiled)?;
        let link = |path: &Path| std::fs::hard_link(&compiled.program, path);
        let library =
            tempfile::Builder::new().suffix(".so").make_in(&self.folder, link)?.into_temp_path();
        Ok(Past { against: against.clone(), library, changes, compiled })
    }

    /// Puts today's oracle into the old package. What it includes from outside `oracles/` is code
    /// under test, and so stays old, unless it is new.
    fn overlay(&self, tree: &Tree, package: &Path) -> Result<()> {
        let home = self.oracle.manifest.with_file_name("");
        for file in self.today.sources(self.today.test()) {
            let place = path_clean::clean(
                package.join(pathdiff::diff_paths(&file, &home).unwrap_or_default()),
            );
            let is_generated = file.starts_with(&self.workspace.target_dir);
            let is_oracle = self.oracle.has_file(&file);
            if file.is_file() && !is_generated && (is_oracle || !place.exists()) {
                tree.copy(&file, &place)?;
            }
        }
        Ok(())
    }
}
