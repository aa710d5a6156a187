//! The experiments on one failing input: does it repeat, how small can it be, what lies next to it.

use std::time::{Duration, Instant};

use anyhow::Result;
use dissent::internal::{Fatal, Form, GoOn, Relation, mask, signature};
use dissent::{Judgement, Kind, Outcome, Verdict};

use super::Triage;
use super::cause::Evidence;
use crate::store::{Example, Insight};

/// The longest that one input is shrunk, and surveyed. Nearly all take milliseconds.
pub(super) const SHRINK_LIMIT: Duration = Duration::from_secs(5);
const SURVEY_LIMIT: Duration = Duration::from_millis(500);
/// A side that is wrong half the time gives the same answer this often once in a million.
const REPEATS: usize = 20;
/// The time for them where the input would open a signature's first finding, and otherwise.
const REPEAT_LIMITS: [Duration; 2] = [Duration::from_millis(500), Duration::from_millis(3)];

pub(super) enum Confirmation {
    Passes,
    Fails(Judgement),
    /// A disagreement, and what the same input gave another time.
    Flaky(Judgement, Box<Judgement>),
}

/// The sides whose outcomes differ between two judgements of one input.
pub fn unsteady_sides(a: &Judgement, b: &Judgement) -> Vec<String> {
    let same = |a: &Outcome, b: &Outcome| match (a, b) {
        (Outcome::Error(a), Outcome::Error(b)) => mask(a) == mask(b),
        _ => a == b || a.fault().is_some() && a.fault() == b.fault(),
    };
    let changed = a.reports.iter().filter(|report| {
        b.reports
            .iter()
            .any(|other| other.side == report.side && !same(&report.outcome, &other.outcome))
    });
    changed.map(|report| report.side.clone()).collect()
}

impl Triage<'_> {
    /// Judges an input several times. `seen` is what it gave earlier, in another process.
    pub(super) fn confirm(
        &mut self,
        input: &[u8],
        seen: Option<&Judgement>,
    ) -> Result<Confirmation> {
        let (start, first) = (Instant::now(), self.session.judge(input)?);
        let has_peers = !self.ledger.live(&signature(&first, input)).is_empty();
        let limit = REPEAT_LIMITS[usize::from(has_peers)];
        let mut others = Vec::from_iter(seen.cloned());
        // A death has been confirmed alone already, and each more costs a process.
        while (others.is_empty() || others.len() < REPEATS && start.elapsed() < limit)
            && !first.kind().is_some_and(Kind::is_fatal)
        {
            others.push(self.session.judge(input)?);
        }
        let fails = |judgement: &Judgement| judgement.verdict == Verdict::Disagree;
        let changed = |other: &Judgement| {
            fails(other) != fails(&first)
                || fails(other) && !unsteady_sides(&first, other).is_empty()
        };
        Ok(match others.into_iter().find(changed) {
            Some(other) if fails(&first) => Confirmation::Flaky(first, other.into()),
            Some(other) => Confirmation::Flaky(other, first.into()),
            None if fails(&first) => Confirmation::Fails(first),
            None => Confirmation::Passes,
        })
    }

    /// Whether an input fails as an example does, and if so with which judgement.
    fn fails_alike(&mut self, input: &[u8], example: &Example) -> Result<Option<Example>> {
        let judgement = self.session.judge(input)?;
        let same = example.goal().read(&judgement).relation(input) == Relation::Same;
        Ok(same.then(|| Example { input: input.to_vec(), judgement }))
    }

    pub(super) fn shrink(
        &mut self,
        example: &Example,
        polish: bool,
        go_on: GoOn,
    ) -> Result<Example> {
        let start = Instant::now();
        let input = self.session.shrink(&example.input, &example.judgement, polish, &|| {
            go_on() && start.elapsed() < SHRINK_LIMIT
        })?;
        self.shrink_time += start.elapsed();
        let shrunk = if input == example.input { None } else { self.fails_alike(&input, example)? };
        Ok(shrunk.unwrap_or_else(|| example.clone()))
    }

    /// Whether it also fails in a process that has run nothing else.
    pub(super) fn fails_when_fresh(&mut self, example: &Example) -> Result<bool> {
        if example.judgement.kind().is_some_and(Kind::is_fatal) {
            return Ok(true);
        }
        self.session.restart();
        Ok(self.fails_alike(&example.input, example)?.is_some())
    }

    pub(super) fn trace(&mut self, example: &Example) -> Result<Evidence> {
        let fatal = example.judgement.kind().is_some_and(Kind::is_fatal);
        let edges = if fatal { Vec::new() } else { self.session.trace(&example.input)? };
        Ok(Evidence::new(&example.input, &example.judgement, edges))
    }

    pub(super) fn survey(&mut self, example: &Example, go_on: GoOn) -> Result<Insight> {
        let end = Instant::now() + SURVEY_LIMIT;
        let (survey, census) = self
            .session
            .survey(&example.input, &example.judgement, &|| go_on() && Instant::now() < end)?;
        self.background.add_neighbours(&census);
        let nearest = match survey.nearest {
            Some(input) => Some(Example { judgement: self.session.judge(&input)?, input }),
            None => None,
        };
        Ok(Insight { nearest, wild: survey.wild, mends: survey.mends, ..Insight::default() })
    }

    /// Zeroes the bytes that can be anything, so that one cause gives one reproducer.
    pub(super) fn tidy(&mut self, example: &mut Example, insight: &mut Insight) -> Result<()> {
        let mut input = example.input.clone();
        insight.wild.iter().for_each(|&at| input[at] = 0);
        let binary = self.session.description.form == Form::Bytes
            && !dissent::internal::is_printable(&example.input);
        if !binary
            || input == example.input
            || matches!(example.judgement.kind(), Some(Kind::Timeout | Kind::Memory))
        {
            return Ok(());
        }
        // The nearest input must stay one change away, and go on agreeing.
        let mut nearest = insight.nearest.clone();
        if let Some(nearest) = &mut nearest {
            let head = nearest.input.iter().zip(&example.input).take_while(|(a, b)| a == b).count();
            let tail = head + usize::from(nearest.input.len() == input.len());
            nearest.input =
                [&input[..head], &nearest.input[head..tail], &input[head + 1..]].concat();
            nearest.judgement = self.session.judge(&nearest.input)?;
        }
        if nearest.as_ref().is_none_or(|nearest| nearest.judgement.verdict == Verdict::Agree)
            && let Some(tidy) = self.fails_alike(&input, example)?
        {
            (*example, insight.nearest) = (tidy, nearest);
        }
        Ok(())
    }

    /// What the engine should avoid, if the input is fatal.
    pub(super) fn fatal_part(
        &mut self,
        example: &Example,
        wild: &[usize],
    ) -> Result<Option<Fatal>> {
        let len = (0..example.input.len()).rfind(|at| !wild.contains(at)).map_or(0, |at| at + 1);
        if !example.judgement.kind().is_some_and(Kind::is_fatal) {
            return Ok(None);
        }
        let (bytes, goal, limits) =
            (&example.input[..len], example.goal(), self.session.launch.limits);
        self.session.launch.limits = limits.hasty(example.judgement.kind());
        let mut kills = |before: &[u8], after: &[u8]| {
            let input = [before, bytes, after].concat();
            self.session
                .glance(&input, 0)
                .is_ok_and(|it| goal.read(&it).relation(&input) == Relation::Same)
        };
        let [a, b]: [&[u8]; 2] = [b"\0\x01\x02\x03\x04\x05\x06\x07\x08", b"z~Q 9)\x7f\n,y=Y"];
        let fatal = if len == 0 || !kills(b"", a) || !kills(b"", b) {
            Fatal::Alone(example.input.clone())
        } else if kills(b, a) && kills(&a[..3], b) {
            Fatal::Anywhere(bytes.to_vec())
        } else {
            Fatal::First(bytes.to_vec())
        };
        self.session.launch.limits = limits;
        Ok(Some(fatal))
    }
}
