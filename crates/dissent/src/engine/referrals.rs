//! Keeps what is slow from setting the pace. The search makes quick runs, without programs and the
//! law of truncation, and *refers* inputs to be judged in full: each that it keeps, and a sample.

use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::front::Place;
use super::rng::Rng;
use super::{Engine, Origin, counters};
use crate::judge::Judge;
use crate::judgement::Verdict;
use crate::process::board::bump;
use crate::process::protocol::Plan;
use crate::signature::signature;

/// A batch is sized to take ten times as long as the quickest, which may be all overhead, within
/// these bounds.
const BATCH_TIME: [Duration; 2] = [Duration::from_millis(20), Duration::from_millis(500)];
/// A batch of this many is taken for all overhead.
const FEW: usize = 4;
const MAX_BATCH: usize = 1024;
const MAX_BATCH_BYTES: usize = 1 << 20;
/// A program that answers this many in that time is a quick one.
const QUICK_BATCH: usize = 256;
/// Where the clock may steer nothing, a batch has this many inputs, and one run in so many is sampled.
const FIXED_BATCH: usize = 64;
const FIXED_RATE: usize = 16;
/// The time that new inputs still get once the run is over.
const LAST_CALL: Duration = Duration::from_secs(1);
/// Inputs that have been referred are told apart by this many bits, until a sixteenth are set.
const REFERRED_BITS: u32 = 22;
/// The caches of disagreements start again at this size.
const MAX_WITHHELD: usize = 1 << 16;

pub(super) struct Referrals {
    /// How many sides are not programs, if any is one.
    in_process: Option<usize>,
    /// Set while a referred input is weighed.
    busy: bool,
    /// Disagreements of a new kind, which go first and are never dropped.
    urgent: Vec<Vec<u8>>,
    /// The seeds, and then what the search has kept.
    fresh: VecDeque<Vec<u8>>,
    /// What earlier runs and other jobs kept.
    backlog: Vec<Vec<u8>>,
    /// An even sample of the `offered` runs since the last batch.
    sample: Vec<Vec<u8>>,
    offered: usize,
    referred: Vec<u64>,
    referred_count: usize,
    batch: usize,
    quickest: Duration,
    due: Instant,
    fingerprints: HashSet<u64>,
    signatures: HashSet<String>,
}

impl Referrals {
    /// `None` if a quick run is a full one.
    pub fn new(judge: &Judge, plan: &Plan) -> Option<Box<Self>> {
        let (sides, programs) = (judge.description.sides.len(), judge.description.programs.len());
        judge.has_slow_parts().then(|| {
            Box::new(Self {
                in_process: (programs > 0).then_some(sides - programs),
                busy: false,
                urgent: Vec::new(),
                fresh: plan.seeds.iter().map(|seed| seed.to_vec()).collect(),
                backlog: plan.corpus.iter().map(|input| input.to_vec()).collect(),
                sample: Vec::new(),
                offered: 0,
                referred: vec![0; 1 << REFERRED_BITS >> 6],
                referred_count: 0,
                batch: if plan.runs.is_some() { FIXED_BATCH } else { FEW },
                quickest: BATCH_TIME[1],
                due: Instant::now(),
                fingerprints: HashSet::new(),
                signatures: HashSet::new(),
            })
        })
    }

    /// Whether a quick run compares sides with each other.
    fn compares(&self) -> bool {
        self.in_process.is_none_or(|sides| sides >= 2)
    }

    /// Whether the last run lacks a program's answer, so that no finding can be made of it.
    pub fn withholds(&self) -> bool {
        self.in_process.is_some() && !self.busy
    }

    /// Takes in a withheld disagreement, and returns whether its signature is new.
    pub fn disagreed(&mut self, judge: &Judge, input: &[u8], is_suspect: bool) -> bool {
        if self.fingerprints.len() == MAX_WITHHELD {
            self.fingerprints.clear();
        }
        let is_new = self.fingerprints.insert(judge.fingerprint())
            && self.signatures.len() < MAX_WITHHELD
            && self.signatures.insert(signature(&judge.judgement(), input));
        if is_new {
            self.urgent.push(input.to_vec());
        } else if is_suspect {
            self.kept(input);
        }
        is_new
    }

    pub fn kept(&mut self, input: &[u8]) {
        if !self.busy {
            self.fresh.push_back(input.to_vec());
        }
    }

    /// Takes another job's input that is nothing new to the sides in process.
    pub fn shared(&mut self, input: &[u8]) {
        self.backlog.push(input.to_vec());
    }

    #[inline]
    fn offer(&mut self, input: &[u8], rng: &mut Rng) {
        self.offered += 1;
        if self.sample.len() < self.batch {
            self.sample.push(input.to_vec());
        } else if let Some(place) = self.sample.get_mut(rng.below(self.offered)) {
            input.clone_into(place);
        }
    }

    /// Marks an input as referred, and returns whether it seems not to have been.
    fn is_first(&mut self, input: &[u8]) -> bool {
        if self.referred_count >> (REFERRED_BITS - 4) > 0 {
            self.referred.fill(0);
            self.referred_count = 0;
        }
        let bit =
            BuildHasherDefault::<DefaultHasher>::new().hash_one(input) >> (64 - REFERRED_BITS);
        let word = &mut self.referred[bit as usize / 64];
        let is_first = std::mem::replace(word, *word | 1 << (bit % 64)) != *word;
        self.referred_count += usize::from(is_first);
        is_first
    }

    fn next_batch(&mut self, only_new: bool, rng: &mut Rng) -> Vec<Vec<u8>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < self.batch && bytes < MAX_BATCH_BYTES {
            // From both ends, or else many seeds would keep the latest inputs waiting.
            let heads = rng.one_in(2);
            let fresh = || if heads { self.fresh.pop_front() } else { self.fresh.pop_back() };
            let input = match self.urgent.pop().or_else(fresh) {
                Some(input) => {
                    self.is_first(&input);
                    input
                }
                None if only_new => break,
                None if !self.backlog.is_empty() && (heads || self.sample.is_empty()) => {
                    self.backlog.swap_remove(rng.below(self.backlog.len()))
                }
                None => match self.sample.pop() {
                    Some(input) if self.is_first(&input) => input,
                    Some(_) => continue,
                    None => break,
                },
            };
            bytes += input.len();
            batch.push(input);
        }
        self.sample.clear();
        self.offered = 0;
        batch
    }
}

impl Engine<'_> {
    /// Counts a quick run, and returns whether that is a comparison.
    #[inline(never)]
    pub(super) fn count_quick(&mut self, input: &[u8]) -> bool {
        let Some(referrals) = &mut self.referrals else { return true };
        bump(&self.link.board.header().explored);
        referrals.offer(input, &mut self.rng);
        // Nothing ran, so it is not one of the plan's runs.
        self.runs_left = self
            .runs_left
            .saturating_add(u64::from(referrals.in_process == Some(0) && self.runs_left > 0));
        referrals.compares()
    }

    /// Judges a batch in full, if the search has had as long as the last one took.
    pub(super) fn refer(&mut self) -> io::Result<()> {
        let Some(referrals) = &self.referrals else { return Ok(()) };
        let is_idle = referrals.in_process == Some(0);
        let is_due = match self.uses_clock {
            true => referrals.offered >= referrals.batch && Instant::now() >= referrals.due,
            false => referrals.offered >= FIXED_BATCH * if is_idle { 1 } else { FIXED_RATE },
        };
        if is_due || !referrals.urgent.is_empty() { self.judge_batch(false) } else { Ok(()) }
    }

    /// Judges the new inputs that are left, as far as there is time.
    pub(super) fn refer_the_rest(&mut self) -> io::Result<()> {
        let (end, hurries) = (Instant::now() + LAST_CALL, self.uses_clock || self.was_stopped);
        let waits = |it: &Referrals| {
            !it.urgent.is_empty() || !it.fresh.is_empty() && (!hurries || Instant::now() < end)
        };
        while self.referrals.as_deref().is_some_and(waits) {
            self.judge_batch(true)?;
        }
        Ok(())
    }

    fn judge_batch(&mut self, only_new: bool) -> io::Result<()> {
        let Some(referrals) = &mut self.referrals else { return Ok(()) };
        let (start, header) = (Instant::now(), self.link.board.header());
        let (compares, is_idle) = (referrals.compares(), referrals.in_process == Some(0));
        let mut batch = referrals.next_batch(only_new, &mut self.rng);
        referrals.busy = true;
        batch.retain(|input| !self.avoids(input));
        batch.truncate(if is_idle && !only_new { self.runs_left as usize } else { usize::MAX });
        self.judge.set_quick(false);
        self.judge.announce(self.link.board, batch.iter().map(Vec::as_slice));
        counters::clear();
        for input in &batch {
            self.judge.set_quick(false);
            let run = self.run(input);
            self.judge.set_quick(true);
            bump(&header.referred);
            if !compares {
                bump(if run.verdict == Verdict::Inconclusive {
                    &header.inconclusive
                } else {
                    &header.compared
                });
            }
            self.runs_left = self.runs_left.saturating_sub(u64::from(is_idle));
            self.judge.applied_rules().iter().for_each(|&rule| self.tally.rules[rule] += 1);
            self.weigh(run, Origin::Fresh(Place::Home), true)?;
        }
        self.judge.set_quick(true);
        let Some(referrals) = &mut self.referrals else { return Ok(()) };
        referrals.busy = false;
        header.unreferred.store(referrals.fresh.len() as u64, Relaxed);
        if self.uses_clock {
            let took = start.elapsed();
            if (1..=FEW).contains(&batch.len()) {
                // An earlier one may have been quick only because the programs abstained.
                referrals.quickest = took;
            } else if !batch.is_empty() {
                referrals.quickest = referrals.quickest.min(took);
            }
            let aim = (referrals.quickest * 10).clamp(BATCH_TIME[0], BATCH_TIME[1]);
            let fits = (batch.len() as f64 * aim.div_duration_f64(took)) as usize;
            referrals.batch = fits.clamp(1, MAX_BATCH.min(referrals.batch * 4));
            // A quick program that alone can tell a difference is worth more than the search.
            let searching = if !compares && fits >= QUICK_BATCH { took / 2 } else { took };
            referrals.due = Instant::now() + if is_idle { Duration::ZERO } else { searching };
        }
        self.link.flush()
    }
}
