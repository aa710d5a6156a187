//! Gives the length and lower-case mnemonic of the first x86-64 instruction.

use std::fmt;

use yaxpeax_arch::LengthedInstruction;
use yaxpeax_x86::long_mode::{DecodeError, InstDecoder};

/// Gives iced's error a text without formatting it on every rejection.
pub struct IcedError(iced_x86::DecoderError);

impl fmt::Display for IcedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

pub fn iced(input: &[u8]) -> Result<(u64, String), IcedError> {
    let mut decoder = iced_x86::Decoder::new(64, input, iced_x86::DecoderOptions::NONE);
    let instruction = decoder.decode();
    if instruction.is_invalid() {
        return Err(IcedError(decoder.last_error()));
    }
    let mnemonic = format!("{:?}", instruction.mnemonic()).to_lowercase();
    Ok((instruction.len() as u64, mnemonic))
}

pub fn yaxpeax(input: &[u8]) -> Result<(u64, String), DecodeError> {
    let instruction = InstDecoder::default().decode_slice(input)?;
    let mnemonic = instruction.opcode().to_string();
    Ok((instruction.len().to_const(), mnemonic))
}
