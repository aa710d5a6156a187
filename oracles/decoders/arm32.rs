//! capstone, yaxpeax-arm and unarm on the input's first ARM instruction. Thumb is not covered.

use capstone::arch::arm::ArchMode;
use capstone::prelude::*;
use farm_decoders::Token::{Mark, Number, Real, Word};
use farm_decoders::predicate::{differs, gives, operands_of, rejects};
use farm_decoders::{Dialect, Draft, Instruction, word};
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv7::{DecodeError, InstDecoder, Opcode};

const CAPSTONE: &str = "capstone";
const YAXPEAX: &str = "yaxpeax-arm";
const UNARM: &str = "unarm";

/// The condition and the types become the first operands, so that the tables need only the stem.
fn tidy(draft: &mut Draft) {
    let (name, types) = draft.mnemonic().split_once('.').unwrap_or((draft.mnemonic(), ""));
    let is_conditional = draft.input[3] < 0xe0 && name.len() > 2 && name != "hvc";
    let (stem, condition) = name.split_at(name.len() - if is_conditional { 2 } else { 0 });
    draft.rename(stem);
    draft.drop_all(&[Mark(b'$')], 0);
    // capstone shows the rotation of an immediate that has a smaller one too.
    if draft.input[3] & 0x0e == 0x02
        && let [.., Number(value), Mark(b','), Number(rotation)] = draft.operands[..]
    {
        draft.operands.truncate(draft.operands.len() - 3);
        draft.operands.push(Number((value as u32).rotate_right(rotation as u32).into()));
    }
    draft.operands.iter_mut().filter(|it| **it == Real(0.0)).for_each(|it| *it = Number(0));
    draft.numbers().for_each(|number| *number = (*number as i32).into());
    if let Some(at) =
        draft.operands.windows(3).position(|it| it == [Mark(b','), Number(0), Mark(b']')])
    {
        draft.operands.remove(at + 1);
    }
    draft
        .operands
        .splice(0..0, [condition, types].into_iter().filter(|it| !it.is_empty()).map(Word));
}

/// An instruction of coprocessor 10 or 11.
fn is_vector_space(input: &[u8]) -> bool {
    word(input).is_ok_and(|it| matches!(it >> 24 & 15, 0xc..=0xe) && it >> 9 & 7 == 5)
}

fn is_later_vector(it: &Instruction, input: &[u8]) -> bool {
    let is_vfp2 = is_vector_space(input) && input[3] < 0xf0 && it.is("VFPv2");
    // Constants and fixed point came with VFPv3.
    let has_number = it.operands().rsplit(' ').next().is_some_and(|it| {
        it.starts_with(|c: char| c.is_ascii_digit() || c == '-') && !it.ends_with(']')
    });
    ["v", "aes", "sha1", "sha2"].iter().any(|name| it.mnemonic().starts_with(name))
        && (!is_vfp2 || has_number && it.is_one_of("vmov vcvt"))
}

fn has_pc_or_repeat(it: &Instruction) -> bool {
    let mut registers =
        Vec::from_iter(it.operands().split([',', ' ', '[', ']']).filter(|it| !it.is_empty()));
    registers.sort_unstable();
    registers.contains(&"pc") || registers.windows(2).any(|it| it[0] == it[1])
}

dissent::main!({
    let dialect = Dialect::new(include_str!("tables/arm32.txt"), tidy);
    let (mut yaxpeax, mut unarm, options) =
        (dialect.reader(), dialect.reader(), unarm::Options::default());
    dissent::Oracle::bytes()
        .side(CAPSTONE, dialect.capstone(Capstone::new().arm().mode(ArchMode::Arm).build()))
        .side(YAXPEAX, move |input| {
            match InstDecoder::default().decode(&mut U8Reader::new(input)) {
                Err(DecodeError::Incomplete) => None,
                Ok(decoded) if decoded.opcode == Opcode::Invalid => {
                    Some(Err(DecodeError::InvalidOpcode))
                }
                decoded => Some(decoded.map(|it| yaxpeax.read(input, 4, &it))),
            }
        })
        .side(UNARM, move |input| match unarm::parse_arm(word(input)?, 0, &options) {
            unarm::Ins::Illegal => Err("illegal"),
            decoded => Ok(unarm.read(input, 4, &decoded.display(&options))),
        })
        .any_error_agrees()
        .known_when(
            "later",
            "unarm ends at ARMv6K and VFPv2",
            UNARM,
            gives(CAPSTONE, |it, input| it.is("later") || is_later_vector(it, input)),
        )
        .known_when(
            "later_too",
            "yaxpeax-arm has no ARMv8, and reads its vectors as a coprocessor's",
            YAXPEAX,
            gives(CAPSTONE, |it, _| {
                it.mnemonic().starts_with('v')
                    || ["lda", "stl", "crc"].iter().any(|name| it.mnemonic().starts_with(name))
            }),
        )
        .known_when(
            "lanes",
            "unarm reads what VFPv2 leaves open as a coprocessor's",
            UNARM,
            gives(UNARM, |it, input| is_vector_space(input) && it.is_one_of("mcr mrc")),
        )
        .known_when(
            "fixed_bits",
            "unarm rejects unexpected fixed bits, which are unpredictable",
            UNARM,
            rejects(UNARM, CAPSTONE, |it, _| it.is("has fixed bits")),
        )
        .known_when(
            "fixed_bits_too",
            "yaxpeax-arm lets more of them pass than capstone",
            YAXPEAX,
            rejects(CAPSTONE, YAXPEAX, |it, _| it.is("has fixed bits")),
        )
        .known_when(
            "pc_or_twice",
            "yaxpeax-arm rejects pc, or one register twice, where that is unpredictable",
            YAXPEAX,
            |_, all| {
                all.error(YAXPEAX).is_some_and(|it| it.contains("operand"))
                    && all.value(CAPSTONE).is_some_and(has_pc_or_repeat)
            },
        )
        .known_when(
            "vector_space",
            "since ARMv7, coprocessors 10 and 11 are the vector unit",
            CAPSTONE,
            |input, all| {
                is_vector_space(input)
                    && all.value(CAPSTONE).is_none_or(|it| !it.mnemonic().starts_with('v'))
            },
        )
        .known_when(
            "vector_space_too",
            "and each library draws that line elsewhere",
            YAXPEAX,
            |input, _| is_vector_space(input),
        )
        .cause(
            "user_registers_unmarked",
            YAXPEAX,
            differs(YAXPEAX, CAPSTONE, |a, b| {
                b.operands().strip_suffix('^') == Some(a.operands()) && a.mnemonic() == b.mnemonic()
            }),
        )
        .cause(
            "increment_before_lost",
            YAXPEAX,
            differs(YAXPEAX, CAPSTONE, |_, b| b.is_one_of("ldmib stmib")),
        )
        .cause("srs_mode_cut", YAXPEAX, operands_of(YAXPEAX, CAPSTONE, "srsia srsib srsda srsdb"))
        .cause("blx_target_short", YAXPEAX, operands_of(YAXPEAX, CAPSTONE, "blx"))
        .cause("far_branch_wraps", YAXPEAX, operands_of(YAXPEAX, CAPSTONE, "b bl"))
        .cause(
            "banked_register_wrong",
            YAXPEAX,
            gives(CAPSTONE, |it, _| {
                it.is_one_of("mrs msr")
                    && ["_usr", "_fiq", "_irq", "_svc", "_abt", "_und", "_mon", "_hyp"]
                        .iter()
                        .any(|mode| it.operands().contains(mode))
            }),
        )
        .cause("mvn_with_third_operand", YAXPEAX, operands_of(YAXPEAX, CAPSTONE, "mvn mvns"))
        .cause("msr_immediate_unrotated", YAXPEAX, operands_of(YAXPEAX, CAPSTONE, "msr"))
        .cause(
            "multiply_halves_confused",
            YAXPEAX,
            differs(YAXPEAX, CAPSTONE, |_, b| {
                b.is_one_of(
                    "smlalbt smlaltb smulbt smultb smlabt smlatb smlawt smlawb smulwb smulwt",
                )
            }),
        )
        .cause(
            "empty_list_accepted",
            YAXPEAX,
            rejects(CAPSTONE, YAXPEAX, |_, input| input[3] & 0x0e == 8 && input[..2] == [0, 0]),
        )
        .cause("mcrr_opcode_wrong", UNARM, operands_of(UNARM, CAPSTONE, "mcrr mcrr2"))
        .cause(
            "shift_by_32_is_0",
            UNARM,
            differs(UNARM, CAPSTONE, |a, b| {
                a.operands().contains("sr 0") && b.operands().contains("sr 0x20")
            }),
        )
        .cause("msr_immediate_half_rotated", UNARM, operands_of(UNARM, CAPSTONE, "msr"))
        .cause(
            "last_vector_register_dropped",
            UNARM,
            operands_of(UNARM, CAPSTONE, "vldmia vldmdb vstmia vstmdb vpush vpop"),
        )
        .cause(
            "hints_rejected",
            YAXPEAX,
            rejects(YAXPEAX, CAPSTONE, |it, _| it.is_one_of("nop yield wfe wfi sev bxj")),
        )
        .cause(
            "rfe_without_its_register",
            CAPSTONE,
            operands_of(CAPSTONE, YAXPEAX, "rfeia rfeib rfeda rfedb"),
        )
        .cause(
            "conditional_hvc",
            CAPSTONE,
            gives(YAXPEAX, |it, input| it.mnemonic() == "hvc" && input[3] < 0xe0),
        )
});
