//! cargo-fuzz without a sanitizer, whose built libFuzzer binary is run directly.

use std::hash::{DefaultHasher, Hash};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use toml::toml;

use super::peer::{self, Tool, last_number_after};
use super::{Engine, Trial};
use crate::contest::Contest;
use crate::coverage::Corpus;
use crate::package::{self, Builder, Package};
use crate::sample::Sample;
use crate::subject::Subject;
use crate::{checkout, process};

const BUILDER: Builder = Builder("cargo-fuzz");
const TOOL: Tool = Tool {
    package: "cargo-fuzz",
    version: "0.13.2",
    program: "cargo-fuzz",
    ask_version: &["--version"],
};
const LIBFUZZER_SYS: &str = "=0.4.13";
/// The default of `cargo fuzz tmin --runs`.
const MINIMIZER_RUNS: u32 = 255;

pub struct CargoFuzz {
    pub value_profile: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Minimized {
    pub bytes: usize,
    pub cpu_seconds: f64,
}

impl Engine for CargoFuzz {
    fn hash(&self, subject: &Subject, hasher: &mut DefaultHasher) -> Result<()> {
        (TOOL.version, package(subject)).hash(hasher);
        Ok(())
    }

    fn build(&self, subject: &Subject) -> Result<()> {
        package(subject).write()?;
        process::output(&mut command(subject, "build")?).map(drop)
    }

    fn differs(&self, subject: &Subject, input: &Path, scratch: &Path) -> Result<bool> {
        peer::differs(fuzzer(subject, scratch)?.arg(input))
    }

    fn fuzz(&self, trial: &Trial) -> Result<Sample> {
        let Trial { subject, seed, seconds, scratch } = trial;
        let artifacts = checkout::empty_folder(scratch.join("artifacts"))?;
        let corpus = trial.seed_folder(&subject.seeds())?;
        let mut command = fuzzer(subject, scratch)?;
        command
            .arg(&corpus)
            .args(self.value_profile.then_some("-use_value_profile=1"))
            .args(["-artifact_prefix=artifacts/", "-print_final_stats=1"])
            .arg(format!("-seed={seed}"))
            .arg(format!("-max_total_time={seconds}"))
            // The total is checked only between inputs, and one input may take 20 minutes.
            .arg(format!("-timeout={seconds}"));
        if subject.contest == Contest::Noisy {
            command.args(["-fork=1", "-ignore_crashes=1"]);
        }
        let (run, sample) = trial.measure(&mut command, Corpus::Files(corpus))?;

        let reports = fs_err::read_dir(artifacts)?.count() as u64;
        let failure = || format!("libFuzzer ended with {}", run.ending());
        ensure!(run.status.success() || reports > 0, failure());
        let (inputs, found) = match subject.contest {
            Contest::Noisy => (forked_executions(&run.stderr), reports > 0),
            Contest::Pairs | Contest::Bugs | Contest::Labelled => {
                (executions(&run.stderr), peer::panicked(run.status, &run.stderr))
            }
        };
        Ok(Sample { inputs: inputs.with_context(failure)?, reports, found, ..sample })
    }
}

/// `cargo fuzz ACTION` on the subject's package.
pub fn command(subject: &Subject, action: &str) -> Result<Command> {
    let mut command = BUILDER.command(TOOL.install()?);
    command
        .args([action, "--sanitizer", "none", "--target", &package::host()?, "--fuzz-dir"])
        .arg(BUILDER.package(subject))
        // It insists on starting inside some package that is not the fuzz package.
        .current_dir(checkout::bench());
    Ok(command)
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
    let source = "#![no_main]\n\nlibfuzzer_sys::fuzz_target!(|input: &[u8]| judge(input));";
    let manifest = toml! {
        [package.metadata]
        cargo-fuzz = true
        [dependencies]
        libfuzzer-sys = (LIBFUZZER_SYS)
    };
    peer::package(BUILDER, subject, source, manifest)
}

fn fuzzer(subject: &Subject, scratch: &Path) -> Result<Command> {
    let mut command = BUILDER.command(BUILDER.program(subject)?);
    command.current_dir(scratch).env("TMPDIR", scratch);
    command.args(subject.max_len().map(|len| format!("-max_len={len}")));
    Ok(command)
}

fn executions(log: &str) -> Option<u64> {
    last_number_after(log, "stat::number_of_executed_units:")
}

/// In fork mode the parent prints its running total after each child, as `#1234: cov: ...`.
fn forked_executions(log: &str) -> Option<u64> {
    let total = |line: &str| line.strip_prefix('#')?.split_once(": cov:")?.0.parse().ok();
    log.lines().rev().find_map(total)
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
