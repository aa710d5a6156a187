//! Decodes padded, standard base64.

use base64::Engine;

pub fn base64(input: &[u8]) -> Result<Vec<u8>, base64::DecodeError> {
    base64::engine::general_purpose::STANDARD.decode(input)
}

pub fn data_encoding(input: &[u8]) -> Result<Vec<u8>, data_encoding::DecodeError> {
    data_encoding::BASE64.decode(input)
}
