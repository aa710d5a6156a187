//! The thread that triages what the jobs find, while they go on.

mod screening;

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use dissent::internal::protocol::Hits;
use dissent::internal::{GoOn, signature};
use dissent::{Judgement, Kind};

use super::Shared;
use super::suspects::Suspects;
use crate::cli::Sanitizer;
use crate::interrupt;
use crate::report::{Record, RuleHits, SideEdges};
use crate::store::{Counts, Example, Row, Status};
use crate::triage::{Effort, Index, Triage};

/// How many seconds of hit counts a kill can cost.
const SAVE_EVERY: Duration = Duration::from_secs(10);
/// The share of a run's time in which suspects are examined while the jobs go on. None is in the
/// first second, when too little is known of which code is usual.
const SUSPECTS_SHARE: f64 = 0.15;
const SUSPECTS_DELAY: Duration = Duration::from_secs(1);
/// How long after the deadline new kinds of failure are still turned into findings.
const OVERTIME: Duration = Duration::from_secs(1);

/// The suspects under each closed signature that are left for the next run.
const MAX_LEFT: usize = 100;

/// Where no mismatch had to be grouped, this many inputs are enough to tell which lines are usual.
const LESSONS_FOR_LINES: usize = 256;

pub enum Notice {
    /// A failing input, which is pending in the store, and what the job saw of it.
    Failed {
        input: Vec<u8>,
        seen: Box<Judgement>,
    },
    /// An input that may have another cause than earlier ones with its signature.
    Suspect {
        input: Vec<u8>,
        signature: String,
    },
    Hits(Hits),
}

struct Clerk<'a> {
    shared: &'a Shared<'a>,
    triage: Triage<'a>,
    /// The finding of each signature that a job saw, where that is not of the same signature or
    /// confirming it again would cost a process.
    settled: HashMap<String, Index>,
    suspects: Suspects,
    /// How much of the corpus triage has learned from.
    learned: Option<usize>,
    /// How much of the corpus has been queued for the sanitizer, and the queue.
    screened: Option<usize>,
    unscreened: Vec<Vec<u8>>,
    rule_hits: Vec<u64>,
    /// The first hang of each signature, which waits until nothing quicker does.
    hangs: BTreeMap<String, Example>,
    /// Failing inputs of an unknown kind that there was no time for.
    untriaged: usize,
}

/// Runs until the jobs have ended, and returns the record without its counts.
pub fn run(shared: &Shared, inbox: &Receiver<Notice>) -> Result<Record> {
    let bout = shared.bout;
    let mut triage = shared.sanitized.unwrap_or(shared.built).triage(
        shared.terms.limits,
        &bout.store,
        bout.oracle,
        shared.findings.clone(),
    )?;
    triage.session.abandon = interrupt::requested;
    let rules = triage.session.description.rules.clone();
    let (settled, suspects, hangs) = Default::default();
    let mut clerk = Clerk {
        shared,
        triage,
        settled,
        suspects,
        learned: None,
        screened: None,
        unscreened: Vec::new(),
        rule_hits: vec![0; rules.len()],
        hangs,
        untriaged: 0,
    };
    let served = clerk.serve(inbox).and_then(|()| clerk.close());
    clerk.triage.ledger.save_hits()?;
    match served {
        Err(_) if interrupt::requested() => {
            clerk
                .triage
                .notes
                .insert("triage was interrupted; the next run finishes it".to_owned());
        }
        served => served?,
    }
    for finding in &clerk.triage.ledger[shared.findings.len()..] {
        shared.credit().found(&finding.original);
    }
    let mut record = Record::new(
        bout.oracle,
        Counts::default(),
        clerk.triage.ledger.iter().map(Row::from).collect(),
    );
    let compared = shared.sides.load(Relaxed);
    let sides = clerk.triage.session.description.sides.iter().enumerate();
    let absent = sides.filter(|(index, _)| compared >> index & 1 == 0 && compared != 0);
    let absent = absent.map(|(_, side)| {
        format!("`{side}` was never compared: it abstained, failed or was excused on every input")
    });
    let description = &clerk.triage.session.description;
    let [judged, inconclusive, explored, referred] =
        [&shared.compared, &shared.inconclusive, &shared.explored, &shared.referred]
            .map(|it| it.load(Relaxed));
    let side = |(index, name): (usize, &String)| {
        let (edges, program) =
            (shared.side_edges[index].load(Relaxed), description.is_program(index));
        let inputs = if program { referred } else { explored.max(judged + inconclusive) };
        SideEdges { name: name.clone(), edges, inputs, program }
    };
    record.sides = description.sides.iter().enumerate().map(side).collect();
    record.notes = clerk.triage.notes.into_iter().chain(absent).collect();
    (record.untriaged, record.sides_met) = (clerk.untriaged, compared != 0);
    record.rules = RuleHits::list(&rules, &clerk.rule_hits);
    Ok(record)
}

impl Clerk<'_> {
    fn in_time(&self) -> impl Fn() -> bool + use<> {
        let deadline = self.shared.deadline;
        move || Instant::now() < deadline && !interrupt::requested()
    }

    /// The same with overtime, which starts when it is first needed.
    fn in_overtime(&self) -> impl Fn() -> bool + use<> {
        let (in_time, end) = (self.in_time(), std::cell::OnceCell::new());
        move || in_time() || Instant::now() < *end.get_or_init(|| Instant::now() + OVERTIME)
    }

    fn serve(&mut self, inbox: &Receiver<Notice>) -> Result<()> {
        let (bout, in_time) = (self.shared.bout, self.in_time());
        let in_overtime = self.in_overtime();
        self.triage.recheck(&in_overtime)?;
        if !bout.cases.is_empty() {
            self.learn()?;
            self.triage.pin(&bout.cases, &|| !interrupt::requested())?;
        }
        if self.shared.sanitized.is_some() {
            self.screen_cases_and_seeds()?;
        }
        for input in bout.store.pending()? {
            if !in_overtime() {
                self.untriaged += 1;
                continue;
            }
            self.learn()?;
            self.triage.admit(&input, None, Effort::Screened, &in_time)?;
            bout.store.remove_pending(&input)?;
        }
        let (mut saved_at, mut publish_at, mut ended) = (Instant::now(), Instant::now(), false);
        loop {
            // It takes time in proportion to the findings.
            if Instant::now() >= publish_at {
                self.publish();
                publish_at =
                    Instant::now() + Duration::from_micros(10) * self.triage.ledger.len() as u32;
            }
            let examine = self.suspects_are_due(ended);
            let busy = in_time() && (self.triage.has_work() || examine);
            let screen = self.screening_is_due(&in_overtime);
            let idle = !busy && !ended && !screen && self.hangs.is_empty();
            match inbox.recv_timeout(if idle { SUSPECTS_DELAY / 10 } else { Duration::ZERO }) {
                Ok(Notice::Failed { input, seen }) => self.settle(input, *seen, &in_overtime)?,
                Ok(Notice::Suspect { input, signature }) => self.suspects.push(signature, input),
                Ok(Notice::Hits(hits)) => self.count(hits, &in_overtime)?,
                Err(RecvTimeoutError::Disconnected) if !ended => ended = true,
                Err(_) if busy && self.triage.has_work() => self.triage.work(&in_time)?,
                Err(_) if !self.hangs.is_empty() => self.settle_hang()?,
                Err(_) if screen => self.screen_some(&in_overtime)?,
                Err(_) if busy => self.examine_suspect()?,
                Err(_) if ended => return Ok(()),
                Err(_) => {}
            }
            if saved_at.elapsed() > SAVE_EVERY {
                self.triage.ledger.save_hits()?;
                saved_at = Instant::now();
            }
        }
    }

    /// Tells the other threads what is open, what is waiting and what kills a worker.
    fn publish(&self) {
        let (shared, findings) = (self.shared, &self.triage.ledger);
        shared.open.store(findings.iter().filter(|finding| finding.is_open()).count(), Relaxed);
        shared
            .backlog
            .store(self.triage.has_work() || self.suspects.waiting().next().is_some(), Relaxed);
        let deadly = findings.iter().filter(|it| it.kind.is_fatal() && it.status != Status::Fixed);
        // What only a sanitizer stops may hide mismatches in a build without it.
        let deadly = deadly.filter(|it| {
            shared.terms.is_sanitized || Sanitizer::behind(&it.example.judgement).is_none()
        });
        shared.pool().avoid = deadly.clone().filter_map(|it| it.insight.fatal.clone()).collect();
        let hangs = |side: &String| {
            deadly.clone().any(|it| it.kind == Kind::Timeout && it.sides.contains(side))
        };
        let sides = self.triage.session.description.sides.iter().enumerate();
        shared
            .hanging
            .fetch_or(sides.map(|(index, side)| u64::from(hangs(side)) << index).sum(), Relaxed);
    }

    fn learn(&mut self) -> Result<()> {
        self.learn_up_to(usize::MAX)
    }

    /// Learns from the new inputs of the corpus, or from an even sample of them.
    fn learn_up_to(&mut self, most: usize) -> Result<()> {
        if self.learned.is_none() {
            self.triage.learn(&self.shared.bout.seeds.own)?;
        }
        let inputs = self.shared.pool().lessons(&mut self.learned);
        let step = inputs.len().div_ceil(most).max(1);
        self.triage.learn(&Vec::from_iter(inputs.into_iter().step_by(step)))
    }

    fn is_answered(&self) -> bool {
        self.shared.terms.stop_at_first && self.shared.first_finding.get().is_some()
    }

    fn note_hit(&self, index: Index) {
        if self.triage.ledger[index].is_open() {
            self.shared.first_finding.get_or_init(|| self.shared.start.elapsed());
            self.shared.stop.fetch_or(self.shared.terms.stop_at_first, Relaxed);
        }
    }

    fn settle(&mut self, input: Vec<u8>, seen: Judgement, may_start: GoOn) -> Result<()> {
        let (key, kind) = (signature(&seen, &input), seen.kind());
        let peers = self.triage.ledger.live(&key);
        let same_fault = peers.first().filter(|_| kind.is_some_and(Kind::is_fatal));
        if kind == Some(Kind::Timeout) && peers.is_empty() && !self.hangs.contains_key(&key) {
            self.hangs.insert(key, Example { input, judgement: seen });
            return Ok(());
        } else if kind == Some(Kind::Timeout) || kind == Some(Kind::Mismatch) && !peers.is_empty() {
            // A side that has hung is stopped early, so this input may only be slow, and wrong.
            peers.into_iter().for_each(|peer| self.note_hit(peer));
            self.suspects.push(key, input.clone());
        } else if let Some(&index) = self.settled.get(&key).or(same_fault) {
            self.triage.ledger.count(index, 1);
            self.note_hit(index);
        } else if !may_start() {
            self.untriaged += 1;
            return Ok(());
        } else {
            let excuse = excuse(&seen);
            match self.triage.admit(
                &input,
                excuse.is_none().then_some(&seen),
                Effort::Screened,
                &self.in_time(),
            )? {
                Some(index) => {
                    self.note_hit(index);
                    if self.triage.ledger[index].signature != key {
                        self.settled.insert(key, index);
                    }
                }
                None => self.triage.notes.extend(excuse.map(str::to_owned)),
            }
        }
        self.shared.bout.store.remove_pending(&input)
    }

    /// Confirms a hang, however late it is: a run that missed one would be falsely green.
    fn settle_hang(&mut self) -> Result<()> {
        let Some((_, hang)) = self.hangs.pop_first() else { return Ok(()) };
        match self.triage.admit_hang(&hang.input, &hang.judgement, &self.in_time())? {
            Some(index) => self.note_hit(index),
            None => self.triage.notes.extend(excuse(&hang.judgement).map(str::to_owned)),
        }
        // It was not a hang after all, so the side has its whole time again.
        if self.triage.ledger.live(&hang.signature()).is_empty() {
            self.shared.hanging.store(0, Relaxed);
        }
        self.shared.bout.store.remove_pending(&hang.input)
    }

    fn count(&mut self, hits: Hits, may_start: GoOn) -> Result<()> {
        self.rule_hits.iter_mut().zip(hits.rules).for_each(|(total, hits)| *total += hits);
        for (signature, sample, hits) in hits.signatures {
            match (self.settled.get(&signature), &self.triage.ledger.live(&signature)[..]) {
                (Some(&index), _) | (None, &[index]) => self.triage.ledger.count(index, hits),
                (None, []) => {}
                (None, &[first, ..]) if !may_start() => self.triage.ledger.count(first, hits),
                _ => {
                    let judgement = self.triage.session.glance(&sample, 0)?;
                    self.triage.attribute(
                        &signature,
                        Example { input: sample.into_vec(), judgement },
                        hits,
                    )?;
                }
            }
        }
        Ok(())
    }

    fn suspects_are_due(&self, jobs_have_ended: bool) -> bool {
        let spent = self.suspects.spent();
        let allowed =
            self.shared.start.elapsed().saturating_sub(SUSPECTS_DELAY).mul_f64(SUSPECTS_SHARE);
        !self.is_answered()
            && (jobs_have_ended || spent < allowed)
            && self.next_suspects().is_some()
    }

    fn is_closed(&self, signature: &str) -> bool {
        let ledger = &self.triage.ledger;
        let peers = ledger.live(signature);
        !peers.iter().chain(self.settled.get(signature)).any(|&peer| ledger[peer].is_open())
    }

    /// The signature with the strongest claim: one that looks closed could hide a new bug. A
    /// suspected hang costs a whole timeout, so it waits for that much time and that claim.
    fn next_suspects(&self) -> Option<String> {
        let timeout = self.triage.session.launch.limits.timeout;
        let affordable = |signature: &String| {
            !Self::is_hang(signature)
                || self.is_closed(signature) && Instant::now() + timeout < self.shared.deadline
        };
        let waiting = self.suspects.waiting().filter(|(signature, _)| affordable(signature));
        waiting
            .min_by_key(|(signature, queue)| (!self.is_closed(signature), queue.spent))
            .map(|(it, _)| it.clone())
    }

    fn is_hang(signature: &str) -> bool {
        signature.ends_with(" times out")
    }

    fn examine_suspect(&mut self) -> Result<()> {
        let Some(signature) = self.next_suspects() else { return Ok(()) };
        let start = Instant::now();
        self.learn()?;
        let input = self.suspects.pop(&signature).expect("it is waiting");
        if let Some(index) = self.triage.admit(&input, None, Effort::Screened, &self.in_time())? {
            self.note_hit(index);
        }
        self.suspects.charge(signature, start.elapsed());
        Ok(())
    }

    /// Saves what there was no time for, and completes the findings.
    fn close(&mut self) -> Result<()> {
        let in_overtime = self.in_overtime();
        self.triage.admit_strays(&in_overtime)?;
        // Under an open finding the rest can wait: a later run meets them again.
        let (mut left, mut slow) = (0, 0);
        for (signature, queue) in
            self.suspects.waiting().filter(|(signature, _)| self.is_closed(signature))
        {
            if Self::is_hang(signature) {
                slow += queue.inputs.len();
                continue;
            }
            for input in queue.inputs.iter().take(MAX_LEFT) {
                self.shared.bout.store.add_pending(input)?;
                left += 1;
            }
        }
        if left > 0 {
            self.triage.notes.insert(format!(
                "there was no time to compare {left} failing input(s) with the known findings that \
                 they resemble; the next run starts with them"
            ));
        }
        if let count @ 1.. = self.unscreened.len()
            && !self.is_answered()
        {
            self.triage.notes.insert(format!(
                "there was no time to run {count} input(s) of the corpus with the sanitizer"
            ));
        }
        if slow > 0 {
            self.triage.notes.insert(format!(
                "{slow} slow input(s) were stopped early on a side that has hung, and there was no \
                 time to judge them; a lower --timeout makes that cheaper"
            ));
        }
        if self
            .triage
            .ledger
            .iter()
            .any(|it| it.kind == Kind::Mismatch && it.insight.lines.is_none())
        {
            let most = if self.learned.is_none() { LESSONS_FOR_LINES } else { usize::MAX };
            self.learn_up_to(most)?;
        }
        self.triage.finish(&in_overtime)
    }
}

/// Why a failure that does not reproduce may be nothing to do with its input.
fn excuse(seen: &Judgement) -> Option<&'static str> {
    match seen.kind()? {
        Kind::Timeout => Some("an input timed out, but not when run alone: is the machine busy?"),
        Kind::Memory => {
            Some("a worker ran out of memory, but not on its input alone: does a side leak?")
        }
        _ if seen.reports.iter().any(|report| report.outcome.is_outside_kill()) => {
            Some("a worker was killed from outside, and restarted")
        }
        _ => None,
    }
}
