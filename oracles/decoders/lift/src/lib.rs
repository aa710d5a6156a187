//! rsleigh's generated lifters against Ghidra's SLEIGH runtime, on the input's first instruction.
//!
//! `dissent.toml` leaves this library uninstrumented.

mod effects;
mod ghidra;
mod known;
mod pcode;

use std::fmt::{self, Display};

use dissent::{Bytes, Oracle};
use pcode::{Op, Registers};
use pcode_ir::PcodeOp;

/// Where the instruction is.
pub const ADDRESS: u64 = 0x1000_0000;
/// rsleigh's generated code reads this far without looking at the length.
const WINDOW: usize = 32;

pub struct Lifted {
    pub length: usize,
    pub text: String,
    pcode: Vec<Op>,
    registers: &'static Registers,
}

impl Lifted {
    fn new(length: usize, text: &str, mut pcode: Vec<Op>, registers: &'static Registers) -> Self {
        pcode::rename_temporaries(&mut pcode);
        let text = Vec::from_iter(text.split_whitespace()).join(" ").replace(", ", ",");
        Self { length, text, pcode, registers }
    }
}

impl PartialEq for Lifted {
    fn eq(&self, other: &Self) -> bool {
        (self.length, &self.text) == (other.length, &other.text)
            && (self.pcode == other.pcode || effects::are_same(&self.pcode, &other.pcode))
    }
}

impl fmt::Debug for Lifted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pcode = Vec::from_iter(self.pcode.iter().map(|op| op.text(self.registers))).join("; ");
        f.debug_struct("Lifted")
            .field("length", &self.length)
            .field("text", &self.text)
            .field("pcode", &pcode)
            .finish()
    }
}

/// `parse` is rsleigh's `parse_instruction` at [`ADDRESS`], which gives the next address.
pub fn oracle<D: Display>(
    processor: &'static str,
    sla: &'static [u8],
    parse: impl Fn(&[u8]) -> Option<(u64, Vec<D>, Vec<PcodeOp>)> + 'static,
) -> Oracle<Bytes, Lifted> {
    let mut ghidra = ghidra::Ghidra::new(processor, sla);
    let registers = ghidra.registers;
    let oracle = Oracle::bytes()
        .reference("ghidra", move |input| ghidra.lift(input))
        .side("rsleigh", move |input| {
            let (mut padded, known) = ([0; WINDOW], input.len().min(WINDOW));
            padded[..known].copy_from_slice(&input[..known]);
            let (next, text, pcode) = parse(&padded).ok_or("unknown")?;
            let (length, text) =
                ((next - ADDRESS) as usize, String::from_iter(text.iter().map(D::to_string)));
            if length > input.len() {
                return Err("too short");
            }
            Ok(from_rsleigh(length, &text, pcode, registers))
        })
        .any_error_agrees();
    known::add(oracle)
}

/// Optimized, as `rsleigh-api` gives it.
fn from_rsleigh(
    length: usize,
    text: &str,
    mut pcode: Vec<PcodeOp>,
    registers: &'static Registers,
) -> Lifted {
    pcode_ir::optimize(&mut pcode);
    Lifted::new(length, text, pcode.iter().map(Op::from).collect(), registers)
}

/// The oracle of an rsleigh crate and two constants of `sleigh_config`. Further calls set its context.
#[macro_export]
macro_rules! oracle {
    ($rsleigh:ident, $processor:expr, $sla:expr $(, $set:ident($value:expr))*) => {
        $crate::oracle($processor, $sla, |bytes| {
            let mut context = $rsleigh::ContextMemory::default();
            $(context.$set($value);)*
            let mut globals = $rsleigh::GlobalSet::new(context);
            let (next, text, pcode) =
                $rsleigh::parse_instruction(bytes, &mut context, $crate::ADDRESS as _, &mut globals)?;
            Some((next as _, text, pcode))
        })
    };
}
