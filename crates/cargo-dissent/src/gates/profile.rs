//! Replays an oracle's inputs in a build that counts regions, and says which files are under test.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use dissent::Kind;
use dissent::internal::protocol::Sieve;
use dissent::internal::{Launch, Session, files_if_any};

use super::llvm::Summary;
use crate::build::{Built, for_coverage};
use crate::cli::LimitFlags;
use crate::seeds;
use crate::store::Store;
use crate::workspace::{Oracle, Workspace};

/// That build is not optimized.
const SLOWDOWN: u32 = 6;
/// How long a worker has to write its profile.
const WRITING: Duration = Duration::from_secs(60);

pub struct Replayed {
    pub built: Built,
    pub profiles: Vec<PathBuf>,
    pub inputs: usize,
    /// Those that end the process, and so leave no counts.
    pub fatal: usize,
}

/// `scratch` is an empty folder for the raw profiles.
pub fn replay(
    workspace: &Workspace,
    oracle: &Oracle,
    only_committed: bool,
    scratch: &Path,
) -> Result<Replayed> {
    let working =
        if only_committed { Vec::new() } else { Store::of(workspace, oracle).corpus()?.inputs };
    let (built, mut limits) =
        (for_coverage(workspace, oracle)?, workspace.limits(oracle, LimitFlags::default()));
    limits.timeout *= SLOWDOWN;
    let start = |folder: &str| {
        let environment =
            vec![("LLVM_PROFILE_FILE", scratch.join(folder).join("%p-%m.profraw").into())];
        Session::start(Launch { environment, ..built.launch(limits) })
            .map_err(Into::into)
            .and_then(crate::build::equipped)
    };
    let mut session = start("trial")?;
    let mut inputs = [seeds::committed(&oracle.layout, &mut session)?, working].concat();
    ensure!(
        !inputs.is_empty(),
        "it has no corpus and no cases yet: `cargo dissent run {}`",
        oracle.label
    );
    // A death would lose the counts of all the inputs before it.
    let mut lives = vec![true; inputs.len()];
    session.sweep(&inputs, Sieve::Off, |index, swept| {
        lives[index] = !swept.judgement.is_some_and(|it| it.kind().is_some_and(Kind::is_fatal));
    })?;
    let (total, mut lives) = (inputs.len(), lives.into_iter());
    inputs.retain(|_| lives.next() == Some(true));
    let folder = if inputs.len() == total { "trial" } else { "survivors" };
    if inputs.len() < total {
        session = start(folder)?;
        session.sweep(&inputs, Sieve::Off, |_, _| {})?;
    }
    let has_ended = session.close(WRITING);
    let profiles = files_if_any(&scratch.join(folder))?;
    let is_written = |file: &PathBuf| file.metadata().is_ok_and(|it| it.len() > 0);
    ensure!(
        has_ended && profiles.iter().any(is_written),
        "the replay left no profile, so its coverage is unknown"
    );
    Ok(Replayed { built, profiles, inputs: total, fatal: total - inputs.len() })
}

/// The files of the packages that the settings name. Without those, the workspace's own code if
/// the oracle runs any, and otherwise that of its direct dependencies.
pub fn under_test(
    workspace: &Workspace,
    oracle: &Oracle,
    built: &Built,
    all: &BTreeMap<PathBuf, Summary>,
) -> Vec<PathBuf> {
    let of = |is_chosen: &dyn Fn(&str, bool) -> bool| {
        let sources = built.compiled.sources_of(is_chosen);

        let files = all
            .keys()
            .filter(|file| sources.contains(&path_clean::clean(file)) && !oracle.has_file(file));
        Vec::from_iter(files.cloned())
    };
    if let Some(names) = workspace.config.coverage.as_ref().and_then(|it| it.packages.as_ref()) {
        return of(&|name, _| names.iter().any(|it| it == name));
    }
    // The lines of `main!` count as the library's.
    let own = of(&|name, is_local| is_local && name != "dissent");
    if own.iter().any(|file| all[file].lines.covered > 0) {
        return own;
    }
    let direct = &workspace.package(oracle).dependencies;
    of(&|name, _| name != "dissent" && direct.iter().any(|it| it.name == name))
}
