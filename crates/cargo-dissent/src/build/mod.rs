//! The instrumented build of an oracle, on stable Rust.

mod literals;
pub mod wrapper;

use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, Message};
use dissent::internal::{Launch, Limits, Output, Session};

use crate::exit::broken;
use crate::workspace::{Oracle, Workspace};

/// Given whole on the command line, so that nothing of the user's release profile leaks in.
/// Overflow checks and debug assertions are on, as under `cargo test`.
const PROFILE: [&str; 10] = [
    "inherits=\"release\"",
    "opt-level=3",
    "debug=\"line-tables-only\"",
    "debug-assertions=true",
    "overflow-checks=true",
    "lto=\"off\"",
    "codegen-units=1",
    "panic=\"unwind\"",
    "strip=\"none\"",
    "incremental=false",
];

pub struct Built {
    pub program: PathBuf,
    package: PathBuf,
    artifacts: Vec<Artifact>,
    workspace_root: PathBuf,
}

/// Builds one oracle. Cargo's own progress and messages go to standard error.
pub fn build(workspace: &Workspace, oracle: &Oracle) -> Result<Built> {
    let mut cargo =
        command(workspace, oracle)?.spawn().context("cannot run cargo").map_err(broken)?;
    let messages = Message::parse_stream(BufReader::new(cargo.stdout.take().expect("piped")));
    let artifacts: Vec<Artifact> = (messages.map_while(Result::ok))
        .filter_map(|message| match message {
            Message::CompilerArtifact(artifact) => Some(artifact),
            _ => None,
        })
        .collect();
    let succeeded = cargo.wait()?.success();
    let test = artifacts.iter().find(|it| it.target.is_test() && it.target.name == oracle.target);
    let Some(program) = test.and_then(|test| test.executable.clone()).filter(|_| succeeded) else {
        return Err(broken("the oracle did not build; cargo's message is above"));
    };
    let package = oracle.manifest.parent().expect("a manifest is in a folder").to_owned();
    Ok(Built {
        program: program.into(),
        package,
        artifacts,
        workspace_root: workspace.root.clone(),
    })
}

fn command(workspace: &Workspace, oracle: &Oracle) -> Result<Command> {
    let flags = &workspace.flags;
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    // With a target named, build scripts and macros are compiled apart and stay plain.
    cargo.args(["build", "--target=host-tuple", "--profile=dissent", "--test", &oracle.target]);
    cargo.arg("--manifest-path").arg(&oracle.manifest).args(["--package", &oracle.package]);
    // Cargo does not rebuild when a wrapper's flags change, so each set has its own folder.
    let folder = format!("{:08x}", wrapper::fingerprint() as u32);
    cargo.arg("--target-dir").arg(workspace.target_dir.join("dissent").join(folder));
    cargo.args(PROFILE.map(|setting| format!("--config=profile.dissent.{setting}")));
    let features = flags.features.iter().chain(&oracle.required_features);
    cargo.args(features.map(|features| format!("--features={features}")));
    cargo.args(flags.all_features.then_some("--all-features"));
    cargo.args(flags.no_default_features.then_some("--no-default-features"));
    cargo.args(flags.common()).arg("--message-format=json-render-diagnostics");
    wrapper::install(&mut cargo)?;
    cargo.stdin(Stdio::null()).stdout(Stdio::piped());
    Ok(cargo)
}

impl Built {
    pub fn launch(&self, limits: Limits) -> Launch {
        let (program, package) = (self.program.clone(), Some(self.package.clone()));
        Launch { program, package, limits, output: Output::Capture }
    }

    /// Starts a worker, which proves that the binary is an instrumented oracle that we can talk to.
    pub fn session(&self, limits: Limits) -> Result<Session> {
        let session = Session::start(self.launch(limits)).map_err(broken)?;
        if session.counters == 0 {
            return Err(broken("the build has no coverage counters, so fuzzing it would be blind"));
        }
        Ok(session)
    }

    /// The short string literals of the code under test.
    pub fn literals(&self) -> Result<Vec<Vec<u8>>> {
        literals::load(&self.program, &self.artifacts, &self.workspace_root)
    }
}
