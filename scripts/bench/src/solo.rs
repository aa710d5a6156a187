//! A package with one oracle that only dissent runs.

use std::path::PathBuf;

use anyhow::Result;
use toml::{Table, toml};

use crate::checkout;
use crate::engine::dissent::{BUILDER, ensure_sound, tool_in};
use crate::process::{self, Finished};

pub struct Solo {
    pub folder: PathBuf,
}

impl Solo {
    pub fn new(name: &str, mut dependencies: Table, oracle: &str) -> Result<Self> {
        let folder = checkout::generated(BUILDER.0).join("packages").join(name);
        let library = checkout::root().join("crates/dissent").display().to_string();
        dependencies.insert("dissent".into(), toml! { path = library }.into());
        let manifest = toml! {
            dev-dependencies = dependencies
            [package]
            name = name
            edition = "2024"
            [workspace]
            [[test]]
            name = name
            path = "oracles/solo.rs"
            harness = false
        };
        checkout::update(&folder.join("Cargo.toml"), manifest.to_string().as_bytes())?;
        checkout::update(&folder.join("oracles/solo.rs"), oracle.as_bytes())?;
        Ok(Self { folder })
    }

    /// Times `cargo dissent` on an empty store. The arguments are split at spaces.
    pub fn time(&self, arguments: &str) -> Result<Finished> {
        checkout::remove_folder(&self.folder.join(".dissent"))?;
        let mut command = tool_in(&self.folder);
        let run = process::timed(
            command.args(arguments.split(' ')).arg("--json"),
            &self.folder.with_extension("log"),
        )?;
        ensure_sound(&run).map(|()| run)
    }
}
