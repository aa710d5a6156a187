//! Judges inputs in a worker that is restarted as often as it dies, so that a death is an outcome.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::death::Death;
use super::launch::Launch;
use super::protocol::{Blob, Description, Event, Request, Sieve, Stray, Swept};
use super::worker::{Heard, Worker};
use crate::case::Case;
use crate::input::Form;
use crate::judgement::{Judgement, Kind};
use crate::program::json::JSON_MARK;
use crate::setting::Setting;

/// Inputs per request. A death repeats the part of its batch before it.
const BATCH: usize = 256;
const BATCH_BYTES: usize = 1 << 20;

/// The ticks that a request is given once it is to be abandoned.
const PATIENCE: u32 = 10;

fn hash(input: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(input)
}

pub struct Session {
    pub launch: Launch,
    worker: Option<Worker>,
    pub description: Description,
    /// How many coverage counters the binary has.
    pub counters: usize,
    /// Once this is true, a call that the worker is slow to answer fails as interrupted.
    pub abandon: fn() -> bool,
    /// Other failures that shrinking and surveying met, for the caller to take.
    pub strays: Vec<Stray>,
    /// The programs that are not installed, one bit each.
    pub(super) absent: u64,
    /// The hash of the input that last killed a worker.
    deadly: Option<u64>,
    /// The hangs that have been waited out, by the hash of the input and the limit.
    hangs: HashMap<(u64, Duration), Judgement>,
}

impl Session {
    pub fn start(launch: Launch) -> io::Result<Self> {
        let (worker, description, counters) = Worker::start(&launch)?;
        Ok(Self {
            launch,
            worker: Some(worker),
            description,
            counters,
            abandon: || false,
            strays: Vec::new(),
            absent: 0,
            deadly: None,
            hangs: HashMap::new(),
        })
    }

    /// Sends a request and hears events until `answer` takes one. A death comes with the cursor.
    /// Once `go_on` is false, the worker is asked to stop.
    pub(crate) fn ask<T>(
        &mut self,
        request: &Request,
        go_on: &dyn Fn() -> bool,
        mut answer: impl FnMut(Event) -> Option<T>,
    ) -> io::Result<Result<T, (Death, usize)>> {
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => Worker::start(&self.launch)?.0,
        };
        worker.counts().set_limits(self.launch.limits.timeout, self.launch.limits.memory);
        worker.send(request);
        let (mut patience, mut stopping) = (PATIENCE, false);
        while patience > 0 {
            if !stopping && !go_on() {
                worker.send(&Request::Stop);
                stopping = true;
            }
            match worker.listen()? {
                Heard::Event(event) => {
                    if let Some(answer) = answer(event) {
                        self.worker = Some(worker);
                        return Ok(Ok(answer));
                    }
                }
                Heard::Quiet => patience -= u32::from((self.abandon)()),
                Heard::Died(death) => {
                    self.deadly = Some(hash(&death.input));
                    return Ok(Err((death, worker.counts().cursor.load(Relaxed) as usize)));
                }
            }
        }
        Err(io::ErrorKind::Interrupted.into())
    }

    /// How many inputs the current worker has compared while fuzzing.
    pub(crate) fn compared(&self) -> u64 {
        self.worker.as_ref().map_or(0, |worker| worker.counts().compared.load(Relaxed))
    }

    /// Lets the worker end by itself, and returns whether it did so in time.
    pub fn close(mut self, limit: Duration) -> bool {
        self.worker.take().is_some_and(|worker| worker.close(limit))
    }

    /// Ends the worker, so that the next input meets a fresh process.
    pub fn restart(&mut self) {
        self.worker = None;
    }

    pub(super) fn try_judge(
        &mut self,
        input: &[u8],
        left_out: u64,
    ) -> io::Result<Result<Judgement, Death>> {
        let request = Request::Judge { input: input.to_vec().into(), left_out };
        let judged = self.ask(&request, &|| true, |event| match event {
            Event::Judged(judgement) => Some(judgement),
            _ => None,
        })?;
        Ok(judged.map_err(|(death, _)| death))
    }

    /// Every side's outcome. A side that kills the worker is left out of the next try, so the
    /// others still answer.
    pub fn judge(&mut self, input: &[u8]) -> io::Result<Judgement> {
        let key = (hash(input), self.launch.limits.timeout);
        if let Some(judgement) = self.hangs.get(&key) {
            return Ok(judgement.clone());
        }
        if self.deadly == Some(key.0) {
            self.restart();
        }
        let (mut faults, mut left_out, mut unexplained) = (Vec::new(), self.absent, false);
        loop {
            let used = self.worker.as_ref().is_some_and(Worker::has_run);
            let death = match self.try_judge(input, left_out)? {
                Ok(mut judgement) => {
                    faults.into_iter().for_each(|(side, fault)| judgement.add_fault(side, fault));
                    if judgement.kind() == Some(Kind::Timeout) {
                        self.hangs.insert(key, judgement.clone());
                    }
                    return Ok(judgement);
                }
                Err(death) => death,
            };
            match death.side().filter(|&side| side < self.description.sides.len()) {
                // Earlier inputs may have leaked or corrupted memory, so only a death alone counts.
                _ if used => {}
                Some(side) if left_out >> side & 1 == 0 => {
                    left_out |= 1 << side;
                    faults.push((side, death.outcome));
                }
                None if death.in_user_code() => return Ok(death.judgement(&self.description)),
                _ if !std::mem::replace(&mut unexplained, true) => {}
                _ => {
                    let message = format!("the worker dies outside any side: {:?}", death.outcome);
                    return Err(io::Error::other(message));
                }
            }
        }
    }

    /// The setting that a case needs and this build has off, if any.
    pub fn lack(&self, case: &Case) -> Option<Setting> {
        case.needs.filter(|setting| self.description.lacks.contains(setting))
    }

    /// Judges a case's input under the limits that it asks for.
    pub fn judge_case(&mut self, case: &Case) -> io::Result<Judgement> {
        if case.input.starts_with(JSON_MARK) && self.description.form != Form::Typed {
            let file = case.path.display();
            return Err(io::Error::other(format!(
                "{file}: `json` is for typed oracles: use `text`"
            )));
        }
        if case.timeout_ms.is_some() {
            self.restart();
        }
        let limits = self.launch.limits;
        self.launch.limits.timeout = case.timeout_ms.map_or(limits.timeout, Duration::from_millis);
        self.launch.limits.memory =
            case.memory_mib.map_or(limits.memory, |mib| mib.saturating_mul(1 << 20));
        let judged = self.judge(&case.input);
        self.launch.limits = limits;
        judged
    }

    /// Judges many inputs in order, calling `each` with an input's index and result.
    pub fn sweep(
        &mut self,
        inputs: &[impl AsRef<[u8]>],
        sieve: Sieve,
        mut each: impl FnMut(usize, Swept),
    ) -> io::Result<()> {
        let (mut done, mut fatal) = (0, None);
        while done < inputs.len() {
            if fatal.take_if(|at| *at == done).is_some() {
                let judgement = Some(self.judge(inputs[done].as_ref())?);
                let judgement = judgement.filter(|it| it.verdict != crate::Verdict::Agree);
                each(
                    done,
                    Swept { judgement, novel: false, groups: Vec::new(), rules: Vec::new() },
                );
                done += 1;
                continue;
            }
            let mut bytes = 0;
            let batch = inputs[done..fatal.unwrap_or(inputs.len())].iter().take(BATCH);
            let batch = batch.map(AsRef::as_ref).take_while(|input| {
                bytes += input.len();
                bytes - input.len() < BATCH_BYTES
            });
            let batch: Vec<Blob> = batch.map(|input| input.to_vec().into()).collect();
            let last = batch.len() - 1;
            let swept =
                self.ask(
                    &Request::Sweep { inputs: batch, sieve },
                    &|| true,
                    |event| match event {
                        Event::Swept(results) => Some(results),
                        _ => None,
                    },
                )?;
            match swept {
                Ok(results) => {
                    for result in results {
                        each(done, result);
                        done += 1;
                    }
                }
                Err((_, cursor)) => fatal = Some(done + cursor.min(last)),
            }
        }
        Ok(())
    }

    /// Forgets the coverage of earlier sweeps.
    pub fn forget(&mut self) {
        if let Some(worker) = &mut self.worker {
            worker.send(&Request::Forget);
        }
    }
}
