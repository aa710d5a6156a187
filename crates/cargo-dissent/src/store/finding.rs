//! A finding, and its file `findings/ID.json`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use dissent::internal::{
    Fatal, Form, Goal, Limits, MAX_INPUT, Mend, files_if_any, mask, signature, summary,
};
use dissent::{Judgement, Kind};
use serde::{Deserialize, Serialize};

use super::news::Reported;
use super::{Store, read_json, write_atomically, write_json};
use crate::workspace::{Oracle, Workspace};

/// Variants beyond this many are only counted, and so are those that are longer than this when stored.
const MAX_VARIANTS: usize = 16;
const MAX_VARIANT_LEN: usize = 64 << 10;

/// One cause of disagreement, as nearly as we can tell.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    /// What all its inputs have in common.
    pub signature: String,
    pub kind: Kind,
    pub sides: Vec<String>,
    pub status: Status,
    pub hits: u64,
    pub form: Form,
    /// The reproducer, as judged the last time that it reproduced.
    pub example: Example,
    /// For a flaky finding, what the same input gave another time.
    pub again: Option<Judgement>,
    /// Whether shrinking ran to its end.
    pub shrunk: bool,
    /// The first reproducer, as it was found.
    #[serde(with = "hex")]
    pub original: Vec<u8>,
    /// Other shrunk inputs that seem to have the same cause.
    pub variants: Vec<Example>,
    pub insight: Insight,
    /// The build that last judged it.
    pub build: String,
    /// The old build that it last reproduced against, as `--against` names it, if any.
    #[serde(default)]
    pub against: Vec<String>,
    /// The limits under which it last reproduced.
    pub limits: Limits,
    #[serde(default)]
    pub reported: Option<Reported>,
    /// Counts writes, so that a run can tell when another has written.
    revision: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Example {
    #[serde(with = "hex")]
    pub input: Vec<u8>,
    pub judgement: Judgement,
}

/// What experiments on the reproducer have shown.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Insight {
    /// The closest input on which the sides agree.
    pub nearest: Option<Example>,
    /// The offsets of bytes that can be anything.
    pub wild: Vec<usize>,
    pub mends: BTreeSet<Mend>,
    /// The lines that set it apart. `None` until they are looked up for this build.
    pub lines: Option<Vec<String>>,
    pub fatal: Option<Fatal>,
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

impl Status {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Known(_) => "known",
            Self::Fixed => "fixed",
        }
    }
}

impl Example {
    pub fn signature(&self) -> String {
        signature(&self.judgement, &self.input)
    }

    pub fn goal(&self) -> Goal {
        Goal::new(&self.judgement, &self.input)
    }
}

impl Finding {
    pub fn new(
        id: String,
        signature: String,
        form: Form,
        build: String,
        limits: Limits,
        example: Example,
    ) -> Self {
        Self {
            id,
            signature,
            kind: example.judgement.kind().expect("a finding is of a disagreement"),
            sides: example.judgement.blamed().into_iter().map(str::to_owned).collect(),
            status: Status::Open,
            hits: 0,
            form,
            original: example.input.clone(),
            example,
            again: None,
            shrunk: false,
            variants: Vec::new(),
            insight: Insight::default(),
            build,
            against: Vec::new(),
            limits,
            reported: None,
            revision: 0,
        }
    }

    /// Whether this is one of its inputs.
    pub fn holds(&self, input: &[u8]) -> bool {
        self.original == input
            || self.variants.iter().chain([&self.example]).any(|it| it.input == input)
    }

    /// Takes another reproducer, which is yet to be shrunk.
    pub fn adopt(&mut self, example: Example) {
        self.variants.retain(|variant| variant.input != example.input);
        (self.example, self.shrunk, self.insight) = (example, false, Insight::default());
    }

    pub fn has_room_for_variants(&self) -> bool {
        self.variants.len() < MAX_VARIANTS
    }

    /// Lists a variant. When the list is full, those that read like another give way first.
    pub fn add_variant(&mut self, variant: Example) {
        if self.holds(&variant.input)
            || serde_json::to_vec(&variant).is_ok_and(|it| it.len() > MAX_VARIANT_LEN)
        {
            return;
        }
        self.variants.push(variant);
        self.variants.sort_by_key(|variant| variant.input.len());
        let mut seen = BTreeSet::from([mask(&summary(&self.example.judgement))]);
        let (mut distinct, repeats): (Vec<_>, Vec<_>) =
            self.variants.drain(..).partition(|it| seen.insert(mask(&summary(&it.judgement))));
        distinct.extend(repeats);
        distinct.truncate(MAX_VARIANTS);
        self.variants = distinct;
    }

    pub fn is_open(&self) -> bool {
        self.status == Status::Open
    }

    /// Whether one from elsewhere is safe to store and show. Its id becomes a file's name.
    pub fn is_sound(&self) -> bool {
        fn is_whole(it: &Judgement) -> bool {
            let has_groups = it.reports.iter().all(|report| report.group < it.reports.len());
            has_groups && it.breach.as_ref().is_none_or(|breach| is_whole(&breach.judgement))
        }
        let examples =
            [&self.example].into_iter().chain(&self.variants).chain(&self.insight.nearest);
        let is_id = self.id.len() == 16 && self.id.bytes().all(|it| it.is_ascii_hexdigit());
        let fits = examples
            .clone()
            .map(|it| &it.input)
            .chain([&self.original])
            .all(|it| it.len() <= MAX_INPUT);
        is_id
            && fits
            && self.against.is_empty()
            && examples.map(|it| &it.judgement).chain(&self.again).all(is_whole)
    }
}

impl Store {
    pub(super) fn finding_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = files_if_any(&self.dir.join("findings"))?;
        files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
        Ok(files)
    }

    /// Those that this kind of run can judge.
    pub fn findings(&self) -> Result<Vec<Finding>> {
        let mut findings: Vec<Finding> =
            self.finding_files()?.iter().map(|file| read_json(file)).collect::<Result<_>>()?;
        findings.retain(|finding| finding.against.is_empty() != self.is_against);
        Ok(findings)
    }

    fn finding_path(&self, id: &str) -> PathBuf {
        self.dir.join("findings").join(id).with_extension("json")
    }

    pub fn finding(&self, id: &str) -> Result<Finding> {
        read_json(&self.finding_path(id))
    }

    /// Writes a finding with `new_hits` more hits. What another run has stored meanwhile is kept.
    pub fn save(&self, finding: &mut Finding, new_hits: u64) -> Result<()> {
        let _lock = self.lock()?;
        let path = self.finding_path(&finding.id);
        if path.exists() {
            let stored: Finding = read_json(&path)?;
            if stored.revision != finding.revision {
                stored
                    .variants
                    .into_iter()
                    .chain([stored.example])
                    .for_each(|it| finding.add_variant(it));
                (finding.hits, finding.original, finding.revision) =
                    (stored.hits, stored.original, stored.revision);
                finding.reported = stored.reported;
                if matches!(stored.status, Status::Known(_)) {
                    finding.status = stored.status;
                }
            }
        }
        (finding.hits, finding.revision) =
            (finding.hits.saturating_add(new_hits), finding.revision + 1);
        write_json(&path, finding)
    }

    /// Writes a finding's reproducer as a raw file, and returns its path.
    pub fn write_reproducer(&self, finding: &Finding) -> Result<PathBuf> {
        let path = self.dir.join("reproducers").join(&finding.id);
        write_atomically(&path, &finding.example.input).map(|()| path)
    }

    /// The one finding of these oracles whose id starts with `prefix`.
    pub fn find<'a>(
        workspace: &Workspace,
        oracles: impl IntoIterator<Item = &'a Oracle>,
        prefix: &str,
    ) -> Result<(&'a Oracle, Finding)> {
        let (mut matches, lower) = (Vec::new(), prefix.to_lowercase());
        for oracle in oracles {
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
