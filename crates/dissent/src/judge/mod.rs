//! Runs every side on one input and compares their answers. This is the hot path: while the
//! sides agree it allocates nothing and formats only errors that must match.

mod account;
mod laws;
mod makers;
#[cfg(dissent_engine)]
pub(crate) mod past;
mod programs;
mod row;
mod rules;
mod sides;

use std::sync::atomic::Ordering::Relaxed;

pub use laws::Law;
pub(crate) use laws::Trial;
pub(crate) use makers::Makers;
use row::{Row, is_cut, write_bounded};
use rules::Ruling;
pub(crate) use sides::{Sides, Slot};

use crate::input::Form;
use crate::judgement::{Breach, Judgement, Verdict};
use crate::outcome::Outcome;
use crate::panic;
use crate::process::board::{self, GENERATING, Header, IDLE, RULING};
use crate::process::protocol::Description;
use crate::side::{Call, Class};
use crate::value::Value;

/// A set of sides is one `u64`.
pub(crate) const MAX_SIDES: usize = 64;

/// Why the sides' answers do not count.
enum Undecoded {
    Invalid(&'static str),
    /// A panic in the generator, a rule or a law.
    Fault(u32, Outcome),
}

/// A finished [`Oracle`](crate::Oracle).
pub struct Judge {
    pub(crate) description: Description,
    sides: Box<dyn Sides>,
    pub(crate) makers: Makers,
    rows: Vec<Row>,
    undecoded: Option<Undecoded>,
    decoded: String,
    ruling: Ruling,
    key: Option<String>,
    /// The index of the oracle's cause that explains the mismatch.
    cause: Option<usize>,
    breach: Option<Box<Breach>>,
    verdict: Verdict,
    /// Names whose code is running, for the supervisor to blame if the process dies.
    pub(crate) header: &'static Header,
    /// Sides that are not called and count as abstaining, one bit each.
    pub(crate) left_out: u64,
    /// Whether programs and the law of truncation are left out.
    quick: bool,
    /// The programs that are left out for that reason, and the answers that a verdict then needs.
    deferred: u64,
    quorum: usize,
}

impl Judge {
    pub(crate) fn new(description: Description, sides: Box<dyn Sides>, makers: Makers) -> Self {
        panic::install_hook();
        Self {
            rows: description.sides.iter().map(|_| Row::default()).collect(),
            quorum: description.sides.len().min(2),
            description,
            sides,
            makers,
            undecoded: None,
            decoded: String::new(),
            ruling: Ruling::default(),
            key: None,
            cause: None,
            breach: None,
            verdict: Verdict::Inconclusive,
            header: board::unwatched().header,
            left_out: 0,
            quick: false,
            deferred: 0,
        }
    }

    /// Runs every side on the input, from this process. Panics are caught.
    pub fn judge(&mut self, input: &[u8]) -> Judgement {
        self.run(input, true);
        self.judgement()
    }

    /// What a typed input decodes to. No side runs.
    pub(crate) fn decode(&mut self, input: &[u8]) -> Option<Value> {
        (self.decoded_len(input) > 0).then(|| Value::parse(&self.decoded))
    }

    /// The length of that value's text, or zero.
    pub(crate) fn decoded_len(&mut self, input: &[u8]) -> usize {
        let decoded = self.begin(input) && self.write_input(input);
        self.release();
        if decoded { self.decoded.len().max(1) } else { 0 }
    }

    /// Runs one side, unless it is a program, and nothing else of the user's: no formatting and no
    /// rules. `before` is called with 0 before it and with 1 after.
    pub(crate) fn run_alone(&mut self, side: usize, input: &[u8], before: impl FnMut(usize)) {
        self.left_out = !(1 << side) | self.description.program_set();
        let lenient = std::mem::replace(&mut self.description.any_error_agrees, true);
        if self.begin(input) {
            self.call_sides(input, before);
        }
        self.release();
        (self.description.any_error_agrees, self.left_out) = (lenient, 0);
    }

    /// Judges one input. The answers are written down if they disagree or `describe` is set.
    #[inline]
    pub(crate) fn run(&mut self, input: &[u8], describe: bool) -> Verdict {
        self.run_watched(input, describe, |_| {})
    }

    /// The same, calling `before` with the number of sides that have run, before each and after
    /// the last.
    #[inline]
    pub(crate) fn run_watched(
        &mut self,
        input: &[u8],
        describe: bool,
        before: impl FnMut(usize),
    ) -> Verdict {
        let has_laws = !self.description.laws.is_empty();
        self.compare(input, describe, has_laws, before);
        if has_laws && let Some(breach) = self.broken_cut(input) {
            self.compare(input, describe || breach.is_some(), false, |_| {});
            if breach.is_some() {
                (self.breach, self.verdict) = (breach, Verdict::Disagree);
            }
        }
        self.verdict
    }

    #[inline]
    fn compare(
        &mut self,
        input: &[u8],
        describe: bool,
        try_laws: bool,
        before: impl FnMut(usize),
    ) -> Verdict {
        let mut verdict =
            if self.begin(input) { self.call_sides(input, before) } else { Verdict::Inconclusive };
        if self.undecoded.is_none() && (describe || verdict == Verdict::Disagree) {
            verdict = self.describe(input, describe);
        }
        if try_laws {
            verdict = self.try_laws(input, verdict);
        }
        if !self.release() || matches!(self.undecoded, Some(Undecoded::Fault(..))) {
            verdict = Verdict::Disagree;
        }
        self.verdict = verdict;
        verdict
    }

    fn try_laws(&mut self, input: &[u8], verdict: Verdict) -> Verdict {
        self.breach = None;
        // After a repair, the held answers are of another input or differ by design.
        if verdict == Verdict::Disagree || self.undecoded.is_some() || self.was_repaired() {
            return verdict;
        }
        self.breach = self.broken_law(input);
        if self.breach.is_some() {
            self.write_all(input);
        }
        if self.breach.is_some() || self.has_fault() { Verdict::Disagree } else { verdict }
    }

    /// Decodes the input, and returns whether the sides can run.
    #[inline]
    fn begin(&mut self, input: &[u8]) -> bool {
        if !self.ruling.applied.is_empty() {
            self.ruling.clear();
        }
        self.undecoded = None;
        self.as_stage(GENERATING, |this| {
            if let Err(why) = this.sides.decode(input) {
                this.undecoded = Some(Undecoded::Invalid(why));
            }
        });
        self.undecoded.is_none()
    }

    /// Puts the input back in place of one that a repair or a law made.
    fn decode_again(&mut self, input: &[u8]) {
        self.as_stage(GENERATING, |this| this.sides.decode(input).unwrap_or_default());
    }

    #[inline]
    fn skipped(&self) -> u64 {
        self.left_out | self.deferred
    }

    #[inline]
    fn call_sides(&mut self, input: &[u8], mut before: impl FnMut(usize)) -> Verdict {
        let (skipped, mut called) = (self.skipped(), 0);
        for side in 0..self.rows.len() {
            let row = &mut self.rows[side];
            (row.class, row.variant, row.group) = (Class::Abstained, 0, side);
            (row.written, row.excused) = (false, None);
            if skipped >> side & 1 == 0 {
                before(called);
                called += 1;
                self.as_side(side, |this| {
                    let slot = (side, Call::First);
                    let reply = this.sides.call(slot, input);
                    this.rows[side].take(reply, || this.sides.fault(slot));
                    this.join_group(side);
                });
            }
        }
        before(called);
        #[cfg(dissent_engine)]
        if self.description.twins > 0 {
            self.single_out_a_change();
        }
        self.tally()
    }

    /// Drops the answers and the input. Returns false if a destructor panics.
    #[inline]
    fn release(&mut self) -> bool {
        let (skipped, mut calm) = (self.skipped(), true);
        for side in 0..self.rows.len() {
            if skipped >> side & 1 == 0 {
                calm &= self.as_side(side, |this| this.sides.release(side));
            }
        }
        if self.description.form == Form::Typed {
            calm &= self.as_stage(GENERATING, |this| this.sides.release_input());
        }
        self.header.running.store(IDLE, Relaxed);
        calm
    }

    #[inline(always)]
    fn enter(&self, side: usize) {
        self.header.running.store(side as u32, Relaxed);
    }

    /// Runs user code on behalf of a side: its function, or its answer's `==`, formatting or
    /// destructor. Returns false if that panics, which becomes the side's outcome.
    #[inline(always)]
    fn as_side(&mut self, side: usize, code: impl FnOnce(&mut Self)) -> bool {
        self.enter(side);
        let result = panic::catch(|| code(self));
        result.map_err(|panic| self.rows[side].set_fault(side, panic.into())).is_ok()
    }

    /// The same for the generator, the rules or the laws.
    #[inline(always)]
    fn as_stage(&mut self, stage: u32, code: impl FnOnce(&mut Self)) -> bool {
        self.header.running.store(stage, Relaxed);
        let result = panic::catch(|| code(self));
        result.map_err(|panic| self.undecoded = Some(Undecoded::Fault(stage, panic.into()))).is_ok()
    }

    /// Puts a side in the first group whose sides all have the same answer: `==` need not be
    /// transitive. Against an old build, only its twin counts.
    #[inline]
    fn join_group(&mut self, side: usize) {
        let class = self.rows[side].class;
        let by_text = class == Class::Error && !self.description.any_error_agrees;
        if by_text {
            self.write(side);
        }
        let same = |earlier: &usize| {
            let row = &self.rows[*earlier];
            (row.group == *earlier && row.class == class)
                && match class {
                    Class::Value => {
                        let equals =
                            |it| self.sides.values_equal((it, Call::First), (side, Call::First));
                        let mut others =
                            (earlier + 1..side).filter(|&it| self.rows[it].group == *earlier);
                        equals(*earlier) && others.all(equals)
                    }
                    Class::Error => !by_text || row.text == self.rows[side].text,
                    Class::Fault | Class::Abstained | Class::Silent => false,
                }
        };
        let mut earlier = match self.description.twins {
            0 => 0..side,
            twins => side.saturating_sub(twins)..(side + 1).saturating_sub(twins),
        };
        self.rows[side].group = earlier.find(same).unwrap_or(side);
    }

    #[inline]
    fn tally(&self) -> Verdict {
        let (mut answers, mut groups) = (0, 0_u64);
        for row in &self.rows {
            match row.class {
                Class::Fault => return Verdict::Disagree,
                Class::Abstained => {}
                Class::Value | Class::Error | Class::Silent => {
                    answers += 1;
                    groups |= u64::from(row.excused.is_none()) << row.group;
                }
            }
        }
        match groups & groups.wrapping_sub(1) {
            1.. => Verdict::Disagree,
            _ if answers < self.quorum => Verdict::Inconclusive,
            _ => Verdict::Agree,
        }
    }

    fn write(&mut self, side: usize) {
        let row = &mut self.rows[side];
        if !std::mem::replace(&mut row.written, true) {
            write_bounded(&mut row.text, |out| match row.class {
                Class::Abstained => Ok(()),
                _ => self.sides.write((side, Call::First), out),
            });
        }
    }

    /// Writes everything down, applies the rules, and returns the verdict.
    #[inline(never)]
    fn describe(&mut self, input: &[u8], asked: bool) -> Verdict {
        if !asked && self.is_excused(input) {
            return Verdict::Agree;
        }
        self.write_all(input);
        let mut verdict = self.tally();
        if verdict == Verdict::Disagree && !self.description.rules.is_empty() {
            verdict = self.apply_rules(input, asked);
        }
        if verdict == Verdict::Disagree && !self.has_fault() {
            self.cause = self.find_cause(input);
            if self.cause.is_none() {
                self.as_stage(RULING, |this| this.key = this.sides.key(input));
            }
        }
        verdict
    }

    /// Writes down the typed input and every answer.
    fn write_all(&mut self, input: &[u8]) {
        (self.key, self.cause) = (None, None);
        self.write_answers();
        if self.description.form == Form::Typed {
            self.write_input(input);
        }
    }

    fn write_input(&mut self, input: &[u8]) -> bool {
        self.as_stage(GENERATING, |this| {
            write_bounded(&mut this.decoded, |out| this.sides.write_input(input, out));
        })
    }

    fn write_answers(&mut self) {
        for side in 0..self.rows.len() {
            self.as_side(side, |this| this.write(side));
        }
        self.join_nan_groups();
    }

    fn has_fault(&self) -> bool {
        self.undecoded.is_some() || self.rows.iter().any(|row| row.class == Class::Fault)
    }

    /// NaN is unequal to itself, so values that hold one are compared by their trees.
    fn join_nan_groups(&mut self) {
        let holds_nan =
            |row: &Row| row.class == Class::Value && !is_cut(&row.text) && row.text.contains("NaN");
        let mut trees: Vec<(usize, Value)> = Vec::new();
        for row in self.rows.iter_mut().filter(|row| holds_nan(row)) {
            let tree = Value::parse(&row.text);
            match trees.iter().find(|(_, earlier)| *earlier == tree) {
                Some(&(group, _)) => row.group = group,
                None if tree.holds_nan() => trees.push((row.group, tree)),
                None => {}
            }
        }
    }
}

#[cfg(test)]
mod tests;
