//! The first 32-bit instruction of the input.

mod x86;

use yaxpeax_arch::LengthedInstruction;
use yaxpeax_x86::protected_mode::{DecodeError, InstDecoder};

dissent::main!(x86::oracle(32, |input, reader| match InstDecoder::default().decode_slice(input) {
    Err(DecodeError::IncompleteDecoder) => None,
    decoded => Some(decoded.map(|it| reader.read(input, it.len().to_const() as usize, &it))),
}));
