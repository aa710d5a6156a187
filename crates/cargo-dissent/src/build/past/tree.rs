//! The files of the old build: a commit checked out, or links to the working tree. The user's own
//! files are never written, not even through a link.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};

use crate::git::Repository;
use crate::store::{content_name, write_atomically};
use crate::workspace::Workspace;

/// In the old workspace's root: where releases are copied to. A path there reads as a registry's.
pub const RELEASES: &str = ".dissent/registry/src";

pub struct Tree<'a> {
    workspace: &'a Workspace,
    /// The folder that this is the past of, and where it is.
    pub top: PathBuf,
    pub dir: PathBuf,
    /// When it became this commit.
    planted: SystemTime,
}

impl<'a> Tree<'a> {
    pub fn plant(workspace: &'a Workspace, commit: Option<&str>, parent: &Path) -> Result<Self> {
        let home = parent.join(&content_name(workspace.root.as_os_str().as_encoded_bytes())[..8]);
        let (dir, stamp) = (home.join("tree"), home.join("commit"));
        let name = commit.unwrap_or_default().as_bytes();
        if std::fs::read(&stamp).ok().as_deref() != Some(name) {
            write_atomically(&stamp, name)?;
        }
        let mut this = Self {
            workspace,
            top: workspace.root.clone(),
            dir,
            planted: fs_err::metadata(stamp)?.modified()?,
        };
        this.clear_additions(&home)?;
        match commit {
            Some(commit) => {
                let (repository, index) =
                    (Repository::around(&workspace.root)?, home.join("index"));
                this.top.clone_from(&repository.top);

                repository.check_out(commit, &this.dir, &index)?;
            }
            None => {
                fs_err::create_dir_all(&this.dir)?;
                for entry in fs_err::read_dir(&this.dir)? {
                    let path = entry?.path();
                    if !path.ends_with(".dissent") {
                        remove(&path)?;
                    }
                }
                this.link_entries(&workspace.root, &this.dir)?;
            }
        }
        Ok(this)
    }

    /// Removes what was written into the tree for the last build.
    fn clear_additions(&self, home: &Path) -> Result<()> {
        let list = std::fs::read_to_string(home.join("additions")).unwrap_or_default();
        for path in list.split_terminator('\0').map(|path| self.dir.join(path)) {
            if !path.ancestors().skip(1).take_while(|it| *it != self.dir).any(Path::is_symlink) {
                remove(&path)?;
            }
        }
        remove(&home.join("additions"))
    }

    fn note_addition(&self, path: &Path) -> Result<()> {
        let list = self.dir.with_file_name("additions");
        let mut list = fs_err::OpenOptions::new().create(true).append(true).open(list)?;
        let entry = format!("{}\0", path.strip_prefix(&self.dir)?.display());

        Ok(std::io::Write::write_all(&mut list, entry.as_bytes())?)
    }

    fn link_entries(&self, from: &Path, into: &Path) -> Result<()> {
        for entry in fs_err::read_dir(from)? {
            let entry = entry?;
            let is_foreign = [".git", ".dissent"].iter().any(|name| entry.file_name() == *name);
            if !is_foreign && !self.dir.starts_with(entry.path()) {
                #[cfg(unix)]
                fs_err::os::unix::fs::symlink(entry.path(), into.join(entry.file_name()))?;
            }
        }
        Ok(())
    }

    /// Where a path of today's is in this tree, if it is inside.
    pub fn place(&self, today: &Path) -> Option<PathBuf> {
        Some(self.dir.join(today.strip_prefix(&self.top).ok()?))
    }

    /// The reverse.
    pub fn today(&self, old: &Path) -> PathBuf {
        old.strip_prefix(&self.dir).map_or(old.to_owned(), |rest| self.top.join(rest))
    }

    /// Gives the tree today's version of a folder that it lacks.
    pub fn borrow(&self, today: &Path, place: &Path) -> Result<()> {
        for entry in fs_err::read_dir(today)? {
            let (from, to) = entry.map(|entry| (entry.path(), place.join(entry.file_name())))?;
            if self.is_source(&from) && from.is_dir() {
                self.borrow(&from, &to)?;
            } else if from.is_file() && to.symlink_metadata().is_err() {
                self.copy(&from, &to)?;
            }
        }
        Ok(())
    }

    /// Replaces the links in a package's folder by copies, for a build script that may write there.
    pub fn detach(&self, folder: &Path) -> Result<()> {
        self.open(folder)?;
        for entry in fs_err::read_dir(folder)? {
            let path = entry?.path();
            let today = self.today(&path);
            let is_other_package = today.join("Cargo.toml").exists();
            if self.is_source(&today) && !is_other_package && path.is_dir() {
                self.detach(&path)?;
            } else if path.read_link().is_ok_and(|target| target == today) && path.is_file() {
                fs_err::remove_file(&path)?;
                copy_with_times(&today, &path)?;
            }
        }
        Ok(())
    }

    /// Whether a folder of today's may hold anything that a build reads. A link could be a loop.
    fn is_source(&self, today: &Path) -> bool {
        let is_hidden = today.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        let is_output = self.dir.starts_with(today) || today.join("CACHEDIR.TAG").exists();
        !is_hidden && !is_output && !today.is_symlink() && !self.workspace.is_data(today)
    }

    /// Makes a folder and those above it our own, so that files can be written there.
    fn open(&self, folder: &Path) -> Result<()> {
        let mut path = self.dir.clone();
        for part in folder.strip_prefix(&self.dir)? {
            path.push(part);
            if path.is_symlink() {
                let target = path.with_file_name("").join(fs_err::read_link(&path)?);
                fs_err::remove_file(&path)?;
                fs_err::create_dir(&path)?;
                self.link_entries(&target, &path)?;
            }
        }
        Ok(fs_err::create_dir_all(folder)?)
    }

    fn put(&self, path: &Path, content: &[u8], time: SystemTime) -> Result<()> {
        ensure!(
            path.starts_with(&self.dir),
            "{} is outside {}",
            path.display(),
            self.top.display()
        );
        self.open(&path.with_file_name(""))?;
        self.note_addition(path)?;
        write_atomically(path, content)?;
        Ok(fs_err::File::open(path)?.file().set_modified(time)?)
    }

    /// Writes a file that cargo reads every time. It seems old, or build scripts would run again.
    pub fn write(&self, path: &Path, content: &[u8]) -> Result<()> {
        self.put(path, content, SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30))
    }

    /// Copies a source file, which seems new if it is or the commit is.
    pub fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        self.put(to, &fs_err::read(from)?, fs_err::metadata(from)?.modified()?.max(self.planted))
    }
}

/// Copies a file or a folder so that cargo sees no change.
pub fn copy_with_times(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        fs_err::create_dir_all(to)?;
        return fs_err::read_dir(from)?.try_for_each(|entry| {
            entry
                .map_err(Into::into)
                .and_then(|it| copy_with_times(&it.path(), &to.join(it.file_name())))
        });
    }
    fs_err::create_dir_all(to.with_file_name(""))?;
    remove(to)?;
    fs_err::copy(from, to)?;
    Ok(fs_err::File::open(to)?.file().set_modified(fs_err::metadata(from)?.modified()?)?)
}

fn remove(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => Ok(fs_err::remove_dir_all(path)?),
        _ => crate::store::remove_if_present(path),
    }
}
