//! dissent, built from this checkout and driven through its command line as a user would.

mod report;

use std::hash::{DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use toml::toml;

pub use self::report::{Finding, inputs_left, read_report};
use self::report::{OracleReport, parse};
use super::{Engine, Trial};
use crate::checkout;
use crate::contest::Contest;
use crate::coverage::Corpus;
use crate::package::{Builder, Harness, Package};
use crate::process::{self, Finished};
use crate::sample::Sample;
use crate::subject::{Input, Subject};

pub const BUILDER: Builder = Builder("dissent");

/// The parts of the checkout that make the tool.
const TOOL: &[&str] = &["Cargo.toml", "Cargo.lock", ".cargo", "crates"];
pub struct Dissent;

pub struct Checked {
    pub shrink_seconds: f64,
    pub findings: Vec<Finding>,
    pub cpu_seconds: f64,
}

impl Engine for Dissent {
    fn hash(&self, subject: &Subject, hasher: &mut DefaultHasher) -> Result<()> {
        package(subject).hash(hasher);
        for file in self.sources()?.into_iter().filter(|file| !is_test(file)) {
            (&file, fs_err::read(&file)?).hash(hasher);
        }
        Ok(())
    }

    fn build(&self, subject: &Subject) -> Result<()> {
        build_tool()?;
        package(subject).write()?;
        checkout::fill_folder(self.seed_folder(subject), &subject.seeds())?;
        process::output(&mut self.command(subject, &["build"])).map(drop)
    }

    fn differs(&self, subject: &Subject, input: &Path, scratch: &Path) -> Result<bool> {
        self.forget(subject)?;
        let checked = self.check(subject, input, scratch)?;
        self.forget(subject)?;
        Ok(!checked.findings.is_empty())
    }

    fn fuzz(&self, trial: &Trial) -> Result<Sample> {
        let (run, sample) = self.run(trial, trial.subject.contest == Contest::Bugs)?;
        read_report(&run.stdout, sample)
    }
}

impl Dissent {
    /// Fuzzes for the whole time, and leaves the store as the run left it.
    pub fn findings_of_run(&self, trial: &Trial) -> Result<Vec<Finding>> {
        let Trial { subject, seed, .. } = trial;
        let findings = parse(&self.run(trial, false)?.0.stdout)?.findings;
        eprintln!("{} dissent seed {seed}: {} findings", subject.name, findings.len());
        Ok(findings)
    }

    /// Checks a file or a folder, with whatever the store holds.
    pub fn check(&self, subject: &Subject, path: &Path, scratch: &Path) -> Result<Checked> {
        let mut command = self.command(subject, &["check"]);
        let run = process::timed(command.arg(path).arg("--json"), &scratch.join("check"))?;
        ensure_sound(&run)?;
        let OracleReport { findings, shrink_seconds, .. } = parse(&run.stdout)?;
        Ok(Checked { findings, shrink_seconds, cpu_seconds: run.cpu_seconds })
    }

    /// The time includes cargo's check that the build is fresh, which no peer pays.
    fn run(&self, trial: &Trial, stop_at_first: bool) -> Result<(Finished, Sample)> {
        self.forget(trial.subject)?;
        let mut command = self.fuzzer(trial, 1);
        command.args(stop_at_first.then_some("--stop-at-first"));
        let corpus = Corpus::Packs(self.store(trial.subject).join("corpus"));
        let (run, sample) = trial.measure(&mut command, corpus)?;
        ensure_sound(&run)?;
        Ok((run, sample))
    }

    /// The `run` command of a trial, on whatever the store holds.
    pub fn fuzzer(&self, trial: &Trial, jobs: u32) -> Command {
        let Trial { subject, seed, seconds, .. } = trial;
        let mut command = self.command(subject, &["run"]);
        command.args(["--jobs", &jobs.to_string(), "--json"]);
        command.args(["--time", &format!("{seconds}s"), "--seed", &seed.to_string()]);
        command.args(subject.max_len().map(|len| format!("--max-len={len}")));
        command
    }

    /// The generated oracle's folder in the store.
    pub fn store(&self, subject: &Subject) -> PathBuf {
        self.workspace(subject).join(".dissent").join(subject.id()).join(subject.id())
    }

    pub fn oracle_file(&self, subject: &Subject) -> PathBuf {
        self.workspace(subject).join(oracle_path(subject))
    }

    /// Where the generated oracle's seeds go.
    pub fn seed_folder(&self, subject: &Subject) -> PathBuf {
        self.workspace(subject).join("corpus").join(subject.id())
    }

    fn workspace(&self, subject: &Subject) -> PathBuf {
        BUILDER.package(subject)
    }

    /// `cargo dissent`, in the subject's workspace.
    pub fn tool(&self, subject: &Subject) -> Command {
        tool_in(&self.workspace(subject))
    }

    /// `cargo dissent ACTION ORACLE`.
    pub fn command(&self, subject: &Subject, action: &[&str]) -> Command {
        let mut command = self.tool(subject);
        command.args(action).arg(subject.id());
        command
    }

    pub fn cargo_test(&self, subject: &Subject) -> Command {
        let mut command = BUILDER.command("cargo");
        command.arg("test").current_dir(self.workspace(subject));
        command
    }

    /// Drops the corpus and findings, so that no run learns from another or from a trigger.
    pub fn forget(&self, subject: &Subject) -> Result<()> {
        checkout::remove_folder(&self.workspace(subject).join(".dissent"))
    }

    fn sources(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for part in TOOL {
            files.extend(checkout::source_files(&checkout::root().join(part))?);
        }
        Ok(files)
    }
}

pub fn build_tool() -> Result<()> {
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--bin", "cargo-dissent", "--target-dir", "target"]);
    process::output(cargo.current_dir(checkout::root())).map(drop)
}

/// `cargo dissent`, in a workspace.
pub fn tool_in(workspace: &Path) -> Command {
    let mut command = BUILDER.command(checkout::root().join("target/release/cargo-dissent"));
    command.arg("dissent").current_dir(workspace);
    command
}

fn package(subject: &Subject) -> Package<'_> {
    let mut oracle = String::from(match subject.pair.input {
        Input::Bytes => "dissent::Oracle::bytes()",
        Input::Text => "dissent::Oracle::text()",
        Input::Typed => "dissent::Oracle::typed::<sides::Input>()",
    });
    for (side, call) in subject.pair.sides.iter().zip(subject.calls()) {
        let body = match subject.contest {
            Contest::Pairs | Contest::Bugs => format!("dissent::ok({call})"),
            Contest::Noisy | Contest::Labelled => call,
        };
        oracle += &format!("\n    .side({side:?}, |input| {body})");
    }
    if matches!(subject.contest, Contest::Noisy | Contest::Labelled) {
        oracle += "\n    .any_error_agrees()";
    }
    let path = oracle_path(subject);
    let harness = Harness {
        source: format!("dissent::main!({oracle});\n"),
        manifest: toml! {
            [dev-dependencies.dissent]
            path = (checkout::root().join("crates/dissent").display().to_string())
            [[test]]
            name = (subject.id())
            path = (path.as_str())
            harness = false
        },
        path,
    };
    Package::new(BUILDER, subject, harness)
}

fn oracle_path(subject: &Subject) -> String {
    format!("oracles/{}.rs", subject.id())
}

/// Whether a file is under `crates/*/tests`, where no edit can change the tool.
fn is_test(file: &Path) -> bool {
    let within = file.strip_prefix(checkout::root().join("crates"));
    within.is_ok_and(|path| path.iter().nth(1).is_some_and(|folder| folder == "tests"))
}

/// Exit code 1 only says that there are findings.
pub fn ensure_sound(run: &Finished) -> Result<()> {
    ensure!(matches!(run.status.code(), Some(0 | 1)), "dissent ended with {}", run.ending());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_crates_own_tests_folder_is_left_out_of_the_fingerprint() {
        let is_test = |path| is_test(&checkout::root().join(path));
        assert!(is_test("crates/dissent/tests/command/main.rs"));
        assert!(!is_test("crates/dissent/src/tests/mod.rs"));
    }
}
