//! dissent, built from this checkout and driven through its command line as a user would.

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

const NAME: EngineName = EngineName::Dissent;
const FARM_ORACLE: &str = "x86_64";
/// The parts of the checkout that make the tool.
const TOOL: &[&str] = &["Cargo.toml", "Cargo.lock", ".cargo", "crates"];
/// What the farm adds. Its corpus and regressions are left out, so that it too starts from nothing.
const FARM: &[&str] = &["dissent.toml", "oracles"];

pub struct Dissent {
    /// Run the farm's oracle, from a copy of the checkout, in place of a generated one.
    pub farm: bool,
}

#[derive(Deserialize)]
struct Report {
    oracles: [OracleReport; 1],
}

#[derive(Deserialize)]
struct OracleReport {
    #[serde(default)]
    shrink_seconds: f64,
    compared: u64,
    findings: Vec<Finding>,
    first_finding_seconds: Option<f64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    pub kind: String,
    /// The smallest reproducer.
    #[serde(with = "hex")]
    pub input: Vec<u8>,
    /// Only from `check`.
    #[serde(default)]
    pub files: Vec<PathBuf>,
}

impl Finding {
    pub fn holds(&self, file_name: &str) -> bool {
        self.files.iter().any(|file| file.ends_with(file_name))
    }
}

pub struct Checked {
    pub shrink_seconds: f64,
    pub findings: Vec<Finding>,
    pub cpu_seconds: f64,
}

impl Engine for Dissent {
    fn hash(&self, subject: &Subject, hasher: &mut DefaultHasher) -> Result<()> {
        (self.farm, package(subject)).hash(hasher);
        for file in self.sources()?.into_iter().filter(|file| !is_test(file)) {
            (&file, fs_err::read(&file)?).hash(hasher);
        }
        Ok(())
    }

    fn build(&self, subject: &Subject) -> Result<()> {
        let mut cargo = Command::new("cargo");
        cargo.args(["build", "--release", "-p", "cargo-dissent", "--target-dir", "target"]);
        process::output(cargo.current_dir(checkout::root()))?;
        if self.farm {
            self.copy_checkout(&self.workspace(subject))?;
        } else {
            package(subject).write()?;
        }
        process::output(&mut self.command(subject, &["build"])).map(drop)
    }

    fn differs(&self, subject: &Subject, input: &Path, scratch: &Path) -> Result<bool> {
        self.forget(subject)?;
        let checked = self.check(subject, input, scratch)?;
        self.forget(subject)?;
        Ok(!checked.findings.is_empty())
    }

    fn fuzz(&self, trial: &Trial) -> Result<Sample> {
        let subject = trial.subject;
        let run = self.run(trial, subject.contest == Contest::Bugs)?;
        if subject.contest == Contest::Rate {
            process::output(self.command(subject, &["corpus", "export"]).arg(trial.corpus()))?;
        }
        read_report(&run.stdout, Sample::timing(&run))
    }
}

impl Dissent {
    /// Runs the generated oracle of each subject.
    pub const PLAIN: Self = Self { farm: false };

    /// Fuzzes for the whole time, and leaves the store as the run left it.
    pub fn findings_of_run(&self, trial: &Trial) -> Result<Vec<Finding>> {
        let Trial { subject, seed, .. } = trial;
        let findings = parse(&self.run(trial, false)?.stdout)?.findings;
        eprintln!("{} {NAME} seed {seed}: {} findings", subject.name, findings.len());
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

    fn run(&self, trial: &Trial, stop_at_first: bool) -> Result<Finished> {
        let Trial { subject, seed, seconds, scratch } = trial;
        self.forget(subject)?;
        let mut command = self.command(subject, &["run"]);
        command.args(["--jobs", "1", "--json"]);
        command.args(["--time", &format!("{seconds}s"), "--seed", &seed.to_string()]);
        if let Some(len) = subject.contest.max_len() {
            command.args(["--max-len", &len.to_string()]);
        }
        command.args(stop_at_first.then_some("--stop-at-first"));
        // The time includes cargo's check that the build is fresh, which the peer does not pay.
        let run = process::timed(&mut command, &scratch.join("fuzz"))?;
        ensure_sound(&run)?;
        Ok(run)
    }

    fn workspace(&self, subject: &Subject) -> PathBuf {
        if self.farm {
            checkout::generated(format!("{NAME}/farm"))
        } else {
            package::folder(NAME, subject)
        }
    }

    /// `cargo dissent ACTION ORACLE`.
    fn command(&self, subject: &Subject, action: &[&str]) -> Command {
        let program = checkout::root().join("target/release/cargo-dissent");
        let oracle = if self.farm { FARM_ORACLE.into() } else { subject.id() };
        let mut command = package::command(NAME, &program);
        command.arg("dissent").args(action).arg(oracle);
        command.current_dir(self.workspace(subject));
        command
    }

    /// Drops the corpus and findings, so that no run learns from another or from a trigger.
    pub fn forget(&self, subject: &Subject) -> Result<()> {
        checkout::remove_folder(&self.workspace(subject).join(".dissent"))
    }

    fn sources(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for part in TOOL.iter().chain(if self.farm { FARM } else { &[] }) {
            files.extend(checkout::source_files(&checkout::root().join(part))?);
        }
        Ok(files)
    }

    fn copy_checkout(&self, folder: &Path) -> Result<()> {
        let mut stale = checkout::source_files(folder)?;
        for file in self.sources()? {
            let copy = folder.join(file.strip_prefix(checkout::root())?);
            checkout::update(&copy, &fs_err::read(&file)?)?;
            stale.retain(|path| *path != copy);
        }
        Ok(stale.iter().try_for_each(fs_err::remove_file)?)
    }
}

fn package(subject: &Subject) -> Package<'_> {
    let mut oracle = String::from(match subject.pair.input {
        Input::Bytes => "dissent::Oracle::bytes()",
        Input::Text => "dissent::Oracle::text()",
    });
    for side in &subject.pair.sides {
        let call = format!("sides::{side}(input)");
        let body = match subject.contest {
            Contest::Rate => format!("{{ let _ = std::hint::black_box({call}); dissent::ok(()) }}"),
            Contest::Noisy | Contest::Labelled => call,
            Contest::Bugs => format!("dissent::ok({call})"),
        };
        oracle += &format!("\n    .side({side:?}, |input| {body})");
    }
    if matches!(subject.contest, Contest::Noisy | Contest::Labelled) {
        oracle += "\n    .any_error_agrees()";
    }
    let path = format!("oracles/{}.rs", subject.id());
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
    Package::new(NAME, subject, harness)
}

/// Whether a file is under `crates/*/tests`, where no edit can change the tool.
fn is_test(file: &Path) -> bool {
    let within = file.strip_prefix(checkout::root().join("crates"));
    within.is_ok_and(|path| path.iter().nth(1).is_some_and(|folder| folder == "tests"))
}

/// Exit code 1 only says that there are findings.
fn ensure_sound(run: &Finished) -> Result<()> {
    ensure!(matches!(run.status.code(), Some(0 | 1)), "dissent ended with {}", run.ending());
    Ok(())
}

fn parse(json: &str) -> Result<OracleReport> {
    let Report { oracles: [oracle] } =
        serde_json::from_str(json).context("cannot parse dissent's report")?;
    ensure!(oracle.compared > 0, "dissent compared nothing");
    Ok(oracle)
}

fn read_report(json: &str, timing: Sample) -> Result<Sample> {
    let oracle = parse(json)?;
    let is_bug = |finding: &Finding| matches!(&*finding.kind, "mismatch" | "panic");
    Ok(Sample {
        inputs: oracle.compared,
        reports: oracle.findings.len() as u64,
        found: oracle.findings.iter().any(is_bug),
        first_finding_seconds: oracle.first_finding_seconds,
        ..timing
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(kind: &str) -> Sample {
        let report = serde_json::json!({"format": 1, "oracles": [{
            "name": "base64", "compared": 812, "first_finding_seconds": 0.25,
            "findings": [{"id": "7c1e09d2a4b6f358", "kind": kind, "open": true, "input": "41"}],
        }]});
        read_report(&report.to_string(), Sample::default()).unwrap()
    }

    #[test]
    fn reads_a_report() {
        let sample = sample("mismatch");
        assert_eq!((sample.inputs, sample.reports, sample.found), (812, 1, true));
        assert_eq!(sample.first_finding_seconds, Some(0.25));
    }

    #[test]
    fn only_a_crates_own_tests_folder_is_left_out_of_the_fingerprint() {
        let is_test = |path| is_test(&checkout::root().join(path));
        assert!(is_test("crates/dissent/tests/command/main.rs"));
        assert!(!is_test("crates/dissent/src/tests/mod.rs"));
    }

    #[test]
    fn a_timeout_is_not_the_bug() {
        assert!(!sample("timeout").found);
    }
}
