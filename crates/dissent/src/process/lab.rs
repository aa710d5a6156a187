//! The worker's part in triage: shrinking, surveying and tracing at in-process speed.

use std::collections::{HashMap, HashSet};
use std::io;

use super::protocol::{Blob, Census, Event, Stray};
use super::serve::Link;
use crate::engine::counters;
use crate::fixed_up::{Fixing, shrunk, surveyed};
use crate::judge::Judge;
use crate::judgement::{Kind, Verdict};
use crate::likeness::{Bench, Goal, Reading, Relation};
use crate::signature::signature;

use crate::value::Value;

/// Judges candidates in this process, until the supervisor sends anything.
pub(super) struct Lab<'a> {
    judge: &'a mut Judge,
    link: &'a Link,
    goal: Goal,
    /// By the fingerprint of the outcomes, since most candidates repeat another's.
    readings: HashMap<u64, Reading>,
    strays: Vec<Stray>,
    signatures: HashSet<String>,
    /// While surveying, the edges of the agreeing candidates.
    census: Option<Tallies>,
    /// Of the fix-up.
    failure: Option<io::Error>,
}

impl<'a> Lab<'a> {
    pub fn new(judge: &'a mut Judge, link: &'a Link, input: &[u8]) -> Self {
        link.board.begin(input);
        let goal = Goal::new(&judge.judge(input), input);
        let (readings, strays, signatures) = Default::default();
        Self { judge, link, goal, readings, strays, signatures, census: None, failure: None }
    }

    pub fn shrink(mut self, input: &[u8], polish: bool) -> io::Result<Event> {
        let input = shrunk(input, self.judge.description.form, polish, &mut self);
        self.failure.map_or(Ok(Event::Shrunk(input.into(), self.strays)), Err)
    }

    pub fn survey(mut self, input: &[u8]) -> io::Result<Event> {
        self.census = Some(Tallies::new());
        let survey = surveyed(input, self.judge.description.form, true, &mut self);
        // Arbitrary changes are fuzzing, and their mismatches are the engine's to find.
        self.strays.retain(|stray| stray.1.kind() > Some(Kind::Mismatch));
        let census = self.census.map(Tallies::finish).unwrap_or_default();
        self.failure.map_or(Ok(Event::Surveyed(survey, census, self.strays)), Err)
    }
}

impl Fixing for Lab<'_> {
    fn has_fix_up(&self) -> bool {
        self.judge.description.fixes_up
    }

    fn fixed_up(&mut self, input: &[u8]) -> Option<Vec<u8>> {
        let mut input = input.to_vec();
        let fixed = self.judge.fix_up(self.link.board, &mut input);
        fixed.map_err(|error| self.failure = Some(error)).ok().map(|()| input)
    }
}

impl Bench for Lab<'_> {
    fn relation(&mut self, input: &[u8]) -> Option<Relation> {
        if self.link.has_mail() {
            return None;
        }
        self.link.board.begin(input);
        if self.census.is_some() {
            counters::clear();
        }
        let verdict = self.judge.run(input, self.census.is_some());
        if let Some(census) = &mut self.census {
            census.add(self.judge, verdict);
        } else if verdict != Verdict::Disagree {
            return Some(Relation::Neither);
        }
        let reading = self.readings.entry(self.judge.fingerprint()).or_insert_with(|| {
            let judgement = self.judge.judgement();
            let reading = self.goal.read(&judgement);
            if reading.relation(input) == Relation::Different
                && self.signatures.insert(signature(&judgement, input))
            {
                self.strays.push((input.to_vec().into(), judgement));
            }
            reading
        });
        Some(reading.relation(input))
    }

    fn decode(&mut self, input: &[u8]) -> Option<Option<Value>> {
        self.link.board.begin(input);
        (!self.link.has_mail()).then(|| self.judge.decode(input))
    }
}

/// The edges that each side reaches when it runs alone.
pub(super) fn trace(judge: &mut Judge, link: &Link, input: &[u8]) -> Vec<Vec<u32>> {
    let sides = 0..judge.description.sides.len();
    let alone = |side: usize| {
        link.board.begin(input);
        counters::clear();
        judge.run_alone(side, input, |_| {});
        let mut edges = Vec::new();
        counters::for_each(|edge, _| edges.push(edge as u32));
        edges
    };
    sides.map(alone).collect()
}

/// Counts the edges of those inputs on which the sides agree.
pub(super) fn census(judge: &mut Judge, link: &Link, inputs: &[Blob]) -> Census {
    let mut tallies = Tallies::new();
    // A whole corpus would take a slow program minutes.
    judge.set_quick(true);
    for input in inputs {
        link.board.begin(input);
        counters::clear();
        let verdict = judge.run(input, false);
        tallies.add(judge, verdict);
    }
    judge.set_quick(false);
    tallies.finish()
}

/// A census being taken.
struct Tallies {
    inputs: [u32; 2],
    edges: Vec<[u32; 2]>,
}

impl Tallies {
    fn new() -> Self {
        Self { inputs: [0; 2], edges: vec![[0; 2]; counters::len()] }
    }

    fn add(&mut self, judge: &Judge, verdict: Verdict) {
        if verdict == Verdict::Agree {
            let column = usize::from(!judge.accepted());
            self.inputs[column] += 1;
            counters::for_each(|edge, _| self.edges[edge][column] += 1);
        }
    }

    fn finish(self) -> Census {
        let edges = (0..).zip(self.edges).filter(|&(_, counts)| counts != [0; 2]);
        Census { inputs: self.inputs, edges: edges.collect() }
    }
}
