//! Notes what is new in a running engine's corpus at each checkpoint, and counts it afterwards.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{Curve, checkpoints, neutral};
use crate::checkout;
use crate::process::tree;
use crate::subject::Subject;

/// A clock tick, in which the CPU time of other processes moves.
const SHORTEST_SLEEP: f64 = 0.01;
/// Followed by a postcard list of byte strings.
const PACK_HEADER: &[u8] = b"dissent-pack 1\n";

/// The folder in which an engine keeps its corpus.
pub enum Corpus {
    /// One input to a file.
    Files(PathBuf),
    /// dissent's, of many inputs each.
    Packs(PathBuf),
}

impl Corpus {
    fn files(&self) -> Result<Vec<PathBuf>> {
        let (Self::Files(folder) | Self::Packs(folder)) = self;
        let mut files = checkout::entries(folder)?;
        files.retain(|file| match self {
            Self::Files(_) => !checkout::name(file).starts_with('.'),
            Self::Packs(_) => file.extension().is_some_and(|extension| extension == "pack"),
        });
        Ok(files)
    }

    fn inputs(&self, file: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        match self {
            Self::Files(_) => Ok(vec![file]),
            Self::Packs(_) => {
                let list = file.strip_prefix(PACK_HEADER).context("a pack has a new format")?;
                Ok(postcard::from_bytes(list)?)
            }
        }
    }
}

pub struct Recorder {
    corpus: Corpus,
    /// Holds hard links, which are cheap, outlive a deletion and complete a half-written file.
    folder: PathBuf,
    seen: HashSet<PathBuf>,
    /// CPU seconds, and the links to the files that were new then.
    snapshots: Vec<(f64, Vec<PathBuf>)>,
}

impl Recorder {
    pub fn new(corpus: Corpus, scratch: &Path) -> Self {
        let folder = scratch.join("snapshots");
        Self { corpus, folder, seen: HashSet::new(), snapshots: Vec::new() }
    }

    /// Takes a snapshot if one is due, and returns how long to sleep.
    pub fn look(&mut self) -> Result<Duration> {
        let after = |time| checkpoints().find(|&it| it > time).expect("checkpoints never end");
        let now = tree::usage()?.cpu_seconds;
        if now >= after(self.snapshots.last().map_or(0.0, |last| last.0)) {
            self.snapshot(now)?;
        }
        // Half, because an engine's threads may use more than one core for a while.
        Ok(Duration::from_secs_f64(((after(now) - now) / 2.0).max(SHORTEST_SLEEP)))
    }

    pub fn finish(mut self, subject: &Subject, cpu_seconds: f64) -> Result<Curve> {
        self.snapshot(cpu_seconds)?;
        let mut batches = self.batches()?;
        ensure!(batches.iter().any(|batch| !batch.is_empty()), "the run left no corpus");
        // Not every engine copies the seeds to its corpus.
        batches[0].extend(subject.seeds().into_iter().map(String::into_bytes));
        let (total_edges, edges) = neutral::count(subject, &batches, &self.folder)?;
        checkout::remove_folder(&self.folder)?;
        let times = self.snapshots.iter().map(|snapshot| snapshot.0);
        Ok(Curve { total_edges, points: times.zip(edges).collect() })
    }

    fn snapshot(&mut self, cpu_seconds: f64) -> Result<()> {
        fs_err::create_dir_all(&self.folder)?;
        let mut links = Vec::new();
        for file in self.corpus.files()? {
            if self.seen.contains(&file) {
                continue;
            }
            let link = self.folder.join(self.seen.len().to_string());
            match fs_err::hard_link(&file, &link) {
                // The engine has replaced it since the folder was read.
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                linked => linked?,
            }
            self.seen.insert(file);
            links.push(link);
        }
        self.snapshots.push((cpu_seconds, links));
        Ok(())
    }

    /// For each snapshot, the inputs that no earlier one had.
    fn batches(&self) -> Result<Vec<Vec<Vec<u8>>>> {
        let (mut batches, mut seen) = (Vec::new(), HashSet::new());
        for (_, links) in &self.snapshots {
            let mut batch = Vec::new();
            for link in links {
                batch.extend(self.corpus.inputs(fs_err::read(link)?)?);
            }
            batch.retain(|input| seen.insert(input.clone()));
            batches.push(batch);
        }
        Ok(batches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_counts_once_from_its_first_snapshot_even_if_its_pack_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let file = |name| folder.path().join(name);
        let mut recorder = Recorder::new(Corpus::Packs(folder.path().into()), folder.path());
        fs_err::write(file("a.pack"), b"dissent-pack 1\n\x02\x01x\x02yz").unwrap();
        fs_err::write(file(".tmp123"), b"dissent-pa").unwrap();
        recorder.snapshot(1.0).unwrap();
        fs_err::remove_file(file("a.pack")).unwrap();
        fs_err::write(file("b.pack"), b"dissent-pack 1\n\x02\x01x\x01\xff").unwrap();
        recorder.snapshot(2.0).unwrap();
        let expected = [vec![b"x".to_vec(), b"yz".to_vec()], vec![vec![0xff]]];
        assert_eq!(recorder.batches().unwrap(), expected);
    }

    #[test]
    fn a_pack_of_another_format_is_an_error() {
        assert!(Corpus::Packs(PathBuf::new()).inputs(b"dissent-pack 2\n\x00".into()).is_err());
    }
}
