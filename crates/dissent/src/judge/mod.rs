//! Runs every side on one input and compares their answers. This is the hot path: while the
//! sides agree it allocates nothing and formats only errors that must match.

mod makers;
mod rules;

use std::fmt::{self, Write};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub(crate) use makers::Makers;
use rules::Ruling;

use crate::input::Form;
use crate::judgement::{Judgement, Report, Verdict};
use crate::outcome::Outcome;
use crate::panic::{self, Panic};
use crate::process::board::{GENERATING, IDLE, RULING, stage_name};
use crate::process::protocol::Description;
use crate::side::{Class, Reply};
use crate::value::Value;

/// A set of sides is one `u64`.
pub(crate) const MAX_SIDES: usize = 64;

/// The most text kept of one value or error. `==` still sees all of a value.
const MAX_TEXT: usize = 2 << 20;

/// An oracle's sides with their types erased. A side holds its answer until `release`.
pub(crate) trait Sides {
    fn decode(&mut self, bytes: &[u8]) -> Result<(), &'static str>;
    fn write_input(&self, bytes: &[u8], out: &mut dyn Write) -> fmt::Result;
    fn call(&mut self, side: usize, bytes: &[u8]) -> Reply;
    fn values_equal(&self, a: usize, b: usize) -> bool;
    fn write(&self, side: usize, out: &mut dyn Write) -> fmt::Result;
    fn holds(&mut self, predicate: usize, bytes: &[u8]) -> bool;
    /// Replaces the held input, if the repair applies to it.
    fn repair(&mut self, repair: usize, bytes: &[u8]) -> bool;
    fn key(&mut self, bytes: &[u8]) -> Option<String>;
    fn release(&mut self, side: usize);
    fn release_input(&mut self);
}

/// One side's part in the last run. Its buffers are reused.
#[derive(Default)]
struct Row {
    class: Class,
    variant: u32,
    group: usize,
    /// The rule that leaves it out.
    excused: Option<usize>,
    /// Whether `text` is of this run.
    written: bool,
    text: String,
    place: String,
}

impl Row {
    #[cold]
    fn set_panic(&mut self, side: usize, panic: Panic) {
        let Panic { message: text, place } = panic;
        *self = Self {
            class: Class::Panic,
            group: side,
            written: true,
            text,
            place,
            ..Self::default()
        };
    }
}

/// Why the sides' answers do not count.
enum Undecoded {
    Invalid(&'static str),
    /// In the generator or in a rule.
    Panic(u32, Panic),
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
    verdict: Verdict,
    /// Names whose code is running, for the supervisor to blame if the process dies.
    pub(crate) running: &'static AtomicU32,
    /// Sides that are not called and count as abstaining, one bit each.
    pub(crate) left_out: u64,
}

impl Judge {
    pub(crate) fn new(description: Description, sides: Box<dyn Sides>, makers: Makers) -> Self {
        static UNWATCHED: AtomicU32 = AtomicU32::new(IDLE);
        panic::install_hook();
        Self {
            rows: description.sides.iter().map(|_| Row::default()).collect(),
            description,
            sides,
            makers,
            undecoded: None,
            decoded: String::new(),
            ruling: Ruling::default(),
            key: None,
            verdict: Verdict::Inconclusive,
            running: &UNWATCHED,
            left_out: 0,
        }
    }

    /// Runs every side on the input, in this process. Panics are caught.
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

    /// Runs one side, as [`run_quietly`](Self::run_quietly) does. `before` is as for `run_watched`.
    pub(crate) fn run_alone(&mut self, side: usize, input: &[u8], before: impl FnMut(usize)) {
        self.left_out = !(1 << side);
        self.run_quietly(input, before);
        self.left_out = 0;
    }

    /// Runs the sides and nothing else of the user's: no formatting and no rules.
    fn run_quietly(&mut self, input: &[u8], before: impl FnMut(usize)) {
        let lenient = std::mem::replace(&mut self.description.any_error_agrees, true);
        if self.begin(input) {
            self.call_sides(input, before);
        }
        self.release();
        self.description.any_error_agrees = lenient;
    }

    /// Judges one input. The answers are written down if they disagree or `describe` is set.
    #[inline]
    pub(crate) fn run(&mut self, input: &[u8], describe: bool) -> Verdict {
        self.run_watched(input, describe, |_| {})
    }

    /// The same, calling `before` with each side's index before it runs, and with their number
    /// after the last.
    #[inline]
    pub(crate) fn run_watched(
        &mut self,
        input: &[u8],
        describe: bool,
        before: impl FnMut(usize),
    ) -> Verdict {
        let mut verdict =
            if self.begin(input) { self.call_sides(input, before) } else { Verdict::Inconclusive };
        if self.undecoded.is_none() && (describe || verdict == Verdict::Disagree) {
            verdict = self.describe(input, describe);
        }
        if !self.release() || matches!(self.undecoded, Some(Undecoded::Panic(..))) {
            verdict = Verdict::Disagree;
        }
        self.verdict = verdict;
        verdict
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

    #[inline]
    fn call_sides(&mut self, input: &[u8], mut before: impl FnMut(usize)) -> Verdict {
        for side in 0..self.rows.len() {
            before(side);
            let row = &mut self.rows[side];
            (row.class, row.variant, row.group) = (Class::Abstained, 0, side);
            (row.written, row.excused) = (false, None);
            if self.left_out >> side & 1 == 0 {
                self.as_side(side, |this| {
                    (this.rows[side].class, this.rows[side].variant) = this.sides.call(side, input);
                    this.join_group(side);
                });
            }
        }
        before(self.rows.len());
        self.tally()
    }

    /// Drops the answers and the input. Returns false if a destructor panics.
    #[inline]
    fn release(&mut self) -> bool {
        let mut calm = true;
        for side in 0..self.rows.len() {
            if self.left_out >> side & 1 == 0 {
                calm &= self.as_side(side, |this| this.sides.release(side));
            }
        }
        if self.description.form == Form::Typed {
            calm &= self.as_stage(GENERATING, |this| this.sides.release_input());
        }
        self.running.store(IDLE, Relaxed);
        calm
    }

    /// Runs user code on behalf of a side: its function, or its answer's `==`, formatting or
    /// destructor. Returns false if that panics, which becomes the side's outcome.
    #[inline(always)]
    fn as_side(&mut self, side: usize, code: impl FnOnce(&mut Self)) -> bool {
        self.running.store(side as u32, Relaxed);
        panic::catch(|| code(self)).map_err(|panic| self.rows[side].set_panic(side, panic)).is_ok()
    }

    /// The same for the generator or the rules.
    #[inline(always)]
    fn as_stage(&mut self, stage: u32, code: impl FnOnce(&mut Self)) -> bool {
        self.running.store(stage, Relaxed);
        let result = panic::catch(|| code(self));
        result.map_err(|panic| self.undecoded = Some(Undecoded::Panic(stage, panic))).is_ok()
    }

    /// Puts a side in the group of the first earlier side with the same answer.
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
                    Class::Value => self.sides.values_equal(*earlier, side),
                    Class::Error => !by_text || row.text == self.rows[side].text,
                    Class::Panic | Class::Abstained => false,
                }
        };
        self.rows[side].group = (0..side).find(same).unwrap_or(side);
    }

    #[inline]
    fn tally(&self) -> Verdict {
        let (mut answers, mut groups) = (0, 0_u64);
        for row in &self.rows {
            match row.class {
                Class::Panic => return Verdict::Disagree,
                Class::Abstained => {}
                Class::Value | Class::Error => {
                    answers += 1;
                    groups |= u64::from(row.excused.is_none()) << row.group;
                }
            }
        }
        match groups & groups.wrapping_sub(1) {
            1.. => Verdict::Disagree,
            _ if answers < self.rows.len().min(2) => Verdict::Inconclusive,
            _ => Verdict::Agree,
        }
    }

    fn write(&mut self, side: usize) {
        let row = &mut self.rows[side];
        if !std::mem::replace(&mut row.written, true) {
            write_bounded(&mut row.text, |out| self.sides.write(side, out));
        }
    }

    /// Writes down the typed input and every answer, applies the rules, and returns the verdict.
    #[inline(never)]
    fn describe(&mut self, input: &[u8], asked: bool) -> Verdict {
        self.write_answers();
        if self.description.form == Form::Typed {
            self.write_input(input);
        }
        let mut verdict = self.tally();
        if verdict == Verdict::Disagree && !self.description.rules.is_empty() {
            verdict = self.apply_rules(input, asked);
        }
        self.key = None;
        if verdict == Verdict::Disagree && !self.has_fault() {
            self.as_stage(RULING, |this| this.key = this.sides.key(input));
        }
        verdict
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
        self.undecoded.is_some() || self.rows.iter().any(|row| row.class == Class::Panic)
    }

    /// The indices of the rules that applied in the last run.
    #[inline]
    pub(crate) fn applied_rules(&self) -> &[usize] {
        &self.ruling.applied
    }

    /// The sides that were really compared in the last run, one bit each.
    pub(crate) fn compared_sides(&self) -> u64 {
        let counts =
            |row: &Row| matches!(row.class, Class::Value | Class::Error) && row.excused.is_none();
        let sides = self.rows.iter().rfold(0_u64, |sides, row| sides << 1 | u64::from(counts(row)));
        let enough = sides.count_ones() as usize >= self.rows.len().min(2);
        if enough && self.undecoded.is_none() { sides } else { 0 }
    }

    /// Whether no side rejected the last input.
    pub(crate) fn accepted(&self) -> bool {
        self.rows.iter().all(|row| row.class != Class::Error)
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

    /// A hash of the classes of the last run's outcomes and of who agreed with whom.
    #[inline]
    pub(crate) fn variety(&self) -> u64 {
        if self.undecoded.is_some() {
            return 0;
        }
        self.rows.iter().fold(1, |hash: u64, row| {
            let row = u64::from(row.variant) << 16
                | (row.group as u64) << 8
                | u64::from(row.excused.is_some()) << 4
                | row.class as u64;
            (hash.rotate_left(26) ^ row).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        })
    }

    /// A hash of the last run's written outcomes, far cheaper than its [`Judgement`].
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        match &self.undecoded {
            Some(Undecoded::Panic(_, panic)) => (&panic.message, &panic.place).hash(&mut hasher),
            Some(Undecoded::Invalid(why)) => why.hash(&mut hasher),
            None => {
                (&self.key, &self.ruling.applied, self.verdict as u8).hash(&mut hasher);
                for row in &self.rows {
                    let place = if row.class == Class::Panic { &row.place } else { "" };
                    (row.class as u8, row.group as u8, &row.text, place).hash(&mut hasher);
                }
            }
        }
        hasher.finish()
    }

    /// The last run as data. Only for a run that was described or disagreed.
    pub(crate) fn judgement(&self) -> Judgement {
        let (verdict, mut reason) = (self.verdict, None);
        match &self.undecoded {
            Some(Undecoded::Panic(stage, Panic { message, place })) => {
                let (message, place) = (message.clone(), place.clone());
                return Judgement::of_fault(stage_name(*stage), Outcome::Panic { message, place });
            }
            Some(Undecoded::Invalid(why)) => {
                let reason = Some((*why).to_owned());
                return Judgement { verdict, reason, ..Judgement::default() };
            }
            None if verdict == Verdict::Inconclusive => reason = Some("too few sides answered"),
            None => {}
        }
        let rule_name = |rule: usize| self.description.rules[rule].name.clone();
        let report = |(side, row): (usize, &Row)| {
            let outcome = match row.class {
                Class::Value => Outcome::Value(Value::parse(&row.text)),
                Class::Error => Outcome::Error(row.text.clone()),
                Class::Panic => {
                    Outcome::Panic { message: row.text.clone(), place: row.place.clone() }
                }
                Class::Abstained => Outcome::Abstained,
            };
            Report {
                group: row.group,
                reference: self.description.reference == Some(side),
                excused: row.excused.map(rule_name),
                ..Report::new(self.description.sides[side].clone(), outcome)
            }
        };
        Judgement {
            verdict,
            reports: self.rows.iter().enumerate().map(report).collect(),
            decoded: (self.description.form == Form::Typed).then(|| Value::parse(&self.decoded)),
            reason: reason.map(str::to_owned),
            rules: self.ruling.applied.iter().copied().map(rule_name).collect(),
            repaired: self.ruling.repaired.as_deref().map(Value::parse),
            key: self.key.clone().filter(|_| verdict == Verdict::Disagree),
            tolerated: self.ruling.tolerated.clone(),
        }
    }
}

const CUT: &str = " [cut]";

fn is_cut(text: &str) -> bool {
    text.ends_with(CUT)
}

/// Replaces `text` with what `format` writes, with a mark if that is too long or fails.
fn write_bounded(text: &mut String, format: impl FnOnce(&mut dyn Write) -> fmt::Result) {
    struct Bounded<'a>(&'a mut String);
    impl Write for Bounded<'_> {
        fn write_str(&mut self, part: &str) -> fmt::Result {
            let room = MAX_TEXT - self.0.len();
            if part.len() > room {
                self.0.push_str(&part[..part.floor_char_boundary(room)]);
                return Err(fmt::Error);
            }
            self.0.push_str(part);
            Ok(())
        }
    }
    text.clear();
    if format(&mut Bounded(text)).is_err() {
        text.push_str(CUT);
    }
}
