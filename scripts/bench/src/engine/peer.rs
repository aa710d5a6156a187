//! What the peers have in common: a cargo subcommand, a harness, and crashes as reports.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Result, ensure};
use toml::{Table, toml};

use super::{Engine, Trial};
use crate::contest::Contest;
use crate::package::{Builder, Harness, Package};
use crate::sample::Sample;
use crate::subject::{Input, Subject};
use crate::{checkout, process};

/// A cargo subcommand at a pinned version.
pub struct Tool {
    pub package: &'static str,
    pub version: &'static str,
    pub program: &'static str,
    pub ask_version: &'static [&'static str],
}

impl Tool {
    /// Finds the pinned version, or installs it where it replaces nobody's own.
    pub fn install(&self) -> Result<PathBuf> {
        let root = checkout::generated("tools");
        let private = root.join("bin").join(self.program);
        for program in [Path::new(self.program), &private] {
            let mut ask = Command::new(program);
            let reply = process::output(ask.args(self.ask_version).current_dir(checkout::bench()));
            if reply.is_ok_and(|reply| reply.split_whitespace().any(|word| word == self.version)) {
                return Ok(program.to_owned());
            }
        }
        eprintln!("installing {} {}", self.package, self.version);
        let mut command = Command::new("cargo");
        command.args(["install", self.package, "--locked", "--version", self.version, "--root"]);
        process::output(command.arg(root))?;
        Ok(private)
    }
}

/// A program whose `source` calls `judge(&[u8])`, which panics if the contest has a find.
pub fn package<'a>(
    builder: Builder,
    subject: &'a Subject,
    source: &str,
    mut manifest: Table,
) -> Package<'a> {
    // Bytes that do not decode still count as executions, which favours the peers.
    let decode = match subject.pair.input {
        Input::Bytes => "",
        Input::Text => "let Ok(input) = std::str::from_utf8(input) else { return };",
        Input::Typed => {
            "let Ok(ref input) = <sides::Input as arbitrary::Arbitrary>::arbitrary_take_rest(\
             arbitrary::Unstructured::new(input)) else { return };"
        }
    };
    let [a, b] = subject.calls();
    let body = match subject.contest {
        Contest::Pairs => format!("{a};\n    {b};"),
        Contest::Noisy | Contest::Labelled => format!("assert_eq!({a}.ok(), {b}.ok());"),
        Contest::Bugs => format!("assert_eq!({a}, {b});"),
    };
    let source = format!("{source}\n\nfn judge(input: &[u8]) {{\n    {decode}\n    {body}\n}}\n");
    let path = format!("fuzz_targets/{}.rs", subject.id());
    manifest.extend(toml! {
        [[bin]]
        name = (subject.id())
        path = (path.as_str())
    });
    Package::new(builder, subject, Harness { path, source, manifest })
}

/// Whether a command that judges one input finds a difference. Any other failure is an error.
pub fn differs(command: &mut Command) -> Result<bool> {
    let output = command.output()?;
    let (status, log) = (output.status, String::from_utf8_lossy(&output.stderr));
    ensure!(status.success() || panicked(status, &log), "{command:?} ended with {status}\n{log}");
    Ok(!status.success())
}

/// A known bug's own panics are silent, so there only the harness's assertion shows.
pub fn panicked(status: ExitStatus, log: &str) -> bool {
    !status.success() && log.contains("panicked at")
}

/// Completes the sample of an engine that saves crashes without saying what caused them.
pub fn with_crashes(
    engine: &dyn Engine,
    trial: &Trial,
    folder: &Path,
    sample: Sample,
) -> Result<Sample> {
    let mut crashes = checkout::entries(folder)?;
    crashes.retain(|file| !file.ends_with("README.txt"));
    let differs = |file| engine.differs(trial.subject, file, &trial.scratch).unwrap_or(false);
    let found = crashes.iter().any(|file| differs(file));
    Ok(Sample { reports: crashes.len() as u64, found, ..sample })
}

/// The number that follows the last `label`, after any spaces and colons.
pub fn last_number_after(log: &str, label: &str) -> Option<u64> {
    let (_, rest) = log.rsplit_once(label)?;
    rest.trim_start_matches([' ', ':']).split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_last_figure_of_each_peers_log() {
        let afl = "execs_done        : 5\nexecs_done        : 90210\nexecs_per_sec     : 11.5\n";
        assert_eq!(last_number_after(afl, "execs_done"), Some(90210));
        let honggfuzz = "Summary iterations:4471 time:2 speed:2235 crashes_count:0\n";
        assert_eq!(last_number_after(honggfuzz, "Summary iterations"), Some(4471));
        assert_eq!(last_number_after(afl, "execs_per_sec"), None);
    }
}
