//! Keeps one fuzzing worker going: passes on what it finds, and restarts it when it dies.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::Result;
use dissent::Outcome;
use dissent::internal::protocol::{Event, Plan, Request};
use dissent::internal::{Death, Fatal, Heard, Worker};

use super::Shared;
use super::clerk::Notice;
use crate::interrupt;

/// How often a worker is sent the other jobs' inputs, and how often it is asked for its hits.
const SHARE_EVERY: Duration = Duration::from_millis(20);
const REPORT_EVERY: Duration = Duration::from_millis(500);
/// How long a worker has to finish its input after Ctrl-C.
const GRACE: Duration = Duration::from_millis(300);

pub fn run(shared: &Shared, index: usize, mut plan: Plan, notices: &Sender<Notice>) -> Result<()> {
    while !shared.stop.load(Relaxed) && plan.runs != Some(0) {
        let (mut worker, description, _) =
            Worker::start(&shared.built.launch(shared.options.limits.into()))?;
        let (first_opening, stride) = plan.opening.unwrap_or_default();
        worker.counts().cursor.store(first_opening, Relaxed);
        let place = shared.pool().brief(&mut plan);
        worker.send(&Request::Fuzz(plan.clone()));
        let mut job = Job {
            shared,
            index,
            notices,
            worker,
            place,
            avoid: plan.avoid.clone(),
            counted: [0; 2],
        };
        let death = job.supervise();
        job.publish_counts();
        let Some(death) = death? else { break };

        shared.campaign.store.add_pending(&death.input)?;
        shared.pool().mark_fatal(&death.input);
        shared.compared.fetch_add(1, Relaxed);
        shared.restarts.fetch_add(1, Relaxed);
        if let (Outcome::Timeout { .. }, Some(side)) = (&death.outcome, death.side()) {
            shared.hanging.fetch_or(1 << side, Relaxed);
        }
        let seen = death.judgement(&description);
        job.notify(Notice::Failed { input: death.input, seen: seen.into() });
        // The same seed would walk into the same input again.
        plan.seed = fastrand::Rng::with_seed(plan.seed).u64(..);
        plan.opening = Some((job.worker.counts().cursor.load(Relaxed), stride));
        plan.runs = plan.runs.map(|runs| runs.saturating_sub(1 + job.counted[0] + job.counted[1]));
    }
    Ok(())
}

struct Job<'a> {
    shared: &'a Shared<'a>,
    index: usize,
    notices: &'a Sender<Notice>,
    worker: Worker,
    /// How far into the pool the worker has been told.
    place: usize,
    /// What it has been told to avoid.
    avoid: Vec<Fatal>,
    /// The worker's compared and inconclusive inputs that are in the run's totals already.
    counted: [u64; 2],
}

impl Job<'_> {
    /// Serves the worker until it stops or dies. An input that is still running when the time is
    /// up gets its whole timeout: to drop it could be to miss a hang.
    fn supervise(&mut self) -> Result<Option<Death>> {
        let (mut shared_at, mut reported_at) = (Instant::now(), Instant::now());
        let mut stopped_at = None;
        loop {
            match self.worker.listen()? {
                Heard::Died(death) => return Ok(Some(death)),
                Heard::Event(Event::Stopped) => return Ok(None),
                Heard::Event(Event::Kept { input, replaces }) => {
                    self.shared.pool().add(self.index, input.into_vec(), replaces);
                }
                Heard::Event(Event::Found { input, judgement }) => {
                    self.shared.campaign.store.add_pending(&input)?;
                    self.notify(Notice::Failed { input: input.into_vec(), seen: judgement.into() });
                }
                Heard::Event(Event::Another { input, signature }) => {
                    self.notify(Notice::Suspect { input: input.into_vec(), signature });
                }
                Heard::Event(Event::Hits(hits)) => self.notify(Notice::Hits(hits)),
                Heard::Event(_) | Heard::Quiet => {}
            }
            let now = Instant::now();
            match stopped_at {
                Some(at) if interrupt::requested() && now - at > GRACE => return Ok(None),
                Some(_) => {}
                None if self.shared.stop.load(Relaxed) => {
                    self.worker.send(&Request::Stop);
                    stopped_at = Some(now);
                }
                // A report would change the worker's heap at a time that does not repeat.
                None if now - reported_at > REPORT_EVERY && self.shared.options.runs.is_none() => {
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

    /// Tells the worker what the rest of the run has learned.
    fn share(&mut self) {
        let pool = self.shared.pool();
        let news = pool.news(self.index, &mut self.place);
        if !news.is_empty() {
            self.worker.send(&Request::Share(news));
        }
        if pool.avoid != self.avoid {
            self.avoid.clone_from(&pool.avoid);
            self.worker.send(&Request::Avoid(pool.avoid.clone()));
        }
        self.worker.hanging = self.shared.hanging.load(Relaxed);
    }

    fn notify(&self, notice: Notice) {
        // The clerk is gone only after an error or Ctrl-C, and failing inputs are on disk.
        let _unheard = self.notices.send(notice);
    }

    fn publish_counts(&mut self) {
        let (counts, shared) = (self.worker.counts(), self.shared);
        let pairs =
            [(&counts.compared, &shared.compared), (&counts.inconclusive, &shared.inconclusive)];
        for ((own, total), counted) in pairs.into_iter().zip(&mut self.counted) {
            let now = own.load(Relaxed);
            total.fetch_add(now.saturating_sub(std::mem::replace(counted, now)), Relaxed);
        }
        shared.sides.fetch_or(counts.sides.load(Relaxed), Relaxed);
        shared.edges.fetch_max(counts.edges.load(Relaxed), Relaxed);
    }
}
