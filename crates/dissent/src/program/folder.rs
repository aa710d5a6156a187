//! The fresh folder that a command runs in, and the files that catch what it prints.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::running::MAX_OUTPUT;
use crate::process::board;
use crate::process::system::child;

/// What stands for the folder's path in a command's output.
const MASK: &[u8] = b"<dir>";
/// Each file counts as at least this many bytes of output.
const LEAST_FILE: usize = 4096;

/// Dropping it removes all of it.
pub(super) struct Folder {
    root: PathBuf,
    /// Where the command runs.
    pub work: PathBuf,
}

impl Folder {
    pub fn new() -> io::Result<Self> {
        // The supervisor removes its own folder, even if this process is killed.
        let parent = board::watching().folder.clone().unwrap_or_else(std::env::temp_dir);
        let root = parent.join(format!("dissent-{:016x}", RandomState::new().hash_one(0)));
        child::private_folder().recursive(true).create(root.join("work"))?;
        let mut this = Self { work: PathBuf::new(), root };
        this.work = this.root.join("work").canonicalize()?;
        Ok(this)
    }

    /// The file behind a standard stream.
    pub fn stream(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// A file's content with the folder's path masked, or `None` if there is no `room` for it.
    pub fn read(&self, file: &Path, room: &mut usize) -> io::Result<Option<Vec<u8>>> {
        let mut content = Vec::new();
        File::open(file)?.take(*room as u64 + 1).read_to_end(&mut content)?;
        let Some(left) = room.checked_sub(content.len()) else { return Ok(None) };
        *room = left;
        let (path, mut rest) = (self.work.as_os_str().as_encoded_bytes(), &content[..]);
        let mut masked = Vec::new();
        while let Some(at) = rest.windows(path.len()).position(|it| it[0] == path[0] && it == path)
        {
            masked.extend([&rest[..at], MASK].concat());
            rest = &rest[at + path.len()..];
        }
        masked.extend_from_slice(rest);
        Ok(Some(masked))
    }

    /// The regular files in the command's folder, unless they are over the limit of output.
    fn list(&self) -> Option<Vec<PathBuf>> {
        let (mut folders, mut files, mut room) = (vec![self.work.clone()], Vec::new(), MAX_OUTPUT);
        while let Some(folder) = folders.pop() {
            // It may still be running, or have removed its own folder.
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let Ok(metadata) = entry.metadata() else { continue };
                room = room.checked_sub((metadata.len() as usize).max(LEAST_FILE))?;
                if metadata.is_dir() {
                    folders.push(entry.path());
                } else if metadata.is_file() {
                    files.push(entry.path());
                }
            }
        }
        Some(files)
    }

    /// Whether the command has written more than it may.
    pub fn overflows(&self) -> bool {
        let len = |name| fs::metadata(self.stream(name)).map_or(0, |it| it.len());
        len("stdout") + len("stderr") > MAX_OUTPUT as u64 || self.list().is_none()
    }

    /// Those files by their relative paths, or `None` if there is no `room` for them.
    pub fn files(&self, room: &mut usize) -> io::Result<Option<BTreeMap<String, Vec<u8>>>> {
        let (Some(paths), mut files) = (self.list(), BTreeMap::new()) else { return Ok(None) };
        for path in paths {
            let Some(content) = self.read(&path, room)? else { return Ok(None) };
            let parts = path.strip_prefix(&self.work).unwrap_or(&path).iter();
            files.insert(Vec::from_iter(parts.map(|it| it.to_string_lossy())).join("/"), content);
        }
        Ok(Some(files))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _harmless = fs::remove_dir_all(&self.root);
    }
}
