//! One engine on one subject: its build, and the results that are kept under its fingerprint.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::contest::Contest;
use crate::engine::{Engine, EngineName};
use crate::subject::Subject;
use crate::{checkout, process};

/// Each method's `run` names one measurement, and must hold every setting that affects it.
pub struct Entry<'a> {
    pub name: EngineName,
    pub engine: Box<dyn Engine>,
    pub subject: &'a Subject,
    /// Measure again, whatever is kept.
    fresh: bool,
    compiler: &'static str,
    fingerprint: u64,
}

impl<'a> Entry<'a> {
    pub fn new(name: EngineName, subject: &'a Subject, fresh: bool) -> Result<Self> {
        let engine = name.engine();
        let compiler = compiler()?;
        let fingerprint = engine.fingerprint(subject, compiler)?;
        Ok(Self { name, engine, subject, fresh, compiler, fingerprint })
    }

    /// Builds the subject and, for a known bug, proves that the bug survived into the binary.
    pub fn prepare(&mut self) -> Result<()> {
        let Self { name, engine, subject, .. } = &*self;
        let id = subject.id();
        eprintln!("building {id} for {name}");
        engine.build(subject).with_context(|| format!("cannot build {id} for {name}"))?;
        if subject.contest == Contest::Bugs {
            let scratch = self.scratch("check")?;
            let differs = |file| engine.differs(subject, &subject.file(file), &scratch);
            ensure!(!differs("control.bin")?, "{id} under {name} differs on control.bin");
            ensure!(
                differs("trigger.bin")?,
                "{id} under {name} agrees on trigger.bin; a shared dependency may need a pin"
            );
        }
        // Building may have brought a lock file up to date.
        self.fingerprint = engine.fingerprint(subject, self.compiler)?;
        Ok(())
    }

    /// Builds only if one of the runs is due.
    pub fn prepare_for(&mut self, runs: impl IntoIterator<Item = String>) -> Result<()> {
        if runs.into_iter().any(|run| self.is_due(&run)) { self.prepare() } else { Ok(()) }
    }

    pub fn is_due(&self, run: &str) -> bool {
        self.fresh || !self.result_path(run).exists()
    }

    pub fn kept<T: DeserializeOwned>(&self, run: &str) -> Result<Option<T>> {
        let path = self.result_path(run);
        if !path.exists() {
            return Ok(None);
        }
        serde_json::from_slice(&fs_err::read(&path)?)
            .with_context(|| format!("cannot parse {}; delete it", path.display()))
    }

    /// The kept result or, if the run is due, what `measure` makes in an empty folder.
    pub fn result<T: Serialize + DeserializeOwned>(
        &self,
        run: &str,
        measure: impl FnOnce(PathBuf) -> Result<T>,
    ) -> Result<T> {
        if !self.fresh
            && let Some(kept) = self.kept(run)?
        {
            return Ok(kept);
        }
        let result = measure(self.scratch(run)?);
        // An edit would file the result under the wrong sources, and could add a rebuild's time.
        ensure!(
            self.engine.fingerprint(self.subject, self.compiler)? == self.fingerprint,
            "the sources changed during the race; start it again"
        );
        let result =
            result.with_context(|| format!("{} on {}, {run}", self.name, self.subject.id()))?;
        // Atomic, so that an interrupted race resumes.
        let path = self.result_path(run);
        let staging = path.with_extension("tmp");
        checkout::update(&staging, &serde_json::to_vec_pretty(&result)?)?;
        fs_err::rename(staging, path)?;
        Ok(result)
    }

    fn result_path(&self, run: &str) -> PathBuf {
        let file = format!("{}-{:016x}-{run}.json", self.name, self.fingerprint);
        checkout::generated("results").join(self.subject.id()).join(file)
    }

    /// Emptied before each run, and left afterwards so that its logs and crash files can be read.
    fn scratch(&self, run: &str) -> Result<PathBuf> {
        let folder = format!("{}/runs/{}/{run}", self.name, self.subject.id());
        checkout::empty_folder(checkout::generated(folder))
    }
}

fn compiler() -> Result<&'static str> {
    static VERSION: OnceLock<String> = OnceLock::new();
    if let Some(version) = VERSION.get() {
        return Ok(version);
    }
    let version = process::output(Command::new("rustc").arg("-vV"))?;
    Ok(VERSION.get_or_init(|| version))
}
