//! What the decoders' oracles share: one form for an instruction, however a library prints it.
//!
//! `dissent.toml` leaves this library uninstrumented. A generic decoder is compiled where it is
//! called, so the calls are in the oracles.

pub mod assembler;
pub mod generator;
mod instruction;
pub mod predicate;
mod table;
mod token;
pub mod x86;

pub use instruction::{Decode, Dialect, Draft, Instruction, Reader, word};
pub use token::Token;
