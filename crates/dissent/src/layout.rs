//! Where an oracle's corpus and regressions live, and how raw inputs are read from there.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::input::MAX_INPUT;

/// An oracle's place in the project.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The folder that holds the nearest `oracles/` above the oracle's file.
    pub root: PathBuf,
    /// The file's stem or, for a `main.rs`, its folder's name.
    pub name: String,
}

impl Layout {
    /// The layout for an oracle's source file, or `None` if it is not under an `oracles/` folder.
    pub fn of(file: &Path) -> Option<Self> {
        // By name alone: a link to the file is an oracle where the link is.
        let mut clean = PathBuf::new();
        for part in file.components() {
            if part == std::path::Component::ParentDir {
                clean.pop();
            } else {
                clean.push(part);
            }
        }
        let oracles = clean.ancestors().skip(1).find(|dir| dir.ends_with("oracles"))?;
        let folder = clean.parent().filter(|dir| clean.ends_with("main.rs") && *dir != oracles);
        let name = folder.map_or(clean.file_stem(), Path::file_name)?.to_str()?.to_owned();
        Some(Self { root: oracles.parent()?.to_owned(), name })
    }

    /// The user's seeds, and `saved/` among them.
    pub fn corpus(&self) -> PathBuf {
        self.root.join("corpus").join(&self.name)
    }

    /// The minimal corpus that `cargo dissent corpus save` owns.
    pub fn saved(&self) -> PathBuf {
        self.corpus().join("saved")
    }

    pub fn regressions(&self) -> PathBuf {
        self.root.join("regressions").join(&self.name)
    }

    /// The folders of cases beside this oracle's that no file under `oracles/` is named for, as
    /// happens when an oracle is renamed. No test replays them.
    pub fn orphans(&self) -> Vec<PathBuf> {
        let folders =
            std::fs::read_dir(self.root.join("regressions")).into_iter().flatten().flatten();
        let mut folders: Vec<PathBuf> =
            folders.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
        let sources = WalkDir::new(self.root.join("oracles")).into_iter();
        let sources = sources.filter_entry(|entry| entry.file_name() != "target").flatten();
        for source in sources.filter(|entry| entry.path().extension().is_some_and(|it| it == "rs"))
        {
            folders.retain(|folder| {
                Self::of(source.path()).is_none_or(|it| it.regressions() != *folder)
            });
        }
        let is_toml = |file: &PathBuf| file.extension().is_some_and(|it| it == "toml");
        folders.retain(|folder| files_under(folder).is_ok_and(|files| files.iter().any(is_toml)));
        folders.sort();
        folders
    }
}

/// The files at or under a path, sorted, without hidden ones such as `.gitattributes`.
pub fn files_under(path: &Path) -> io::Result<Vec<PathBuf>> {
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let visible = walk.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    });
    let mut files = Vec::new();
    // A link back to a folder above it, such as `/usr/bin/X11`, leads to no other file.
    for entry in
        visible.filter(|it| it.as_ref().err().is_none_or(|it| it.loop_ancestor().is_none()))
    {
        let entry = entry.map_err(|error| match (error.path(), error.io_error()) {
            (Some(path), Some(cause)) => unreadable(path, cause),
            _ => io::Error::other(error),
        })?;
        // A pipe is read only where it was named: one met in a folder could block for ever.
        if entry.file_type().is_file() || entry.depth() == 0 && !entry.file_type().is_dir() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// As [`files_under`], for a folder that need not exist.
pub fn files_if_any(dir: &Path) -> io::Result<Vec<PathBuf>> {
    match dir.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        _ => files_under(dir),
    }
}

/// Reads a file of at most [`MAX_INPUT`] bytes. Errors name the path.
pub fn read_input(path: &Path) -> io::Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let (len, mut bytes) = (file.metadata()?.len(), Vec::new());
        if len <= MAX_INPUT as u64 {
            bytes.reserve(len as usize + 1);
            file.take(MAX_INPUT as u64 + 1).read_to_end(&mut bytes)?;
        }
        if len.max(bytes.len() as u64) > MAX_INPUT as u64 {
            return Err(io::Error::other(format!(
                "it is over the limit of {} MiB",
                MAX_INPUT >> 20
            )));
        }
        Ok(bytes)
    };
    read().map_err(|error| unreadable(path, &error))
}

fn unreadable(path: &Path, cause: &io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("cannot read {}: {cause}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_nearest_oracles_folder_and_the_name() {
        let of = |file: &str| Layout::of(file.as_ref()).map(|layout| layout.corpus());
        assert_eq!(of("/p/oracles/a-b.rs"), Some("/p/corpus/a-b".into()));
        assert_eq!(of("/oracles/p/oracles/x/y.rs"), Some("/oracles/p/corpus/y".into()));
        assert_eq!(of("/p/m/../oracles/x/main.rs"), Some("/p/corpus/x".into()));
        assert_eq!(of("/p/tests/oracles.rs"), None);
    }
}
