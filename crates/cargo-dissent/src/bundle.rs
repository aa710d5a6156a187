//! A folder with this command, the oracles' binaries and their files, which runs without Rust.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use dissent::internal::protocol::Literals;
use dissent::internal::{Layout, files_if_any};
use serde::{Deserialize, Serialize};

use crate::build::Builds;
use crate::cli::Sanitizer;
use crate::report::shown;
use crate::store::{read_json, write_atomically, write_json};
use crate::workspace::{Oracle, Workspace};

const MANIFEST: &str = "dissent-bundle.json";

#[derive(Serialize, Deserialize)]
pub struct Bundle {
    /// Where the workspace was, which is how debug information names its files.
    pub built_in: PathBuf,
    pub oracles: Vec<Bundled>,
}

/// Paths are from the bundle's folder, which is laid out as the workspace was.
#[derive(Serialize, Deserialize)]
pub struct Bundled {
    label: String,
    package: String,
    manifest: PathBuf,
    source: PathBuf,
    /// Empty if it did not build.
    pub programs: Vec<(Option<Sanitizer>, PathBuf)>,
    /// Where dissent's own source was.
    pub library: PathBuf,
    pub literals: Literals,
}

impl Bundle {
    /// The one that this program is in, with its folder.
    pub fn around_here() -> Result<Option<(Self, PathBuf)>> {
        let manifest = std::env::current_exe()?.with_file_name(MANIFEST);
        manifest
            .exists()
            .then(|| Ok((read_json(&manifest)?, path_clean::clean(manifest.with_file_name("")))))
            .transpose()
    }

    pub fn oracles(&self, root: &Path) -> Result<Vec<Oracle>> {
        let oracle = |Bundled { label, package, manifest, source, .. }: &Bundled| {
            let layout = Layout::of(&root.join(source)).context("the bundle is damaged")?;
            let (label, package, target) = (label.clone(), package.clone(), layout.name.clone());
            Ok(Oracle {
                label,
                layout,
                package,
                manifest: root.join(manifest),
                target,
                source: root.join(source),
                required_features: Vec::new(),
            })
        };
        self.oracles.iter().map(oracle).collect()
    }

    pub fn entry(&self, oracle: &Oracle) -> &Bundled {
        self.oracles.iter().find(|it| it.label == oracle.label).expect("it is listed from here")
    }
}

/// Fills a bundle's folder.
pub struct Packer<'a> {
    workspace: &'a Workspace,
    dir: PathBuf,
    bundle: Bundle,
}

impl<'a> Packer<'a> {
    /// Empties the folder of an earlier bundle, apart from the state of its runs.
    pub fn new(workspace: &'a Workspace, dir: &Path) -> Result<Self> {
        let dir = path_clean::clean(std::path::absolute(dir)?);
        fs_err::create_dir_all(&dir)?;
        let entries =
            fs_err::read_dir(&dir)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        let is_bundle = dir.join(MANIFEST).exists() && !workspace.root.starts_with(&dir);
        ensure!(
            entries.is_empty() || is_bundle,
            "{} is not empty and is no bundle: choose another folder",
            shown(&dir)
        );
        let this = Self {
            workspace,
            dir,
            bundle: Bundle { built_in: workspace.root.clone(), oracles: Vec::new() },
        };
        write_json(&this.dir.join(MANIFEST), &this.bundle)?;
        for entry in
            entries.iter().filter(|it| !it.ends_with(".dissent") && !it.ends_with(MANIFEST))
        {
            if entry.is_dir() {
                fs_err::remove_dir_all(entry)?
            } else {
                fs_err::remove_file(entry)?
            }
        }
        Ok(this)
    }

    fn inside(&self, path: &Path) -> Result<PathBuf> {
        let path = path_clean::clean(path);
        let relative = path.strip_prefix(&self.workspace.root).map(Path::to_owned);
        relative.with_context(|| {
            format!("{} is outside the workspace, so no bundle can have it", shown(&path))
        })
    }

    fn copy_to(&self, from: &Path, to: &Path) -> Result<()> {
        // For its folder. The copy then keeps the permission to run.
        write_atomically(&self.dir.join(to), b"")?;
        Ok(fs_err::copy(from, self.dir.join(to)).map(drop)?)
    }

    /// Copies the files at or under a path of the workspace, apart from hidden ones and build output.
    pub fn copy(&self, path: &Path) -> Result<()> {
        let is_output = |file: &PathBuf| {
            file.starts_with(&self.dir) || file.starts_with(&self.workspace.target_dir)
        };
        let mut files = files_if_any(path)?.into_iter().filter(|file| !is_output(file));
        files.try_for_each(|file| self.copy_to(&file, &self.inside(&file)?))
    }

    /// `builds` comes with the sanitizers of its two builds.
    pub fn add(
        &mut self,
        oracle: &Oracle,
        builds: Option<(&Builds, [Option<Sanitizer>; 2])>,
    ) -> Result<()> {
        let (layout, mut programs) = (&oracle.layout, Vec::new());
        [layout.corpus(), layout.regressions(), layout.root.join("oracles")]
            .iter()
            .try_for_each(|it| self.copy(it))?;
        let manifest = self.inside(&oracle.manifest)?;
        self.copy_to(&oracle.manifest, &manifest)?;
        let (mut library, mut literals) = Default::default();
        if let Some((builds, sanitizers)) = builds {
            for (built, sanitizer) in
                [&builds.fuzzed].into_iter().chain(&builds.sanitized).zip(sanitizers)
            {
                let name = format!(
                    "{}{}",
                    layout.name,
                    if sanitizer.is_some() { "-sanitized" } else { "" }
                );
                let program = Path::new("bin").join(&oracle.package).join(name);
                self.copy_to(&built.compiled.program, &program)?;
                programs.push((sanitizer, program));
            }
            (library, literals) =
                (builds.fuzzed.compiled.library()?.to_owned(), builds.literals.clone());
        }
        let (label, package, source) =
            (oracle.label.clone(), oracle.package.clone(), self.inside(&oracle.source)?);
        self.bundle.oracles.push(Bundled {
            label,
            package,
            manifest,
            source,
            programs,
            library,
            literals,
        });
        Ok(())
    }

    /// Returns the command in it.
    pub fn finish(self) -> Result<PathBuf> {
        self.copy(&self.workspace.root.join(crate::config::FILE))?;
        self.copy_to(&std::env::current_exe()?, "cargo-dissent".as_ref())?;
        write_json(&self.dir.join(MANIFEST), &self.bundle).map(|()| self.dir.join("cargo-dissent"))
    }
}
