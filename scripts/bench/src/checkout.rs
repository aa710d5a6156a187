//! Where things are in the checkout, and the handling of the benchmark's own folders.

use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

/// The folder of this crate.
pub fn bench() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn root() -> &'static Path {
    let root = bench().ancestors().nth(2);
    root.expect("this crate is in scripts/bench")
}

/// A path in the one folder that holds all that a race generates.
pub fn generated(path: impl AsRef<Path>) -> PathBuf {
    root().join("target/race").join(path)
}

/// The files at or under `path` in a fixed order, without build output or dissent's state.
pub fn source_files(path: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    if path.exists() {
        let walk = WalkDir::new(path).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|e| !is_output(e.path())) {
            let entry = entry?;
            if entry.file_type().is_file() {
                files.push(entry.into_path());
            }
        }
    }
    Ok(files)
}

/// What a folder holds, by name. A missing folder holds nothing.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    if folder.exists() {
        for entry in fs_err::read_dir(folder)? {
            paths.push(entry?.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// The bytes of the files under a folder, which may be changing.
pub fn size(folder: &Path) -> u64 {
    let all = WalkDir::new(folder).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
    all.filter(|it| it.is_file()).map(|it| it.len()).sum()
}

pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

/// Waits for any other race in this checkout, with which this one would share stores and a core.
pub fn lock() -> Result<fs_err::File> {
    fs_err::create_dir_all(generated(""))?;
    let file = fs_err::File::create(generated("lock"))?;
    if file.try_lock().is_err() {
        eprintln!("waiting for another race in this checkout to end");
        file.lock()?;
    }
    Ok(file)
}

fn is_output(path: &Path) -> bool {
    // A source module may be called `target` too; cargo's folder sits beside a manifest.
    path.ends_with(".dissent")
        || (path.ends_with("target") && path.with_file_name("Cargo.toml").exists())
}

/// Writes a file unless it already holds `contents`, because cargo rebuilds by modification time.
pub fn update(path: &Path, contents: &[u8]) -> Result<()> {
    if fs_err::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    if let Some(parent) = path.parent() {
        fs_err::create_dir_all(parent)?;
    }
    Ok(fs_err::write(path, contents)?)
}

pub fn remove_folder(path: &Path) -> Result<()> {
    if path.exists() {
        fs_err::remove_dir_all(path)?;
    }
    Ok(())
}

/// Makes `folder` hold these inputs, a file each, and nothing else.
pub fn fill_folder(folder: PathBuf, inputs: &[impl AsRef<[u8]>]) -> Result<PathBuf> {
    let folder = empty_folder(folder)?;
    for (index, input) in inputs.iter().enumerate() {
        fs_err::write(folder.join(index.to_string()), input)?;
    }
    Ok(folder)
}

pub fn empty_folder(path: PathBuf) -> Result<PathBuf> {
    remove_folder(&path)?;
    fs_err::create_dir_all(&path)?;
    Ok(path)
}
