//! The built-in engine: one worker's loop of making, judging and keeping inputs. Its time goes in
//! short turns, each to one [`Way`] of making them.

mod avoid;
#[cfg(dissent_engine)]
mod blocks;
mod climb;
pub(crate) mod compares;
mod corpus;
pub(crate) mod counters;
mod coverage;
mod excursion;
mod explore;
mod front;
mod generate;
#[cfg(dissent_engine)]
pub(crate) mod guest;
mod lull;
mod mutate;
mod opening;
mod parting;
mod pass;
mod patches;
mod reach;
mod referrals;
pub(crate) mod rng;
mod shares;
mod slopes;
mod solve;
mod study;
mod tally;
mod tidy;
mod tokens;
mod trial;
mod tries;

use std::io;
use std::sync::atomic::Ordering::Relaxed;

pub use avoid::Fatal;
use climb::Climb;
use corpus::Corpus;
pub(crate) use coverage::Coverage;
use excursion::Excursions;
use front::{Fronts, Place};
use opening::Opening;
use parting::Partings;
use reach::Reach;
use referrals::Referrals;
use rng::Rng;
use shares::{Shares, Way};
use tally::Tally;
use tokens::Tokens;
use trial::Origin;

use crate::input::Form;
use crate::judge::Judge;
use crate::process::protocol::{Blob, Plan, Request};
use crate::process::serve::Link;
use crate::process::system::thread_time;

/// The work that opening inputs get before the first mutation, a fifth of a second's worth. Cutting
/// large seeds at every length is quadratic, so what is left then gets a fifth of the time.
const OPENING_WORK: f64 = 2e8;
/// A long run is charged this many times its work.
const LONG_RUN_CHARGE: f64 = 4.0;
/// The work whose new inputs a death can cost.
const FLUSH_WORK: f64 = 2e6;
/// The runs that a new entry takes when climbing and excursions get their whole shares.
const CLIMB_LULL: f64 = 1000.0;
const STRAY_LULL: f64 = 2000.0;
/// Counters wrap, so they understate long loops. Above this many nanoseconds a run, the clock
/// gives the cost. Below it, the same seed gives the same inputs.
const CLOCK_THRESHOLD: f64 = 5_000.0;

/// Fuzzes until the supervisor says stop or the plan's runs are done.
pub(crate) fn fuzz(judge: &mut Judge, link: &mut Link, mut plan: Plan) -> io::Result<()> {
    let mut engine = Engine::start(judge, link, &mut plan)?;
    let opening = Opening::new(engine.form, plan.max_len, plan.seeds);
    let (mut cursor, mut allowance, mut unsent) = (plan.opening, OPENING_WORK, 0.0);
    while engine.go_on()? {
        if let Some((next, stride)) = cursor {
            cursor =
                engine.open(&opening, next, stride, &mut allowance)?.map(|next| (next, stride));
        }
        let work = engine.take_turn()?;
        engine.refer()?;
        (allowance, unsent) = (allowance + work / 4.0, unsent + work);
        if unsent > FLUSH_WORK {
            unsent = 0.0;
            engine.link.flush()?;
        }
    }
    engine.end()
}

/// What the current turn has used.
#[derive(Clone, Copy, Default)]
struct Spent {
    runs: u32,
    /// In rough nanoseconds, from the counters.
    work: f64,
    /// Runs that were disagreements of a known kind, and hits of rules.
    noisy: u32,
    explained: u32,
}

struct Engine<'a> {
    judge: &'a mut Judge,
    link: &'a mut Link,
    form: Form,
    fronts: Fronts,
    partings: Partings,
    reaches: Vec<Reach>,
    excursions: Excursions,
    /// The bytes from which the oracle's generator made inputs of the corpus.
    recipes: Corpus,
    /// The most bytes that it has read.
    longest_recipe: usize,
    tokens: Tokens,
    climb: Option<Climb>,
    log: compares::Log,
    tally: Tally,
    referrals: Option<Box<Referrals>>,
    avoid: Vec<Fatal>,
    rng: Rng,
    max_len: usize,
    runs_left: u64,
    uses_clock: bool,
    /// Whether the supervisor has ended the run.
    was_stopped: bool,
    spent: Spent,
    shares: Shares,
    /// The sum of the last input's counts, which tells most paths apart.
    last_work: u64,
    /// How many new inputs the supervisor has been sent.
    sent: u64,
    batch: Vec<Vec<u8>>,
    scratch: Vec<u8>,
}

impl<'a> Engine<'a> {
    /// Takes what it needs from the plan, and runs the inputs that are known already.
    fn start(judge: &'a mut Judge, link: &'a mut Link, plan: &mut Plan) -> io::Result<Self> {
        judge.set_quick(true);
        let mut engine = Self {
            referrals: Referrals::new(judge, plan),
            was_stopped: false,
            form: judge.description.form,
            tokens: Tokens::new(
                judge.description.tokens.clone(),
                std::mem::take(&mut plan.literals),
            ),
            tally: Tally::new(judge.description.rules.len()),
            judge,
            link,
            fronts: Fronts::new(),
            partings: Partings::default(),
            reaches: Vec::new(),
            excursions: Excursions::default(),
            recipes: Corpus::new(counters::len()),
            longest_recipe: 0,
            climb: None,
            log: compares::Log::default(),
            avoid: std::mem::take(&mut plan.avoid),
            rng: Rng::new(plan.seed),
            max_len: plan.max_len,
            runs_left: u64::MAX,
            uses_clock: plan.runs.is_none(),
            spent: Spent::default(),
            shares: Shares::default(),
            last_work: 0,
            sent: 0,
            batch: Vec::new(),
            scratch: Vec::new(),
        };
        counters::clear();
        let mut known: Vec<&Blob> = plan.seeds.iter().chain(&plan.corpus).collect();
        known.sort_by_key(|input| input.len());
        for input in known {
            if !engine.go_on()? {
                break;
            }
            engine.try_input(input, Origin::Known)?;
        }
        engine.runs_left = engine.runs_left.min(plan.runs.unwrap_or(u64::MAX));
        Ok(engine)
    }

    fn end(&mut self) -> io::Result<()> {
        self.refer_the_rest()?;
        self.tally.report(self.link)
    }

    /// Answers the supervisor, and returns whether to run another input.
    #[inline]
    fn go_on(&mut self) -> io::Result<bool> {
        if self.link.has_mail() {
            self.read_mail()?;
        }
        Ok(self.runs_left > 0)
    }

    #[cold]
    fn read_mail(&mut self) -> io::Result<()> {
        while self.link.has_mail() && self.runs_left > 0 {
            let request = self.link.receive()?;
            counters::clear();
            match request {
                Request::Share(inputs) => {
                    for input in inputs {
                        if !self.try_input(&input, Origin::Known)? {
                            self.referrals.iter_mut().for_each(|it| it.shared(&input));
                        }
                    }
                }
                Request::Avoid(avoid) => self.avoid = avoid,
                Request::Report => self.tally.report(self.link)?,
                _ => (self.runs_left, self.was_stopped) = (0, true),
            }
        }
        counters::clear();
        Ok(())
    }

    /// Runs opening inputs up to an allowance of work. Returns the next one's number, if any.
    fn open(
        &mut self,
        opening: &Opening,
        mut next: u64,
        stride: u64,
        allowance: &mut f64,
    ) -> io::Result<Option<u64>> {
        while *allowance > 0.0 && self.go_on()? {
            let Some(input) = opening.get(next) else { return Ok(None) };
            let urgent = next < opening.urgent;
            next += stride;
            self.link.board.header().cursor.store(next, Relaxed);
            if self.form != Form::Text || str::from_utf8(input).is_ok() {
                let ((), work) =
                    self.timed(|this| this.try_input(input, Origin::Fresh(Place::Home)).map(drop))?;
                *allowance = if urgent { *allowance - work } else { -work * LONG_RUN_CHARGE };
            }
        }
        Ok(Some(next))
    }

    /// Also returns the work that `code` took, by the clock if its runs were slow.
    fn timed<R>(&mut self, code: impl FnOnce(&mut Self) -> io::Result<R>) -> io::Result<(R, f64)> {
        let (start, Spent { runs, work, .. }) = (self.uses_clock.then(thread_time), self.spent);
        let result = code(self)?;
        let (runs, work) = (f64::from(self.spent.runs - runs), self.spent.work - work);
        let measured = start.map(|start| (thread_time() - start).as_nanos() as f64);
        let slow = |&time: &f64| time > CLOCK_THRESHOLD * (runs + 8.0);
        Ok((result, measured.filter(slow).unwrap_or(work)))
    }

    /// Makes inputs in one way for a while, and returns the work that it took.
    fn take_turn(&mut self) -> io::Result<f64> {
        self.fronts[Place::Home].ensure_entry();
        let (lull, covered) = (&self.fronts[Place::Home].lull, f64::from(counters::len() > 0));
        let way = self.shares.next(|way| match way {
            Way::Explore => 1.0,
            Way::Part => self.partings.worth(&self.fronts[Place::Parted]),
            Way::Stray => covered * (lull.depth(STRAY_LULL).powi(2) - 0.01).max(0.0),
            Way::Generate => f64::from(self.judge.makers.generator.is_some()),
            Way::Climb => covered * lull.depth(CLIMB_LULL),
        });
        let place = match way {
            Way::Part => Place::Parted,
            Way::Stray => Place::Away,
            Way::Explore | Way::Generate | Way::Climb => Place::Home,
        };
        let (finds, mut input) =
            (self.fronts[place].coverage.finds, std::mem::take(&mut self.scratch));
        self.spent = Spent::default();
        let (parent, cost) = self.timed(|this| match way {
            Way::Explore => this.explore(place, &mut input).map(Some),
            Way::Part => this.part(&mut input),
            Way::Stray => this.stray(&mut input),
            Way::Generate => this.generate(&mut input),
            Way::Climb => this.climb(&mut input).map(|()| None),
        })?;
        self.scratch = input;
        let runs = f64::from(self.spent.runs.max(1));
        self.shares.charge(way, self.fronts[place].coverage.finds.saturating_sub(finds), cost);
        if let Some(parent) = parent {
            let corpus = if way == Way::Generate {
                &mut self.recipes
            } else {
                &mut self.fronts[place].corpus
            };
            let Spent { noisy, explained, .. } = self.spent;
            let share = |count: u32| (f64::from(count) / runs).min(1.0);
            corpus.entries[parent].learn(cost / runs, share(noisy + explained), share(noisy));
        }
        Ok(cost)
    }
}
