//! The format of a file that holds many inputs.

use anyhow::{Context, Result, ensure};
use dissent::internal::MAX_INPUT;
use dissent::internal::protocol::Blob;

/// Followed by the inputs as a postcard list of byte strings.
const HEADER: &[u8] = b"dissent-pack 1\n";

pub fn encode(inputs: &[Blob]) -> Result<Vec<u8>> {
    with_header(HEADER, inputs)
}

/// A header, and then the value in postcard.
pub fn with_header(
    header: impl Into<Vec<u8>>,
    value: &(impl serde::Serialize + ?Sized),
) -> Result<Vec<u8>> {
    let mut content = header.into();
    postcard::to_extend(value, &mut content)?;
    Ok(content)
}

pub fn decode(content: &[u8]) -> Result<Vec<Blob>> {
    let list = content.strip_prefix(HEADER).context("it is of another version of cargo-dissent")?;
    let inputs: Vec<Blob> = postcard::from_bytes(list)?;
    ensure!(inputs.iter().all(|input| input.len() <= MAX_INPUT), "an input is over the limit");
    Ok(inputs)
}
