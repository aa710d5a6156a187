//! miniz_oxide against zlib: whether the input starts with a raw DEFLATE stream, and what that holds.

use std::ffi::CStr;
use std::mem::MaybeUninit;

use miniz_oxide::inflate::TINFLStatus;

/// A few bytes can inflate to gigabytes. Both sides abstain at this much output.
const LIMIT: usize = 1 << 16;

type Inflated = Option<Result<Vec<u8>, String>>;

fn zlib(input: &[u8]) -> Inflated {
    // Negative means that there is no header or checksum.
    const WINDOW_BITS: i32 = -15;
    let (mut stream, mut output) = (MaybeUninit::zeroed(), Vec::with_capacity(LIMIT));
    let (stream, size) = (stream.as_mut_ptr(), size_of::<libz_sys::z_stream>() as i32);
    // SAFETY: zlib takes a zeroed stream, which stays in place. It only reads the input, and has
    // written `total_out` bytes of the output. Its messages are constants.
    unsafe {
        let started = libz_sys::inflateInit2_(stream, WINDOW_BITS, libz_sys::zlibVersion(), size);
        assert_eq!(started, libz_sys::Z_OK);
        ((*stream).next_in, (*stream).avail_in) = (input.as_ptr().cast_mut(), input.len() as u32);
        ((*stream).next_out, (*stream).avail_out) = (output.as_mut_ptr(), LIMIT as u32);
        let status = libz_sys::inflate(stream, libz_sys::Z_FINISH);
        output.set_len((*stream).total_out as usize);
        let message = (*stream).msg.as_ref().map_or(c"unexpected end", |it| CStr::from_ptr(it));
        libz_sys::inflateEnd(stream);
        match status {
            _ if output.len() == LIMIT => None,
            libz_sys::Z_STREAM_END => Some(Ok(output)),
            _ => Some(Err(message.to_string_lossy().into_owned())),
        }
    }
}

fn miniz_oxide(input: &[u8]) -> Inflated {
    match miniz_oxide::inflate::decompress_to_vec_with_limit(input, LIMIT) {
        Err(error) if error.status == TINFLStatus::HasMoreOutput => None,
        inflated => Some(inflated.map_err(|error| error.to_string())),
    }
}

dissent::main!(
    dissent::Oracle::bytes()
        .reference("zlib", zlib)
        .side("miniz_oxide", miniz_oxide)
        .any_error_agrees()
);
