//! The files that the compiler read for each crate of a build.

use std::path::{Path, PathBuf};

use cargo_metadata::Artifact;

use super::Compiled;

impl Compiled {
    /// In the order of the compiler's list.
    pub(super) fn sources(&self, artifact: &Artifact) -> Vec<PathBuf> {
        let outputs = artifact.filenames.iter().map(AsRef::as_ref);
        let list = outputs.flat_map(lists).find_map(|list| std::fs::read_to_string(list).ok());
        // It is in make's syntax, and its first rule has them all.
        let rule = list.as_deref().and_then(|list| list.lines().next()?.split_once(": "));
        let files = rule.unwrap_or_default().1.replace("\\ ", "\0");
        let file = |file: &str| path_clean::clean(self.root.join(file.replace('\0', " ")));
        files.split_whitespace().map(file).collect()
    }
}

/// Where the list for an output may be.
fn lists(output: &Path) -> impl Iterator<Item = PathBuf> {
    let stem = output.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
    let beside = output.with_extension("d");
    let name = beside.file_name().unwrap_or_default().to_string_lossy();
    let bare = name.strip_prefix("lib").filter(|_| output.extension().is_some()).unwrap_or(&name);
    let beside = output.with_file_name(bare);
    // A program is a link to the file that the compiler wrote, in the folder of one of the units.
    let entries = |dir: PathBuf| std::fs::read_dir(dir).into_iter().flatten().flatten();
    let stamp = |file: &Path| file.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok();
    let units = entries(output.with_file_name("build")).flat_map(move |it| entries(it.path()));
    let originals = units.map(move |unit| unit.path().join("out").join(&stem));
    let originals = originals.filter(move |it| stamp(it) == stamp(output));
    originals.map(|it| it.with_extension("d")).chain([beside])
}
