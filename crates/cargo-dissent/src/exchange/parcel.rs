//! One object of a store: some of an oracle's inputs, findings and turns.

use anyhow::{Context, Result, ensure};
use dissent::internal::MAX_INPUT;
use dissent::internal::protocol::Blob;
use serde::{Deserialize, Serialize};

use crate::campaign::Turn;
use crate::store::Finding;

/// Followed by postcard: the list of inputs, the list of pending ones, and the rest as JSON.
const HEADER: &[u8] = b"dissent-parcel 1\n";
/// A parcel is closed once its inputs have this many bytes, and one over the limit is not read.
const FULL: usize = 32 << 20;
pub const MAX_LEN: u64 = 1 << 30;
/// What an input costs in memory beside its bytes, which counts toward both limits.
const OVERHEAD: usize = 32;

#[derive(Default)]
pub struct Parcel {
    pub inputs: Vec<Blob>,
    pub pending: Vec<Blob>,
    pub news: News,
}

#[derive(Default, Serialize, Deserialize)]
pub struct News {
    pub findings: Vec<Finding>,
    /// More hits, by id.
    pub hits: Vec<(String, u64)>,
    pub turns: Vec<Turn>,
    /// See [`Store::reach`](crate::store::Store::reach).
    pub reach: u64,
}

impl Parcel {
    pub fn is_empty(&self) -> bool {
        let News { findings, hits, turns, .. } = &self.news;
        self.inputs.len() + self.pending.len() + findings.len() + hits.len() + turns.len() == 0
    }

    /// As one object or several. The findings come last, so a reader that has them has the rest.
    pub fn encode(&self) -> Result<Vec<Vec<u8>>> {
        let object = |inputs: &[Blob], pending: &[Blob], news: &News| -> Result<Vec<u8>> {
            crate::store::with_header(
                HEADER,
                &(inputs, pending, Blob::from(serde_json::to_vec(news)?)),
            )
        };
        let (mut objects, mut first, mut len) = (Vec::new(), 0, 0);
        for (at, input) in self.inputs.iter().enumerate() {
            len += input.len() + OVERHEAD;
            if len >= FULL {
                objects.push(object(&self.inputs[first..=at], &[], &News::default())?);
                (first, len) = (at + 1, 0);
            }
        }
        objects.push(object(&self.inputs[first..], &self.pending, &self.news)?);
        Ok(objects)
    }

    /// Nothing in it is trusted.
    pub fn decode(content: &[u8]) -> Result<Self> {
        let body =
            content.strip_prefix(HEADER).context("it is of another version of cargo-dissent")?;
        let list = |bytes| -> Result<(Vec<Blob>, _)> {
            let (count, _) = postcard::take_from_bytes::<u64>(bytes)?;
            ensure!(count <= MAX_LEN / OVERHEAD as u64, "it has too many inputs");
            Ok(postcard::take_from_bytes(bytes)?)
        };
        let (inputs, rest) = list(body)?;
        let (pending, rest) = list(rest)?;
        let this =
            Self { inputs, pending, news: serde_json::from_slice(postcard::from_bytes(rest)?)? };
        ensure!(this.news.turns.iter().all(Turn::is_sound), "a turn in it is malformed");
        ensure!(
            this.inputs.iter().chain(&this.pending).all(|it| it.len() <= MAX_INPUT),
            "an input is over the limit"
        );
        ensure!(this.news.findings.iter().all(Finding::is_sound), "a finding in it is malformed");
        Ok(this)
    }
}
