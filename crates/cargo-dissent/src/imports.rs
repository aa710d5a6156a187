//! Finds the inputs in other fuzzers' folders, among their logs, statistics and sources.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use dissent::internal::{files_if_any, files_under};

use crate::manifest::read_manifest;
use crate::report::shown;

/// The files at or under a path that are inputs for the oracle with this name.
pub fn inputs(path: &Path, oracle: &str) -> Result<Vec<PathBuf>> {
    if is_fuzz_package(path) {
        return of_fuzz_package(path, oracle);
    }
    let mut files = files_under(path)?;
    // AFL++ writes this as it starts, in each instance's folder.
    let setups = files.iter().filter(|file| file.ends_with("fuzzer_setup") && *file != path);
    let instances = Vec::from_iter(setups.filter_map(|file| Some(file.parent()?.to_owned())));
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_afls = instances.iter().any(|dir| file.starts_with(dir))
            || name == "README.txt" && file.with_file_name("../fuzzer_setup").exists();
        file == path
            || name != "HONGGFUZZ.REPORT.TXT"
                && (!is_afls || name.starts_with("id:") || name.starts_with("id_"))
    });
    Ok(files)
}

fn is_fuzz_package(dir: &Path) -> bool {
    read_manifest(&dir.join("Cargo.toml")).is_ok_and(|manifest| {
        let metadata = manifest.get("package").and_then(|package| package.get("metadata"));
        metadata.is_some_and(|metadata| metadata.get("cargo-fuzz").is_some())
    })
}

/// The corpus and artifacts of the target that has the oracle's name, or of the only target.
fn of_fuzz_package(dir: &Path, oracle: &str) -> Result<Vec<PathBuf>> {
    let folders = ["corpus", "artifacts", "hfuzz_workspace", "__fuzz__"].map(|name| dir.join(name));
    let entries = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
    let entries = entries.filter(|entry| entry.path().is_dir());
    let mut targets =
        Vec::from_iter(entries.map(|it| it.file_name().to_string_lossy().into_owned()));
    targets.sort();
    targets.dedup();
    let target = match &targets[..] {
        [only] => only,
        [_, _, ..] if !targets.iter().any(|target| target == oracle) => bail!(
            "{0} has inputs for {1}, and none for `{oracle}`\n\
             name one target's folders, such as {0}/corpus/{2} and {0}/artifacts/{2}",
            shown(dir),
            targets.join(", "),
            targets[0]
        ),
        _ => oracle,
    };
    let mut files = Vec::new();
    for folder in folders {
        files.extend(files_if_any(&folder.join(target))?);
    }
    files.retain(|file| !file.ends_with("HONGGFUZZ.REPORT.TXT"));
    Ok(files)
}
