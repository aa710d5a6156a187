//! Has cargo compile an oracle with instrumentation, on stable Rust.

use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, BuildScript, Message};

use super::{cargo, wrapper};
use crate::cli::Sanitizer;
use crate::exit::broken;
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    Fuzzing,
    /// As the old build of `--against`.
    Past,
    /// Counting the regions of the source, in place of edges.
    Coverage,
}

/// Which build of an oracle to make.
pub(super) struct Order<'a> {
    /// Of its package, and the folder of that one's workspace.
    pub manifest: &'a Path,
    pub root: &'a Path,
    /// Where the target folder goes.
    pub parent: &'a Path,
    pub sanitizer: Option<Sanitizer>,
    pub purpose: Purpose,
    /// Whether cargo's progress and messages are dropped, rather than going to standard error.
    pub is_quiet: bool,
}

pub struct Compiled {
    pub program: PathBuf,
    pub(super) artifacts: Vec<Artifact>,
    pub(super) scripts: Vec<BuildScript>,
    /// The workspace's folder, which paths in the build are relative to.
    pub(super) root: PathBuf,
}

impl Compiled {
    pub(super) fn test(&self) -> &Artifact {
        let is_it = |it: &&Artifact| it.executable.as_ref().is_some_and(|it| *it == self.program);
        self.artifacts.iter().find(is_it).expect("the program is one of them")
    }

    /// Where all that is linked into the program was compiled. Below it, cargo gives each unit the
    /// folder `build/PACKAGE/HASH`, with its products in `out`.
    pub(super) fn profile_folder(&self) -> &Path {
        self.program.ancestors().nth(5).unwrap_or(&self.program)
    }

    /// The folder of the package dissent.
    pub fn library(&self) -> Result<&Path> {
        let library =
            self.artifacts.iter().find(|it| it.target.name == "dissent" && it.target.is_lib());
        let folder = library.and_then(|it| it.manifest_path.as_std_path().parent());
        folder.context("the oracle does not use dissent")
    }
}

/// `None` if cargo fails.
pub(super) fn compile(
    workspace: &Workspace,
    oracle: &Oracle,
    order: &Order,
) -> Result<Option<Compiled>> {
    let mut cargo =
        command(workspace, oracle, order)?.spawn().context("cannot run cargo").map_err(broken)?;
    let messages = Message::parse_stream(BufReader::new(cargo.stdout.take().expect("piped")));
    let (mut artifacts, mut scripts) = (Vec::new(), Vec::new());
    for message in messages.map_while(Result::ok) {
        match message {
            Message::CompilerArtifact(artifact) => artifacts.push(artifact),
            Message::BuildScriptExecuted(script) => scripts.push(script),
            _ => {}
        }
    }
    let succeeded = cargo.wait()?.success();
    let test = artifacts.iter().find(|it| it.target.is_test() && it.target.name == oracle.target);
    let program = test.and_then(|test| test.executable.clone()).filter(|_| succeeded);
    Ok(program.map(|program| Compiled {
        program: program.into(),
        artifacts,
        scripts,
        root: order.root.to_owned(),
    }))
}

fn command(workspace: &Workspace, oracle: &Oracle, order: &Order) -> Result<Command> {
    let mut cargo = cargo();
    // With a target named, build scripts and macros are compiled apart and stay plain.
    cargo.args(["build", "--target=host-tuple", "--profile=dissent", "--test", &oracle.target]);
    cargo.arg("--manifest-path").arg(order.manifest);
    if order.purpose == Purpose::Past {
        cargo.args(workspace.flags.unlocked());
    } else {
        // By its id, since its name may also be that of a dependency, such as its own last release.
        cargo
            .args(["--package", &workspace.package(oracle).id.repr])
            .args(workspace.flags.common());
    }
    let plain = workspace.config.uninstrumented.as_deref().unwrap_or_default();
    let folder = wrapper::install(&mut cargo, order.parent, order.sanitizer, order.purpose, plain)?;
    cargo.arg("--target-dir").arg(folder);
    cargo.args(PROFILE.map(|setting| format!("--config=profile.dissent.{setting}")));
    cargo.args(
        (order.purpose == Purpose::Coverage).then_some("--config=profile.dissent.opt-level=0"),
    );
    cargo.args(workspace.feature_flags(oracle)).arg("--message-format=json-render-diagnostics");
    cargo.stdin(Stdio::null()).stdout(Stdio::piped());
    cargo.stderr(if order.is_quiet { Stdio::null() } else { Stdio::inherit() });
    Ok(cargo)
}
