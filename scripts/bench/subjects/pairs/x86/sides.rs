//! Decodes the first x86-64 instruction.

use yaxpeax_x86::long_mode::{DecodeError, InstDecoder, Instruction};

pub fn iced(input: &[u8]) -> iced_x86::Instruction {
    iced_x86::Decoder::new(64, input, iced_x86::DecoderOptions::NONE).decode()
}

pub fn yaxpeax(input: &[u8]) -> Result<Instruction, DecodeError> {
    InstDecoder::default().decode_slice(input)
}
