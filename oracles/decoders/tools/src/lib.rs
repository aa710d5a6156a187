//! What the examples share.

pub mod bugs;

use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../..");

/// Runs this checkout's `check`, prints its findings, and returns its oracle's JSON and its exit code.
pub fn check(oracle: &str, flag: &str, paths: &[PathBuf]) -> Result<(Value, ExitCode)> {
    let manifest = &format!("--manifest-path={ROOT}/Cargo.toml");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "run",
        "--quiet",
        "--release",
        manifest,
        "--",
        "check",
        "--json",
        manifest,
        flag,
        oracle,
        "--",
    ]);
    let output = cargo.args(paths).stderr(Stdio::inherit()).output()?;
    let oracle = serde_json::from_slice::<Value>(&output.stdout)
        .context("cargo dissent did not run")?["oracles"][0]
        .take();
    let findings = oracle["findings"].as_array().context("cargo dissent failed")?;
    println!("{} inputs compared, {} inconclusive", oracle["compared"], oracle["inconclusive"]);
    for finding in findings {
        let [id, status, summary] =
            ["id", "status", "summary"].map(|it| finding[it].as_str().unwrap_or_default());
        println!(
            "  {id:.8}  {status:5}  {:>6}  {summary}",
            finding["files"].as_array().map_or(0, Vec::len)
        );
    }
    Ok((oracle, ExitCode::from(output.status.code().unwrap_or(3) as u8)))
}
