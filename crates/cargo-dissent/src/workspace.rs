//! The user's cargo workspace and the oracles in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use cargo_metadata::{MetadataCommand, Package};
use dissent::internal::{Layout, Limits};
use toml_edit::Item;

use crate::bundle::Bundle;
use crate::cli::{CargoFlags, Cli, Command, LimitFlags};
use crate::config::{self, Config, ForOracle};
use crate::manifest::read_manifest;

const USUAL_LIMITS: Limits = Limits { timeout: Duration::from_secs(5), memory: 2 << 30 };

pub struct Workspace {
    pub root: PathBuf,
    pub target_dir: PathBuf,
    /// The folder of the working corpus and the findings.
    pub state: PathBuf,
    pub flags: CargoFlags,
    pub config: Config,
    /// If this program is in one. It then stands in for the workspace, and has no packages.
    pub bundle: Option<Bundle>,
    /// The members that `-p` selects, or all.
    pub packages: Vec<Package>,
    pub oracles: Vec<Oracle>,
    /// Of every oracle, whatever `-p` selects.
    layouts: Vec<Layout>,
}

/// A test target under an `oracles/` folder that has no harness.
pub struct Oracle {
    /// What to call it on the command line: its name, or `PACKAGE/NAME` if that is shared.
    pub label: String,
    pub layout: Layout,
    pub package: String,
    pub manifest: PathBuf,
    pub target: String,
    pub source: PathBuf,
    pub required_features: Vec<String>,
}

impl Oracle {
    fn has_name(&self, name: &str) -> bool {
        self.layout.name == name || self.full_name() == name
    }

    /// Whether a file is part of an oracle rather than of the code under test.
    pub fn has_file(&self, file: &Path) -> bool {
        let (home, oracles) = (self.manifest.with_file_name(""), self.layout.root.join("oracles"));
        // A package that is under `oracles/` has its own code there too.
        let (file, own_code) = (path_clean::clean(file), home.join("src"));
        file.starts_with(&oracles) && !(home.starts_with(&oracles) && file.starts_with(own_code))
    }

    pub fn full_name(&self) -> String {
        format!("{}/{}", self.package, self.layout.name)
    }
}

impl Workspace {
    pub fn load(cli: &Cli) -> Result<Self> {
        let mut this = match Bundle::around_here()? {
            Some((bundle, root)) => {
                let mut this = Self::new(
                    &cli.cargo,
                    root.clone(),
                    root.join("target"),
                    Vec::new(),
                    bundle.oracles(&root)?,
                );
                this.bundle = Some(bundle);
                this
            }
            None => Self::of_cargo(&cli.cargo)?,
        };
        this.config = Config::load(&this.root, cli.profile.as_deref())?;
        // A bundle may have only some of them.
        let named = this.config.oracle.keys().chain(this.config.skip.iter().flatten());
        for name in named.filter(|_| this.bundle.is_none()) {
            anyhow::ensure!(
                this.oracles.iter().any(|it| it.has_name(name)),
                "{} has settings for `{name}`, which is no oracle",
                config::FILE
            );
        }
        let (chosen, all) = (&cli.cargo.package, this.oracles.iter());
        if let Some(names) =
            this.config.oracles.as_mut().filter(|_| !chosen.is_empty() || this.bundle.is_some())
        {
            let here = all.filter(|it| chosen.is_empty() || chosen.contains(&it.package));
            names.retain(|name| here.clone().any(|it| it.has_name(name)));
        }
        this.packages.retain(|package| chosen.is_empty() || chosen.contains(&package.name));
        this.oracles.retain(|oracle| chosen.is_empty() || chosen.contains(&oracle.package));
        if let Some(state) = &cli.state {
            this.state = std::path::absolute(state)?;
        } else if let Command::Campaign(crate::cli::Campaign { shard: Some(shard), .. }) =
            cli.command
        {
            // Shards may share a disk. No package has a dot in its name.
            this.state.push(format!("shard.{}", shard.index));
        }
        Ok(this)
    }

    fn new(
        flags: &CargoFlags,
        root: PathBuf,
        target_dir: PathBuf,
        packages: Vec<Package>,
        oracles: Vec<Oracle>,
    ) -> Self {
        let (state, layouts) =
            (root.join(".dissent"), oracles.iter().map(|it| it.layout.clone()).collect());
        Self {
            root,
            target_dir,
            state,
            flags: flags.clone(),
            config: Config::default(),
            bundle: None,
            packages,
            oracles,
            layouts,
        }
    }

    fn of_cargo(flags: &CargoFlags) -> Result<Self> {
        let mut command = MetadataCommand::new();
        command.no_deps().other_options(flags.common());
        if let Some(path) = &flags.manifest_path {
            command.manifest_path(path);
        }
        let metadata = command.exec().map_err(|error| match error {
            cargo_metadata::Error::CargoMetadata { stderr } => {
                anyhow!("{}", stderr.trim().trim_start_matches("error: "))
            }
            other => other.into(),
        })?;
        let packages = metadata.packages;
        let mut oracles = Vec::new();
        for package in &packages {
            oracles.extend(oracles_of(package)?);
        }
        let names: Vec<String> = oracles.iter().map(|oracle| oracle.layout.name.clone()).collect();
        for oracle in &mut oracles {
            if names.iter().filter(|name| **name == oracle.label).count() > 1 {
                oracle.label = oracle.full_name();
            }
        }
        oracles.sort_by(|a, b| a.label.cmp(&b.label));
        if let Some([a, b]) = oracles.windows(2).find(|pair| pair[0].label == pair[1].label) {
            let (a, b) = (a.source.display(), b.source.display());
            bail!("{a} and {b} would share one corpus and one set of regressions: rename one");
        }
        for name in &flags.package {
            if !packages.iter().any(|package| package.name == *name) {
                bail!("the workspace has no package `{name}`");
            }
        }
        let target_dir = flags.target_dir.clone().unwrap_or(metadata.target_directory.into());
        let (root, target_dir) =
            (metadata.workspace_root.into(), path_clean::clean(std::path::absolute(target_dir)?));
        Ok(Self::new(flags, root, target_dir, packages, oracles))
    }

    /// That of its folder.
    pub fn name(&self) -> String {
        let root = self.bundle.as_ref().map_or(&self.root, |bundle| &bundle.built_in);
        root.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn settings(&self, oracle: &Oracle) -> ForOracle {
        self.config.for_oracle([&oracle.full_name(), &oracle.layout.name])
    }

    pub fn limits(&self, oracle: &Oracle, flags: LimitFlags) -> Limits {
        let settings = self.settings(oracle);
        Limits {
            timeout: flags.timeout.or(settings.timeout).unwrap_or(USUAL_LIMITS.timeout),
            memory: flags.memory.or(settings.memory).unwrap_or(USUAL_LIMITS.memory),
        }
    }

    /// Whether a path is in an oracle's corpus or regressions.
    pub fn is_data(&self, path: &Path) -> bool {
        self.layouts
            .iter()
            .any(|it| path.starts_with(it.corpus()) || path.starts_with(it.regressions()))
    }

    /// The folders under `regressions/` and `corpus/` that belong to no oracle.
    pub fn orphans(&self) -> BTreeSet<PathBuf> {
        let used: BTreeSet<PathBuf> =
            self.layouts.iter().flat_map(|it| [it.corpus(), it.regressions()]).collect();
        let parents: BTreeSet<&Path> = used.iter().filter_map(|folder| folder.parent()).collect();
        let folders = parents
            .into_iter()
            .flat_map(std::fs::read_dir)
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        folders.filter(|folder| folder.is_dir() && !used.contains(folder)).collect()
    }

    pub fn package(&self, oracle: &Oracle) -> &Package {
        let package = self.packages.iter().find(|package| package.name == oracle.package);
        package.expect("an oracle is listed only with its package")
    }

    /// The features of an oracle's package that it and the flags ask for, `DEPENDENCY/FEATURE` too,
    /// and all of its own that are then on.
    pub fn features(&self, oracle: &Oracle) -> (BTreeSet<String>, BTreeSet<String>) {
        let (all, own) = (&self.package(oracle).features, format!("{}/", oracle.package));
        let given = self.flags.features.iter().flat_map(|list| list.split([',', ' ']));
        let given = given.map(|name| name.strip_prefix(&own).unwrap_or(name).to_owned());
        let every = all.keys().filter(|_| self.flags.all_features).cloned();
        let asked = given.chain(every).chain(oracle.required_features.clone());
        let asked: BTreeSet<String> =
            asked.filter(|name| all.contains_key(name) || name.contains('/')).collect();
        let default = (!self.flags.no_default_features).then(|| "default".to_owned());
        let (mut on, mut next) =
            (BTreeSet::new(), Vec::from_iter(asked.iter().cloned().chain(default)));
        while let Some(name) = next.pop() {
            if let Some(effects) = all.get(&name).filter(|_| !on.contains(&name)) {
                next.extend(effects.iter().cloned());
                on.insert(name);
            }
        }
        (asked, on)
    }

    /// The flags that ask cargo for them.
    pub fn feature_flags(&self, oracle: &Oracle) -> Vec<String> {
        let features = self.flags.features.iter().chain(&oracle.required_features);
        let mut flags = Vec::from_iter(features.map(|features| format!("--features={features}")));
        flags.extend(self.flags.all_features.then(|| "--all-features".to_owned()));
        flags.extend(self.flags.no_default_features.then(|| "--no-default-features".to_owned()));
        flags
    }

    /// What to do about a package whose code is all in programs, which no test can call.
    pub fn advice_on_programs(package: &Package) -> Option<String> {
        let name = &package.name;
        match package
            .targets
            .iter()
            .find(|it| it.is_bin() || it.is_cdylib() || it.is_staticlib())?
        {
            _ if has_library(package) => None,
            program if program.is_bin() => Some(format!(
                "{name} has no library, and an oracle cannot call into a program\n\
             Move the code to compare into src/lib.rs, or include its file in the oracle: \
             `#[path = \"../src/parser.rs\"] mod parser;`"
            )),
            _ => Some(format!(
                "an oracle cannot call into {name} until its `crate-type` has \"rlib\" too"
            )),
        }
    }

    /// The shell command that runs an oracle's tests.
    pub fn test_command(&self, oracle: &Oracle) -> String {
        let is_root = oracle.manifest.parent() == Some(&self.root);
        // `-p` is ambiguous where a dependency has the same name.
        let lock = std::fs::read_to_string(self.root.join("Cargo.lock")).unwrap_or_default();
        let package = match lock.matches(&format!("name = {:?}", oracle.package)).count() {
            _ if is_root => String::new(),
            ..2 => format!(" -p {}", oracle.package),
            _ => format!(" --manifest-path {}", quoted(&crate::report::shown(&oracle.manifest))),
        };
        let features = oracle.required_features.iter().chain(&self.flags.features);
        let features: String = features.map(|feature| format!(" -F {}", quoted(feature))).collect();
        format!("cargo test{package}{features} --test {}", quoted(&oracle.target))
    }

    /// The oracle called `NAME` or `PACKAGE/NAME`.
    pub fn oracle(&self, name: &str) -> Result<&Oracle> {
        let matches = |it: &&Oracle| it.layout.name == name || it.full_name() == name;
        match self.oracles.iter().filter(matches).collect::<Vec<_>>()[..] {
            [oracle] => Ok(oracle),
            [] if self.oracles.is_empty() => bail!("no oracle is named `{name}`: {NONE_YET}"),
            [] => bail!("no oracle is named `{name}`; there are: {}", labels(&self.oracles)),
            ref several => {
                bail!("`{name}` could be any of: {}", labels(several.iter().copied()))
            }
        }
    }

    /// The named oracles, or all that the settings do not skip.
    pub fn unskipped(&self, names: &[String]) -> Result<Vec<&Oracle>> {
        let (mut oracles, skip) = (self.select(names)?, self.config.skip.iter().flatten());
        oracles.retain(|it| !names.is_empty() || !skip.clone().any(|name| it.has_name(name)));
        anyhow::ensure!(!oracles.is_empty(), "{} skips every oracle, so name one", config::FILE);
        Ok(oracles)
    }

    /// The named oracles, or all if none is named.
    pub fn select(&self, names: &[String]) -> Result<Vec<&Oracle>> {
        if names.is_empty() {
            anyhow::ensure!(!self.oracles.is_empty(), NONE_YET);
            return Ok(self.oracles.iter().collect());
        }
        let mut oracles: Vec<&Oracle> = Vec::new();
        for name in names {
            let oracle = self.oracle(name)?;
            if !oracles.iter().any(|other| other.label == oracle.label) {
                oracles.push(oracle);
            }
        }
        Ok(oracles)
    }
}

/// Whether a test can call into the package.
pub fn has_library(package: &Package) -> bool {
    package.targets.iter().any(|it| it.is_lib() || it.is_rlib() || it.is_proc_macro())
}

pub const NONE_YET: &str = "this workspace has no oracle yet. `cargo dissent new NAME` writes one: \
    a file under `oracles/` with a `[[test]]` entry that has `harness = false`";

fn labels<'a>(oracles: impl IntoIterator<Item = &'a Oracle>) -> String {
    Vec::from_iter(oracles.into_iter().map(|oracle| oracle.label.as_str())).join(", ")
}

/// One word of a shell command.
pub fn quoted(word: &str) -> std::borrow::Cow<'_, str> {
    shlex::try_quote(word).unwrap_or_default()
}

fn oracles_of(package: &Package) -> Result<Vec<Oracle>> {
    if !package.dependencies.iter().any(|dependency| dependency.name == "dissent") {
        return Ok(Vec::new());
    }
    // cargo's metadata does not say whether a test has a harness.
    let manifest = read_manifest(package.manifest_path.as_ref())?;
    let entries = manifest.get("test").cloned().and_then(|it| it.into_array_of_tables().ok());
    let bare: Vec<&str> = (entries.iter().flatten())
        .filter(|entry| entry.get("harness").and_then(Item::as_bool) == Some(false))
        .filter_map(|entry| entry.get("name")?.as_str())
        .collect();
    let targets = package.targets.iter().filter(|it| it.is_test() && bare.contains(&&*it.name));
    let oracles = targets.filter_map(|target| {
        let layout = Layout::of(target.src_path.as_ref())?;
        Some(Oracle {
            label: layout.name.clone(),
            layout,
            package: package.name.to_string(),
            manifest: package.manifest_path.clone().into(),
            target: target.name.clone(),
            source: target.src_path.clone().into(),
            required_features: target.required_features.clone(),
        })
    });
    Ok(oracles.collect())
}
