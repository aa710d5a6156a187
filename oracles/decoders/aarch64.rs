//! capstone, yaxpeax-arm and disarm64 on the input's first AArch64 instruction.

use capstone::arch::arm64::ArchMode;
use capstone::prelude::*;
use disarm64::InsnOpcode;
use farm_decoders::Token::{Mark, Number, Real, Word};
use farm_decoders::predicate::{Predicate, differs, gives, operands_of, rejects};
use farm_decoders::{Dialect, Draft, Instruction, word};
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{DecodeError, InstDecoder, Opcode};

const CAPSTONE: &str = "capstone";
const YAXPEAX: &str = "yaxpeax-arm";
const DISARM: &str = "disarm64";

fn tidy(draft: &mut Draft) {
    // disarm64 prints `:NAME:` for an operand that it cannot format.
    draft.has_operands = !draft.operands.contains(&Mark(b':'));
    draft.drop_all(&[Mark(b'$')], 0);
    if let Some((_, usual)) =
        [("irg", "xzr"), ("ret", "x30")].iter().find(|it| it.0 == draft.mnemonic())
    {
        draft.operands.pop_if(|it| *it == Word(usual));
    }
    for token in &mut draft.operands {
        if let Real(real) = *token
            && real.fract() == 0.0
        {
            *token = Number(real as i64);
        }
    }
    // A shift by nothing is written in three ways.
    if let [.., Word(shift), Number(0)] | [.., Word(shift), Number(0), Mark(b']')] =
        draft.operands[..]
    {
        draft.drop_all(&[Word(shift), Number(0)], 1);
    }
    if let Some(at) = draft.operands.iter().rposition(|it| *it == Word("lsl"))
        && !matches!(draft.operands.get(at + 1), Some(Number(_)))
    {
        draft.operands.remove(at);
    }

    if let Some(at) =
        draft.operands.windows(3).position(|it| it == [Mark(b','), Number(0), Mark(b']')])
    {
        draft.operands.remove(at + 1);
    }
    if draft.mnemonic() == "mov"
        && let [Word(register), _, Number(number)] = &mut draft.operands[..]
        && register.starts_with('w')
        && *number < 0
    {
        *number &= 0xffff_ffff;
    }
}

/// The extension that disarm64 puts the input in is not one of the side's.
fn lacks(dialect: Dialect, side: &'static str) -> Predicate {
    let list = format!("{side} has");
    Box::new(move |input, _| {
        let decoded = word(input).ok().and_then(disarm64::decoder::decode);
        decoded.is_some_and(|it| !dialect.lists(&list, it.definition().feature_set))
    })
}

/// yaxpeax-arm accepts what capstone rejects, in this group of encodings.
fn accepts(is_in_group: fn(u32) -> bool) -> Predicate {
    rejects(CAPSTONE, YAXPEAX, move |_, input| word(input).is_ok_and(is_in_group))
}

fn has_overlap(it: &Instruction) -> bool {
    let parts = it.operands().split([',', ' ', '[', ']', '!']);
    let mut registers =
        Vec::from_iter(parts.filter_map(|it| it.strip_prefix(['x', 'w', 'q', 'd', 's'])));
    registers.sort_unstable();
    it.operands().contains('[')
        && ["ld", "st"].iter().any(|name| it.mnemonic().starts_with(name))
        && registers.windows(2).any(|it| it[0] == it[1])
}

dissent::main!({
    let dialect = Dialect::new(include_str!("tables/aarch64.txt"), tidy);
    let (mut yaxpeax, mut disarm) = (dialect.reader(), dialect.reader());
    dissent::Oracle::bytes()
        .side(CAPSTONE, dialect.capstone(Capstone::new().arm64().mode(ArchMode::Arm).build()))
        .side(YAXPEAX, move |input| {
            match InstDecoder::default().decode(&mut U8Reader::new(input)) {
                Err(DecodeError::IncompleteDecoder) => None,
                Ok(decoded) if decoded.opcode == Opcode::Invalid => {
                    Some(Err(DecodeError::InvalidOpcode))
                }
                decoded => Some(decoded.map(|it| yaxpeax.read(input, 4, &it))),
            }
        })
        .side(DISARM, move |input| {
            let decoded =
                disarm.read(input, 4, &disarm64::decoder::decode(word(input)?).ok_or("invalid")?);
            // It checks operands only as it prints them.
            if decoded.operands().contains("undefined") {
                Err("an undefined operand")
            } else {
                Ok(decoded)
            }
        })
        .any_error_agrees()
        .known_when("newer", "capstone lacks these extensions", CAPSTONE, lacks(dialect, CAPSTONE))
        .known_when("newer_too", "and yaxpeax-arm lacks these", YAXPEAX, lacks(dialect, YAXPEAX))
        .known_when(
            "newest",
            "only yaxpeax-arm has FEAT_PAuth_LR",
            YAXPEAX,
            gives(YAXPEAX, |it, _| it.mnemonic().contains("sppc") || it.mnemonic() == "pacm"),
        )
        .known_when(
            "unchecked",
            "disarm64 checks no operand that it cannot print",
            DISARM,
            rejects(CAPSTONE, DISARM, |it, _| !it.has_operands()),
        )
        .known_when(
            "overlap",
            "capstone rejects a load or store whose registers overlap, which is unpredictable",
            CAPSTONE,
            rejects(CAPSTONE, DISARM, |it, _| has_overlap(it)),
        )
        .known_when(
            "should_be_ones",
            "disarm64 rejects an unused field that is not all ones, which is unpredictable",
            DISARM,
            rejects(DISARM, CAPSTONE, |it, _| it.is("has an unused field")),
        )
        .known_when(
            "should_be_ones_too",
            "and for these capstone does as well",
            YAXPEAX,
            rejects(CAPSTONE, YAXPEAX, |it, _| it.is("has an unused field")),
        )
        .known_when(
            "no_such_register",
            "yaxpeax-arm rejects a system register with op0 below 2",
            YAXPEAX,
            rejects(YAXPEAX, CAPSTONE, |it, input| it.is_one_of("msr mrs") && input[2] & 0x10 == 0),
        )
        .cause("reserved_immediates_accepted", YAXPEAX, accepts(|word| word >> 26 & 7 == 4))
        .cause("udf_too_wide", YAXPEAX, rejects(CAPSTONE, YAXPEAX, |it, _| it.mnemonic() == "udf"))
        .cause("reserved_register_forms_accepted", YAXPEAX, accepts(|word| word >> 25 & 7 == 5))
        .cause("reserved_transfers_accepted", YAXPEAX, accepts(|word| word >> 25 & 5 == 4))
        .cause("reserved_simd_accepted", YAXPEAX, accepts(|word| word >> 25 & 7 == 7))
        .cause(
            "stgp_rejected",
            CAPSTONE,
            rejects(CAPSTONE, DISARM, |it, _| it.mnemonic() == "stgp"),
        )
        .cause(
            "hints_misnamed",
            YAXPEAX,
            differs(YAXPEAX, CAPSTONE, |a, _| a.is_one_of("nop yield wfe wfi sev sevl")),
        )
        .cause(
            "tag_instructions_rejected",
            YAXPEAX,
            rejects(YAXPEAX, DISARM, |it, _| it.is_one_of("addg subg stgp")),
        )
        .cause(
            "fmlal_rejected",
            YAXPEAX,
            rejects(YAXPEAX, CAPSTONE, |it, _| it.is_one_of("fmlal fmlsl fmlal2 fmlsl2")),
        )
        .cause(
            "second_half_unnamed",
            YAXPEAX,
            differs(YAXPEAX, CAPSTONE, |a, b| b.mnemonic().strip_suffix('2') == Some(a.mnemonic())),
        )
        .cause(
            "fmlal_operands",
            YAXPEAX,
            operands_of(YAXPEAX, CAPSTONE, "fmlal fmlsl fmlal2 fmlsl2"),
        )
        .cause(
            "extension_called_lsl",
            YAXPEAX,
            differs(YAXPEAX, CAPSTONE, |a, b| {
                !a.operands().contains("uxt") && b.operands().contains("uxt")
            }),
        )
        .cause("prefetch_operation_dropped", CAPSTONE, operands_of(CAPSTONE, DISARM, "prfm prfum"))
        .cause(
            "structures_miscounted",
            DISARM,
            differs(DISARM, CAPSTONE, |a, _| a.is_one_of("ld4 st4 ld1r ld2r ld3r ld4r")),
        )
        .cause(
            "element_register_cut",
            DISARM,
            operands_of(DISARM, CAPSTONE, "sdot udot usdot sudot bfdot"),
        )
        .cause(
            "scalar_size_wrong",
            DISARM,
            operands_of(DISARM, CAPSTONE, "fcvtzs fcvtzu scvtf ucvtf fcvt ctermeq ctermne"),
        )
        .cause(
            "reduction_size_wrong",
            DISARM,
            operands_of(
                DISARM,
                CAPSTONE,
                "faddp fmaxp fminp fmaxnmp fminnmp fmaxv fminv fmaxnmv fminnmv",
            ),
        )
        .cause("valid_operands_undefined", DISARM, |_, all| {
            all.value(CAPSTONE).is_some()
                && all.error(DISARM).is_some_and(|it| it.contains("undefined"))
        })
        .cause(
            "reserved_forms_accepted",
            DISARM,
            rejects(CAPSTONE, DISARM, |_, input| input[3] >> 1 & 7 == 7),
        )
        .cause(
            "reserved_lanes_accepted",
            DISARM,
            rejects(CAPSTONE, DISARM, |it, _| it.is_one_of("ld1 ld2 ld3 ld4 st1 st2 st3 st4")),
        )
});
