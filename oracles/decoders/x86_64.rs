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

dissent::main!({
    let (mut iced_names, mut yaxpeax_names) = Default::default();
    dissent::Oracle::bytes()
        .side("iced-x86", move |input| iced(input, &mut iced_names))
        .side("yaxpeax-x86", move |input| yaxpeax(input, &mut yaxpeax_names))
        .any_error_agrees()
});
