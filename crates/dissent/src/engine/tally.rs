//! Counts a worker's disagreements by signature, and reports the first of each.

use std::collections::HashMap;
use std::io;

use crate::judge::Judge;
use crate::process::protocol::Event;
use crate::process::serve::Link;
use crate::signature::signature;

/// The cache starts again at this size, since a flood can have endless distinct outcomes.
const MAX_FINGERPRINTS: usize = 1 << 18;
/// Beyond this many, signatures are not telling causes apart and the rest are only counted.
const MAX_SIGNATURES: usize = 20_000;

#[derive(Default)]
pub(super) struct Tally {
    /// Indices into `hits`.
    by_fingerprint: HashMap<u64, usize>,
    by_signature: HashMap<String, usize>,
    /// Each signature, and its hits that are not yet reported.
    hits: Vec<(String, u64)>,
}

impl Tally {
    /// Counts the disagreement that `judge` just had, and returns whether it is of a new kind.
    #[inline(never)]
    pub fn count(&mut self, judge: &Judge, input: &[u8], link: &mut Link) -> io::Result<bool> {
        let fingerprint = judge.fingerprint();
        if let Some(&index) = self.by_fingerprint.get(&fingerprint) {
            self.hits[index].1 += 1;
            return Ok(false);
        }
        if self.by_fingerprint.len() == MAX_FINGERPRINTS {
            self.by_fingerprint.clear();
        }
        let judgement = judge.judgement();
        let signature = signature(&judgement);
        if let Some(&index) = self.by_signature.get(&signature) {
            self.by_fingerprint.insert(fingerprint, index);
            self.hits[index].1 += 1;
            return Ok(false);
        }
        if self.hits.len() >= MAX_SIGNATURES {
            return Ok(false);
        }
        self.by_signature.insert(signature.clone(), self.hits.len());
        self.hits.push((signature, 0));
        link.send(&Event::Found { input: input.to_vec().into(), judgement })?;
        link.flush()?;
        Ok(true)
    }

    pub fn report(&mut self, link: &mut Link) -> io::Result<()> {
        let hit = self.hits.iter_mut().filter(|(_, hits)| *hits > 0);
        let hits = hit.map(|(signature, hits)| (signature.clone(), std::mem::take(hits)));
        link.send(&Event::Hits(hits.collect()))
    }
}
