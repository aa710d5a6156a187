//! The built-in engine: one worker's loop of choosing, mutating, judging and keeping inputs.

mod avoid;
mod compares;
mod corpus;
pub(crate) mod counters;
mod coverage;
mod mutate;
mod opening;
mod patches;
pub(crate) mod rng;
mod solve;
mod tally;
mod tokens;

use std::io;
use std::sync::atomic::Ordering::Relaxed;

pub use avoid::Fatal;
use corpus::{Corpus, Entry};
pub(crate) use coverage::Coverage;
use mutate::Mutator;
use opening::Opening;
use patches::Patches;
use rng::Rng;
use solve::Yield;
use tally::Tally;
use tokens::Tokens;

use crate::input::Form;
use crate::judge::Judge;
use crate::judgement::Verdict;
use crate::process::board::bump;
use crate::process::protocol::{Blob, Event, Plan, Request};
use crate::process::serve::Link;
use crate::process::system::thread_time;

/// The work that opening inputs get before the first mutation, about a second's worth. Cutting
/// large seeds at every length is quadratic, so what is left then alternates with mutation.
const OPENING_WORK: f64 = 1e9;
/// Counters wrap, so they understate long loops. Above this many nanoseconds a run, the clock
/// gives the cost. Below it, the same seed gives the same inputs.
const CLOCK_THRESHOLD: f64 = 20_000.0;

/// Fuzzes until the supervisor says stop or the plan's runs are done.
pub(crate) fn fuzz(judge: &mut Judge, link: &mut Link, plan: Plan) -> io::Result<()> {
    let coverage = Coverage::new();
    let literals = plan.tokens.into_iter().map(Blob::into_vec).collect();
    let mut engine = Engine {
        form: judge.description.form,
        tokens: Tokens::new(judge.description.tokens.clone(), literals),
        tally: Tally::new(judge.description.rules.len()),
        judge,
        link,
        corpus: Corpus::new(coverage.counters()),
        coverage,
        patches: Patches::new(),
        log: compares::Log::default(),
        avoid: plan.avoid,
        rng: Rng::new(plan.seed),
        max_len: plan.max_len,
        runs_left: u64::MAX,
        use_clock: plan.runs.is_none(),
        spent: Spent::default(),
        patch_yield: Yield::default(),
        mutation_yield: Yield::default(),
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
    let opening = Opening::new(engine.form, plan.max_len, plan.seeds);
    let (mut cursor, mut allowance) = (plan.opening, OPENING_WORK);
    while engine.go_on()? {
        if let Some((next, stride)) = cursor {
            cursor = engine.open(&opening, next, stride, allowance)?.map(|next| (next, stride));
        }
        allowance = engine.take_turn()?;
        engine.link.flush()?;
    }
    engine.tally.report(engine.link)
}

/// Where an input came from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// The supervisor, which has it already.
    Known,
    Opening,
    /// A change to this corpus entry.
    Mutant(usize),
}

/// What the current turn has used.
#[derive(Default)]
struct Spent {
    runs: u32,
    work: f64,
    /// Runs that were disagreements of a known kind.
    stale: u32,
    /// Set to sample the next run's features.
    sample: bool,
}

struct Engine<'a> {
    judge: &'a mut Judge,
    link: &'a mut Link,
    form: Form,
    coverage: Coverage,
    corpus: Corpus,
    tokens: Tokens,
    patches: Patches,
    log: compares::Log,
    tally: Tally,
    avoid: Vec<Fatal>,
    rng: Rng,
    max_len: usize,
    runs_left: u64,
    use_clock: bool,
    spent: Spent,
    patch_yield: Yield,
    mutation_yield: Yield,
    scratch: Vec<u8>,
}

impl Engine<'_> {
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
                        self.try_input(&input, Origin::Known)?;
                    }
                }
                Request::Avoid(avoid) => self.avoid = avoid,
                Request::Report => self.tally.report(self.link)?,
                _ => self.runs_left = 0,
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
        allowance: f64,
    ) -> io::Result<Option<u64>> {
        self.spent = Spent::default();
        while self.spent.work < allowance && self.go_on()? {
            let Some(input) = opening.get(next) else { return Ok(None) };
            next += stride;
            self.link.board.header().cursor.store(next, Relaxed);
            if self.form != Form::Text || str::from_utf8(input).is_ok() {
                self.try_input(input, Origin::Opening)?;
            }
        }
        Ok(Some(next))
    }

    /// Mutates one entry for a while, and returns the work that it took.
    fn take_turn(&mut self) -> io::Result<f64> {
        if self.corpus.entries.is_empty() {
            self.keep(&[], Origin::Opening, Verdict::Inconclusive, 1.0)?;
        }
        let (parent, mutations) = self.corpus.next_turn(&mut self.rng);
        let start = thread_time();
        self.spent = Spent::default();
        let mut input = std::mem::take(&mut self.scratch);
        self.solve_if_due(parent, mutations, &mut input)?;
        let before = self.progress();
        for left in (0..mutations).rev() {
            if !self.go_on()? {
                break;
            }
            let entry = &self.corpus.entries[parent];
            input.clone_from(&entry.input);
            Mutator {
                text: self.form == Form::Text || entry.textual && self.rng.one_in(2),
                input: &mut input,
                rng: &mut self.rng,
                tokens: &self.tokens,
                entries: &self.corpus.entries,
                max_len: self.max_len,
            }
            .mutate();
            self.spent.sample = left == 0;
            self.try_input(&input, Origin::Mutant(parent))?;
        }
        self.scratch = input;
        self.mutation_yield.add(before, self.progress());

        let runs = f64::from(self.spent.runs.max(1));
        let measured = (thread_time() - start).as_nanos() as f64 / runs;
        let slow = self.use_clock && measured > CLOCK_THRESHOLD;
        let entry = &mut self.corpus.entries[parent];
        entry.cost = (entry.cost + if slow { measured } else { self.spent.work / runs }) / 2.0;
        entry.stale = (entry.stale + f64::from(self.spent.stale) / runs) / 2.0;
        Ok(self.spent.work)
    }

    #[inline]
    fn avoids(&self, input: &[u8]) -> bool {
        self.avoid.iter().any(|fatal| fatal.is_in(input))
    }

    /// The edges so far, and the work in this turn.
    fn progress(&self) -> (u64, f64) {
        (self.coverage.edges, self.spent.work)
    }

    /// Judges one input, and returns whether it joined the corpus.
    #[inline]
    fn try_input(&mut self, input: &[u8], origin: Origin) -> io::Result<bool> {
        if self.avoids(input) {
            return Ok(false);
        }
        let header = self.link.board.header();
        self.link.board.begin(input);
        let verdict = self.judge.run(input, false);
        bump(if verdict == Verdict::Inconclusive {
            &header.inconclusive
        } else {
            &header.compared
        });
        self.runs_left = self.runs_left.saturating_sub(1);

        let variety = self.judge.variety();
        let shortens = match origin {
            Origin::Mutant(parent) => Some(parent).filter(|&parent| {
                let entry = &self.corpus.entries[parent];
                input.len() < entry.input.len()
                    && (variety, verdict) == (entry.variety, entry.verdict)
                    && self.coverage.has_all(&entry.features)
            }),
            Origin::Known | Origin::Opening => None,
        };
        if std::mem::take(&mut self.spent.sample) {
            self.coverage.sample(&mut self.corpus.frequency);
        }
        let collected = self.coverage.collect(verdict, variety);
        // In rough nanoseconds: an edge takes about two, and a byte of input or of map far less.
        let cost = (64 + collected.work * 2 + input.len() as u64 / 2) as f64
            + (self.coverage.counters() / 64) as f64;
        self.spent.runs += 1;
        self.spent.work += cost;

        let mut novel = collected.novel;
        if verdict == Verdict::Disagree {
            let first = self.tally.count(self.judge, input, collected.suspect, self.link)?;
            self.spent.stale += u32::from(!first);
            novel |= first;
        }
        for &rule in self.judge.applied_rules() {
            self.tally.rules[rule] += 1;
        }
        self.spent.stale +=
            u32::from(verdict == Verdict::Agree && !self.judge.applied_rules().is_empty());
        if novel {
            self.keep(input, origin, verdict, cost)?;
        } else if let Some(parent) = shortens {
            self.shorten(parent, input)?;
        }
        Ok(novel)
    }

    #[cold]
    fn keep(
        &mut self,
        input: &[u8],
        origin: Origin,
        verdict: Verdict,
        cost: f64,
    ) -> io::Result<()> {
        self.corpus.add(Entry {
            input: input.to_vec(),
            features: self.coverage.fresh.clone(),
            edges: self.coverage.fresh_edges,
            variety: self.judge.variety(),
            verdict,
            textual: mutate::is_textual(input),
            cost,
            stale: f64::from(verdict == Verdict::Disagree),
            turns: 0,
        });
        self.link.board.header().edges.store(self.coverage.edges, Relaxed);
        // Each new set of sides is a new variety, so it comes here.
        self.link.board.header().sides.fetch_or(self.judge.compared_sides(), Relaxed);
        if origin != Origin::Known {
            self.link.send(&Event::Kept { input: input.to_vec().into(), replaces: None })?;
            // The next input may be the worker's last.
            self.link.flush()?;
        }
        counters::clear();
        Ok(())
    }

    /// Puts a shorter input with the same features in an entry's place. Every byte less makes
    /// the mutations of the others likelier.
    #[cold]
    fn shorten(&mut self, parent: usize, input: &[u8]) -> io::Result<()> {
        let entry = &mut self.corpus.entries[parent];
        let longer = std::mem::replace(&mut entry.input, input.to_vec());
        entry.textual = mutate::is_textual(input);
        self.link
            .send(&Event::Kept { input: input.to_vec().into(), replaces: Some(longer.into()) })?;
        counters::clear();
        Ok(())
    }
}
