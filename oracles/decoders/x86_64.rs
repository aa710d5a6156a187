//! iced-x86 against yaxpeax-x86 on the first 64-bit instruction of the input: whether it is
//! valid, its length and its mnemonic.

use std::collections::HashMap;
use std::fmt;

use yaxpeax_arch::LengthedInstruction;
use yaxpeax_x86::long_mode::InstDecoder;

#[derive(Debug, PartialEq)]
struct Instruction {
    length: usize,
    mnemonic: &'static str,
}

/// iced-x86's error has no `Display`.
struct IcedError(iced_x86::DecoderError);

impl fmt::Display for IcedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

/// Each mnemonic is formatted once, because that takes longer than decoding.
#[derive(Default)]
struct Names(HashMap<u32, &'static str>);

impl Names {
    fn get(&mut self, number: u32, name: impl FnOnce() -> String) -> &'static str {
        self.0.entry(number).or_insert_with(|| name().to_lowercase().leak())
    }
}

fn iced(input: &[u8], names: &mut Names) -> Result<Instruction, IcedError> {
    let mut decoder = iced_x86::Decoder::new(64, input, iced_x86::DecoderOptions::NONE);
    let decoded = decoder.decode();
    if decoded.is_invalid() {
        return Err(IcedError(decoder.last_error()));
    }
    let mnemonic = decoded.mnemonic();
    let mnemonic = names.get(mnemonic as u32, || format!("{mnemonic:?}"));
    Ok(Instruction { length: decoded.len(), mnemonic })
}

fn yaxpeax(
    input: &[u8],
    names: &mut Names,
) -> Result<Instruction, yaxpeax_x86::long_mode::DecodeError> {
    let decoded = InstDecoder::default().decode_slice(input)?;
    let mnemonic = names.get(decoded.opcode() as u32, || decoded.opcode().to_string());
    Ok(Instruction { length: decoded.len().to_const() as usize, mnemonic })
}

/// iced-x86's spelling of a condition, and yaxpeax-x86's.
const CONDITIONS: [(&str, &str); 4] = [("e", "z"), ("ne", "nz"), ("ae", "nb"), ("be", "na")];

fn condition_names() -> impl Iterator<Item = (String, String)> {
    let pair = |(stem, (a, b))| (format!("{stem}{a}"), format!("{stem}{b}"));
    let stems = ["j", "set", "cmov", "loop"].into_iter();
    stems.flat_map(|stem| CONDITIONS.map(|condition| (stem, condition))).map(pair)
}

/// Each of yaxpeax-x86's names, and the suffixes that iced-x86 gives it.
const SIZED: &[(&str, &[&str])] = &[
    ("movs", &["b", "w", "d", "q"]),
    ("cmps", &["b", "w", "d", "q"]),
    ("lods", &["b", "w", "d", "q"]),
    ("stos", &["b", "w", "d", "q"]),
    ("scas", &["b", "w", "d", "q"]),
    ("ins", &["b", "w", "d"]),
    ("outs", &["b", "w", "d"]),
    ("xlat", &["b"]),
    ("pushf", &["q"]),
    ("popf", &["q"]),
    ("sysexit", &["q"]),
    ("sysret", &["q"]),
    ("int", &["1", "3"]),
    ("fxsave", &["64"]),
    ("fxrstor", &["64"]),
    ("xsave", &["64"]),
    ("xsaveopt", &["64"]),
    ("xrstor", &["64"]),
    ("pcmpestri", &["64"]),
    ("pcmpestrm", &["64"]),
    ("vpcmpestri", &["64"]),
    ("vpcmpestrm", &["64"]),
    ("getsec", &["q"]),
    ("incssp", &["d", "q"]),
    ("wrss", &["d", "q"]),
    ("wruss", &["d", "q"]),
];

fn sized_names() -> impl Iterator<Item = (String, String)> {
    SIZED.iter().flat_map(|(name, suffixes)| {
        suffixes.iter().map(move |it| (format!("{name}{it}"), name.to_string()))
    })
}

const SYNONYMS: [(&str, &str); 6] = [
    ("jmp", "jmpf"),
    ("call", "callf"),
    ("fneni", "feni8087_nop"),
    ("fndisi", "fdisi8087_nop"),
    ("fnsetpm", "fsetpm287_nop"),
    ("reservednop", "nop"),
];

dissent::main!({
    let (mut iced_names, mut yaxpeax_names) = Default::default();
    dissent::Oracle::bytes()
        .side("iced-x86", move |input| iced(input, &mut iced_names))
        .side("yaxpeax-x86", move |input| yaxpeax(input, &mut yaxpeax_names))
        .any_error_agrees()
        .known_values("conditions", "a condition has two standard names", condition_names())
        .known_values("suffixes", "iced-x86 puts a size or an operand in the name", sized_names())
        .known_values("synonyms", "two names for one instruction", SYNONYMS)
        .known_error(
            "incomplete",
            "yaxpeax-x86 says that it does not decode XOP",
            "yaxpeax-x86",
            "the decoder is incomplete",
        )
});
