//! Writes a finding as a case for capa's own tests, which expects what the naive matcher gives.
//!
//!     cargo dissent show ID --json | cargo run --example capa-case

use anyhow::{Context, Result};
use dissent::arbitrary::{Arbitrary, Unstructured};
use farm_capa::Case;

fn main() -> Result<()> {
    let shown: serde_json::Value = serde_json::from_reader(std::io::stdin())?;
    let finding = &shown["oracles"][0]["findings"][0];
    let input = hex::decode(finding["input"].as_str().context("that is no finding")?)?;
    let case = Case::arbitrary_take_rest(Unstructured::new(&input))?;
    let value = finding["outcomes"][0]["outcome"]["value"]
        .as_str()
        .context("the naive matcher gave no matches")?;
    // A set prints as JSON's list does, but for its brackets.
    let matches = serde_json::from_str(&value.replace(": {\"", ": [\"").replace("\"}", "\"]"))?;
    print!("{}", case.expecting(&matches));
    Ok(())
}
