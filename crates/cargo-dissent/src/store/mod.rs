//! An oracle's folder under `.dissent/`. Every file is written whole and then renamed into place,
//! under a lock where it is read first, so a kill or a second run leaves a store that opens.

mod corpus;
mod finding;
mod news;
mod pack;
mod reach;
mod row;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
pub use corpus::Snapshot;
use dissent::internal::{files_if_any, read_input};
pub use finding::{Example, Finding, Insight, Status};
pub use news::News;
pub use pack::with_header;
pub use row::{INPUT_WIDTH, Row};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cli::Sanitizer;
use crate::workspace::{Oracle, Workspace};

/// The version of every JSON file in a store.
const FORMAT: u32 = 1;

#[derive(Clone)]
pub struct Store {
    root: PathBuf,
    dir: PathBuf,
    /// The folders of the failing inputs that this build can judge. It adds to the first.
    pending: &'static [&'static str],
    /// Whether it is for findings against an old build, which no other build can judge.
    is_against: bool,
}

/// How many inputs a run or a check judged.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    pub compared: u64,
    pub inconclusive: u64,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

impl Store {
    /// Nothing is created until something is written.
    pub fn of(workspace: &Workspace, oracle: &Oracle) -> Self {
        let root = workspace.state.clone();
        Self { dir: root.join(oracle.full_name()), root, pending: &["pending"], is_against: false }
    }

    /// For triage with a sanitizer, whose failing inputs a plain build would take for passing ones.
    pub fn sanitized(self, sanitizer: Option<Sanitizer>) -> Self {
        match sanitizer {
            Some(Sanitizer::Address) => Self { pending: &["pending-sanitized", "pending"], ..self },
            None => self,
        }
    }

    pub fn against(self, is_against: bool) -> Self {
        Self {
            pending: if is_against { &["pending-against"] } else { self.pending },
            is_against,
            ..self
        }
    }

    /// Excludes other threads and processes until it is dropped.
    fn lock(&self) -> Result<fs_err::File> {
        create(&self.root)?;
        fs_err::create_dir_all(&self.dir)?;
        let file = fs_err::File::create(self.dir.join("lock"))?;
        file.lock()?;
        Ok(file)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    /// Puts a failing input on disk before anything else is done with it.
    pub fn add_pending(&self, input: &[u8]) -> Result<()> {
        let _lock = self.lock()?;
        write_atomically(&self.dir.join(self.pending[0]).join(content_name(input)), input)
    }

    pub fn remove_pending(&self, input: &[u8]) -> Result<()> {
        let name = content_name(input);
        self.pending
            .iter()
            .try_for_each(|folder| remove_if_present(&self.dir.join(folder).join(&name)))
    }

    /// The failing inputs that an earlier run did not get to triage.
    pub fn pending(&self) -> Result<Vec<Vec<u8>>> {
        let mut files = Vec::new();
        for folder in self.pending {
            files.extend(files_if_any(&self.dir.join(folder))?);
        }
        // A run that is still going may finish with one meanwhile.
        let inputs = files.iter().map(|file| read_input(file));
        let gone = |error: &std::io::Error| error.kind() == std::io::ErrorKind::NotFound;
        Ok(inputs.filter(|input| !input.as_ref().is_err_and(gone)).collect::<Result<_, _>>()?)
    }

    pub fn last_run(&self) -> Result<Option<Counts>> {
        let path = self.dir.join("last-run.json");
        path.exists().then(|| read_json(&path)).transpose()
    }

    pub fn set_last_run(&self, counts: Counts) -> Result<()> {
        let _lock = self.lock()?;
        write_json(&self.dir.join("last-run.json"), counts)
    }
}

/// Makes the folder of all the stores, which git ignores. One that the user has made is theirs.
pub fn create(root: &Path) -> Result<()> {
    let ignore = root.join(".gitignore");
    if !ignore.exists() && (!root.exists() || root.ends_with(".dissent")) {
        write_atomically(&ignore, b"*\n")?;
    }
    Ok(())
}

/// The file name of an input or a pack: a hash of its content.
pub fn content_name(content: &[u8]) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(content))
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs_err::read(path)?;
    let damaged = || format!("{} is damaged; move it away to go on without it", path.display());
    let format = match serde_json::from_slice::<Versioned<T>>(&bytes) {
        Ok(Versioned { format: FORMAT, content }) => return Ok(content),
        Ok(other) => other.format,
        Err(error) => match serde_json::from_slice::<Versioned<()>>(&bytes) {
            Ok(other) if other.format != FORMAT => other.format,
            _ => return Err(error).with_context(damaged),
        },
    };
    bail!("{} has format {format}, and this cargo-dissent reads format {FORMAT}", path.display())
}

pub fn write_json(path: &Path, content: impl Serialize) -> Result<()> {
    write_atomically(path, &serde_json::to_vec_pretty(&Versioned { format: FORMAT, content })?)
}

/// Replaces a file in one step, creating its folder.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let dir = path.parent().context("a file needs a folder")?;
    let write = || -> std::io::Result<()> {
        std::fs::create_dir_all(dir)?;
        // Opened as any file is, since the default for temporary ones is private to the user.
        let mut file =
            tempfile::Builder::new().make_in(dir, |path| std::fs::File::create_new(path))?;
        file.write_all(content)?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn remove_if_present(path: &Path) -> Result<()> {
    match fs_err::remove_file(path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}
