//! What is asked of the user's repository. Nothing here writes to it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub struct Repository {
    /// The top of its working tree.
    pub top: PathBuf,
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output().context("cannot run git")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
}

impl Repository {
    pub fn around(folder: &Path) -> Result<Self> {
        // Not `--show-toplevel`, which resolves the links that cargo's paths have.
        let up = Self { top: folder.to_owned() }.ask(&["rev-parse", "--show-cdup"])?;
        Ok(Self { top: path_clean::clean(folder.join(up)) })
    }

    fn git(&self) -> Command {
        let mut git = Command::new("git");
        // A hook of the user's may have started us, with these set for its own folder.
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        git.arg("-C").arg(&self.top).arg("--no-optional-locks");
        git
    }

    fn ask(&self, arguments: &[&str]) -> Result<String> {
        output(self.git().args(arguments))
    }

    /// The full id of a revision's commit.
    pub fn commit(&self, revision: &str) -> Result<String> {
        let commit = format!("{revision}^{{commit}}");
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]).map_err(|_| {
            let is_shallow =
                self.ask(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|it| it == "true");
            let advice =
                if is_shallow { "; this clone is shallow: `git fetch --unshallow`" } else { "" };
            anyhow::anyhow!("git has no revision `{revision}`{advice}")
        })
    }

    /// A commit's short id and subject.
    pub fn title(&self, commit: &str) -> Result<String> {
        self.ask(&["log", "-1", "--no-show-signature", "--format=%h %s", commit])
    }

    pub fn parents(&self, commit: &str) -> Result<Vec<String>> {
        Ok(self.ask(&["rev-parse", &format!("{commit}^@")])?.lines().map(str::to_owned).collect())
    }

    /// The first parents of `tip`, itself last, as far back as `base` lacks them.
    pub fn line(&self, base: &str, tip: &str) -> Result<Vec<String>> {
        let listed =
            self.ask(&["rev-list", "--first-parent", "--reverse", &format!("{base}..{tip}")])?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// The tracked files that may not be as a commit has them.
    pub fn changed_since(&self, commit: &str) -> Result<Vec<PathBuf>> {
        let listed = self.ask(&["diff-index", "--name-only", "-z", commit])?;
        Ok(listed.split_terminator('\0').map(PathBuf::from).collect())
    }

    /// Makes `folder` hold a commit and its submodules. Only the files that differ are written, so
    /// that cargo builds no more than it must.
    pub fn check_out(&self, commit: &str, folder: &Path, index: &Path) -> Result<()> {
        fs_err::create_dir_all(folder)?;
        // The caller has the folder to itself, so only a killed git can have left this.
        crate::store::remove_if_present(&index.with_added_extension("lock"))?;
        let mut git = self.git();
        let settings =
            ["sparseCheckout=false", "splitIndex=false", "fsmonitor=false", "hooksPath=/dev/null"];
        git.args(settings.iter().flat_map(|setting| ["-c".to_owned(), format!("core.{setting}")]));
        git.env("GIT_INDEX_FILE", index).arg("--work-tree").arg(folder);
        output(git.args(["read-tree", "--reset", "-u", "--no-recurse-submodules", commit]))?;
        for entry in self.ask(&["ls-tree", "-r", "-z", commit])?.split('\0') {
            let submodule = entry.strip_prefix("160000 commit ").and_then(|it| it.split_once('\t'));
            // One that is not here today cannot be had, and the build says so if it needs it.
            if let Some((commit, path)) =
                submodule.filter(|it| self.top.join(it.1).join(".git").exists())
            {
                let index = index.with_added_extension(crate::store::content_name(path.as_bytes()));
                (Self { top: self.top.join(path) }.check_out(commit, &folder.join(path), &index))
                    .with_context(|| format!("cannot check out the submodule {path}"))?;
            }
        }
        Ok(())
    }
}
