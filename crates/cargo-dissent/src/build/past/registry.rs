//! Releases from a registry. Cargo does all the asking, so its mirrors and credentials hold.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, anyhow, ensure};
use cargo_metadata::semver::Version;
use cargo_metadata::{Metadata, Package};
use toml_edit::{DocumentMut, value};

use super::tree::copy_with_times;
use crate::against::Release;
use crate::build::cargo;
use crate::manifest::read_manifest;
use crate::workspace::Workspace;

/// In a copy of a release: its manifest as it was published.
pub const RELEASED_MANIFEST: &str = "Cargo.toml.released";

/// Runs a cargo command that may change the lock file beside `manifest`.
fn run(workspace: &Workspace, manifest: &Path, arguments: &[String]) -> Result<Vec<u8>> {
    let mut cargo = cargo();
    cargo.args(arguments).arg("--manifest-path").arg(manifest).args(workspace.flags.unlocked());
    let output = cargo.arg("--quiet").stdin(Stdio::null()).output().context("cannot run cargo")?;
    let message = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", message.trim().trim_start_matches("error: "));
    Ok(output.stdout)
}

/// The dependency graph, for this machine.
pub fn resolve(workspace: &Workspace, manifest: &Path, features: Vec<String>) -> Result<Metadata> {
    let own = ["metadata", "--format-version=1", "--filter-platform=host-tuple"].map(str::to_owned);
    Ok(serde_json::from_slice(&run(workspace, manifest, &[own.to_vec(), features].concat())?)?)
}

/// The index that a package is from, unless that is the usual one or it is from none.
pub fn index_of(package: &Package) -> Option<&str> {
    let source =
        package.source.as_ref().filter(|it| !it.is_crates_io() && !it.repr.starts_with("git+"))?;
    Some(source.repr.trim_start_matches("registry+"))
}

/// The key and the value with which a dependency names a registry.
pub type Registry<'a> = Option<(&'static str, &'a str)>;

/// Where a package's releases are, unless that is the usual place.
pub fn registry_of(package: &Package) -> Registry<'_> {
    let own = package.publish.iter().flatten().next().filter(|name| *name != "crates-io");
    index_of(package)
        .map(|index| ("registry-index", index))
        .or(own.map(|name| ("registry", &**name)))
}

/// A package whose one dependency is the crate in question.
struct Probe<'a> {
    workspace: &'a Workspace,
    folder: tempfile::TempDir,
    name: &'a str,
    registry: Registry<'a>,
}

impl<'a> Probe<'a> {
    fn new(workspace: &'a Workspace, name: &'a str, registry: Registry<'a>) -> Result<Self> {
        Ok(Self { workspace, folder: tempfile::tempdir()?, name, registry })
    }

    fn manifest(&self) -> PathBuf {
        self.folder.path().join("Cargo.toml")
    }

    /// The latest release that meets a requirement and is not yanked.
    fn lock(&self, requirement: &str) -> Result<Version> {
        let mut manifest: DocumentMut = "[package]\nname = 'dissent-probe'\nedition = '2021'\n\
            [lib]\npath = 'Cargo.toml'\n[workspace]\n[dependencies.wanted]\ndefault-features = false"
            .parse()?;
        let entry = &mut manifest["dependencies"]["wanted"];
        (entry["package"], entry["version"]) = (value(self.name), value(requirement));
        if let Some((key, registry)) = self.registry {
            entry[key] = value(registry);
        }
        fs_err::write(self.manifest(), manifest.to_string())?;
        run(self.workspace, &self.manifest(), &["generate-lockfile".to_owned()])?;
        let lock = read_manifest(&self.folder.path().join("Cargo.lock"))?;
        let packages = lock["package"].as_array_of_tables().into_iter().flatten();
        let own = packages.filter(|it| it["name"].as_str() == Some(self.name));
        // A release can depend on a later one of itself.
        let versions = own.filter_map(|it| it["version"].as_str()?.parse().ok());
        versions.min().context("cargo locked no such package")
    }

    /// Has cargo download a release, and returns its folder.
    fn download(&self, version: &Version) -> Result<PathBuf> {
        // Only `--precise` takes a yanked one.
        self.lock(&format!("={version}")).map(drop).or_else(|error| {
            let latest =
                format!("{}@{}", self.name, self.lock("*").map_err(|_| anyhow!("{error}"))?);
            let update = ["update".to_owned(), latest, format!("--precise={version}")];
            run(self.workspace, &self.manifest(), &update).map(drop).map_err(|_| error)
        })?;
        let packages = resolve(self.workspace, &self.manifest(), Vec::new())?.packages;
        let package = packages
            .iter()
            .find(|it| it.name == self.name && it.version.cmp_precedence(version).is_eq());
        Ok(package.context("cargo did not download it")?.manifest_path.with_file_name("").into())
    }
}

/// Copies a release to `folder`, unless it is there.
pub fn copy(
    workspace: &Workspace,
    release: &Release,
    registry: Registry,
    folder: &Path,
) -> Result<()> {
    if !folder.join(RELEASED_MANIFEST).exists() {
        let source = Probe::new(workspace, &release.name, registry)?.download(&release.version);
        copy_with_times(&source.with_context(|| format!("cannot get {release}"))?, folder)?;
        fs_err::rename(folder.join("Cargo.toml"), folder.join(RELEASED_MANIFEST))?;
    }
    Ok(())
}

/// The releases after `from` and before `to`, in that order, apart from yanked ones.
pub fn releases_between(
    workspace: &Workspace,
    from: &Release,
    to: &Version,
) -> Result<Vec<Version>> {
    let graph = resolve(workspace, &workspace.root.join("Cargo.toml"), Vec::new())?;
    let registry = graph.packages.iter().filter(|it| it.name == from.name).find_map(registry_of);
    let (probe, mut found) = (Probe::new(workspace, &from.name, registry)?, Vec::new());
    let (low, high) = ((&from.version).min(to), (&from.version).max(to));
    // Cargo lists no releases, but it picks the latest of a range.
    loop {
        match probe.lock(&format!(">{low}, <{}", found.last().unwrap_or(high))) {
            Ok(version) => found.push(version),
            Err(error) if error.to_string().contains("failed to select a version") => break,
            Err(error) => {
                return Err(error.context(format!("cannot list the releases of {}", from.name)));
            }
        }
    }
    if from.version < *to {
        found.reverse();
    }
    Ok(found)
}
