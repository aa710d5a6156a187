//! AFL++ as `cargo afl` builds and runs it: persistent mode, with its compare log.

use std::hash::{DefaultHasher, Hash};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use toml::toml;

use super::peer::{self, Tool, last_number_after};
use super::{Engine, Trial};
use crate::contest::Contest;
use crate::coverage::Corpus;
use crate::package::{self, Builder, Package};
use crate::process;
use crate::sample::Sample;
use crate::subject::Subject;

const BUILDER: Builder = Builder("afl");
const TOOL: Tool = Tool {
    package: "cargo-afl",
    version: "0.18.2",
    program: "cargo-afl",
    ask_version: &["afl", "--version"],
};
/// It refuses to start from no input, and from an empty one.
const TRIVIAL_SEED: &str = "\n";
const SETTINGS: [&str; 4] = [
    "AFL_NO_UI",
    // It takes a core of its own if one is free, which makes its process switches cheaper.
    "AFL_TRY_AFFINITY",
    // Or it demands changes to the system's settings.
    "AFL_SKIP_CPUFREQ",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES",
];

pub struct Afl;

impl Engine for Afl {
    fn hash(&self, subject: &Subject, hasher: &mut DefaultHasher) -> Result<()> {
        (TRIVIAL_SEED, SETTINGS, package(subject)).hash(hasher);
        Ok(())
    }

    fn build(&self, subject: &Subject) -> Result<()> {
        package(subject).write()?;
        // Its runtime is compiled once for each compiler, and without it every command fails.
        if process::output(cargo_afl()?.arg("version")).is_err() {
            process::output(cargo_afl()?.args(["config", "--build"]))?;
        }
        let mut command = cargo_afl()?;
        command.args(["build", "--release", "--target", &package::host()?]);
        process::output(command.current_dir(BUILDER.package(subject))).map(drop)
    }

    fn differs(&self, subject: &Subject, input: &Path, scratch: &Path) -> Result<bool> {
        let mut command = BUILDER.command(BUILDER.program(subject)?);
        peer::differs(command.current_dir(scratch).stdin(fs_err::File::open(input)?.into_file()))
    }

    fn fuzz(&self, trial: &Trial) -> Result<Sample> {
        let Trial { subject, seed, seconds, scratch } = trial;
        let mut seeds = subject.seeds();
        seeds.extend(seeds.is_empty().then(|| TRIVIAL_SEED.into()));
        let mut command = cargo_afl()?;
        command.current_dir(scratch).envs(SETTINGS.map(|name| (name, "1")));
        command.envs((subject.contest == Contest::Bugs).then_some(("AFL_BENCH_UNTIL_CRASH", "1")));
        command.args(["fuzz", "-o", "out", "-i"]).arg(trial.seed_folder(&seeds)?);
        command.args([format!("-s{seed}"), format!("-V{seconds}")]);
        command.args(subject.max_len().map(|len| format!("-G{len}")));
        command.arg(BUILDER.program(subject)?);

        let out = scratch.join("out/default");
        let (run, sample) = trial.measure(&mut command, Corpus::Files(out.join("queue")))?;
        ensure!(run.status.success(), "AFL++ ended with {}", run.ending());
        let statistics = fs_err::read_to_string(out.join("fuzzer_stats"))?;
        let inputs = last_number_after(&statistics, "execs_done").context("AFL++ gave no count")?;
        peer::with_crashes(self, trial, &out.join("crashes"), Sample { inputs, ..sample })
    }
}

fn cargo_afl() -> Result<Command> {
    let mut command = BUILDER.command(TOOL.install()?);
    command.arg("afl").env("CARGO", "cargo");
    Ok(command)
}

fn package(subject: &Subject) -> Package<'_> {
    let manifest = toml! {
        [dependencies]
        afl = (format!("={}", TOOL.version))
    };
    peer::package(
        BUILDER,
        subject,
        "fn main() {\n    afl::fuzz!(|input| judge(input));\n}",
        manifest,
    )
}
