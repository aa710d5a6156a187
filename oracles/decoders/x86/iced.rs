//! iced-x86 as a side.

use farm_decoders::{Instruction, x86};
use iced_x86::{Decoder, DecoderOptions, FastFormatter};

pub fn side(bits: u32) -> impl FnMut(&[u8]) -> Result<Instruction, &'static str> {
    let (dialect, mut formatter, mut text) =
        (x86::dialect(bits), FastFormatter::new(), String::new());
    let style = formatter.options_mut();
    style.set_use_hex_prefix(true);
    style.set_rip_relative_addresses(true);
    style.set_always_show_memory_size(true);
    style.set_use_pseudo_ops(false);
    move |input| {
        let decoded = Decoder::new(bits, input, DecoderOptions::NONE).decode();
        if decoded.is_invalid() {
            return Err("invalid");
        }
        text.clear();
        formatter.format(&decoded, &mut text);
        Ok(dialect.read(input, decoded.len(), &text, |_| {}))
    }
}
