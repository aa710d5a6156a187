//! The thread that triages what the jobs find, while they go on.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use dissent::internal::signature;
use dissent::{Judgement, Kind, Outcome};

use super::Shared;
use crate::interrupt;
use crate::store::Finding;
use crate::triage::Triage;

/// How many seconds of hit counts a kill can cost.
const SAVE_EVERY: Duration = Duration::from_secs(10);

pub enum Notice {
    /// A failing input, which is pending in the store, and what the job saw of it.
    Failed { input: Vec<u8>, seen: Judgement },
    /// More hits of signatures that jobs have seen.
    Hits(Vec<(String, u64)>),
}

struct Clerk<'a> {
    shared: &'a Shared<'a>,
    triage: Triage<'a>,
    /// For each signature that a job saw, its finding's. They differ where it did not reproduce.
    settled: HashMap<String, String>,
    notes: BTreeSet<String>,
}

/// Runs until the jobs have ended. Returns every finding, and what the user should know besides.
pub fn run(shared: &Shared, inbox: &Receiver<Notice>) -> Result<(Vec<Finding>, Vec<String>)> {
    let mut session = shared.built.session(shared.options.limits.into())?;
    session.abandon = interrupt::requested;
    let campaign = shared.campaign;
    let triage = Triage::new(session, &campaign.store, campaign.oracle, campaign.findings.clone());
    let mut clerk = Clerk { shared, triage, settled: HashMap::new(), notes: BTreeSet::new() };
    let served = clerk.serve(inbox);
    clerk.triage.save_hits()?;
    match served {
        Err(_) if interrupt::requested() => {
            clerk.notes.insert("triage was interrupted; the next run finishes it".to_owned());
        }
        served => served?,
    }
    Ok((clerk.triage.findings().cloned().collect(), clerk.notes.into_iter().collect()))
}

impl Clerk<'_> {
    fn serve(&mut self, inbox: &Receiver<Notice>) -> Result<()> {
        self.triage.pin(&self.shared.campaign.cases)?;
        self.triage.recheck()?;
        let deadline = self.shared.deadline;
        let in_time = || Instant::now() < deadline && !interrupt::requested();
        let mut saved_at = Instant::now();
        loop {
            self.publish();
            let busy = self.triage.has_work() && in_time();
            match inbox.recv_timeout(if busy { Duration::ZERO } else { SAVE_EVERY }) {
                Ok(Notice::Failed { input, seen }) => self.settle(&input, seen)?,
                Ok(Notice::Hits(hits)) => {
                    hits.iter().for_each(|(seen, hits)| self.count(seen, *hits))
                }
                Err(_) if busy => self.triage.shrink_next(&in_time)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            if saved_at.elapsed() > SAVE_EVERY {
                self.triage.save_hits()?;
                saved_at = Instant::now();
            }
        }
    }

    fn publish(&self) {
        let open = self.triage.findings().filter(|finding| finding.is_open()).count();
        self.shared.open.store(open, Relaxed);
        self.shared.backlog.store(self.triage.has_work(), Relaxed);
    }

    fn count(&mut self, seen: &str, hits: u64) {
        if let Some(signature) = self.settled.get(seen) {
            self.triage.count(signature, hits);
        }
    }

    fn settle(&mut self, input: &[u8], seen: Judgement) -> Result<()> {
        let (shared, key) = (self.shared, signature(&seen));
        if self.settled.contains_key(&key) {
            self.count(&key, 1);
            return shared.campaign.store.remove_pending(input);
        }
        let finding = match self.triage.admit(input, 1)? {
            Some(finding) => Some(finding),
            None => match excuse(&seen) {
                Some(note) => {
                    self.notes.insert(note.to_owned());
                    None
                }
                None => Some(self.triage.admit_flaky(input, seen)?),
            },
        };
        if let Some(finding) = finding {
            self.settled.insert(key, finding.signature.clone());
            if finding.is_open() {
                shared.first_finding.get_or_init(|| shared.start.elapsed());
                shared.stop.fetch_or(shared.options.stop_at_first, Relaxed);
            }
        }
        shared.campaign.store.remove_pending(input)
    }
}

/// Why a failure that does not reproduce may be nothing to do with its input.
fn excuse(seen: &Judgement) -> Option<&'static str> {
    let killed =
        |outcome: &Outcome| matches!(outcome, Outcome::Crash { cause, .. } if cause == "killed");
    match seen.kind()? {
        Kind::Timeout => Some("an input timed out, but not when run alone: is the machine busy?"),
        Kind::Memory => {
            Some("a worker ran out of memory, but not on its input alone: does a side leak?")
        }
        _ if seen.reports.iter().any(|report| killed(&report.outcome)) => {
            Some("a worker was killed from outside, and restarted")
        }
        _ => None,
    }
}
