//! The instrumented builds of an oracle, and the workers that run them.

mod assembly;
mod compile;
mod literals;
mod native;
mod needs;
mod past;
mod places;
mod sources;
pub mod wrapper;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, ensure};
use compile::{Compiled, Order, Purpose, compile};
use dissent::internal::protocol::Literals;
use dissent::internal::{Launch, Limits, Locate, Output, Session};
pub use past::{Changes, Past, releases_between};

use crate::against::Against;
use crate::cli::{BuildFlags, Sanitizer};
use crate::exit::broken;
use crate::report::Reporter;
use crate::store::{Finding, Store};
use crate::triage::{Ledger, Triage};
use crate::workspace::{Oracle, Workspace};

pub struct Built {
    pub compiled: Compiled,
    package: PathBuf,
    locate: Locate,
    /// The old build that each side is judged against, and the locator for both.
    past: Option<(Arc<Past>, Locate)>,
}

/// What a run needs: the build to fuzz, and perhaps another for triage.
pub struct Builds {
    pub fuzzed: Built,
    pub sanitized: Option<Built>,
    pub literals: Literals,
}

impl Builds {
    /// `None` if it is to be judged against an old build that is the same.
    pub fn new(
        workspace: &Workspace,
        oracle: &Oracle,
        flags: &BuildFlags,
        against: Option<&Against>,
        reporter: &Reporter,
    ) -> Result<Option<Self>> {
        let mut fuzzed = build(workspace, oracle, flags.sanitizer)?;
        if !fuzzed.compare_with(workspace, oracle, against, reporter)? {
            return Ok(None);
        }
        let mut sanitized =
            flags.sanitize_corpus.map(|it| build(workspace, oracle, Some(it))).transpose()?;
        if let Some((sanitized, (past, _))) = sanitized.as_mut().zip(fuzzed.past.as_ref()) {
            sanitized.join(Arc::clone(past))?;
        }
        let both = [&fuzzed.compiled].into_iter().chain(fuzzed.past().map(|past| &past.compiled));
        let both = Vec::from_iter(both);
        let literals = match &workspace.bundle {
            Some(bundle) => bundle.entry(oracle).literals.clone(),
            None => literals::load(&both)?,
        };
        Ok(Some(Self { fuzzed, sanitized, literals }))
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
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    dissent::internal::withhold_credentials(&mut command);
    command
}

/// Builds one oracle. Cargo's own progress and messages go to standard error.
pub fn build(
    workspace: &Workspace,
    oracle: &Oracle,
    sanitizer: Option<Sanitizer>,
) -> Result<Built> {
    let package = oracle.manifest.with_file_name("");
    let Some(bundle) = &workspace.bundle else {
        return build_for(Purpose::Fuzzing, workspace, oracle, sanitizer, "dissent");
    };
    let entry = bundle.entry(oracle);
    let Some((_, program)) = entry.programs.iter().find(|(its, _)| *its == sanitizer) else {
        return Err(broken(match entry.programs.is_empty() {
            true => "the oracle did not build when the bundle was made",
            false => "the bundle was made with another sanitizer setting",
        }));
    };
    let (program, root) = (workspace.root.join(program), bundle.built_in.clone());
    let locate = places::locator(program.clone(), root.clone(), entry.library.join("src"));
    Ok(Built {
        compiled: Compiled { program, artifacts: Vec::new(), scripts: Vec::new(), root },
        package,
        locate,
        past: None,
    })
}

/// A build that has no counters for fuzzing, and writes a profile of its regions when it ends.
pub fn for_coverage(workspace: &Workspace, oracle: &Oracle) -> Result<Built> {
    build_for(Purpose::Coverage, workspace, oracle, None, "dissent/coverage")
}

fn build_for(
    purpose: Purpose,
    workspace: &Workspace,
    oracle: &Oracle,
    sanitizer: Option<Sanitizer>,
    folder: &str,
) -> Result<Built> {
    if cfg!(not(target_os = "linux")) {
        return Err(broken(
            "an instrumented build needs Linux; `cargo test` replays on any system",
        ));
    }
    let (manifest, root, parent) =
        (&oracle.manifest, &workspace.root, &workspace.target_dir.join(folder));
    let order = Order { manifest, root, parent, sanitizer, purpose, is_quiet: false };
    let Some(compiled) = compile(workspace, oracle, &order)? else {
        let advice = Workspace::advice_on_programs(workspace.package(oracle));
        let advice = advice.map_or(String::new(), |advice| format!("\n{advice}"));
        return Err(broken(format!("the oracle did not build; cargo's message is above{advice}")));
    };
    let package = oracle.manifest.parent().expect("a manifest is in a folder").to_owned();
    Ok(Built { locate: locator(&compiled, &compiled.program)?, compiled, package, past: None })
}

fn locator(compiled: &Compiled, file: &Path) -> Result<Locate> {
    Ok(places::locator(file.to_owned(), compiled.root.clone(), compiled.library()?.join("src")))
}

impl Built {
    pub fn past(&self) -> Option<&Past> {
        self.past.as_ref().map(|(past, _)| &**past)
    }

    /// Builds the oracle as it was, for workers to judge against from now on.
    pub fn set_past(
        &mut self,
        workspace: &Workspace,
        oracle: &Oracle,
        against: &Against,
        is_quiet: bool,
    ) -> Result<()> {
        ensure!(workspace.bundle.is_none(), "a bundle has no old build");
        self.join(Arc::new(past::build(workspace, oracle, &self.compiled, against, is_quiet)?))
    }

    fn join(&mut self, past: Arc<Past>) -> Result<()> {
        let locate = places::joined(self.locate.clone(), locator(&past.compiled, &past.library)?);
        self.past = Some((past, locate));
        Ok(())
    }

    /// The same if one is asked for, saying what differs. Returns false if nothing does.
    pub fn compare_with(
        &mut self,
        workspace: &Workspace,
        oracle: &Oracle,
        against: Option<&Against>,
        reporter: &Reporter,
    ) -> Result<bool> {
        let Some(against) = against else { return Ok(true) };
        self.set_past(workspace, oracle, against, false)?;
        let changes = self.past().map(|past| past.changes.clone()).unwrap_or_default();
        let what =
            if changes.differing.is_empty() { "nothing differs from" } else { "what differs from" };
        let lines = String::from_iter(changes.lines().iter().map(|line| format!("\n  {line}")));
        reporter.aside(format_args!("{}: {what} {against}{lines}", oracle.label));
        Ok(!changes.differing.is_empty())
    }

    pub fn launch(&self, limits: Limits) -> Launch {
        Launch {
            program: self.compiled.program.clone(),
            package: Some(self.package.clone()),
            limits,
            output: Output::Capture,
            locate: Some(self.past.as_ref().map_or(&self.locate, |(_, both)| both).clone()),
            guest: None,
            environment: Vec::new(),
            past: self.past().map(|past| past.library.to_path_buf()),
        }
    }

    /// Starts a worker, which proves that the binary is an instrumented oracle that we can talk to,
    /// and that its programs run.
    pub fn session(&self, limits: Limits) -> Result<Session> {
        let session = Session::start(self.launch(limits)).map_err(broken)?;
        if session.counters == 0 {
            return Err(broken("the build has no coverage counters, so fuzzing it would be blind"));
        }
        equipped(session)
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
        let linked = fs_err::metadata(&self.compiled.program)?.modified()?;
        let against = self.past().map(|past| past.against.words()).unwrap_or_default();
        let build = format!(
            "{} {:?}{}",
            humantime::format_rfc3339_nanos(linked),
            limits.timeout,
            against.concat()
        );
        let ledger = Ledger::new(store, oracle, &session, build, against, stored);
        Ok(Triage::new(session, ledger))
    }
}

/// The session, if its programs run.
pub fn equipped(mut session: Session) -> Result<Session> {
    match session.missing_programs().map_err(broken)?.first() {
        Some((side, why)) => Err(broken(format!("the side `{side}` cannot run: {why}"))),
        None => Ok(session),
    }
}

/// The error where every oracle's old build is the same as today's.
pub fn nothing_differs() -> anyhow::Error {
    broken("nothing differs between the two builds, so there is nothing to compare")
}
