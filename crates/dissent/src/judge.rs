//! Runs every side on one input and compares their answers. This is the hot path: while the
//! sides agree it allocates nothing and formats only errors that must match.

use std::fmt::{self, Debug, Write};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::input::Form;
use crate::judgement::{GENERATOR, Judgement, Report, Verdict};
use crate::outcome::Outcome;
use crate::panic::{self, Panic};
use crate::process::board::{GENERATING, IDLE};
use crate::process::protocol::Description;
use crate::side::{Class, Reply};
use crate::value::Value;

/// A set of sides is one `u64`.
pub(crate) const MAX_SIDES: usize = 64;

/// The most text kept of one value or error. `==` still sees all of a value.
const MAX_TEXT: usize = 16 << 20;

/// An oracle's sides with their types erased. A side holds its answer until `release`.
pub(crate) trait Sides {
    fn decode(&mut self, bytes: &[u8]) -> Result<(), &'static str>;
    fn decoded(&self) -> Option<&dyn Debug>;
    fn call(&mut self, side: usize, bytes: &[u8]) -> Reply;
    fn values_equal(&self, a: usize, b: usize) -> bool;
    fn write(&self, side: usize, out: &mut dyn Write) -> fmt::Result;
    fn release(&mut self, side: usize);
    fn release_input(&mut self);
}

/// One side's part in the last run. Its buffers are reused.
#[derive(Default)]
struct Row {
    class: Class,
    variant: u32,
    group: usize,
    /// Whether `text` is of this run.
    written: bool,
    text: String,
    place: String,
}

impl Row {
    #[cold]
    fn set_panic(&mut self, side: usize, panic: Panic) {
        let Panic { message: text, place } = panic;
        *self = Self { class: Class::Panic, variant: 0, group: side, written: true, text, place };
    }
}

/// Why no side ran.
enum Undecoded {
    Invalid(&'static str),
    Panic(Panic),
}

/// A finished [`Oracle`](crate::Oracle).
pub struct Judge {
    pub(crate) description: Description,
    sides: Box<dyn Sides>,
    rows: Vec<Row>,
    undecoded: Option<Undecoded>,
    decoded: String,
    verdict: Verdict,
    /// Names whose code is running, for the supervisor to blame if the process dies.
    pub(crate) running: &'static AtomicU32,
    /// Sides that are not called and count as abstaining, one bit each.
    pub(crate) left_out: u64,
}

impl Judge {
    pub(crate) fn new(description: Description, sides: Box<dyn Sides>) -> Self {
        static UNWATCHED: AtomicU32 = AtomicU32::new(IDLE);
        panic::install_hook();
        Self {
            rows: description.sides.iter().map(|_| Row::default()).collect(),
            description,
            sides,
            undecoded: None,
            decoded: String::new(),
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

    /// Judges one input. The answers are written down if they disagree or `describe` is set.
    #[inline]
    pub(crate) fn run(&mut self, input: &[u8], describe: bool) -> Verdict {
        self.running.store(GENERATING, Relaxed);
        self.undecoded = match panic::catch(|| self.sides.decode(input)) {
            Ok(decoded) => decoded.err().map(Undecoded::Invalid),
            Err(panic) => Some(Undecoded::Panic(panic)),
        };
        self.verdict = match self.undecoded {
            None => self.run_sides(input, describe),
            Some(Undecoded::Invalid(_)) => Verdict::Inconclusive,
            Some(Undecoded::Panic(_)) => Verdict::Disagree,
        };
        self.running.store(IDLE, Relaxed);
        self.verdict
    }

    #[inline]
    fn run_sides(&mut self, input: &[u8], describe: bool) -> Verdict {
        let count = self.rows.len();
        for side in 0..count {
            let row = &mut self.rows[side];
            (row.class, row.variant, row.group, row.written) = (Class::Abstained, 0, side, false);
            if self.left_out >> side & 1 == 0 {
                self.as_side(side, |this| {
                    (this.rows[side].class, this.rows[side].variant) = this.sides.call(side, input);
                    this.join_group(side);
                });
            }
        }
        let mut verdict = self.tally();
        if describe || verdict == Verdict::Disagree {
            verdict = self.describe();
        }
        for side in 0..count {
            if !self.as_side(side, |this| this.sides.release(side)) {
                verdict = Verdict::Disagree;
            }
        }
        if self.description.form == Form::Typed
            && !self.as_generator(|this| this.sides.release_input())
        {
            verdict = Verdict::Disagree;
        }
        verdict
    }

    /// Runs user code on behalf of a side: its function, or its answer's `==`, formatting or
    /// destructor. Returns false if that panics, which becomes the side's outcome.
    #[inline(always)]
    fn as_side(&mut self, side: usize, code: impl FnOnce(&mut Self)) -> bool {
        self.running.store(side as u32, Relaxed);
        panic::catch(|| code(self)).map_err(|panic| self.rows[side].set_panic(side, panic)).is_ok()
    }

    fn as_generator(&mut self, code: impl FnOnce(&mut Self)) -> bool {
        self.running.store(GENERATING, Relaxed);
        let result = panic::catch(|| code(self));
        result.map_err(|panic| self.undecoded = Some(Undecoded::Panic(panic))).is_ok()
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
        let (mut answers, mut groups) = (0, 0);
        for (side, row) in self.rows.iter().enumerate() {
            match row.class {
                Class::Panic => return Verdict::Disagree,
                Class::Abstained => {}
                Class::Value | Class::Error => {
                    answers += 1;
                    groups += usize::from(row.group == side);
                }
            }
        }
        match groups {
            2.. => Verdict::Disagree,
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

    /// Writes down every answer and the typed input, and returns the final verdict.
    #[inline(never)]
    fn describe(&mut self) -> Verdict {
        for side in 0..self.rows.len() {
            self.as_side(side, |this| this.write(side));
        }
        self.join_nan_groups();
        let described = self.as_generator(|this| {
            if let Some(input) = this.sides.decoded() {
                write_bounded(&mut this.decoded, |out| write!(out, "{input:?}"));
            }
        });
        if described { self.tally() } else { Verdict::Disagree }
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
            let row = u64::from(row.variant) << 16 | (row.group as u64) << 8 | row.class as u64;
            (hash.rotate_left(26) ^ row).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        })
    }

    /// A hash of the last disagreement's outcomes, far cheaper than its [`Judgement`].
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        match &self.undecoded {
            Some(Undecoded::Panic(panic)) => (&panic.message, &panic.place).hash(&mut hasher),
            _ => {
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
            Some(Undecoded::Panic(Panic { message, place })) => {
                let (message, place) = (message.clone(), place.clone());
                return Judgement::of_fault(GENERATOR, Outcome::Panic { message, place });
            }
            Some(Undecoded::Invalid(why)) => {
                let reason = Some((*why).to_owned());
                return Judgement { verdict, reports: Vec::new(), decoded: None, reason };
            }
            None if verdict == Verdict::Inconclusive => reason = Some("too few sides answered"),
            None => {}
        }
        let report = |(side, row): (usize, &Row)| Report {
            side: self.description.sides[side].clone(),
            outcome: match row.class {
                Class::Value => Outcome::Value(Value::parse(&row.text)),
                Class::Error => Outcome::Error(row.text.clone()),
                Class::Panic => {
                    Outcome::Panic { message: row.text.clone(), place: row.place.clone() }
                }
                Class::Abstained => Outcome::Abstained,
            },
            group: row.group,
            reference: self.description.reference == Some(side),
        };
        Judgement {
            verdict,
            reports: self.rows.iter().enumerate().map(report).collect(),
            decoded: (self.description.form == Form::Typed).then(|| Value::parse(&self.decoded)),
            reason: reason.map(str::to_owned),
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
