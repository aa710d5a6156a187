//! The instrumented build of an oracle, on stable Rust.

mod literals;
mod native;
mod needs;
mod places;
pub mod wrapper;

use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, Message};
use dissent::internal::protocol::Literals;
use dissent::internal::{Launch, Limits, Locate, Output, Session};

use crate::cli::{BuildFlags, Sanitizer};
use crate::exit::broken;
use crate::store::{Finding, Store};
use crate::triage::{Ledger, Triage};
use crate::workspace::{Oracle, Workspace};

/// Given whole on the command line, so that nothing of the user's release profile leaks in.
/// Overflow checks and debug assertions are on, as under `cargo test`.
const PROFILE: [&str; 12] = [
    "inherits=\"release\"",
    "opt-level=3",
    "debug=\"line-tables-only\"",
    "debug-assertions=true",
    "overflow-checks=true",
    // Which still joins the library's own units.
    "lto=false",
    "codegen-units=1",
    "panic=\"unwind\"",
    "strip=\"none\"",
    "incremental=false",
    // The library is the last crate before the oracle, so it has every core to itself.
    "package.dissent.codegen-units=4",
    "package.dissent.debug=false",
];

pub struct Built {
    pub program: PathBuf,
    package: PathBuf,
    artifacts: Vec<Artifact>,
    workspace_root: PathBuf,
    locate: Locate,
}

/// What a run needs: the build to fuzz, and perhaps another for triage.
pub struct Builds {
    pub fuzzed: Built,
    pub sanitized: Option<Built>,
    pub literals: Literals,
}

impl Builds {
    pub fn new(workspace: &Workspace, oracle: &Oracle, flags: BuildFlags) -> Result<Self> {
        let fuzzed = build(workspace, oracle, flags.sanitizer)?;
        let sanitized =
            flags.sanitize_corpus.map(|it| build(workspace, oracle, Some(it))).transpose()?;
        let literals = literals::load(&fuzzed.program, &fuzzed.artifacts, &fuzzed.workspace_root)?;
        Ok(Self { fuzzed, sanitized, literals })
    }
}

/// The build and worker for one case or finding after another, of which some need a sanitizer.
#[derive(Default)]
pub struct OnDemand(Option<(Option<Sanitizer>, Built, Session)>);

impl OnDemand {
    pub fn get(
        &mut self,
        workspace: &Workspace,
        oracle: &Oracle,
        sanitizer: Option<Sanitizer>,
        limits: Limits,
    ) -> Result<(&Built, &mut Session)> {
        if self.0.as_ref().is_none_or(|(current, ..)| *current != sanitizer) {
            let built = build(workspace, oracle, sanitizer)?;
            let session = built.session(limits)?;
            self.0 = Some((sanitizer, built, session));
        }
        let (_, built, session) = self.0.as_mut().expect("it was just built");
        Ok((built, session))
    }
}

pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// Builds one oracle. Cargo's own progress and messages go to standard error.
pub fn build(
    workspace: &Workspace,
    oracle: &Oracle,
    sanitizer: Option<Sanitizer>,
) -> Result<Built> {
    if cfg!(not(target_os = "linux")) {
        return Err(broken(
            "an instrumented build needs Linux; `cargo test` replays on any system",
        ));
    }
    let mut cargo = command(workspace, oracle, sanitizer)?
        .spawn()
        .context("cannot run cargo")
        .map_err(broken)?;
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
        let advice = Workspace::advice_on_programs(workspace.package(oracle));
        let advice = advice.map_or(String::new(), |advice| format!("\n{advice}"));
        return Err(broken(format!("the oracle did not build; cargo's message is above{advice}")));
    };
    let package = oracle.manifest.parent().expect("a manifest is in a folder").to_owned();
    let library = artifacts.iter().find(|it| it.target.name == "dissent" && it.target.is_lib());
    let library = library
        .and_then(|it| it.target.src_path.parent())
        .context("the oracle does not use dissent")?;
    let (program, workspace_root) = (PathBuf::from(program), workspace.root.clone());
    let locate = places::locator(program.clone(), workspace_root.clone(), library.into());
    Ok(Built { program, package, artifacts, workspace_root, locate })
}

fn command(
    workspace: &Workspace,
    oracle: &Oracle,
    sanitizer: Option<Sanitizer>,
) -> Result<Command> {
    let flags = &workspace.flags;
    let mut cargo = cargo();
    // With a target named, build scripts and macros are compiled apart and stay plain.
    cargo.args(["build", "--target=host-tuple", "--profile=dissent", "--test", &oracle.target]);
    // By its id, since its name may also be that of a dependency, such as its own last release.
    cargo
        .arg("--manifest-path")
        .arg(&oracle.manifest)
        .args(["--package", &workspace.package(oracle).id.repr]);
    let folder = wrapper::install(&mut cargo, &workspace.target_dir.join("dissent"), sanitizer)?;
    cargo.arg("--target-dir").arg(folder);
    cargo.args(PROFILE.map(|setting| format!("--config=profile.dissent.{setting}")));
    let features = flags.features.iter().chain(&oracle.required_features);
    cargo.args(features.map(|features| format!("--features={features}")));
    cargo.args(flags.all_features.then_some("--all-features"));
    cargo.args(flags.no_default_features.then_some("--no-default-features"));
    cargo.args(flags.common()).arg("--message-format=json-render-diagnostics");

    cargo.stdin(Stdio::null()).stdout(Stdio::piped());
    Ok(cargo)
}

impl Built {
    pub fn launch(&self, limits: Limits) -> Launch {
        let (program, package) = (self.program.clone(), Some(self.package.clone()));
        Launch {
            program,
            package,
            limits,
            output: Output::Capture,
            locate: Some(self.locate.clone()),
            guest: None,
        }
    }

    /// Starts a worker, which proves that the binary is an instrumented oracle that we can talk to.
    pub fn session(&self, limits: Limits) -> Result<Session> {
        let session = Session::start(self.launch(limits)).map_err(broken)?;
        if session.counters == 0 {
            return Err(broken("the build has no coverage counters, so fuzzing it would be blind"));
        }
        Ok(session)
    }

    /// Starts triage of the stored findings with this build.
    pub fn triage<'a>(
        &self,
        limits: Limits,
        store: &'a Store,
        oracle: &Oracle,
        stored: Vec<Finding>,
    ) -> Result<Triage<'a>> {
        let session = self.session(limits)?;
        // With the timeout, since a hang under one limit may be none under another.
        let linked = fs_err::metadata(&self.program)?.modified()?;
        let build = format!("{} {:?}", humantime::format_rfc3339_nanos(linked), limits.timeout);
        let ledger = Ledger::new(store, oracle, &session, build, stored);
        Ok(Triage::new(session, ledger))
    }
}
