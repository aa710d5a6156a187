//! The peer: cargo-fuzz without a sanitizer, whose built libFuzzer binary is run directly.

use std::hash::{DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use toml::toml;

use super::{Engine, EngineName, Trial};
use crate::checkout;
use crate::contest::Contest;
use crate::package::{self, Harness, Package};
use crate::process::{self, Finished};
use crate::sample::Sample;
use crate::subject::{Input, Subject};

const NAME: EngineName = EngineName::CargoFuzz;
const VERSION: &str = "0.13.2";
const LIBFUZZER_SYS: &str = "=0.4.13";
/// The default of `cargo fuzz tmin --runs`.
const MINIMIZER_RUNS: u32 = 255;

pub struct CargoFuzz;

#[derive(Serialize, Deserialize)]
pub struct Minimized {
    pub bytes: usize,
    pub cpu_seconds: f64,
}

impl Engine for CargoFuzz {
    fn hash(&self, subject: &Subject, hasher: &mut DefaultHasher) -> Result<()> {
        (VERSION, package(subject)).hash(hasher);
        Ok(())
    }

    fn build(&self, subject: &Subject) -> Result<()> {
        package(subject).write()?;
        let mut command = package::command(NAME, &install()?);
        command
            .args(["build", "--sanitizer", "none", "--target", &host()?, "--fuzz-dir"])
            .arg(package::folder(NAME, subject))
            // It insists on starting inside some package that is not the fuzz package.
            .current_dir(checkout::bench());
        process::output(&mut command).map(drop)
    }

    fn differs(&self, subject: &Subject, input: &Path, scratch: &Path) -> Result<bool> {
        let run = process::timed(fuzzer(subject, scratch)?.arg(input), &scratch.join("check"))?;
        ensure!(run.status.success() || panicked(&run), "libFuzzer ended with {}", run.ending());
        Ok(!run.status.success())
    }

    fn fuzz(&self, trial: &Trial) -> Result<Sample> {
        let Trial { subject, seed, seconds, scratch } = trial;
        let artifacts = checkout::empty_folder(scratch.join("artifacts"))?;
        let mut command = fuzzer(subject, scratch)?;
        command
            .arg(checkout::empty_folder(trial.corpus())?)
            .args(["-artifact_prefix=artifacts/", "-print_final_stats=1"])
            .arg(format!("-seed={seed}"))
            .arg(format!("-max_total_time={seconds}"))
            // The total is checked only between inputs, and one input may take 20 minutes.
            .arg(format!("-timeout={seconds}"));
        if subject.contest == Contest::Noisy {
            command.args(["-fork=1", "-ignore_crashes=1"]);
        }
        let run = process::timed(&mut command, &scratch.join("fuzz"))?;

        let reports = fs_err::read_dir(artifacts)?.count() as u64;
        let failure = || format!("libFuzzer ended with {}", run.ending());
        ensure!(run.status.success() || reports > 0, failure());
        let (inputs, found) = match subject.contest {
            Contest::Noisy => (forked_executions(&run.stderr), reports > 0),
            Contest::Rate | Contest::Bugs | Contest::Labelled => {
                (executions(&run.stderr), panicked(&run))
            }
        };
        Ok(Sample { inputs: inputs.with_context(failure)?, reports, found, ..Sample::timing(&run) })
    }
}

/// Counts the edges that any engine's corpus reaches, so that all are measured with one ruler.
pub fn edges(trial: &Trial) -> Result<u64> {
    let mut command = fuzzer(trial.subject, &trial.scratch)?;
    command.arg("-runs=0").arg(trial.corpus());
    let run = process::timed(&mut command, &trial.scratch.join("edges"))?;
    last_number_after(&run.stderr, " cov: ")
        .filter(|_| run.status.success())
        .with_context(|| format!("cannot count edges: libFuzzer ended with {}", run.ending()))
}

/// Runs the crash minimizer with the flags that `cargo fuzz tmin` gives it, so with a random seed.
pub fn minimize(subject: &Subject, input: &[u8], scratch: &Path) -> Result<Minimized> {
    let artifacts = checkout::empty_folder(scratch.join("artifacts"))?;
    fs_err::write(scratch.join("input"), input)?;
    let mut command = fuzzer(subject, scratch)?;
    command.args(["-artifact_prefix=artifacts/", "-minimize_crash=1"]);
    command.arg(format!("-runs={MINIMIZER_RUNS}")).arg("input");
    let run = process::timed(&mut command, &scratch.join("minimize"))?;
    ensure!(run.status.success(), "libFuzzer ended with {}", run.ending());

    // Each step that succeeds leaves a shorter file.
    let mut bytes = input.len();
    for artifact in fs_err::read_dir(artifacts)? {
        bytes = bytes.min(artifact?.metadata()?.len().try_into()?);
    }
    Ok(Minimized { bytes, cpu_seconds: run.cpu_seconds })
}

fn package(subject: &Subject) -> Package<'_> {
    let [a, b] = &subject.pair.sides;
    let (a, b) = (format!("sides::{a}(input)"), format!("sides::{b}(input)"));
    let body = match subject.contest {
        Contest::Rate => {
            format!("let _ = std::hint::black_box({a}); let _ = std::hint::black_box({b});")
        }
        Contest::Noisy | Contest::Labelled => format!("assert_eq!({a}.ok(), {b}.ok());"),
        Contest::Bugs => format!("assert_eq!({a}, {b});"),
    };
    let body = match subject.pair.input {
        Input::Bytes => body,
        // Inputs that are not text still count as executions, which favours this engine.
        Input::Text => format!("if let Ok(input) = std::str::from_utf8(input) {{ {body} }}"),
    };
    let path = format!("fuzz_targets/{}.rs", subject.id());
    let harness = Harness {
        source: format!(
            "#![no_main]\n\nlibfuzzer_sys::fuzz_target!(|input: &[u8]| {{\n    {body}\n}});\n"
        ),
        manifest: toml! {
            [package.metadata]
            cargo-fuzz = true
            [dependencies]
            libfuzzer-sys = (LIBFUZZER_SYS)
            [[bin]]
            name = (subject.id())
            path = (path.as_str())
        },
        path,
    };
    Package::new(NAME, subject, harness)
}

/// Finds the pinned version, or installs it where it replaces nobody's own.
fn install() -> Result<PathBuf> {
    let root = checkout::generated("tools");
    let private = root.join("bin/cargo-fuzz");
    for program in [Path::new("cargo-fuzz"), &private] {
        let reply = Command::new(program).arg("--version").output();
        if reply.is_ok_and(|reply| reply.stdout.trim_ascii().ends_with(VERSION.as_bytes())) {
            return Ok(program.to_owned());
        }
    }
    let mut command = Command::new("cargo");
    command.args(["install", "cargo-fuzz", "--locked", "--version", VERSION, "--root"]);
    process::output(command.arg(root))?;
    Ok(private)
}

fn host() -> Result<String> {
    let host = process::output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    Ok(host.trim().to_owned())
}

fn fuzzer(subject: &Subject, scratch: &Path) -> Result<Command> {
    let folder = package::target_folder(NAME).join(host()?).join("release");
    let mut command = package::command(NAME, &folder.join(subject.id()));
    command.current_dir(scratch).env("TMPDIR", scratch);
    command.args(subject.contest.max_len().map(|len| format!("-max_len={len}")));
    Ok(command)
}

fn panicked(run: &Finished) -> bool {
    !run.status.success() && run.stderr.contains("panicked at")
}

fn executions(log: &str) -> Option<u64> {
    last_number_after(log, "stat::number_of_executed_units:")
}

/// In fork mode the parent prints its running total after each child, as `#1234: cov: ...`.
fn forked_executions(log: &str) -> Option<u64> {
    let total = |line: &str| line.strip_prefix('#')?.split_once(": cov:")?.0.parse().ok();
    log.lines().rev().find_map(total)
}

fn last_number_after(log: &str, label: &str) -> Option<u64> {
    let (_, rest) = log.rsplit_once(label)?;
    rest.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_final_figures() {
        let log = "#2\tINITED cov: 17 ft: 18 corp: 1/1b\n\
                   #9071\tDONE   cov: 128 ft: 412 corp: 90/2Kb\n\
                   stat::number_of_executed_units: 9071\n";
        assert_eq!(executions(log), Some(9071));
        assert_eq!(last_number_after(log, " cov: "), Some(128));
        assert_eq!(forked_executions(log), None);
    }

    #[test]
    fn reads_the_total_of_a_forked_run() {
        let log = "#40: cov: 0 ft: 0 corp: 0 exec/s: 0 oom/timeout/crash: 0/0/1 time: 0s job: 1\n\
                   #977: cov: 810 ft: 900 corp: 51 exec/s: 0 oom/timeout/crash: 0/0/2 time: 1s job: 2\n\
                   INFO: exiting: 77 time: 1s\n";
        assert_eq!(forked_executions(log), Some(977));
        assert_eq!(executions(log), None);
    }
}
