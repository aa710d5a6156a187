//! The corpus that a run's jobs share, and its way to the store.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use dissent::internal::Fatal;
use dissent::internal::protocol::{Blob, Plan};
use xxhash_rust::xxh3::xxh3_128;

use crate::store::{Snapshot, Store};

pub struct Pool {
    /// What earlier runs kept. A run only adds to it, since today's build may reach less.
    stored: Vec<Vec<u8>>,
    /// The project's saved corpus.
    saved: Vec<Vec<u8>>,
    /// The packs that hold `stored` and `kept[..checkpointed]`.
    packs: Vec<PathBuf>,
    kept: Vec<Kept>,
    checkpointed: usize,
    /// Indices into `kept`, by hash of the input.
    index: HashMap<u128, usize>,
    /// Hashes of inputs that killed a worker, which no worker is given again.
    fatal: HashSet<u128>,
    /// Parts of inputs that are known to kill a worker.
    pub avoid: Vec<Fatal>,
}

struct Kept {
    /// `None` once a shorter input has taken its place.
    input: Option<Vec<u8>>,
    job: usize,
    /// Whether it had coverage that was new, rather than being a shorter form of another.
    novel: bool,
}

impl Pool {
    pub fn new(snapshot: Snapshot, saved: Vec<Vec<u8>>) -> Self {
        let Snapshot { inputs: stored, packs } = snapshot;
        let (index, fatal, avoid) = Default::default();
        Self { stored, saved, packs, kept: Vec::new(), checkpointed: 0, index, fatal, avoid }
    }

    /// Returns whether the input is new to this run.
    pub fn add(&mut self, job: usize, input: Vec<u8>, replaces: Option<Blob>) -> bool {
        let before = self.kept.len();
        // Only its own: in another job the longer input may stand for other features.
        if let Some(longer) = replaces.as_ref().map(|longer| xxh3_128(longer))
            && let Some(&at) = self.index.get(&longer).filter(|&&at| self.kept[at].job == job)
        {
            self.kept[at].input = None;
            self.index.remove(&longer);
        }
        self.index.entry(xxh3_128(&input)).or_insert_with(|| {
            self.kept.push(Kept { input: Some(input), job, novel: replaces.is_none() });
            self.kept.len() - 1
        });
        self.kept.len() > before
    }

    pub fn mark_fatal(&mut self, input: &[u8]) {
        self.fatal.insert(xxh3_128(input));
    }

    fn live(&self, from: usize) -> impl Iterator<Item = &Vec<u8>> {
        self.kept[from..].iter().filter_map(|kept| kept.input.as_ref())
    }

    /// Gives a starting worker everything so far, and returns its place for `news`.
    pub fn brief(&self, plan: &mut Plan) -> usize {
        let safe = |input: &[u8]| !self.fatal.contains(&xxh3_128(input));
        let all = self.saved.iter().chain(&self.stored).chain(self.live(0));
        plan.corpus = all.filter(|input| safe(input)).cloned().map(Blob::from).collect();
        plan.avoid.clone_from(&self.avoid);
        plan.seeds.retain(|seed| safe(seed));
        self.kept.len()
    }

    /// The inputs that triage has not learned from yet. `learned` is moved on.
    pub fn lessons(&self, learned: &mut Option<usize>) -> Vec<Vec<u8>> {
        let from = learned.replace(self.kept.len());
        let old = self.saved.iter().chain(&self.stored).filter(|_| from.is_none());
        let inputs = old.chain(self.live(from.unwrap_or(0)));
        inputs.filter(|input| !self.fatal.contains(&xxh3_128(input))).cloned().collect()
    }

    /// What other jobs have found since `place`, which is moved on.
    pub fn news(&self, job: usize, place: &mut usize) -> Vec<Blob> {
        let since = &self.kept[std::mem::replace(place, self.kept.len())..];
        let news = since.iter().filter(|kept| kept.job != job && kept.novel);
        news.filter_map(|kept| kept.input.clone()).map(Blob::from).collect()
    }

    /// Stores what is new since the last call.
    pub fn checkpoint(&mut self, store: &Store) -> Result<()> {
        const MAX_PACKS: usize = 64;
        if self.packs.len() >= MAX_PACKS {
            self.finish(store)?;
        } else if self.live(self.checkpointed).next().is_some() {
            self.packs.push(store.add_pack(self.live(self.checkpointed), &[])?);
        }
        self.checkpointed = self.kept.len();
        Ok(())
    }

    /// Stores everything as one pack, and returns the number of inputs.
    pub fn finish(&mut self, store: &Store) -> Result<usize> {
        let mut all: Vec<&Vec<u8>> = self.stored.iter().chain(self.live(0)).collect();
        all.sort();
        all.dedup();
        let count = all.len();
        if !self.kept.is_empty() || self.packs.len() > 1 {
            self.packs = vec![store.add_pack(all, &self.packs)?];
        }
        Ok(count)
    }
}
