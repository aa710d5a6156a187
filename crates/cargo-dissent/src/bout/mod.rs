//! A bout of fuzzing one oracle: fuzzing jobs feed a shared corpus and a triage thread until the time is up.

mod clerk;
mod credit;
mod job;
mod pool;
mod roster;
mod shift;
mod suspects;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use credit::Credit;
use dissent::internal::protocol::{Blob, Literals, Plan};
use dissent::internal::{Case, Limits, fix_addresses};
use pool::Pool;

use crate::build::{Builds, Built};
use crate::cli::{BuildFlags, FuzzFlags};
use crate::engines::{Engine, Ready};
use crate::exit::broken;
use crate::interrupt;
use crate::report::{Fuzzed, Progress, Record};
use crate::seeds::{self, Seeds};
use crate::store::{Counts, Finding, Store};
use crate::workspace::{Oracle, Workspace};

const DEFAULT_MAX_LEN: usize = 4096;
/// The most of the corpus that a kill can cost. It grows fastest at the start, so there the most
/// is a quarter of the time so far.
const CHECKPOINT: Duration = Duration::from_secs(2);
const FIRST_CHECKPOINT: Duration = Duration::from_millis(50);

pub struct Bout<'a> {
    pub oracle: &'a Oracle,
    pub store: Store,
    pub seeds: Seeds,
    pub terms: Terms,
    cases: Vec<Case>,
}

/// How an oracle is fuzzed, by the flags and the settings.
pub struct Terms {
    jobs: Option<NonZeroUsize>,
    max_len: Option<u64>,
    is_sanitized: bool,
    pub limits: Limits,
    /// With none at all, there is only triage.
    pub runs: Option<u64>,
    pub stop_at_first: bool,
}

impl Terms {
    pub fn new(
        workspace: &Workspace,
        oracle: &Oracle,
        flags: &FuzzFlags,
        build: &BuildFlags,
    ) -> Self {
        Self {
            jobs: flags.jobs.or(workspace.config.jobs),
            max_len: flags.max_len.or(workspace.settings(oracle).max_len),
            is_sanitized: build.sanitizer.is_some(),
            limits: workspace.limits(oracle, flags.limits),
            runs: None,
            stop_at_first: false,
        }
    }
}

/// How a bout stands.
pub struct Pulse {
    pub elapsed: Duration,
    pub counts: Counts,
    pub edges: u64,
    pub open: usize,
}

/// What the threads of a run share.
struct Shared<'a> {
    bout: &'a Bout<'a>,
    /// As they were at the start.
    findings: Vec<Finding>,
    built: &'a Built,
    /// The build through which each input of the corpus goes once, if any. Triage then uses it too.
    sanitized: Option<&'a Built>,
    terms: &'a Terms,
    pool: Mutex<Pool>,
    credit: Mutex<Credit>,
    start: Instant,
    deadline: Instant,
    /// Tells the jobs to end.
    stop: AtomicBool,
    compared: AtomicU64,
    inconclusive: AtomicU64,
    /// With programs: the inputs of the other sides, those of the programs, and the new ones that
    /// the programs did not get.
    explored: AtomicU64,
    referred: AtomicU64,
    unreferred: AtomicU64,
    edges: AtomicU64,
    side_edges: [AtomicU32; 64],
    /// The sides that have been compared, one bit each.
    sides: AtomicU64,
    restarts: AtomicU64,
    open: AtomicUsize,
    /// The sides that have been seen to hang, one bit each.
    hanging: AtomicU64,
    /// Whether triage has work waiting.
    backlog: AtomicBool,
    first_finding: OnceLock<Duration>,
}

impl Shared<'_> {
    fn pool(&self) -> std::sync::MutexGuard<'_, Pool> {
        self.pool.lock().expect("a panic in one thread ends the run")
    }

    fn credit(&self) -> std::sync::MutexGuard<'_, Credit> {
        self.credit.lock().expect("a panic in one thread ends the run")
    }

    fn counts(&self) -> Counts {
        Counts {
            compared: self.compared.load(Relaxed),
            inconclusive: self.inconclusive.load(Relaxed),
        }
    }

    /// Stops the other threads if this one has failed.
    fn checked<T>(&self, result: Result<T>) -> Result<T> {
        result.inspect_err(|_| self.stop.store(true, Relaxed)).map_err(broken)
    }
}

impl<'a> Bout<'a> {
    /// Reads all that the oracle has on disk.
    pub fn load(
        workspace: &Workspace,
        oracle: &'a Oracle,
        terms: Terms,
        build: &BuildFlags,
    ) -> Result<Self> {
        let (seeds, cases) = (Seeds::load(&oracle.layout)?, seeds::cases(&oracle.layout)?);
        let store =
            Store::of(workspace, oracle).sanitized(build.sanitizer.or(build.sanitize_corpus));
        let store = store.against(!build.against.is_empty());
        store.rows().map(|_| Self { oracle, store, seeds, terms, cases })
    }

    /// Makes sure that the oracle's programs run, and adds the cases that only it can read.
    pub fn equip(&mut self, builds: &Builds) -> Result<()> {
        self.cases.extend(builds.fuzzed.session(self.terms.limits)?.fixtures()?);
        Ok(())
    }

    pub fn run(
        &self,
        builds: &Builds,
        engines: &[Ready],
        seed: u64,
        budget: Duration,
        on_pulse: &mut dyn FnMut(Pulse) -> Result<()>,
    ) -> Result<Record> {
        let (start, terms) = (Instant::now(), &self.terms);
        let jobs = terms.jobs.map_or_else(thread::available_parallelism, Ok)?.get();
        let plan = self.plan(builds.literals.clone());
        if terms.runs.is_some_and(|runs| runs > 0) {
            fix_addresses();
        }
        let saved = self.seeds.saved.iter().map(|(_, input)| input.clone()).collect();
        let shared = Shared {
            bout: self,
            findings: self.store.findings()?,
            built: &builds.fuzzed,
            sanitized: builds.sanitized.as_ref(),
            credit: Mutex::default(),
            terms,
            pool: Mutex::new(Pool::new(self.store.corpus()?, saved)),
            start,
            deadline: start + budget,
            stop: AtomicBool::new(false),
            compared: AtomicU64::new(0),
            inconclusive: AtomicU64::new(0),
            explored: AtomicU64::new(0),
            referred: AtomicU64::new(0),
            unreferred: AtomicU64::new(0),
            edges: AtomicU64::new(0),
            side_edges: [const { AtomicU32::new(0) }; 64],
            sides: AtomicU64::new(0),
            restarts: AtomicU64::new(0),
            open: AtomicUsize::new(0),
            hanging: AtomicU64::new(0),
            backlog: AtomicBool::new(false),
            first_finding: OnceLock::new(),
        };
        let mut progress =
            (terms.runs != Some(0)).then(|| Progress::new(&self.oracle.label, budget, jobs, seed));
        let lineup =
            |job| roster::lineup(job, jobs, engines.len()).into_iter().map(|at| &engines[at]);
        let lineups: Vec<Vec<&Ready>> = (0..jobs).map(|job| lineup(job).collect()).collect();
        // Only the built-in engine runs the opening inputs.
        let openers = |lineups: &[Vec<&Ready>]| {
            lineups.iter().filter(|it| it[0].engine == Engine::Builtin).count() as u64
        };
        let mut show = |pulse: Pulse| {
            progress
                .iter_mut()
                .for_each(|it| it.update(pulse.counts.compared, pulse.edges, pulse.open));
            on_pulse(pulse)
        };
        let (triaged, fuzzed) = thread::scope(|scope| {
            let (shared, (notices, inbox)) = (&shared, mpsc::channel());
            let clerk = scope.spawn(move || shared.checked(clerk::run(shared, &inbox)));
            let spawn_job = |index: usize| {
                let (notices, mut plan) = (notices.clone(), plan.clone());
                plan.seed =
                    fastrand::Rng::with_seed(seed ^ (index as u64).rotate_right(16)).u64(..);
                plan.opening = Some((openers(&lineups[..index]), openers(&lineups)));
                let lineup = &lineups[index];
                scope.spawn(move || shared.checked(job::run(shared, index, lineup, plan, &notices)))
            };
            let jobs: Vec<_> = (0..jobs).map(spawn_job).collect();
            drop(notices);
            let watched = shared.checked(watch(shared, &mut show, || clerk.is_finished()));
            let ended = jobs.into_iter().try_for_each(|job| job.join().expect("no job panics"));
            (clerk.join().expect("the clerk does not panic"), ended.and(watched))
        });
        drop(progress);
        let corpus = shared.pool().finish(&self.store).map_err(broken);
        let (mut record, (), corpus) = (triaged?, fuzzed?, corpus?);

        let counts = shared.counts();
        if terms.runs != Some(0) {
            self.store.set_last_run(counts).map_err(broken)?;
        }
        self.store.cache_rows();
        record.counts = counts;
        if let count @ 1.. = shared.unreferred.load(Relaxed) {
            record.notes.push(format!(
                "there was no time to judge {count} seed(s) and new input(s) with the programs or at \
                 every cut; later runs do"
            ));
        }
        let contributions = std::mem::take(&mut *shared.credit()).into_list();
        let idle =
            engines.iter().filter(|ready| contributions.iter().all(|it| it.name != ready.engine));
        if !terms.stop_at_first && !interrupt::requested() && engines.len() > 1 {
            record.notes.extend(
                idle.map(|ready| format!("there was no time for a turn of {}", ready.engine)),
            );
        }
        record.fuzzed = Some(Fuzzed {
            engines: contributions,
            seconds: start.elapsed().as_secs_f64(),
            first_finding_seconds: shared.first_finding.get().map(Duration::as_secs_f64),
            seed,
            jobs,
            edges: shared.edges.load(Relaxed),
            corpus,
            open: record.findings.iter().filter(|it| it.is_open()).count(),
            restarts: shared.restarts.load(Relaxed),
            interrupted: interrupt::requested(),
        });
        Ok(record)
    }

    fn plan(&self, literals: Literals) -> Plan {
        // A case that is known to kill the worker would do so at every start.
        let cases = self.cases.iter().filter(|case| !case.expectation.is_fatal());
        let seeds = self.seeds.own.iter().chain(cases.map(|case| &case.input));
        let seeds: Vec<Blob> = seeds.cloned().map(Blob::from).collect();
        let longest = seeds.iter().map(|seed| seed.len()).fold(DEFAULT_MAX_LEN, usize::max);
        Plan {
            max_len: self.terms.max_len.map_or(longest, |len| len as usize),
            runs: self.terms.runs,
            seeds,
            literals,
            ..Plan::default()
        }
    }
}

/// Shows progress, saves the corpus and keeps the time, until `done`.
fn watch(
    shared: &Shared,
    show: &mut dyn FnMut(Pulse) -> Result<()>,
    done: impl Fn() -> bool,
) -> Result<()> {
    // Fuzzing ends this much early if triage is behind.
    let reserve = ((shared.deadline - shared.start) / 20).min(Duration::from_secs(5));
    let mut checkpoint = Instant::now();
    while !done() {
        let now = Instant::now();
        let early = if shared.backlog.load(Relaxed) { reserve } else { Duration::ZERO };
        if now + early >= shared.deadline || interrupt::requested() {
            shared.stop.store(true, Relaxed);
        }
        if now - checkpoint > ((now - shared.start) / 4).clamp(FIRST_CHECKPOINT, CHECKPOINT) {
            shared.pool().checkpoint(&shared.bout.store)?;
            checkpoint = now;
        }
        let (edges, open) = (shared.edges.load(Relaxed), shared.open.load(Relaxed));
        show(Pulse { elapsed: now - shared.start, counts: shared.counts(), edges, open })?;
        thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}
