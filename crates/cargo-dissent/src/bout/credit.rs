//! What each engine has contributed to a run.

use std::collections::{BTreeMap, HashMap, HashSet};

use xxhash_rust::xxh3::xxh3_128;

use crate::engines::Engine;
use crate::report::Contribution;

#[derive(Default)]
pub struct Credit {
    by_engine: BTreeMap<Engine, Contribution>,
    /// Which first sent each failing input, by its hash.
    finders: HashMap<u128, Engine>,
    /// The edges that have been credited. Two jobs can reach one before they hear of each other.
    edges: HashSet<u32>,
}

impl Credit {
    pub fn of(&mut self, engine: Engine) -> &mut Contribution {
        self.by_engine.entry(engine).or_insert_with(|| Contribution::new(engine))
    }

    pub fn kept(&mut self, engine: Engine, edges: Vec<u32>) {
        let before = self.edges.len();
        self.edges.extend(edges);
        self.of(engine).edges += (self.edges.len() - before) as u64;
        self.of(engine).inputs += 1;
    }

    pub fn failed(&mut self, engine: Engine, input: &[u8]) {
        self.finders.entry(xxh3_128(input)).or_insert(engine);
    }

    /// Counts a new finding for the engine that made its original, unless triage made it.
    pub fn found(&mut self, original: &[u8]) {
        if let Some(&engine) = self.finders.get(&xxh3_128(original)) {
            self.of(engine).findings += 1;
        }
    }

    pub fn into_list(self) -> Vec<Contribution> {
        self.by_engine.into_values().collect()
    }
}
