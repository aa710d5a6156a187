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
fn lists(output: &Path) -> Vec<PathBuf> {
    let stem = output.file_stem().unwrap_or_default().to_string_lossy();
    if stem.starts_with("build-script-") {
        let files = output.parent().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
        return files
            .map(|file| file.path())
            .filter(|it| it.extension().is_some_and(|it| it == "d"))
            .collect();
    }
    let bare = stem.strip_prefix("lib").filter(|_| output.extension().is_some()).unwrap_or(&stem);
    let beside = output.with_file_name(format!("{bare}.d"));
    // A program is a link to the file that the compiler wrote.
    let stamp = |file: &Path| file.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok();
    let originals =
        std::fs::read_dir(output.with_file_name("deps")).into_iter().flatten().flatten();
    let originals = originals.map(|it| it.path()).filter(|it| stamp(it) == stamp(output));
    originals.map(|it| it.with_extension("d")).chain([beside]).collect()
}
