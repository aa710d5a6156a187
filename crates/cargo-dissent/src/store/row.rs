//! What a list shows of a finding, and the cache that spares `findings` from reading every file.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use dissent::Kind;
use dissent::internal::protocol::Blob;
use dissent::internal::{Form, preview, printable, summary};
use serde::{Deserialize, Serialize};

use super::{Finding, Status, Store, read_json, write_atomically};

/// Followed by postcard. A cache with any other start is made again.
const HEADER: &str = concat!("dissent-rows 2 ", env!("CARGO_PKG_VERSION"), "\n");
/// The longest tick of a file system's clock that Linux has in practice.
const TICK: Duration = Duration::from_millis(20);
/// The characters of an input that a table has room for.
pub const INPUT_WIDTH: usize = 26;

#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    signature: String,
    pub kind: Kind,
    pub sides: Vec<String>,
    pub status: Status,
    pub hits: u64,
    is_against: bool,
    pub form: Form,
    pub input: Blob,
    pub variants: Vec<Blob>,
    /// The start of the input, and what the sides do with it.
    pub preview: String,
    pub summary: String,
}

/// A finding's file, with when it was written and its length.
type Stamp = (PathBuf, SystemTime, u64);

impl From<&Finding> for Row {
    fn from(finding: &Finding) -> Self {
        let Finding { example, sides, .. } = finding;
        let varies =
            || printable(format_args!("{} varies on the same input", sides.join(", ")), 200);
        Self {
            id: finding.id.clone(),
            signature: finding.signature.clone(),
            kind: finding.kind,
            sides: sides.clone(),
            status: finding.status.clone(),
            hits: finding.hits,
            is_against: !finding.against.is_empty(),
            form: finding.form,
            input: example.input.clone().into(),
            variants: finding.variants.iter().map(|it| it.input.clone().into()).collect(),
            preview: preview(&example.input, finding.form, &example.judgement, INPUT_WIDTH),
            summary: if finding.again.is_some() { varies() } else { summary(&example.judgement) },
        }
    }
}

impl Row {
    pub fn is_open(&self) -> bool {
        self.status == Status::Open
    }

    /// Puts open ones first, and every signature's first finding before any one's second.
    pub fn rank(mut rows: Vec<Self>) -> Vec<Self> {
        rows.sort_by_cached_key(|it| (Reverse(it.kind), it.input.len(), it.id.clone()));
        let mut turns = HashMap::<String, usize>::new();
        let mut turn =
            |row: &Self| *turns.entry(row.signature.clone()).and_modify(|it| *it += 1).or_default();
        let mut ranked: Vec<_> =
            rows.into_iter().map(|row| ((!row.is_open(), turn(&row)), row)).collect();
        ranked.sort_by_cached_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, row)| row).collect()
    }
}

impl Store {
    /// Readies the cache after findings have been written. What is wrong with one is for a reader to say.
    pub fn cache_rows(&self) {
        let _unread = self.rows();
    }

    /// The rows of [`findings`](Self::findings).
    pub fn own_rows(&self) -> Result<Vec<Row>> {
        Ok(self.rows()?.into_iter().filter(|row| row.is_against == self.is_against).collect())
    }

    /// Every finding's row. Only the files that have changed since the last call are read.
    pub fn rows(&self) -> Result<Vec<Row>> {
        let path = self.dir.join("rows.cache");
        let cache = std::fs::read(&path).unwrap_or_default();
        let cached =
            cache.strip_prefix(HEADER.as_bytes()).and_then(|it| postcard::from_bytes(it).ok());
        let mut cached: HashMap<Stamp, Row> = cached.unwrap_or_default();
        let (mut rows, mut changed, now) = (Vec::new(), false, SystemTime::now());
        for file in self.finding_files()? {
            let metadata = fs_err::metadata(&file)?;
            let stamp =
                (PathBuf::from_iter(file.file_name()), metadata.modified()?, metadata.len());
            let row = cached.remove(&stamp);
            changed |= row.is_none();
            let row =
                row.map_or_else(|| read_json::<Finding>(&file).map(|it| Row::from(&it)), Ok)?;
            rows.push((stamp, row));
        }
        if changed {
            // A file could be written again within one tick of the file system's clock.
            let settled = |((_, written, _), _): &&(Stamp, Row)| *written + TICK < now;
            let settled: Vec<_> = rows.iter().filter(settled).collect();
            // A store that cannot be written can still be listed.
            let _unsaved = write_atomically(&path, &super::with_header(HEADER, &settled)?);
        }
        Ok(rows.into_iter().map(|(_, row)| row).collect())
    }
}
