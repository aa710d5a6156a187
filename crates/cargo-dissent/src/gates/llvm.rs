//! LLVM's coverage tools, of the release that the compiler has. Any other may refuse its profiles.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

pub struct Llvm {
    /// The tools' folder, which is empty for `PATH`, and the end of their names.
    folder: PathBuf,
    suffix: String,
}

/// What has been measured: the programs, and their merged profile.
pub struct Measured<'a> {
    pub programs: &'a [PathBuf],
    pub profile: &'a Path,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Share {
    pub count: u64,
    pub covered: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Summary {
    pub lines: Share,
    pub regions: Share,
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    ensure!(
        output.status.success(),
        "{name} failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn major(text: &str) -> Option<&str> {
    text.split_once("LLVM version")?.1.trim_start_matches([':', ' ']).split('.').next()
}

impl Llvm {
    pub fn find() -> Result<Self> {
        let rustc = || Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        let version = output(rustc().arg("-vV"))?;
        let wanted = major(&version).context("rustc does not say which LLVM it has")?;
        let own = Path::new(output(rustc().args(["--print", "target-libdir"]))?.trim())
            .with_file_name("bin");
        let places =
            [(own, String::new()), (PathBuf::new(), format!("-{wanted}")), Default::default()];
        let fits = |this: &Self| {
            let said = output(this.tool("llvm-cov").arg("--version")).unwrap_or_default();
            major(&said) == Some(wanted) && this.tool("llvm-profdata").output().is_ok()
        };
        places.into_iter().map(|(folder, suffix)| Self { folder, suffix }).find(fits).with_context(|| {
            format!("coverage needs llvm-cov and llvm-profdata of LLVM {wanted}: `rustup component add llvm-tools`, or the package llvm-{wanted}")
        })
    }

    fn tool(&self, name: &str) -> Command {
        Command::new(self.folder.join(format!("{name}{}", self.suffix)))
    }

    pub fn merge(&self, profiles: &[PathBuf], into: &Path) -> Result<()> {
        output(self.tool("llvm-profdata").args(["merge", "-sparse", "-o"]).arg(into).args(profiles))
            .map(drop)
    }

    /// With no `files`, of all that there are.
    fn cov(&self, arguments: &[&str], measured: &Measured, files: &[&PathBuf]) -> Result<String> {
        let mut command = self.tool("llvm-cov");
        command.args(arguments).arg("-instr-profile").arg(measured.profile);
        command.args(
            measured.programs.iter().flat_map(|program| ["-object".as_ref(), program.as_os_str()]),
        );
        output(command.args((!files.is_empty()).then_some("-sources")).args(files))
    }

    pub fn summaries(&self, measured: &Measured) -> Result<BTreeMap<PathBuf, Summary>> {
        let export: serde_json::Value =
            serde_json::from_str(&self.cov(&["export", "-summary-only"], measured, &[])?)?;
        let files = export["data"][0]["files"].as_array().context("llvm-cov lists no files")?;
        let file = |it: &serde_json::Value| {
            Ok((Deserialize::deserialize(&it["filename"])?, Summary::deserialize(&it["summary"])?))
        };
        files.iter().map(file).collect()
    }

    pub fn lcov(&self, measured: &Measured, files: &[&PathBuf]) -> Result<String> {
        self.cov(&["export", "-format=lcov"], measured, files)
    }

    pub fn html(&self, measured: &Measured, files: &[&PathBuf], dir: &Path) -> Result<()> {
        let into = format!("-output-dir={}", dir.display());
        self.cov(&["show", "-format=html", "-show-instantiations=false", &into], measured, files)
            .map(drop)
    }
}
