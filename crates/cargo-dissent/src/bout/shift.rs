//! Serves one fuzzing worker: passes on what it finds, and tells it what the others have.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::Result;
use dissent::Kind;
use dissent::internal::protocol::{Event, Request};
use dissent::internal::{Death, Fatal, Heard, Worker};

use super::clerk::Notice;
use super::job::Job;
use crate::engines::Engine;
use crate::interrupt;

/// How often a worker is sent the other jobs' inputs, and how often it is asked for its hits.
const SHARE_EVERY: Duration = Duration::from_millis(20);
const REPORT_EVERY: Duration = Duration::from_millis(500);
/// How long a worker has to finish its input after Ctrl-C, and another engine to give it one more.
const GRACE: Duration = Duration::from_millis(300);
/// A turn lasts for at least this many runs for each input of the corpus. AFL++ spends five on them
/// before its first mutation.
const FEWEST_RUNS: u64 = 10;

/// The life of one worker.
pub struct Shift<'a> {
    job: &'a Job<'a>,
    engine: Engine,
    pub worker: Worker,
    /// How far into the pool the worker has been told.
    place: usize,
    /// Whether other jobs have kept inputs since it started.
    has_news: bool,
    /// What it has been told to avoid.
    avoid: Vec<Fatal>,
    /// How much of the worker's counts is in the run's totals already.
    counted: [u64; 4],
}

impl<'a> Shift<'a> {
    pub fn new(
        job: &'a Job<'a>,
        engine: Engine,
        worker: Worker,
        place: usize,
        avoid: Vec<Fatal>,
    ) -> Self {
        Self { job, engine, worker, place, has_news: false, avoid, counted: [0; 4] }
    }

    /// How many inputs the worker has run.
    pub fn runs(&self) -> u64 {
        let [compared, inconclusive, explored, _] = self.counted;
        explored.max(compared + inconclusive)
    }

    /// Serves the worker until it stops or dies. An input that is still running when the time is
    /// up gets its whole timeout: to drop it could be to miss a hang.
    pub fn supervise(&mut self, end: Option<Instant>) -> Result<Option<Death>> {
        let (mut shared_at, mut reported_at) = (Instant::now(), Instant::now());
        let (shared, is_guest, mut stopped_at) =
            (self.job.shared, self.engine != Engine::Builtin, None);
        let fewest = (self.job.plan.seeds.len() + self.job.plan.corpus.len()) as u64 * FEWEST_RUNS;
        loop {
            let heard = self.worker.listen()?;
            let is_stalled = is_guest && matches!(heard, Heard::Quiet) && self.worker.is_idle();
            match heard {
                Heard::Died(death) => return Ok(Some(death)),
                Heard::Event(Event::Stopped) => return Ok(None),
                Heard::Event(event) => self.pass_on(event)?,
                Heard::Quiet => {}
            }
            let now = Instant::now();
            let turn_is_over = end.is_some_and(|end| now > end && now + GRACE < shared.deadline)
                && (self.job.takes_turns || is_guest && self.has_news)
                && self.runs() >= fewest;
            match stopped_at {
                Some(at) if (interrupt::requested() || is_stalled) && now - at > GRACE => {
                    return Ok(None);
                }
                Some(_) => {}
                None if shared.stop.load(Relaxed) || turn_is_over => {
                    self.worker.send(&Request::Stop);
                    stopped_at = Some(now);
                }
                // A report would change the worker's heap at a time that does not repeat.
                None if now - reported_at > REPORT_EVERY && shared.terms.runs.is_none() => {
                    self.worker.send(&Request::Report);
                    reported_at = now;
                }
                None if now - shared_at > SHARE_EVERY => {
                    self.share();
                    self.publish_counts();
                    shared_at = now;
                }
                None => {}
            }
        }
    }

    fn pass_on(&self, event: Event) -> Result<()> {
        let (job, shared) = (self.job, self.job.shared);
        match event {
            Event::Kept { input, replaces, edges } => {
                let is_new = replaces.is_none();
                if shared.pool().add(job.index, input.into_vec(), replaces) && is_new {
                    shared.credit().kept(self.engine, edges);
                }
            }
            Event::Found { input, judgement } => {
                // A program's hang costs no worker, but as much time.
                let hangs =
                    judgement.reports.iter().map(|it| it.outcome.fault() == Some(Kind::Timeout));
                shared
                    .hanging
                    .fetch_or(hangs.rfold(0, |all, it| all << 1 | u64::from(it)), Relaxed);
                shared.bout.store.add_pending(&input)?;
                shared.credit().failed(self.engine, &input);
                job.notify(Notice::Failed { input: input.into_vec(), seen: judgement.into() });
            }
            Event::Another { input, signature } => {
                shared.credit().failed(self.engine, &input);
                job.notify(Notice::Suspect { input: input.into_vec(), signature });
            }
            Event::Hits(hits) => job.notify(Notice::Hits(hits)),
            _ => {}
        }
        Ok(())
    }

    /// Tells the worker what the rest of the run has learned.
    fn share(&mut self) {
        let shared = self.job.shared;
        let pool = shared.pool();
        let news = pool.news(self.job.index, &mut self.place);
        if !news.is_empty() {
            self.has_news = true;
            self.worker.send(&Request::Share(news));
        }
        if pool.avoid != self.avoid {
            self.avoid.clone_from(&pool.avoid);
            self.worker.send(&Request::Avoid(
                pool.avoid.iter().chain(&self.job.deaths).cloned().collect(),
            ));
        }
        self.worker.counts().hanging.store(shared.hanging.load(Relaxed), Relaxed);
    }

    pub fn publish_counts(&mut self) {
        let (counts, shared) = (self.worker.counts(), self.job.shared);
        let now = [&counts.compared, &counts.inconclusive, &counts.explored, &counts.referred]
            .map(|it| it.load(Relaxed));
        let before = std::mem::replace(&mut self.counted, now);
        for (at, total) in
            [&shared.compared, &shared.inconclusive, &shared.explored, &shared.referred]
                .iter()
                .enumerate()
        {
            total.fetch_add(now[at].saturating_sub(before[at]), Relaxed);
        }
        shared.credit().of(self.engine).compared += now[0].saturating_sub(before[0]);
        shared.sides.fetch_or(counts.sides.load(Relaxed), Relaxed);
        shared.edges.fetch_max(counts.edges.load(Relaxed), Relaxed);
        for (most, own) in shared.side_edges.iter().zip(&counts.side_edges) {
            most.fetch_max(own.load(Relaxed), Relaxed);
        }
    }
}
