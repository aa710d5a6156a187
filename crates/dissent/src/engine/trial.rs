//! Judges one input, counts it, and keeps it if it is new.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use super::compares::{self, Sight, Site};
use super::front::{Parent, Place, Run};
use super::mutate::cut_to;
use super::{Engine, counters};
use crate::input::Form;
use crate::judgement::Verdict;
use crate::process::board::bump;
use crate::process::protocol::Event;

/// One mutant in this many is not fixed up, so that the sides' own checks are compared too.
pub(super) const UNFIXED: usize = 16;
/// A worker passes on this many new inputs at once, since the next input may be its last. After
/// that it is likely to live, and waking the supervisor for each would cost more than finding it.
const URGENT: u64 = 256;

/// Where an input came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// The supervisor, which has it already.
    Known,
    /// No entry. It is for this front.
    Fresh(Place),
    Mutant(Parent),
}

impl Origin {
    /// The front whose coverage is read, and the parent if it is there. Partings have been offered
    /// their inputs by then.
    #[inline]
    fn destination(self) -> (Place, Option<usize>) {
        match self {
            Self::Known | Self::Mutant(Parent { place: Place::Parted, .. }) => (Place::Home, None),
            Self::Fresh(place) => (place, None),
            Self::Mutant(Parent { place, index }) => (place, Some(index)),
        }
    }
}

impl Engine<'_> {
    #[inline]
    pub(super) fn avoids(&self, input: &[u8]) -> bool {
        self.avoid.iter().any(|fatal| fatal.is_in(input))
    }

    /// Finishes and judges a mutant, and returns whether it was kept.
    #[inline]
    pub(super) fn try_mutant(&mut self, input: &mut Vec<u8>, parent: Parent) -> io::Result<bool> {
        self.finish(input, parent.place)?;
        self.try_input(input, Origin::Mutant(parent))
    }

    /// The last changes to an input that the engine made.
    #[inline]
    pub(super) fn finish(&mut self, input: &mut Vec<u8>, place: Place) -> io::Result<()> {
        if place == Place::Away {
            self.hold_prefix(input);
        }
        if self.judge.description.fixes_up && !self.rng.one_in(UNFIXED) {
            self.judge.fix_up(self.link.board, input)?;
            counters::clear();
        }
        // A fix-up can lengthen an input, and a seed can be longer than the limit.
        if input.len() > self.max_len {
            cut_to(input, self.max_len, self.form == Form::Text);
        }
        Ok(())
    }

    /// Judges an input as it is, and returns whether it was kept.
    #[inline]
    pub(super) fn try_input(&mut self, input: &[u8], origin: Origin) -> io::Result<bool> {
        if self.avoids(input) {
            return Ok(false);
        }
        let run = match origin {
            Origin::Mutant(Parent { place: Place::Parted, index }) => {
                self.run_parted(input, Some(index)).0
            }
            _ => self.run(input),
        };
        self.count(run);
        self.weigh(run, origin, true)
    }

    /// Finishes and judges a mutant while watching some comparisons. Returns whether it ran.
    pub(super) fn try_watched(
        &mut self,
        input: &mut Vec<u8>,
        parent: Parent,
        sites: &[Site],
        sights: &mut [Sight],
    ) -> io::Result<bool> {
        self.finish(input, parent.place)?;
        if self.avoids(input) {
            return Ok(false);
        }
        let (run, before) = (compares::watch(sites, sights, || self.run(input)), self.spent.work);
        self.count(run);
        self.weigh(run, Origin::Mutant(parent), true)?; // The callbacks about double the time.
        self.spent.work += self.spent.work - before;
        Ok(true)
    }

    #[inline]
    pub(super) fn run<'a>(&mut self, input: &'a [u8]) -> Run<'a> {
        self.link.board.begin(input);
        Run { input, verdict: self.judge.run(input, false), variety: self.judge.variety() }
    }

    /// Counts the input that was just judged.
    #[inline]
    pub(super) fn count(&mut self, Run { input, verdict, .. }: Run) {
        let header = self.link.board.header();
        if self.referrals.is_none() || self.count_quick(input) {
            bump(if verdict == Verdict::Inconclusive {
                &header.inconclusive
            } else {
                &header.compared
            });
        }
        self.runs_left = self.runs_left.saturating_sub(1);
        self.spent.runs += 1;
        for &rule in self.judge.applied_rules() {
            self.tally.rules[rule] += 1;
            self.spent.explained += u32::from(verdict == Verdict::Agree);
        }
    }

    /// Runs an input that has been counted already, for its coverage.
    pub(super) fn weigh_again(&mut self, input: &[u8], origin: Origin) -> io::Result<()> {
        if !self.avoids(input) {
            counters::clear();
            let run = self.run(input);
            self.weigh(run, origin, false)?;
        }
        Ok(())
    }

    /// Reads the coverage of the input that was just judged, and returns whether it was kept. A
    /// disagreement is tallied if it `is_new`, or may have a new cause.
    #[inline]
    pub(super) fn weigh(&mut self, run: Run, origin: Origin, is_new: bool) -> io::Result<bool> {
        let (place, parent) = origin.destination();
        let (collected, shortened) = self.fronts[place].collect(run, parent);
        let cost = collected.cost(run.input.len());
        (self.spent.work, self.last_work) = (self.spent.work + cost, collected.work);
        let (mut novel, home) = (collected.novel, place == Place::Home);
        if run.verdict == Verdict::Disagree && (is_new || collected.suspect && home) {
            let is_suspect = collected.suspect && home;
            let first = match self.referrals.as_mut().filter(|it| it.withholds()) {
                Some(referrals) => referrals.disagreed(self.judge, run.input, is_suspect),
                None => self.tally.count(self.judge, run.input, is_suspect, is_new, self.link)?,
            };
            self.spent.noisy += u32::from(!first);
            novel |= first;
        }
        novel |= collected.suspect && !home;
        if novel {
            self.keep(run, origin, cost)?;
        } else if let Some(parent) = shortened {
            self.replace(place, parent, run.input)?;
        }
        Ok(novel)
    }

    #[cold]
    #[inline(never)]
    fn keep(&mut self, run: Run, origin: Origin, cost: f64) -> io::Result<()> {
        let place = origin.destination().0;
        let front = &mut self.fronts[place];
        front.corpus.add(front.entry(run, cost));

        if place == Place::Away {
            return self.weigh_again(run.input, Origin::Fresh(Place::Home));
        }
        let (edges, fresh) =
            (std::mem::take(&mut front.coverage.first), front.coverage.fresh_edge());
        self.link.board.header().edges.store(front.coverage.edges, Relaxed);
        // Each new set of sides is a new variety, so it comes here.
        self.link.board.header().sides.fetch_or(self.judge.compared_sides(), Relaxed);
        if origin != Origin::Known {
            self.referrals.iter_mut().for_each(|referrals| referrals.kept(run.input));
            self.link.send(&Event::Kept {
                input: run.input.to_vec().into(),
                replaces: None,
                edges,
            })?;
            self.sent += 1;
            if self.sent <= URGENT {
                self.link.flush()?;
            }
        }
        counters::clear();
        if run.verdict == Verdict::Agree {
            self.look_for_parting(run.input);
        }
        if fresh {
            self.measure_sides(run.input);
        }
        Ok(())
    }

    /// Gives an entry another input that has its features.
    #[cold]
    pub(super) fn replace(&mut self, place: Place, parent: usize, input: &[u8]) -> io::Result<()> {
        let replaces = Some(self.fronts[place].corpus.entries[parent].set_input(input).into());
        if place == Place::Home {
            self.link.send(&Event::Kept {
                input: input.to_vec().into(),
                replaces,
                edges: Vec::new(),
            })?;
            counters::clear();
        }
        Ok(())
    }
}
