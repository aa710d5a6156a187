//! capstone, rabbitizer and yaxpeax-mips on the input's first instruction, little-endian.

use capstone::arch::mips::ArchMode;
use capstone::prelude::*;
use farm_decoders::Token::{Mark, Number, Word};
use farm_decoders::predicate::{gives, operands_of, rejects};
use farm_decoders::{Dialect, Draft, Instruction, Reader, word};
use yaxpeax_arch_0_2::{Decoder, StandardDecodeError, U8Reader};

/// rabbitizer takes the address 0 for none.
const ADDRESS: u32 = 0x100;

fn rabbitizer(input: &[u8], reader: &mut Reader) -> Result<Instruction, &'static str> {
    let decoded =
        rabbitizer::Instruction::new(word(input)?, ADDRESS, rabbitizer::InstrCategory::CPU);
    if !decoded.is_valid() {
        return Err(if decoded.opcode_name() == "INVALID" {
            "invalid"
        } else {
            "unused bits are set"
        });
    }
    let target = match () {
        _ if decoded.is_branch() => Some(decoded.branch_offset().to_string()),
        _ => decoded.is_jump_with_address().then(|| decoded.instr_index_as_vram().to_string()),
    };
    Ok(reader.read(input, 4, &decoded.disassemble(target.as_deref(), 0)))
}

fn yaxpeax(input: &[u8], reader: &mut Reader) -> Option<Result<Instruction, StandardDecodeError>> {
    let bits = word(input).unwrap_or_default();
    // It makes no claim on what a coprocessor's operation is.
    let is_coprocessor = bits >> 28 == 4;
    // These end the process, whatever their operands. One of each is left, for its case.
    let is_fatal = match bits >> 26 {
        0 => [0x01, 0x2b].contains(&(bits & 0x3f)) && bits > 0x3f,
        opcode => opcode == 0x2f && bits << 6 != 0,
    };
    if is_coprocessor || is_fatal {
        return None;
    }
    let decoded = yaxpeax_mips::MipsDecoder::default().decode(&mut U8Reader::new(input));
    // It gives a branch's offset in words from the next instruction.
    let in_bytes = |draft: &mut Draft| {
        if draft.is("branch") {
            draft.numbers().next_back().into_iter().for_each(|it| *it = *it * 4 + 4);
        }
    };
    Some(decoded.map(|it| reader.read_with(input, 4, &it, in_bytes)))
}

fn tidy(draft: &mut Draft) {
    draft.drop_all(&[Mark(b'$')], 0);
    match draft.operands[..] {
        [.., Number(0), Word(_)] => _ = draft.operands.remove(draft.operands.len() - 2),
        [Word("zero"), Mark(b','), _, _, _] if draft.is("division") => _ = draft.operands.remove(0),
        [.., Number(0)] if draft.is("code") => _ = draft.operands.pop(),
        _ => {}
    }
}

/// Whether yaxpeax-mips has the mnemonic that another side has.
fn wrong_operands(all: &dissent::Answers<Instruction>) -> bool {
    let mut others = ["rabbitizer", "capstone"].into_iter().filter_map(|it| all.value(it));
    all.value("yaxpeax-mips").is_some_and(|ours| others.any(|it| it.mnemonic() == ours.mnemonic()))
}

dissent::main!({
    let dialect = Dialect::new(include_str!("tables/mips32.txt"), tidy);
    let (mut second, mut third) = (dialect.reader(), dialect.reader());
    let capstone = Capstone::new().mips().mode(ArchMode::Mips32).endian(capstone::Endian::Little);
    dissent::Oracle::bytes()
        .side("capstone", dialect.capstone(capstone.build()))
        .side("rabbitizer", move |input| rabbitizer(input, &mut second))
        .side("yaxpeax-mips", move |input| yaxpeax(input, &mut third))
        .any_error_agrees()
        .known_when("wide", "the others decode 64-bit instructions too", "capstone", |_, all| {
            all.value("capstone").is_none()
                && ["rabbitizer", "yaxpeax-mips"]
                    .iter()
                    .filter_map(|it| all.value(it))
                    .any(|it| it.is("64-bit"))
        })
        .known_when(
            "later",
            "rabbitizer ends at MIPS III",
            "rabbitizer",
            rejects("rabbitizer", "capstone", |it, _| !it.is("MIPS III")),
        )
        .known_when(
            "later_too",
            "yaxpeax-mips ends at MIPS IV",
            "yaxpeax-mips",
            gives("capstone", |it, _| !it.is("MIPS III") && !it.is_one_of("movz movn pref")),
        )
        .known_when(
            "later_fields",
            "later versions use bits that rabbitizer's must leave zero",
            "rabbitizer",
            rejects("rabbitizer", "capstone", |it, _| it.is("has later fields")),
        )
        .known_when(
            "earlier",
            "MIPS32 has dropped these",
            "rabbitizer",
            gives("rabbitizer", |it, _| it.is_one_of("rfe cfc0 ctc0")),
        )
        .known_when(
            "accumulators",
            "yaxpeax-mips has only the first",
            "yaxpeax-mips",
            gives("capstone", |it, _| it.operands().contains("ac")),
        )
        .known_when(
            "odd_floats",
            "capstone has 32-bit float registers, of which a double takes an even pair",
            "capstone",
            rejects("capstone", "rabbitizer", |it, _| {
                it.mnemonic().split('.').skip(1).any(|it| it == "d" || it == "l")
            }),
        )
        .cause(
            "trap_immediate_unsigned",
            "capstone",
            operands_of("capstone", "rabbitizer", "tgei tgeiu tlti tltiu teqi tnei"),
        )
        .cause(
            "cop2_control_missing",
            "capstone",
            rejects("capstone", "rabbitizer", |it, _| it.is_one_of("cfc2 ctc2")),
        )
        .cause(
            "syscall_code_rejected",
            "rabbitizer",
            rejects("rabbitizer", "capstone", |it, _| it.mnemonic() == "syscall"),
        )
        .cause(
            "div_with_destination",
            "rabbitizer",
            rejects("capstone", "rabbitizer", |it, _| it.is_one_of("div divu")),
        )
        .cause("unused_bits_unchecked", "yaxpeax-mips", |_, all| {
            all.value("yaxpeax-mips").is_some()
                && all.error("rabbitizer").is_some_and(|it| it.contains("unused"))
        })
        .cause("operands_of_special", "yaxpeax-mips", move |input, all| {
            input.get(3).is_some_and(|it| it >> 2 == 0) && wrong_operands(all)
        })
        .cause("extra_operand_of_regimm", "yaxpeax-mips", move |input, all| {
            input.get(3).is_some_and(|it| it >> 2 == 1) && wrong_operands(all)
        })
        .cause(
            "logical_immediate_signed",
            "yaxpeax-mips",
            operands_of("yaxpeax-mips", "capstone", "andi ori xori"),
        )
        .cause(
            "jump_target_signed",
            "yaxpeax-mips",
            operands_of("yaxpeax-mips", "capstone", "j jal"),
        )
        .cause(
            "operands_of_daddi_swapped",
            "yaxpeax-mips",
            operands_of("yaxpeax-mips", "rabbitizer", "daddi daddiu"),
        )
        .cause(
            "every_register_is_general",
            "yaxpeax-mips",
            operands_of("yaxpeax-mips", "capstone", "lwc1 lwc2 ldc1 ldc2 swc1 swc2 sdc1 sdc2 pref"),
        )
        .cause(
            "trap_immediates_rejected",
            "yaxpeax-mips",
            rejects("yaxpeax-mips", "capstone", |it, _| it.is_one_of("teqi tnei")),
        )
});
