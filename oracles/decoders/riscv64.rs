//! capstone, raki and riscv-decode on the input's first RV64 instruction.
//!
//! Operands are compared in the order rd, rs1, rs2, immediate, with registers by number.

use std::fmt::{self, Display};

use capstone::arch::riscv::{ArchExtraMode, ArchMode};
use capstone::prelude::*;
use farm_decoders::Token::{Mark, Number, Word};
use farm_decoders::predicate::{gives, rejects};
use farm_decoders::{Dialect, Draft, Instruction, Reader, word};
use raki::{Decode, OpcodeKind};
use riscv_decode::{DecodingError, types};

/// A library's fields as text.
struct Fields<M>(M, [Option<u32>; 3], Option<i64>);

impl<M: Display> Display for Fields<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)?;
        self.1.iter().flatten().try_for_each(|register| write!(f, " x{register}"))?;
        self.2.iter().try_for_each(|number| write!(f, " {number}"))
    }
}

/// The instruction's bits and length.
fn fetch(input: &[u8]) -> Result<(u32, usize), &'static str> {
    match *input {
        [low, high, ..] if low & 3 != 3 => Ok((u16::from_le_bytes([low, high]).into(), 2)),
        _ => Ok((word(input)?, 4)),
    }
}

/// It claims RV64IMAC and some small extensions.
fn raki(input: &[u8], reader: &mut Reader) -> Option<Result<Instruction, String>> {
    let Ok((bits, length)) = fetch(input) else { return Some(Err("too short".to_owned())) };
    let decoded = match length {
        2 if bits & 0x6001 == 0x2000 => return None,
        2 => (bits as u16).decode(raki::Isa::Rv64),
        _ if matches!(bits & 0x7f, 0x07 | 0x27 | 0x43 | 0x47 | 0x4b | 0x4f | 0x53) => return None,
        _ => bits.decode(raki::Isa::Rv64),
    };
    Some(decoded.map_err(|error| format!("{error:?}")).map(|it| {
        let registers = [it.rd, it.rs1, it.rs2].map(|it| Some(it? as u32));
        let immediate = match it.opc {
            // That is the ordering.
            OpcodeKind::A(_) => None,
            OpcodeKind::C(raki::COpcode::LUI) => it.imm.map(|it| it >> 12 & 0xfffff),
            _ => it.imm,
        };
        reader.read(input, length, &Fields(&it.opc, registers, immediate.map(i64::from)))
    }))
}

/// It claims RV64IMA, RV32F and a few compressed instructions, which it expands.
fn riscv_decode(input: &[u8], reader: &mut Reader) -> Option<Result<Instruction, String>> {
    let Ok((bits, length)) = fetch(input) else { return Some(Err("too short".to_owned())) };
    let decoded = match riscv_decode::decode(bits) {
        Err(DecodingError::Unimplemented) => return None,
        Ok(riscv_decode::Instruction::Illegal) => return Some(Err("Illegal".to_owned())),
        Err(error) => return Some(Err(format!("{error:?}"))),
        Ok(decoded) => format!("{decoded:?}"),
    };
    // As in `Add(RType(51))`. Its immediates are the bare fields.
    let mut parts = decoded.split(['(', ')']);
    let (name, layout) = (parts.next()?, parts.next().unwrap_or_default());
    let bits = parts.next().and_then(|it| it.parse().ok()).unwrap_or(0);
    let (r, signed) = (types::RType(bits), |field: u32, bits: u32| {
        Some(i64::from(field) << (64 - bits) >> (64 - bits))
    });
    let [rd, rs1, rs2] = [r.rd(), r.rs1(), r.rs2()].map(Some);
    let (registers, immediate) = match layout {
        "RType" => ([rd, rs1, rs2.filter(|_| !name.starts_with("Lr"))], None),
        "IType" => ([rd, rs1, None], signed(types::IType(bits).imm(), 12)),
        "SType" => ([None, rs1, rs2], signed(types::SType(bits).imm(), 12)),
        "BType" => ([None, rs1, rs2], signed(types::BType(bits).imm(), 13)),
        "UType" => ([rd, None, None], Some((types::UType(bits).imm() >> 12).into())),
        "JType" => ([rd, None, None], signed(types::JType(bits).imm(), 21)),
        "ShiftType" => ([rd, rs1, None], Some(types::ShiftType(bits).shamt().into())),
        _ => ([None; 3], None),
    };
    Some(Ok(reader.read(input, length, &Fields(name, registers, immediate))))
}

fn tidy(draft: &mut Draft) {
    // Only capstone's text has commas.
    if draft.operands.contains(&Mark(b',')) {
        draft.operands.retain(|it| *it != Mark(b','));
        draft.operands.sort_by_key(|it| matches!(it, Number(_)));
        let registers = draft.operands.iter().filter(|it| matches!(it, Word(_))).count();
        if draft.is("rs2 first") && registers >= 2 {
            draft.operands.swap(registers - 2, registers - 1);
        }
    }
    match (draft.mnemonic(), &draft.operands[..]) {
        ("jal", [Number(_)]) => draft.operands.insert(0, Word("x1")),
        ("jalr", &[target]) => draft.operands = vec![Word("x1"), target, Number(0)],
        ("c.jr" | "c.jalr", [_, Word("x0")]) => draft.operands.truncate(1),
        _ => {}
    }
    if draft.length == 2 {
        draft.operands.dedup();
        if draft.is("from sp") {
            draft.operands.retain(|it| *it != Word("x2"));
        }
    }
}

/// Whether a compressed instruction that has no effect is valid.
fn is_hint(it: &Instruction) -> bool {
    it.is_one_of("c.nop c.addi c.li c.mv c.add c.slli c.srli c.srai")
        || it.mnemonic() == "c.lui" && !it.operands().ends_with(" 0")
}

dissent::main!({
    let dialect = Dialect::new(include_str!("tables/riscv64.txt"), tidy);
    let (mut second, mut third) = (dialect.reader(), dialect.reader());
    let capstone = Capstone::new().riscv().mode(ArchMode::RiscV64);
    dissent::Oracle::bytes()
        .side(
            "capstone",
            dialect.capstone(capstone.extra_mode([ArchExtraMode::RiscVC].into_iter()).build()),
        )
        .side("raki", move |input| raki(input, &mut second))
        .side("riscv-decode", move |input| riscv_decode(input, &mut third))
        .any_error_agrees()
        .known_when(
            "unimp",
            "capstone has a name for the zero word",
            "capstone",
            gives("capstone", |it, _| it.mnemonic() == "c.unimp"),
        )
        .known_when(
            "rv64_floats",
            "riscv-decode claims only RV32F",
            "riscv-decode",
            rejects("riscv-decode", "capstone", |it, _| it.is("beyond RV32F")),
        )
        .known_when(
            "newer",
            "capstone has no Zicboz or Zicfiss",
            "capstone",
            gives("raki", |it, _| it.is("only raki")),
        )
        .known_when(
            "newer_too",
            "nor has riscv-decode",
            "riscv-decode",
            rejects("riscv-decode", "raki", |it, _| it.is("only raki")),
        )
        .known_when(
            "uret",
            "the extension that had it was withdrawn",
            "raki",
            rejects("raki", "capstone", |it, _| it.mnemonic() == "uret"),
        )
        .cause(
            "counter_write_ignored",
            "raki",
            gives("raki", |it, input| {
                it.is_one_of("rdcycle rdtime rdinstret rdcycleh rdtimeh rdinstreth")
                    && word(input).is_ok_and(|it| it >> 15 & 31 != 0)
            }),
        )
        .cause(
            "fence_i_rejected",
            "raki",
            rejects("raki", "capstone", |it, _| it.mnemonic() == "fence.i"),
        )
        .cause(
            "hints_rejected",
            "capstone",
            rejects("capstone", "raki", |it, _| it.length == 2 && is_hint(it)),
        )
        .cause(
            "reserved_compressed",
            "raki",
            rejects("capstone", "raki", |it, _| it.length == 2 && !is_hint(it)),
        )
        .cause("fixed_bits_unchecked", "raki", rejects("capstone", "raki", |it, _| it.length == 4))
        .cause(
            "fixed_bits_unchecked_too",
            "riscv-decode",
            rejects("capstone", "riscv-decode", |it, _| !it.mnemonic().starts_with('f')),
        )
        .cause(
            "reserved_rounding_mode",
            "riscv-decode",
            rejects("capstone", "riscv-decode", |it, input| {
                it.mnemonic().starts_with('f') && matches!(input[1] >> 4 & 7, 5 | 6)
            }),
        )
        .cause(
            "fence_called_fence_i",
            "raki",
            gives("raki", |it, input| it.mnemonic() == "fence.i" && input[1] & 0x70 == 0),
        )
});
