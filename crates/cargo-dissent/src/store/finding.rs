//! A finding, and its file `findings/ID.json`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use dissent::internal::{Form, files_if_any};
use dissent::{Judgement, Kind};
use serde::{Deserialize, Serialize};

use super::{Store, read_json, write_json};
use crate::workspace::{Oracle, Workspace};

/// One cause of disagreement, as nearly as we can tell.
#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    /// What all its inputs have in common.
    pub signature: String,
    pub kind: Kind,
    pub status: Status,
    pub hits: u64,
    pub form: Form,
    /// The smallest reproducer.
    #[serde(with = "hex")]
    pub input: Vec<u8>,
    /// Whether shrinking ran to its end.
    pub shrunk: bool,
    /// The first reproducer, as it was found.
    #[serde(with = "hex")]
    pub original: Vec<u8>,
    /// Of `input`, from the last time that it reproduced.
    pub judgement: Judgement,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Open,
    /// Pinned by this case.
    Known(String),
    /// It no longer reproduces.
    Fixed,
}

impl Finding {
    pub fn is_open(&self) -> bool {
        self.status == Status::Open
    }
}

impl Store {
    fn finding_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = files_if_any(&self.dir.join("findings"))?;
        files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
        Ok(files)
    }

    pub fn findings(&self) -> Result<Vec<Finding>> {
        self.finding_files()?.iter().map(|file| read_json(file)).collect()
    }

    /// Writes a finding with `new_hits` more hits than the stored one, which another run may have
    /// counted up meanwhile.
    pub fn save(&self, finding: &mut Finding, new_hits: u64) -> Result<()> {
        let _lock = self.lock()?;
        let path = self.dir.join("findings").join(&finding.id).with_extension("json");
        if path.exists() {
            let stored: Finding = read_json(&path)?;
            (finding.hits, finding.original) = (stored.hits, stored.original);
        }
        finding.hits = finding.hits.saturating_add(new_hits);
        write_json(&path, finding)
    }

    /// The one finding in the workspace whose id starts with `prefix`.
    pub fn find<'a>(workspace: &'a Workspace, prefix: &str) -> Result<(&'a Oracle, Finding)> {
        let (mut matches, lower) = (Vec::new(), prefix.to_lowercase());
        for oracle in &workspace.oracles {
            for file in Self::of(workspace, oracle).finding_files()? {
                let id = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                if !prefix.is_empty() && id.starts_with(&lower) {
                    matches.push((oracle, id, file));
                }
            }
        }
        match &matches[..] {
            [(oracle, _, file)] => Ok((oracle, read_json(file)?)),
            [] => {
                bail!("no finding's id starts with `{prefix}`; `cargo dissent findings` lists them")
            }
            several => {
                let ids = Vec::from_iter(several.iter().take(5).map(|(_, id, _)| id.as_str()));
                bail!("{} ids start with `{prefix}`, such as {}", several.len(), ids.join(", "))
            }
        }
    }
}
