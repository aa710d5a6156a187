//! A generated package: one subject, wrapped in one engine's harness.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use toml::{Table, toml};

use crate::release::Release;
use crate::subject::Subject;
use crate::{checkout, process};

/// Cargo does not cap the lints of a path dependency, and old releases deny warnings.
pub const CAP_LINTS: &str = "--cap-lints=allow";
pub const QUIET: &str = include_str!("../templates/quiet.rs");

/// Whose builds: an engine's, or the neutral one's. It names a folder.
#[derive(Clone, Copy)]
pub struct Builder(pub &'static str);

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
    pub fn new(builder: Builder, subject: &'a Subject, harness: Harness) -> Self {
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
            folder: builder.package(subject),
            files: vec![
                ("Cargo.toml".into(), manifest.to_string()),
                ("sides.rs".into(), format!("{}\npub mod quiet {{\n{QUIET}}}\n", subject.source)),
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

impl Builder {
    pub fn package(self, subject: &Subject) -> PathBuf {
        checkout::generated(self.0).join("packages").join(subject.id())
    }

    /// Shared by a builder's packages, so that its runtime compiles once.
    pub fn target_folder(self) -> PathBuf {
        checkout::generated(self.0).join("build")
    }

    /// What a release build for a named target leaves.
    pub fn program(self, subject: &Subject) -> Result<PathBuf> {
        Ok(self.target_folder().join(host()?).join("release").join(subject.id()))
    }

    /// A command in the environment that every engine builds and runs in, whatever the caller's is.
    pub fn command(self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env("CARGO_TARGET_DIR", self.target_folder())
            .env("RUSTFLAGS", CAP_LINTS)
            .env_remove("CARGO_ENCODED_RUSTFLAGS")
            // A backtrace would cost an engine that reports by panicking more than the find itself.
            .env("RUST_BACKTRACE", "0");
        command
    }
}

pub fn host() -> Result<String> {
    let host = process::output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    Ok(host.trim().to_owned())
}
