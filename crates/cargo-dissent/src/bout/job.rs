//! Keeps one fuzzing worker going: restarts it when it dies, and gives each engine its turns.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::time::Instant;

use anyhow::{Context, Result};
use dissent::Outcome;
use dissent::internal::protocol::{Plan, Request};
use dissent::internal::{Fatal, Launch, Worker};

use super::clerk::Notice;
use super::shift::Shift;
use super::{Shared, roster};
use crate::engines::{Engine, Ready, Scratch};

/// How many of the latest fatal inputs are refused. Mutation makes the shortest again and again, and
/// another engine runs its seeds at every start, which may be fatal only once cut or fixed up.
const REMEMBERED_DEATHS: usize = 1024;
pub fn run(
    shared: &Shared,
    index: usize,
    lineup: &[&Ready],
    plan: Plan,
    notices: &Sender<Notice>,
) -> Result<()> {
    let scratch = match lineup.iter().any(|ready| ready.runtime.is_some()) {
        true => Some(Scratch::new(&shared.built.session(shared.terms.limits)?.description, &plan)?),
        false => None,
    };
    let (runs, length) = (plan.runs, roster::turn(shared.deadline - shared.start, lineup.len()));
    let mut job = Job {
        shared,
        index,
        notices,
        plan,
        scratch,
        deaths: VecDeque::new(),
        takes_turns: lineup.len() > 1,
        unreferred: 0,
    };
    // A count of runs is each engine's one turn.
    let turns = lineup.iter().cycle().take(if runs.is_some() { lineup.len() } else { usize::MAX });
    for ready in turns.take_while(|_| !shared.stop.load(Relaxed)) {
        let (start, engine) = (Instant::now(), ready.engine);
        job.plan.runs = runs;
        let turn = job.take_turn(ready, runs.is_none().then(|| start + length));
        shared.credit().of(engine).seconds += start.elapsed().as_secs_f64();
        match engine {
            Engine::Builtin => turn?,
            _ => turn.with_context(|| format!("under {engine}"))?,
        }
    }
    shared.unreferred.fetch_add(job.unreferred, Relaxed);
    Ok(())
}

pub struct Job<'a> {
    pub shared: &'a Shared<'a>,
    pub index: usize,
    notices: &'a Sender<Notice>,
    pub plan: Plan,
    scratch: Option<Scratch>,
    pub deaths: VecDeque<Fatal>,
    /// Whether it has more than one engine.
    pub takes_turns: bool,
    /// The new inputs that its last worker had no time to judge in full.
    unreferred: u64,
}

impl Job<'_> {
    /// Runs an engine until the run is over or, from `end` on, there is reason to start afresh.
    fn take_turn(&mut self, ready: &Ready, end: Option<Instant>) -> Result<()> {
        let shared = self.shared;
        while !shared.stop.load(Relaxed) && self.plan.runs != Some(0) {
            let (place, mut guest) = (shared.pool().brief(&mut self.plan), None);
            let avoid = self.plan.avoid.clone();
            self.plan.avoid.extend(self.deaths.iter().cloned());
            if let Some(scratch) = self.scratch.as_mut().filter(|_| ready.runtime.is_some()) {
                scratch.fill(&self.plan)?;
                guest = ready.guest(scratch, &self.plan);
            }
            let launch = Launch { guest, ..shared.built.launch(shared.terms.limits) };
            let (mut worker, description, _) = Worker::start(&launch)?;
            let (first_opening, stride) = self.plan.opening.unwrap_or_default();
            worker.counts().cursor.store(first_opening, Relaxed);
            worker.send(&Request::Fuzz(self.plan.clone()));
            let mut shift = Shift::new(self, ready.engine, worker, place, avoid);
            let death = shift.supervise(end);
            shift.publish_counts();
            let (cursor, counted) = (shift.worker.counts().cursor.load(Relaxed), shift.runs());
            let unreferred = shift.worker.counts().unreferred.load(Relaxed);
            drop(shift);
            self.unreferred = unreferred;
            // The same seed would walk into the same inputs again.
            self.plan.seed = fastrand::Rng::with_seed(self.plan.seed).u64(..);
            self.plan.opening = self.plan.opening.map(|_| (cursor, stride));
            let Some(death) = death? else { break };

            shared.bout.store.add_pending(&death.input)?;
            shared.pool().mark_fatal(&death.input);
            self.deaths.truncate(REMEMBERED_DEATHS - 1);
            self.deaths.push_front(Fatal::Alone(death.input.clone()));
            shared.compared.fetch_add(1, Relaxed);
            shared.restarts.fetch_add(1, Relaxed);
            if let (Outcome::Timeout { .. }, Some(side)) = (&death.outcome, death.side()) {
                shared.hanging.fetch_or(1 << side, Relaxed);
            }
            shared.credit().of(ready.engine).compared += 1;
            shared.credit().failed(ready.engine, &death.input);
            let seen = death.judgement(&description);
            self.notify(Notice::Failed { input: death.input, seen: seen.into() });
            self.plan.runs = self.plan.runs.map(|runs| runs.saturating_sub(1 + counted));
            if self.takes_turns && end.is_some_and(|end| Instant::now() > end) {
                break;
            }
        }
        Ok(())
    }

    pub fn notify(&self, notice: Notice) {
        // The clerk is gone only after an error or Ctrl-C, and failing inputs are on disk.
        let _unheard = self.notices.send(notice);
    }
}
