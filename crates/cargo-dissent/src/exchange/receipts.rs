//! What a shared store is known to have of one oracle, so that nothing travels twice.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use object_store::path::Path;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::parcel::Parcel;
use crate::store::{Finding, Store, content_name, write_atomically};

/// Followed by postcard. Without the file, everything travels again and no harm is done.
const HEADER: &[u8] = b"dissent-receipts 1\n";

#[derive(Default, Serialize, Deserialize)]
pub struct Receipts {
    file: String,
    /// The objects whose contents the local store has.
    read: HashSet<String>,
    /// Hashes of inputs, of pending ones and of findings' reproducers, and the ids of turns.
    known: [HashSet<u64>; 4],
    hits: HashMap<String, u64>,
}

fn essence(finding: &Finding) -> u64 {
    xxh3_64(&[finding.id.as_bytes(), &finding.example.input].concat())
}

impl Receipts {
    pub fn new(place: &str) -> Self {
        Self {
            file: format!("{}.receipts", &content_name(place.as_bytes())[..16]),
            ..Self::default()
        }
    }

    pub fn load(store: &Store, place: &str) -> Self {
        let new = Self::new(place);
        let content = std::fs::read(store.file(&new.file)).unwrap_or_default();
        content.strip_prefix(HEADER).and_then(|it| postcard::from_bytes(it).ok()).unwrap_or(new)
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        write_atomically(&store.file(&self.file), &crate::store::with_header(HEADER, self)?)
    }

    pub fn has_read(&self, object: &Path) -> bool {
        self.read.contains(object.as_ref())
    }

    pub fn note_read(&mut self, object: &Path) {
        self.read.insert(object.to_string());
    }

    /// Notes that the shared store has this many more of a finding's hits.
    pub fn note_hits(&mut self, id: &str, hits: u64) {
        let known = self.hits.entry(id.to_owned()).or_default();
        *known = known.saturating_add(hits);
    }

    /// Notes that the shared store has all this, and leaves in it only what was not known.
    pub fn note(&mut self, parcel: &mut Parcel) {
        let [inputs, pending, findings, turns] = &mut self.known;
        parcel.inputs.retain(|input| inputs.insert(xxh3_64(input)));
        parcel.pending.retain(|input| pending.insert(xxh3_64(input)));
        parcel.news.findings.retain(|finding| findings.insert(essence(finding)));
        parcel.news.turns.retain(|turn| turns.insert(turn.id));
    }

    /// What is new of all that the local store has. It is then taken as sent.
    pub fn unsent(&mut self, mut parcel: Parcel) -> Parcel {
        for finding in &mut parcel.news.findings {
            let sent = self.hits.insert(finding.id.clone(), finding.hits).unwrap_or(0);
            let more = std::mem::take(&mut finding.hits).saturating_sub(sent);
            parcel.news.hits.extend((more > 0).then(|| (finding.id.clone(), more)));
        }
        self.note(&mut parcel);
        parcel
    }
}
