//! An oracle's findings in memory. Every change but a count goes to the store at once.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use dissent::internal::protocol::OLD;
use dissent::internal::{Form, Limits, Session};

use super::Index;
use crate::store::{Example, Finding, Status, Store};
use crate::workspace::Oracle;

pub struct Ledger<'a> {
    pub store: &'a Store,
    /// Part of every id, so that ids are unique in the workspace.
    oracle: String,
    form: Form,
    limits: Limits,
    /// Tells this build of the oracle from others.
    pub build: String,
    /// The old build that it is judged against, if any.
    pub against: Vec<String>,
    findings: Vec<Finding>,
    ids: HashSet<String>,
    by_signature: HashMap<String, Vec<Index>>,
    /// Hits that are not yet stored.
    new_hits: HashMap<Index, u64>,
}

impl std::ops::Deref for Ledger<'_> {
    type Target = [Finding];

    fn deref(&self) -> &[Finding] {
        &self.findings
    }
}

impl<'a> Ledger<'a> {
    pub fn new(
        store: &'a Store,
        oracle: &Oracle,
        session: &Session,
        build: String,
        against: Vec<String>,
        findings: Vec<Finding>,
    ) -> Self {
        let mut by_signature = HashMap::<_, Vec<_>>::new();
        for (index, finding) in findings.iter().enumerate() {
            by_signature.entry(finding.signature.clone()).or_default().push(index);
        }
        Self {
            store,
            oracle: oracle.full_name() + if against.is_empty() { "" } else { OLD },
            form: session.description.form,
            limits: session.launch.limits,
            ids: findings.iter().map(|finding| finding.id.clone()).collect(),
            build,
            against,
            findings,
            by_signature,
            new_hits: HashMap::new(),
        }
    }

    /// The findings with this signature that are not fixed.
    pub fn live(&self, signature: &str) -> Vec<Index> {
        let all = self.by_signature.get(signature).into_iter().flatten().copied();
        all.filter(|&index| self.findings[index].status != Status::Fixed).collect()
    }

    /// Stores a new finding. If its signature's only finding was fixed, that one has come back.
    pub fn open(&mut self, signature: String, example: Example) -> Result<Index> {
        if let Some(&[only]) = self.by_signature.get(&signature).map(Vec::as_slice)
            && self.findings[only].status == Status::Fixed
        {
            let (build, against) = (self.build.clone(), self.against.clone());
            self.change(only, |finding| {
                finding.adopt(example);
                (finding.status, finding.build, finding.against) = (Status::Open, build, against);
            })?;
            return Ok(only);
        }
        // The first finding of a signature has the same id in every store.
        let mut seed = format!("{}\n{signature}", self.oracle).into_bytes();
        let id = loop {
            let id = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&seed));
            if self.ids.insert(id.clone()) {
                break id;
            }
            seed.push(0);
            seed.extend(&example.input);
        };
        let mut finding = Finding::new(
            id,
            signature.clone(),
            self.form,
            self.build.clone(),
            self.limits,
            example,
        );
        finding.against.clone_from(&self.against);
        self.store.save(&mut finding, 0)?;
        self.by_signature.entry(signature).or_default().push(self.findings.len());
        self.findings.push(finding);
        Ok(self.findings.len() - 1)
    }

    pub fn change(&mut self, index: Index, change: impl FnOnce(&mut Finding)) -> Result<()> {
        let (before, finding) = (self.findings[index].clone(), &mut self.findings[index]);
        change(finding);
        if finding.signature != before.signature {
            self.by_signature
                .entry(before.signature.clone())
                .or_default()
                .retain(|&other| other != index);
            self.by_signature.entry(finding.signature.clone()).or_default().push(index);
        }
        if *finding == before {
            return Ok(());
        }
        self.store.save(finding, self.new_hits.remove(&index).unwrap_or(0))
    }

    pub fn count(&mut self, index: Index, hits: u64) {
        *self.new_hits.entry(index).or_default() += hits;
    }

    pub fn save_hits(&mut self) -> Result<()> {
        self.new_hits
            .drain()
            .try_for_each(|(index, hits)| self.store.save(&mut self.findings[index], hits))
    }
}
