//! Copies a published release to a path dependency, since cargo refuses to link two compatible
//! releases of one crate from a registry.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use toml::{Table, Value, toml};

use crate::subject::read_toml;
use crate::{checkout, process};

#[derive(Debug, Hash)]
pub struct Release {
    name: String,
    version: String,
    /// Direct dependencies that are copied too, so that this release gets exactly these.
    pins: Vec<Release>,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Downloaded>,
}

#[derive(Deserialize)]
struct Downloaded {
    name: String,
    version: String,
    manifest_path: PathBuf,
}

impl Release {
    pub fn new(name: &str, version: &str, pins: Vec<Self>) -> Self {
        let (name, version) = (name.into(), version.into());
        Self { name, version, pins }
    }

    /// Outside every generated package, or cargo would make the copy a workspace member.
    pub fn folder(&self) -> PathBuf {
        checkout::generated("releases").join(self.label())
    }

    fn label(&self) -> String {
        let pins = self.pins.iter().map(|pin| format!("+{}", pin.label()));
        format!("{}-{}{}", self.name, self.version, pins.collect::<String>())
    }

    pub fn copy(&self) -> Result<()> {
        self.pins.iter().try_for_each(Self::copy)?;
        let folder = self.folder();
        if folder.exists() {
            return Ok(());
        }
        let original = self.download()?;
        let staging = checkout::empty_folder(checkout::generated("releases/staging"))?;
        for file in checkout::source_files(&original)? {
            let copy = staging.join(file.strip_prefix(&original)?);
            checkout::update(&copy, &fs_err::read(&file)?)?;
        }
        let manifest = staging.join("Cargo.toml");
        let adapted = self.adapt(read_toml(&manifest)?)?;
        fs_err::write(manifest, adapted.to_string())?;
        Ok(fs_err::rename(staging, folder)?)
    }

    /// Has cargo fetch the release, and returns the folder of its source.
    fn download(&self) -> Result<PathBuf> {
        let Self { name, version, .. } = self;
        let folder = checkout::empty_folder(checkout::generated("releases/download"))?;
        let manifest = toml! {
            [package]
            name = "download"
            edition = "2024"
            [workspace]
            [dependencies.wanted]
            package = (name.as_str())
            version = (format!("={version}"))
            default-features = false
        };
        fs_err::write(folder.join("Cargo.toml"), manifest.to_string())?;
        checkout::update(&folder.join("src/lib.rs"), b"")?;

        let mut command = Command::new("cargo");
        command.args(["metadata", "--format-version=1"]);
        let metadata: Metadata =
            serde_json::from_str(&process::output(command.current_dir(folder))?)?;
        (metadata.packages.iter())
            .find(|package| package.name == *name && package.version == *version)
            .and_then(|package| Some(package.manifest_path.parent()?.to_owned()))
            .with_context(|| format!("cargo did not download {name} {version}"))
    }

    fn adapt(&self, mut manifest: Table) -> Result<Table> {
        manifest.insert("workspace".into(), Table::new().into());
        // Entries under `cfg(any())` are never built. They only pin a sibling crate exactly, and
        // two releases' pins collide.
        if let Some(Value::Table(targets)) = manifest.get_mut("target") {
            targets.remove("cfg(any())");
        }
        for pin in &self.pins {
            let dependency = (manifest.get_mut("dependencies"))
                .and_then(|dependencies| dependencies.get_mut(&pin.name)?.as_table_mut())
                .with_context(|| format!("{} does not depend on {}", self.name, pin.name))?;
            dependency.insert("path".into(), pin.folder().display().to_string().into());
        }
        Ok(manifest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn regex() -> Release {
        let syntax = Release::new("regex-syntax", "0.6.25", Vec::new());
        Release::new("regex", "1.5.5", vec![syntax])
    }

    #[test]
    fn a_pin_becomes_a_path_and_unbuilt_entries_go() {
        let manifest = toml! {
            [dependencies.regex-syntax]
            version = "0.6"
            [target."cfg(any())".dependencies]
            sibling = "=1.5.5"
        };
        let adapted = regex().adapt(manifest).unwrap();
        let path = adapted["dependencies"]["regex-syntax"]["path"].as_str();
        assert!(path.unwrap().ends_with("regex-syntax-0.6.25"));
        assert!(adapted["target"].as_table().unwrap().is_empty());
    }

    #[test]
    fn a_pin_that_would_do_nothing_is_an_error() {
        assert!(regex().adapt(Table::new()).is_err());
    }
}
