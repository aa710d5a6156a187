//! `doctor`: says what works on this machine, by fuzzing a small canary with each engine.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};

use crate::cli::CargoFlags;
use crate::engines::{Engine, Missing, Runtime, cache};
use crate::exit::Exit;
use crate::report::{Reporter, grouped};
use crate::store::write_atomically;

const CANARY: [(&str, &str); 3] = [
    ("oracles/canary.rs", include_str!("doctor/canary.rs.txt")),
    ("build.rs", include_str!("doctor/build.rs.txt")),
    ("canary.c", include_str!("doctor/canary.c")),
];
const MANIFEST: &str = include_str!("doctor/Cargo.toml.txt");

/// The subcommands that run what `export` writes: each one's name, how to ask for its version, and
/// how to install it.
const FRONT_ENDS: [(&str, &[&str], &str); 4] = [
    ("cargo fuzz", &["fuzz", "--version"], "cargo install --locked cargo-fuzz"),
    ("cargo afl", &["afl", "--version"], "cargo install --locked cargo-afl --version 0.18.2"),
    ("cargo hfuzz", &["hfuzz", "version"], "cargo install --locked honggfuzz --version 0.5.63"),
    ("cargo bolero", &["bolero", "--version"], "cargo install --locked cargo-bolero"),
];

pub fn doctor(flags: &CargoFlags, reporter: &mut Reporter) -> Result<()> {
    let (dir, _lock) = cache(concat!("canary-", env!("CARGO_PKG_VERSION")))?;
    let manifest = MANIFEST.replace("LIBRARY", &super::new::own_source()?.to_string());
    for (name, content) in CANARY.into_iter().chain([("Cargo.toml", &*manifest)]) {
        // Or cargo would build it again.
        if std::fs::read_to_string(dir.join(name)).ok().as_deref() != Some(content) {
            write_atomically(&dir.join(name), content.as_bytes())?;
        }
    }
    eprintln!("fuzzing a canary, which takes a few minutes to build the first time");
    let mut checks = Vec::new();
    let mut report = |name: &str, result: Result<String>| {
        let missing = result.as_ref().err().and_then(|error| error.downcast_ref::<Missing>());
        let (state, detail) = match &result {
            Ok(detail) => ("ok", detail.clone()),
            Err(error) => {
                (if missing.is_some() { "missing" } else { "broken" }, format!("{error:#}"))
            }
        };
        let lines = detail.lines().map(|line| dissent::internal::printable(line, 300));
        reporter.say(format_args!("{name:18}{state:9}{}", Vec::from_iter(lines).join("\n    ")));
        reporter.raise(if state == "broken" { Exit::Broken } else { Exit::Clean });
        let install = missing.map(|missing| missing.install);
        checks.push(json!({"name": name, "state": state, "detail": detail, "install": install}));
    };
    for &engine in Engine::value_variants() {
        let found = Runtime::of(engine, flags)
            .and_then(|_| fuzz(&dir, flags, &format!("--engine={engine}"), "mismatch"));
        report(&engine.to_string(), found);
    }
    report("C coverage", fuzz(&dir, flags, "--features=c", "mismatch"));
    report(
        "AddressSanitizer",
        fuzz(&dir, flags, "--sanitizer=address --features=overrun", "crash"),
    );
    for (name, ask, install) in FRONT_ENDS {
        let asked = crate::build::cargo().args(ask).current_dir(&dir).output();
        let version = asked.ok().filter(|output| output.status.success());
        let version =
            version.map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned());
        report(
            name,
            version.ok_or(Missing { what: "installing, only for `export`", install }.into()),
        );
    }
    reporter.field("checks", checks);
    Ok(())
}

/// Fuzzes the canary from nothing until its first finding, which must be of this kind.
fn fuzz(dir: &Path, flags: &CargoFlags, arguments: &str, kind: &str) -> Result<String> {
    if dir.join(".dissent").exists() {
        fs_err::remove_dir_all(dir.join(".dissent"))?;
    }
    let mut run = Command::new(std::env::current_exe()?);
    run.args(
        "dissent run --stop-at-first --time=30s --jobs=1 --json --target-dir=target".split(' '),
    );
    run.args(arguments.split(' ')).args(flags.is_offline().then_some("--offline"));
    let output = run.current_dir(dir).stdin(Stdio::null()).output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    let lines = Vec::from_iter(log.lines());
    let end = lines[lines.len().saturating_sub(20)..].join("\n");
    ensure!(
        output.status.code() == Some(Exit::Open as i32),
        "the canary's bug was not found:\n{end}"
    );
    let document: Value = serde_json::from_slice(&output.stdout)?;
    let oracle = &document["oracles"][0];
    let found = &oracle["findings"][0]["kind"];
    ensure!(found == kind, "the canary gave a {found} finding rather than a {kind}");
    ensure!(kind == "crash" || oracle["sides"][0]["edges"] != 0, "the canary gave no coverage");
    let compared = oracle["compared"].as_u64().context("the run gave no count")?;
    Ok(format!("found the canary's {kind} within {} inputs", grouped(compared)))
}
