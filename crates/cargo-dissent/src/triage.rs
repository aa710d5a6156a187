//! Turns failing inputs into findings: confirms, groups, stores and shrinks them. It is the same
//! whatever the inputs came from.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use anyhow::Result;
use dissent::internal::{Case, Expectation, Session, signature};
use dissent::{Judgement, Kind, Verdict};

use crate::store::{Finding, Status, Store};
use crate::workspace::Oracle;

/// The longest that one finding is shrunk. Nearly all take milliseconds.
const SHRINK_LIMIT: Duration = Duration::from_secs(5);
/// While a timeout is shrunk, an input that takes this share of the limit counts as one.
const SHORT_TIMEOUT_SHARE: u32 = 25;

pub struct Triage<'a> {
    pub session: Session,
    store: &'a Store,
    /// Part of every id, so that ids are unique in the workspace.
    oracle: String,
    /// By signature.
    findings: BTreeMap<String, Finding>,
    /// The known case that pins each signature.
    pins: HashMap<String, String>,
    /// Hits that are not yet stored, by signature.
    new_hits: HashMap<String, u64>,
    /// Signatures that wait to be shrunk.
    queue: Vec<String>,
}

impl<'a> Triage<'a> {
    pub fn new(session: Session, store: &'a Store, oracle: &Oracle, stored: Vec<Finding>) -> Self {
        let findings = stored.into_iter().map(|it| (it.signature.clone(), it));
        Self {
            session,
            store,
            oracle: oracle.full_name(),
            findings: findings.collect(),
            pins: HashMap::new(),
            new_hits: HashMap::new(),
            queue: Vec::new(),
        }
    }

    /// Learns which findings the known cases close. A case that has changed closes none.
    pub fn pin(&mut self, cases: &[Case]) -> Result<()> {
        for case in cases.iter().filter(|case| case.expectation != Expectation::Agreement) {
            let judgement = self.session.judge(&case.input)?;
            if case.check(&judgement).is_ok() {
                self.pins.entry(signature(&judgement)).or_insert_with(|| case.name.clone());
            }
        }
        Ok(())
    }

    /// Judges the stored findings and pending inputs again, with today's build.
    pub fn recheck(&mut self) -> Result<()> {
        for mut finding in self.findings.clone().into_values() {
            let mut reproduces = false;
            let original = Some(&finding.original).filter(|it| **it != finding.input);
            for input in [&finding.input].into_iter().chain(original) {
                if self.admit(input, 0)?.is_some_and(|found| found.signature == finding.signature) {
                    reproduces = true;
                    break;
                }
            }
            if !reproduces && finding.status != Status::Fixed {
                finding.status = Status::Fixed;
                self.store.save(&mut finding, 0)?;
                self.findings.insert(finding.signature.clone(), finding);
            }
        }
        for input in self.store.pending()? {
            self.admit(&input, 1)?;
            self.store.remove_pending(&input)?;
        }
        Ok(())
    }

    /// Judges an input and, if the sides disagree, counts it toward its finding.
    pub fn admit(&mut self, input: &[u8], hits: u64) -> Result<Option<&Finding>> {
        let judgement = self.session.judge(input)?;
        match judgement.kind() {
            Some(kind) => {
                self.record(signature(&judgement), kind, input, judgement, hits).map(Some)
            }
            None => Ok(None),
        }
    }

    /// Records a disagreement that was seen once and did not happen again.
    pub fn admit_flaky(&mut self, input: &[u8], seen: Judgement) -> Result<&Finding> {
        self.record(format!("flaky: {}", signature(&seen)), Kind::Flaky, input, seen, 1)
    }

    fn record(
        &mut self,
        signature: String,
        kind: Kind,
        input: &[u8],
        judgement: Judgement,
        hits: u64,
    ) -> Result<&Finding> {
        let status = self.pins.get(&signature).cloned().map_or(Status::Open, Status::Known);
        let id = xxhash_rust::xxh3::xxh3_64(format!("{}\n{signature}", self.oracle).as_bytes());
        let fresh = Finding {
            id: format!("{id:016x}"),
            signature: signature.clone(),
            kind,
            status,
            hits: 0,
            form: self.session.description.form,
            input: input.to_vec(),
            shrunk: kind == Kind::Flaky,
            original: input.to_vec(),
            judgement,
        };
        let changed = match self.findings.get(&signature) {
            None => Some(fresh),
            Some(old) if old.input == input => {
                let same = (&old.status, &old.judgement) == (&fresh.status, &fresh.judgement);
                (!same).then_some(Finding { shrunk: old.shrunk, ..fresh })
            }
            Some(old) if old.status == Status::Fixed || input.len() < old.input.len() => {
                Some(fresh)
            }
            Some(old) => (old.status != fresh.status)
                .then(|| Finding { status: fresh.status, ..old.clone() }),
        };
        match changed {
            Some(mut finding) => {
                self.store.save(&mut finding, hits)?;
                self.findings.insert(signature.clone(), finding);
            }
            None => self.count(&signature, hits),
        }
        if !self.findings[&signature].shrunk && !self.queue.contains(&signature) {
            self.queue.push(signature.clone());
        }
        Ok(&self.findings[&signature])
    }

    /// Adds hits to a finding.
    pub fn count(&mut self, signature: &str, hits: u64) {
        if hits > 0 {
            *self.new_hits.entry(signature.to_owned()).or_default() += hits;
        }
    }

    pub fn has_work(&self) -> bool {
        !self.queue.is_empty()
    }

    /// Shrinks one finding for as long as `go_on` holds. Those that cost no process go first.
    pub fn shrink_next(&mut self, go_on: &dyn Fn() -> bool) -> Result<()> {
        let next = (0..self.queue.len()).min_by_key(|&at| self.findings[&self.queue[at]].kind);
        let Some(next) = next else { return Ok(()) };
        let mut finding = self.findings[&self.queue.remove(next)].clone();
        let (start, limit) = (Instant::now(), self.session.launch.limits.timeout);
        if finding.kind == Kind::Timeout {
            self.session.launch.limits.timeout = limit / SHORT_TIMEOUT_SHARE;
        }
        let in_time = || go_on() && start.elapsed() < SHRINK_LIMIT;
        let shrunk = self.session.shrink(&finding.input, &finding.judgement, &in_time);
        self.session.launch.limits.timeout = limit;
        let shrunk = shrunk?;
        finding.shrunk = go_on();
        if shrunk != finding.input {
            let judgement = self.session.judge(&shrunk)?;
            if judgement.verdict == Verdict::Disagree && signature(&judgement) == finding.signature
            {
                (finding.input, finding.judgement) = (shrunk, judgement);
            }
        }
        self.store.save(&mut finding, 0)?;
        self.findings.insert(finding.signature.clone(), finding);
        Ok(())
    }

    pub fn save_hits(&mut self) -> Result<()> {
        for (signature, hits) in std::mem::take(&mut self.new_hits) {
            if let Some(finding) = self.findings.get_mut(&signature) {
                self.store.save(finding, hits)?;
            }
        }
        Ok(())
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.values()
    }
}
