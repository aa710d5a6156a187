//! The supervisor's part in triage. It has the worker shrink and survey, and does so itself, one
//! request for each candidate, where candidates kill the worker.

use std::io;
use std::time::Instant;

use super::board::SHORT_TIMEOUT_SHARE;
use super::protocol::{Blob, Census, Event, Plan, Request};
use super::session::Session;
use crate::fixed_up::{Fixing, shrunk, surveyed};
use crate::judgement::{Judgement, Kind};
use crate::likeness::{Bench, Goal, Relation};
use crate::survey::Survey;
use crate::value::Value;

/// The question whether to go on, which is asked every few milliseconds.
pub type GoOn<'a> = &'a dyn Fn() -> bool;

impl Session {
    /// The smallest input found that fails as `judgement` says that `input` does. Other failures
    /// that turn up go to `strays`. The result of shrinking a timeout or a memory fault needs confirming.
    pub fn shrink(
        &mut self,
        input: &[u8],
        judgement: &Judgement,
        polish: bool,
        go_on: GoOn,
    ) -> io::Result<Vec<u8>> {
        let form = self.description.form;
        let answer = |event| match event {
            Event::Shrunk(shrunk, strays) => Some((shrunk.into_vec(), strays)),
            _ => None,
        };
        let request = Request::Shrink { input: input.to_vec().into(), polish };
        self.explore(input, judgement, go_on, &request, answer, |bench| {
            shrunk(input, form, polish, bench)
        })
    }

    /// Surveys a failing input's neighbours. The census is of those on which the sides agree.
    pub fn survey(
        &mut self,
        input: &[u8],
        judgement: &Judgement,
        go_on: GoOn,
    ) -> io::Result<(Survey, Census)> {
        let form = self.description.form;
        let answer = |event| match event {
            Event::Surveyed(survey, census, strays) => Some(((survey, census), strays)),
            _ => None,
        };
        let remotely =
            |bench: &mut dyn Fixing| (surveyed(input, form, false, bench), Census::default());
        self.explore(
            input,
            judgement,
            go_on,
            &Request::Survey(input.to_vec().into()),
            answer,
            remotely,
        )
    }

    fn explore<T>(
        &mut self,
        input: &[u8],
        judgement: &Judgement,
        go_on: GoOn,
        request: &Request,
        answer: impl FnMut(Event) -> Option<(T, Vec<(Blob, Judgement)>)>,
        remotely: impl FnOnce(&mut dyn Fixing) -> T,
    ) -> io::Result<T> {
        let (limits, kind) = (self.launch.limits, judgement.kind());
        if !kind.is_some_and(Kind::is_fatal) {
            let start = Instant::now();
            self.glance(input, 0)?;
            let patience = start.elapsed() * 10;
            self.launch.limits.timeout =
                patience.clamp(limits.timeout / SHORT_TIMEOUT_SHARE, limits.timeout);
        }
        self.launch.limits = self.launch.limits.hasty(kind);
        let explored = (|| {
            if !kind.is_some_and(Kind::is_fatal) {
                match self.ask(request, go_on, answer)? {
                    Ok((result, strays)) => {
                        self.strays.extend(strays);
                        return Ok(result);
                    }
                    Err((death, _)) => self
                        .strays
                        .push((death.input.clone().into(), death.judgement(&self.description))),
                }
            }
            let mut bench =
                Remote { session: self, goal: Goal::new(judgement, input), go_on, failure: None };
            let result = remotely(&mut bench);
            bench.failure.map_or(Ok(result), Err)
        })();
        self.launch.limits = limits;
        explored
    }

    /// Varied inputs like these, from up to `runs` mutations whose failures are ignored.
    pub fn vary(&mut self, inputs: Vec<Blob>, runs: u64, go_on: GoOn) -> io::Result<Vec<Vec<u8>>> {
        let max_len = inputs.iter().map(|input| input.len()).fold(64, usize::max);
        let plan = Plan { max_len, runs: Some(runs), corpus: inputs, ..Plan::default() };
        let (limits, mut kept) = (self.launch.limits, Vec::new());
        self.launch.limits = limits.hasty(Some(Kind::Timeout)).hasty(Some(Kind::Memory));
        let ended = self.ask(&Request::Fuzz(plan), go_on, |event| {
            if let Event::Kept { input, replaces: None, .. } = &event {
                kept.push(input.to_vec());
            }
            matches!(event, Event::Stopped).then_some(())
        });
        self.launch.limits = limits;
        self.restart();
        ended.map(|_even_by_death| kept)
    }

    /// A judgement from one try, so after a death it holds only that.
    pub fn glance(&mut self, input: &[u8], left_out: u64) -> io::Result<Judgement> {
        Ok(self
            .try_judge(input, left_out)?
            .unwrap_or_else(|death| death.judgement(&self.description)))
    }

    /// The edges that each side reaches on an input, or none if it kills the worker.
    pub fn trace(&mut self, input: &[u8]) -> io::Result<Vec<Vec<u32>>> {
        let traced =
            self.ask(&Request::Trace(input.to_vec().into()), &|| true, |event| match event {
                Event::Traced(edges) => Some(edges),
                _ => None,
            })?;
        Ok(traced.unwrap_or_default())
    }

    /// Counts the edges of those inputs on which the sides agree. A death voids the count.
    pub fn census(&mut self, inputs: &[Vec<u8>]) -> io::Result<Census> {
        let request = Request::Census(inputs.iter().cloned().map(Blob::from).collect());
        let counted = self.ask(&request, &|| true, |event| match event {
            Event::Counted(census) => Some(census),
            _ => None,
        })?;
        Ok(counted.unwrap_or_default())
    }

    /// Where these edges are in the binary.
    pub fn addresses(&mut self, edges: Vec<u32>) -> io::Result<Vec<u64>> {
        let located = self.ask(&Request::Addresses(edges), &|| true, |event| match event {
            Event::Addresses(addresses) => Some(addresses),
            _ => None,
        })?;
        Ok(located.unwrap_or_default())
    }
}

struct Remote<'a> {
    session: &'a mut Session,
    goal: Goal,
    go_on: GoOn<'a>,
    failure: Option<io::Error>,
}

impl Remote<'_> {
    fn glance(&mut self, input: &[u8], left_out: u64) -> Option<Judgement> {
        let judged = (self.go_on)().then(|| self.session.glance(input, left_out))?;
        judged.map_err(|error| self.failure = Some(error)).ok()
    }
}

impl Fixing for Remote<'_> {
    fn has_fix_up(&self) -> bool {
        self.session.description.fixes_up
    }

    fn fixed_up(&mut self, input: &[u8]) -> Option<Vec<u8>> {
        let request = Request::FixUp(input.to_vec().into());
        let fixed = self.session.ask(&request, &|| true, |event| match event {
            Event::FixedUp(input) => Some(input.into_vec()),
            _ => None,
        });
        fixed.map_err(|error| self.failure = Some(error)).ok()?.ok()
    }
}

impl Bench for Remote<'_> {
    fn relation(&mut self, input: &[u8]) -> Option<Relation> {
        let judgement = self.glance(input, 0)?;
        let relation = self.goal.read(&judgement).relation(input);
        if relation == Relation::Different {
            self.session.strays.push((input.to_vec().into(), judgement));
        }
        Some(relation)
    }

    fn decode(&mut self, input: &[u8]) -> Option<Option<Value>> {
        Some(self.glance(input, u64::MAX)?.decoded)
    }
}
