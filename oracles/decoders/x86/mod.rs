//! The oracle of both x86 modes: iced-x86, yaxpeax-x86 and capstone on the input's first instruction.

mod iced;
mod known;

use capstone::arch::x86::ArchMode;
use capstone::prelude::*;
use dissent::{Bytes, Oracle};
use farm_decoders::{Instruction, Reader, x86};

pub fn oracle<E: std::fmt::Display + 'static>(
    bits: u32,
    mut yaxpeax: impl FnMut(&[u8], &mut Reader) -> Option<Result<Instruction, E>> + 'static,
) -> Oracle<Bytes, Instruction> {
    let (dialect, mode) =
        (x86::dialect(bits), if bits == 64 { ArchMode::Mode64 } else { ArchMode::Mode32 });
    let mut reader = dialect.reader();
    let oracle = Oracle::bytes()
        .side("iced-x86", iced::side(bits))
        .side("yaxpeax-x86", move |input| yaxpeax(input, &mut reader))
        .side("capstone", dialect.capstone(Capstone::new().x86().mode(mode).build()))
        .any_error_agrees();
    known::add(oracle, bits)
}
