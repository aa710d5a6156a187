//! A generated package: one subject, wrapped in one engine's harness.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use toml::{Table, toml};

use crate::checkout;
use crate::engine::EngineName;
use crate::release::Release;
use crate::subject::Subject;

#[derive(Hash)]
pub struct Package<'a> {
    folder: PathBuf,
    files: Vec<(String, String)>,
    releases: &'a [Release],
}

/// What an engine adds to a subject.
pub struct Harness {
    /// A file one folder below the manifest. It finds the side functions in the module `sides`.
    pub path: String,
    pub source: String,
    /// The manifest's entries for the harness, its `dependencies` among them.
    pub manifest: Table,
}

impl<'a> Package<'a> {
    pub fn new(engine: EngineName, subject: &'a Subject, harness: Harness) -> Self {
        let mut manifest = toml! {
            [package]
            name = (subject.id())
            version = "0.0.0"
            edition = "2024"
            publish = false
            [workspace]
        };
        merge(&mut manifest, harness.manifest);
        merge(&mut manifest, toml! { dependencies = (subject.pair.dependencies.clone()) });
        let source = format!("{}\n#[path = \"../sides.rs\"]\nmod sides;\n", harness.source);
        Self {
            folder: folder(engine, subject),
            files: vec![
                ("Cargo.toml".into(), manifest.to_string()),
                ("sides.rs".into(), subject.source.clone()),
                (harness.path, source),
            ],
            releases: &subject.releases,
        }
    }

    pub fn write(&self) -> Result<()> {
        self.releases.iter().try_for_each(Release::copy)?;
        for (path, contents) in &self.files {
            checkout::update(&self.folder.join(path), contents.as_bytes())?;
        }
        Ok(())
    }
}

fn merge(into: &mut Table, from: Table) {
    for (key, value) in from {
        match (into.get_mut(&key), value) {
            (Some(toml::Value::Table(into)), toml::Value::Table(from)) => merge(into, from),
            (_, value) => drop(into.insert(key, value)),
        }
    }
}

pub fn folder(engine: EngineName, subject: &Subject) -> PathBuf {
    checkout::generated(format!("{engine}/packages/{}", subject.id()))
}

/// Shared by an engine's packages, so that its runtime compiles once.
pub fn target_folder(engine: EngineName) -> PathBuf {
    checkout::generated(format!("{engine}/build"))
}

/// A command in the environment that every engine builds and runs in, whatever the caller's is.
pub fn command(engine: EngineName, program: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .env("CARGO_TARGET_DIR", target_folder(engine))
        // Cargo does not cap the lints of a path dependency, and old releases deny warnings.
        .env("RUSTFLAGS", "--cap-lints=allow")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        // A backtrace would cost an engine that reports by panicking more than the find itself.
        .env("RUST_BACKTRACE", "0");
    command
}
