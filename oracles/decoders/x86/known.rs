//! What is known of the three decoders' differences.

use dissent::{Answers, Bytes, Oracle};
use farm_decoders::predicate::{differs, gives, operands_of, rejects};
use farm_decoders::{Instruction, x86};

const ICED: &str = "iced-x86";
const YAXPEAX: &str = "yaxpeax-x86";
const CAPSTONE: &str = "capstone";

#[derive(PartialEq)]
enum Encoding {
    Legacy,
    Vex,
    Evex,
}

fn encoding(input: &[u8], bits: u32) -> Encoding {
    match *x86::prefixes(input, bits).1 {
        // Outside 64-bit mode, these are older instructions unless a register would follow.
        [_, next, ..] if bits != 64 && next < 0xc0 => Encoding::Legacy,
        [0x62, ..] => Encoding::Evex,
        [0xc4 | 0xc5, ..] | [0x8f, 0x08..=0xff, ..] => Encoding::Vex,
        _ => Encoding::Legacy,
    }
}

pub fn add(oracle: Oracle<Bytes, Instruction>, bits: u32) -> Oracle<Bytes, Instruction> {
    let lacks = |side: &'static str| {
        let (dialect, list) = (x86::dialect(bits), format!("{side} lacks"));
        move |input: &[u8], all: &Answers<Instruction>| {
            let features = || iced_x86::Decoder::new(bits, input, 0).decode().cpuid_features();
            all.value(ICED).is_some() && features().iter().any(|it| dialect.lists(&list, it))
        }
    };
    let has = move |input: &[u8], wanted: &[u8]| {
        x86::prefixes(input, bits).0.iter().filter(|it| wanted.contains(it)).count()
    };
    let has_idle_rex = move |input: &[u8]| {
        x86::prefixes(input, bits).0.iter().rev().skip(1).any(|it| it & 0xf0 == 0x40)
    };
    let has_high_vector = move |it: &Instruction, input: &[u8]| {
        let mut numbers =
            it.operands().split(", ").filter_map(|it| it.get(3..)?.parse::<u8>().ok());
        bits == 32 && encoding(input, bits) == Encoding::Vex && numbers.any(|it| it > 7)
    };
    let accepts_invalid =
        |side, which: Encoding| rejects(ICED, side, move |_, input| encoding(input, bits) == which);
    let rejects_valid =
        |side, which: Encoding| rejects(side, ICED, move |_, input| encoding(input, bits) == which);
    let calls = |side, name: &'static str, meant: &'static str| {
        differs(side, ICED, move |a, b| {
            a.is_one_of(name) && b.is_one_of(meant) && a.mnemonic() != b.mnemonic()
        })
    };
    let operands_in = |side, which: Encoding| {
        let mut differs = differs(side, ICED, |a, b| a.mnemonic() == b.mnemonic());
        move |input: &[u8], all: &Answers<Instruction>| {
            encoding(input, bits) == which && differs(input, all)
        }
    };
    let oracle = match bits {
        64 => oracle
            .known_when(
                "short_branch",
                "capstone reads 66 before a branch as AMD does, and the others as Intel",
                CAPSTONE,
                gives(ICED, move |it, input| it.is("branch") && has(input, &[0x66]) > 0),
            )
            .known_when(
                "two_segments",
                "in 64-bit mode it is not documented whether cs, ds, es or ss cancels fs or gs",
                CAPSTONE,
                move |input, _| {
                    has(input, &[0x64, 0x65]) > 0 && has(input, &[0x26, 0x2e, 0x36, 0x3e]) > 0
                },
            ),
        _ => oracle,
    };
    oracle
        .known_when("newer", "yaxpeax-x86 lacks these extensions", YAXPEAX, lacks(YAXPEAX))
        .known_when("newer_too", "and capstone lacks these", CAPSTONE, lacks(CAPSTONE))
        .known_when(
            "padlock",
            "VIA's manuals differ on which bits and prefixes these need",
            CAPSTONE,
            move |input, _| matches!(x86::prefixes(input, bits).1, [0x0f, 0xa6 | 0xa7, ..]),
        )
        .known_when(
            "short_ud",
            "some processors read no ModRM after ud0 and ud1, nor does capstone",
            CAPSTONE,
            gives(CAPSTONE, |it, _| it.is_one_of("ud0 ud1")),
        )
        .cause(
            "repeated_rex_rejected",
            YAXPEAX,
            rejects(YAXPEAX, ICED, move |_, input| has_idle_rex(input)),
        )
        .cause("idle_rex_applied", YAXPEAX, gives(YAXPEAX, move |_, input| has_idle_rex(input)))
        .cause(
            "registers_too_wide",
            YAXPEAX,
            operands_of(YAXPEAX, ICED, "bswap bt bts btr btc movsxd"),
        )
        .cause(
            "register_size_wrong",
            YAXPEAX,
            differs(YAXPEAX, ICED, |a, b| a.mnemonic() == b.mnemonic() && a.is("missized")),
        )
        .cause(
            "gather_index_4",
            YAXPEAX,
            differs(YAXPEAX, ICED, |_, b| {
                b.mnemonic().contains("gather") && b.operands().contains("mm4")
            }),
        )
        .cause("stack_register_too_narrow", YAXPEAX, operands_of(YAXPEAX, ICED, "push pop"))
        .cause(
            "absolute_address_unsigned",
            YAXPEAX,
            differs(YAXPEAX, ICED, |a, b| {
                a.operands().contains("[0x") && b.operands().contains("[-")
            }),
        )
        .cause(
            "hints_as_nop",
            YAXPEAX,
            calls(YAXPEAX, "nop", "prefetch prefetchw prefetchwt1 cldemote pause rdsspd rdsspq"),
        )
        .cause(
            "fma_213_called_231",
            YAXPEAX,
            differs(YAXPEAX, ICED, |a, b| {
                a.mnemonic().replace("231", "213") == b.mnemonic() && a.mnemonic() != b.mnemonic()
            }),
        )
        .cause(
            "movd_and_movq_confused",
            YAXPEAX,
            calls(YAXPEAX, "movd movq vmovd vmovq", "movd movq vmovd vmovq"),
        )
        .cause(
            "mask_instructions_missing",
            YAXPEAX,
            rejects(YAXPEAX, ICED, |it, _| it.mnemonic().starts_with('k')),
        )
        .cause(
            "nop_0f0d_with_register",
            YAXPEAX,
            rejects(YAXPEAX, ICED, |it, _| it.mnemonic() == "nop"),
        )
        .cause(
            "segment_register_with_rex",
            YAXPEAX,
            rejects(YAXPEAX, ICED, |it, _| {
                it.mnemonic() == "mov"
                    && it.operands().split(", ").any(|it| it.get(1..) == Some("s"))
            }),
        )
        .cause(
            "far_jump_and_82_missing",
            YAXPEAX,
            rejects(YAXPEAX, ICED, move |_, input| {
                matches!(x86::prefixes(input, bits).1, [0x82 | 0xea, ..])
            }),
        )
        .cause(
            "short_branch_too_long",
            YAXPEAX,
            gives(ICED, move |it, input| bits == 32 && it.is("branch") && has(input, &[0x66]) > 0),
        )
        .cause(
            "conversion_takes_66",
            YAXPEAX,
            operands_of(YAXPEAX, ICED, "cvtss2si cvttss2si cvtsd2si cvttsd2si"),
        )
        .cause(
            "fourth_register_beyond_7",
            YAXPEAX,
            gives(YAXPEAX, move |it, input| has_high_vector(it, input)),
        )
        .cause(
            "capstone_fourth_register_beyond_7",
            CAPSTONE,
            gives(CAPSTONE, move |it, input| has_high_vector(it, input)),
        )
        .cause(
            "capstone_branch_takes_67",
            CAPSTONE,
            gives(ICED, move |it, input| it.is("branch") && has(input, &[0x67]) > 0),
        )
        .cause(
            "capstone_accepts_mov_cs",
            CAPSTONE,
            rejects(ICED, CAPSTONE, |it, _| {
                it.mnemonic() == "mov" && it.operands().starts_with("cs")
            }),
        )
        .cause("vex_forms_missing", YAXPEAX, rejects_valid(YAXPEAX, Encoding::Vex))
        .cause("evex_forms_missing", YAXPEAX, rejects_valid(YAXPEAX, Encoding::Evex))
        .cause("invalid_vex_accepted", YAXPEAX, accepts_invalid(YAXPEAX, Encoding::Vex))
        .cause("invalid_evex_accepted", YAXPEAX, accepts_invalid(YAXPEAX, Encoding::Evex))
        .cause("evex_operands_wrong", YAXPEAX, operands_in(YAXPEAX, Encoding::Evex))
        .cause("fifteen_bytes_too_long", YAXPEAX, rejects(YAXPEAX, ICED, |it, _| it.length == 15))
        .cause(
            "xabort_with_any_modrm",
            YAXPEAX,
            rejects(ICED, YAXPEAX, |it, _| it.is_one_of("xabort xbegin")),
        )
        .cause("wbnoinvd_as_wbinvd", YAXPEAX, calls(YAXPEAX, "wbinvd", "wbnoinvd"))
        .cause(
            "prefix_66_beats_f3",
            YAXPEAX,
            gives(ICED, move |_, input| {
                has(input, &[0x66]) > 0
                    && has(input, &[0xf3]) > 0
                    && matches!(x86::prefixes(input, bits).1, [0x0f, 0x01 | 0xc7, ..])
            }),
        )
        .cause("capstone_cldemote_takes_any_prefix", CAPSTONE, calls(CAPSTONE, "cldemote", "nop"))
        .cause(
            "capstone_accepts_lock",
            CAPSTONE,
            rejects(ICED, CAPSTONE, move |_, input| has(input, &[0xf0]) > 0),
        )
        .cause(
            "capstone_accepts_any_prefix",
            CAPSTONE,
            rejects(ICED, CAPSTONE, move |_, input| {
                encoding(input, bits) == Encoding::Legacy && has(input, &[0x66, 0xf2, 0xf3]) > 0
            }),
        )
        .cause(
            "capstone_accepts_any_control_register",
            CAPSTONE,
            rejects(ICED, CAPSTONE, |it, _| {
                it.mnemonic() == "mov"
                    && ["cr", "dr"].iter().any(|name| it.operands().contains(name))
            }),
        )
        .cause("capstone_accepts_invalid_vex", CAPSTONE, accepts_invalid(CAPSTONE, Encoding::Vex))
        .cause("capstone_accepts_invalid_evex", CAPSTONE, accepts_invalid(CAPSTONE, Encoding::Evex))
        .cause(
            "capstone_rejects_redundant_forms",
            CAPSTONE,
            rejects(CAPSTONE, ICED, |it, _| it.is("has redundant forms")),
        )
        .cause(
            "capstone_loses_a_prefix",
            CAPSTONE,
            gives(ICED, move |_, input| {
                x86::prefixes(input, bits).0.len() > 1 && has(input, &[0x66, 0x67, 0xf2, 0xf3]) > 0
            }),
        )
        .cause("capstone_lacks_vex_forms", CAPSTONE, rejects_valid(CAPSTONE, Encoding::Vex))
        .cause("capstone_lacks_evex_forms", CAPSTONE, rejects_valid(CAPSTONE, Encoding::Evex))
        .cause("capstone_evex_operands_wrong", CAPSTONE, operands_in(CAPSTONE, Encoding::Evex))
        .cause(
            "capstone_ignores_evex_w",
            CAPSTONE,
            gives(CAPSTONE, move |_, input| {
                bits == 32
                    && matches!(x86::prefixes(input, bits).1, [0x62, 0xc0..=0xff, 0x80..=0xff, ..])
            }),
        )
}
