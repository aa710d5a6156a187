//! honggfuzz as `cargo hfuzz` builds it, run directly in persistent mode on one thread. It takes
//! no seed for its random numbers.

use std::hash::{DefaultHasher, Hash};
use std::path::Path;

use anyhow::{Context, Result};
use toml::toml;

use super::peer::{self, Tool, last_number_after};
use super::{Engine, Trial};
use crate::contest::Contest;
use crate::coverage::Corpus;
use crate::package::{Builder, Package};
use crate::sample::Sample;
use crate::subject::Subject;
use crate::{checkout, process};

const BUILDER: Builder = Builder("honggfuzz");
const TOOL: Tool = Tool {
    package: "honggfuzz",
    version: "0.5.63",
    program: "cargo-hfuzz",
    ask_version: &["hfuzz", "version"],
};
const SETTINGS: [&str; 4] = [
    "--persistent",
    "--threads=1",
    // On one core with its target, as AFL++ is, which makes its process switches cheaper.
    "--pin_thread_cpu=1",
    // A log in place of the screen.
    "--verbose",
];

pub struct Honggfuzz;

impl Engine for Honggfuzz {
    fn hash(&self, subject: &Subject, hasher: &mut DefaultHasher) -> Result<()> {
        (SETTINGS, package(subject)).hash(hasher);
        Ok(())
    }

    fn build(&self, subject: &Subject) -> Result<()> {
        package(subject).write()?;
        let mut command = BUILDER.command(TOOL.install()?);
        command.args(["hfuzz", "build"]).current_dir(BUILDER.package(subject));
        process::output(&mut command).map(drop).context(
            "on Debian, it needs binutils-dev, libunwind-dev, libblocksruntime-dev and liblzma-dev",
        )
    }

    fn differs(&self, subject: &Subject, input: &Path, scratch: &Path) -> Result<bool> {
        peer::differs(BUILDER.command(BUILDER.program(subject)?).current_dir(scratch).arg(input))
    }

    fn fuzz(&self, trial: &Trial) -> Result<Sample> {
        let Trial { subject, seconds, scratch, .. } = trial;
        let corpus = trial.seed_folder(&subject.seeds())?;
        let crashes = checkout::empty_folder(scratch.join("crashes"))?;
        let mut command = BUILDER.command(BUILDER.target_folder().join("honggfuzz"));
        command.current_dir(scratch).args(SETTINGS).arg(format!("--run_time={seconds}"));
        command.arg("--input").arg(&corpus).arg("--crashdir").arg(&crashes);
        command.args(subject.max_len().map(|len| format!("--max_file_size={len}")));
        command.args((subject.contest == Contest::Bugs).then_some("--exit_upon_crash"));
        command.arg("--").arg(BUILDER.program(subject)?);

        let (run, sample) = trial.measure(&mut command, Corpus::Files(corpus))?;
        let inputs = last_number_after(&run.stderr, "Summary iterations")
            .with_context(|| format!("honggfuzz ended with {}", run.ending()))?;
        peer::with_crashes(self, trial, &crashes, Sample { inputs, ..sample })
    }
}

fn package(subject: &Subject) -> Package<'_> {
    let manifest = toml! {
        [dependencies.honggfuzz]
        version = (format!("={}", TOOL.version))
        default-features = false
    };
    let source = "fn main() {\n    loop {\n        honggfuzz::fuzz(judge);\n    }\n}";
    peer::package(BUILDER, subject, source, manifest)
}
