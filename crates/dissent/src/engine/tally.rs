//! Counts a worker's disagreements by signature, and reports those that may have a new cause.

use std::collections::{HashMap, HashSet};
use std::io;

use crate::judge::Judge;
use crate::likeness::symbols;
use crate::process::protocol::{Event, Hits};
use crate::process::serve::Link;
use crate::signature::signature;
use crate::wording::occurs_in;

/// The cache starts again at this size, since a flood can have endless distinct outcomes.
const MAX_FINGERPRINTS: usize = 1 << 18;
/// Beyond this many, signatures are not telling causes apart and the rest are only counted.
const MAX_SIGNATURES: usize = 20_000;

/// How many sets of symbols are reported under one signature.
const MAX_SYMBOLS: usize = 4096;

pub(super) struct Tally {
    /// Indices into `kinds`.
    by_fingerprint: HashMap<u64, usize>,
    by_signature: HashMap<String, usize>,
    kinds: Vec<Counted>,
    /// Each rule's hits that are not yet reported.
    pub rules: Vec<u64>,
}

struct Counted {
    signature: String,
    /// Not yet reported.
    hits: u64,
    latest: Vec<u8>,
    symbols: HashSet<Vec<String>>,
}

impl Tally {
    pub fn new(rules: usize) -> Self {
        let (by_fingerprint, by_signature, kinds) = Default::default();
        Self { by_fingerprint, by_signature, kinds, rules: vec![0; rules] }
    }

    /// Counts the disagreement that `judge` just had, and returns whether its signature is new.
    /// It is reported if so, or if it is a `suspect` or about new symbols. Unless it `is_new`, it has
    /// been counted before.
    #[inline(never)]
    pub fn count(
        &mut self,
        judge: &Judge,
        input: &[u8],
        mut suspect: bool,
        is_new: bool,
        link: &mut Link,
    ) -> io::Result<bool> {
        let fingerprint = judge.fingerprint();
        let index = match self.by_fingerprint.get(&fingerprint) {
            Some(&index) => index,
            None => {
                let judgement = judge.judgement();
                let (signature, mut symbols) = (signature(&judgement, input), symbols(&judgement));
                symbols.retain(|symbol| !occurs_in(symbol, input));
                let Some(&index) = self.by_signature.get(&signature) else {
                    if self.kinds.len() < MAX_SIGNATURES {
                        self.by_signature.insert(signature.clone(), self.kinds.len());
                        self.kinds.push(Counted {
                            signature,
                            hits: 0,
                            latest: Vec::new(),
                            symbols: [symbols].into(),
                        });
                        link.send(&Event::Found { input: input.to_vec().into(), judgement })?;
                        link.flush()?;
                    }
                    return Ok(self.kinds.len() < MAX_SIGNATURES);
                };
                let seen = &mut self.kinds[index].symbols;
                suspect |= seen.len() < MAX_SYMBOLS && seen.insert(symbols);
                if self.by_fingerprint.len() == MAX_FINGERPRINTS {
                    self.by_fingerprint.clear();
                }
                self.by_fingerprint.insert(fingerprint, index);
                index
            }
        };
        let kind = &mut self.kinds[index];
        if suspect {
            // The supervisor counts what it is sent.
            kind.hits = kind.hits.saturating_sub(u64::from(!is_new));
            link.send(&Event::Another {
                input: input.to_vec().into(),
                signature: kind.signature.clone(),
            })?;
        } else {
            kind.hits += 1;
            input.clone_into(&mut kind.latest);
        }
        Ok(false)
    }

    pub fn report(&mut self, link: &mut Link) -> io::Result<()> {
        let hit = self.kinds.iter_mut().filter(|kind| kind.hits > 0);
        let signatures = hit
            .map(|kind| {
                (kind.signature.clone(), kind.latest.clone().into(), std::mem::take(&mut kind.hits))
            })
            .collect();
        link.send(&Event::Hits(Hits {
            signatures,
            rules: self.rules.iter_mut().map(std::mem::take).collect(),
        }))
    }
}
