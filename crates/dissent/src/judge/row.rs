//! One side's part in the last run, and its answer as text.

use std::fmt::{self, Write};

use crate::outcome::Outcome;
use crate::side::{Class, Reply};
use crate::value::Value;

/// The most text kept of one value or error. `==` still sees all of a value.
const MAX_TEXT: usize = 2 << 20;
const CUT: &str = " [cut]";

/// Its buffers are reused.
#[derive(Default)]
pub(super) struct Row {
    pub class: Class,
    pub variant: u32,
    pub group: usize,
    /// The rule that leaves it out.
    pub excused: Option<usize>,
    /// Whether `text` is of this run.
    pub written: bool,
    pub text: String,
    /// Of this run only if the class says so.
    pub fault: Option<Box<Outcome>>,
}

impl Row {
    #[inline]
    pub fn take<'a>(&mut self, reply: Reply, fault: impl FnOnce() -> Option<&'a Outcome>) {
        (self.class, self.variant) = reply;
        if self.class == Class::Fault {
            self.set_fault(self.group, fault().expect("the side says that it has one").clone());
        }
    }

    #[cold]
    pub fn set_fault(&mut self, group: usize, fault: Outcome) {
        let fault = Some(Box::new(fault));
        *self = Self { class: Class::Fault, group, written: true, fault, ..Self::default() };
    }

    #[inline]
    pub fn has_answer(&self) -> bool {
        matches!(self.class, Class::Value | Class::Error)
    }

    #[inline]
    pub fn is_compared(&self) -> bool {
        self.class != Class::Abstained && self.excused.is_none()
    }

    /// Only for a row that has been written.
    pub fn outcome(&self) -> Outcome {
        match (self.class, &self.fault) {
            (Class::Value, _) => Outcome::Value(Value::parse(&self.text)),
            (Class::Error, _) => Outcome::Error(self.text.clone()),
            (Class::Fault, Some(fault)) => Outcome::clone(fault),
            (Class::Fault | Class::Abstained | Class::Silent, _) => Outcome::Abstained,
        }
    }
}

pub(super) fn is_cut(text: &str) -> bool {
    text.ends_with(CUT)
}

/// Replaces `text` with what `format` writes, with a mark if that is too long or fails.
pub(super) fn write_bounded(text: &mut String, format: impl FnOnce(&mut dyn Write) -> fmt::Result) {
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
