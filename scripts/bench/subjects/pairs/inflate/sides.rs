//! Inflates a raw DEFLATE stream. Not zlib, whose checksum miniz_oxide skips only for the engines
//! that build with `--cfg fuzzing`.

use zune_inflate::{DeflateDecoder, DeflateOptions};

/// Twice the window, so that every distance can occur.
const OUTPUT_LIMIT: usize = 1 << 16;

pub fn miniz_oxide(input: &[u8]) -> Option<Vec<u8>> {
    miniz_oxide::inflate::decompress_to_vec_with_limit(input, OUTPUT_LIMIT).ok()
}

pub fn zune_inflate(input: &[u8]) -> Option<Vec<u8>> {
    let options = DeflateOptions::default().set_limit(OUTPUT_LIMIT).set_size_hint(1 << 10);
    DeflateDecoder::new_with_options(input, options).decode_deflate().ok()
}
