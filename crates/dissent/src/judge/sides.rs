//! An oracle's sides, and the user's other functions of their answers, with the types erased.

use std::fmt::{self, Write};

use crate::outcome::Outcome;
use crate::program::Trouble;
use crate::side::{Call, Reply};

/// A side, and which of its answers.
pub(crate) type Slot = (usize, Call);

/// A side holds its answers until `release`. `bytes` are always those that were last decoded.
pub(crate) trait Sides {
    fn decode(&mut self, bytes: &[u8]) -> Result<(), &'static str>;
    /// More on why that just failed.
    fn problem(&self) -> &str;
    fn write_input(&self, bytes: &[u8], out: &mut dyn Write) -> fmt::Result;
    fn call(&mut self, slot: Slot, bytes: &[u8]) -> Reply;
    fn values_equal(&self, a: Slot, b: Slot) -> bool;
    fn write(&self, slot: Slot, out: &mut dyn Write) -> fmt::Result;
    fn fault(&self, slot: Slot) -> Option<&Outcome>;
    fn announce(&mut self, side: usize, bytes: &[u8]);
    fn check(&mut self, side: usize) -> Result<(), Trouble>;
    /// Gives `Err` with the reason, which may be empty, unless the predicate holds.
    fn holds(&mut self, predicate: usize, bytes: &[u8]) -> Result<(), String>;
    /// Replaces the held input, if the repair applies to it.
    fn repair(&mut self, repair: usize, bytes: &[u8]) -> bool;
    /// Replaces the held input by a side's value, encoded, and says whether it did.
    fn encode(&mut self, encoder: usize, side: usize) -> Result<bool, String>;
    fn key(&mut self, bytes: &[u8]) -> Option<String>;
    fn release(&mut self, side: usize);
    fn release_input(&mut self);

    /// The name of the values' type.
    #[cfg(dissent_engine)]
    fn value_type(&self) -> &'static str;
    /// A side's first value, or null.
    #[cfg(dissent_engine)]
    fn value_address(&self, side: usize) -> *const ();
    /// # Safety
    /// `other` must point to a value of the same type.
    #[cfg(dissent_engine)]
    unsafe fn value_equals(&self, side: usize, other: *const ()) -> bool;
}
