//! Adds other machines' parcels to the local store.
//!
//! Ids say little between stores, so a finding that may or may not be one of ours becomes a pending
//! input, for triage to judge again.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use dissent::Kind;
use object_store::ObjectMeta;

use super::parcel::Parcel;
use super::receipts::Receipts;
use crate::campaign::Turn;
use crate::store::{Finding, Store};

pub struct Intake<'a> {
    store: &'a Store,
    findings: BTreeMap<String, Finding>,
    /// Not yet stored.
    inputs: Vec<Vec<u8>>,
    changed: HashSet<String>,
}

impl<'a> Intake<'a> {
    pub fn new(store: &'a Store) -> Result<Self> {
        let findings = store.findings()?.into_iter().map(|it| (it.id.clone(), it)).collect();
        Ok(Self { store, findings, inputs: Vec::new(), changed: HashSet::new() })
    }

    /// Returns its turns.
    pub fn add(
        &mut self,
        mut parcel: Parcel,
        object: &ObjectMeta,
        receipts: &mut Receipts,
    ) -> Result<Vec<Turn>> {
        let (findings, turns) = (parcel.news.findings.clone(), parcel.news.turns.clone());
        self.inputs.extend(parcel.inputs.iter().map(|input| input.to_vec()));
        parcel.pending.iter().try_for_each(|input| self.store.add_pending(input))?;
        if parcel.news.reach > self.store.reach()? {
            self.store.set_reach(parcel.news.reach)?;
        }
        if receipts.has_read(&object.location) {
            parcel.news.hits.clear();
        }
        receipts.note(&mut parcel);
        receipts.note_read(&object.location);

        // Those of one parcel have been told apart already.
        let signatures: HashSet<String> =
            self.findings.values().map(|it| it.signature.clone()).collect();
        let (is_whole, mut hits) = (super::is_in(object, super::WHOLE), parcel.news.hits);
        let ids: HashSet<String> = findings.iter().map(|it| it.id.clone()).collect();
        for theirs in findings {
            let same = |ours: &&mut Finding| {
                let shares =
                    [&theirs.example.input, &theirs.original].iter().any(|it| ours.holds(it));
                let is_one_cause =
                    ours.kind != Kind::Mismatch || ours.example.judgement.cause.is_some();
                let is_another = ours.id != theirs.id && ids.contains(&ours.id);
                ours.signature == theirs.signature && (shares || is_one_cause) && !is_another
            };
            let is_free = !self.findings.contains_key(&theirs.id);
            let (id, counted) = match self.findings.values_mut().find(same) {
                Some(ours) => {
                    if is_whole {
                        ours.reported.clone_from(&theirs.reported);
                    }
                    // Today's code may pass all of our inputs, and still fail on theirs.
                    if theirs.is_open() && !ours.holds(&theirs.example.input) {
                        self.store.add_pending(&theirs.example.input)?;
                    }
                    hits.iter_mut()
                        .filter(|(id, _)| *id == theirs.id)
                        .for_each(|it| it.0.clone_from(&ours.id));
                    (ours.id.clone(), ours.hits)
                }
                None if is_free && (is_whole || !signatures.contains(&theirs.signature)) => {
                    self.findings.entry(theirs.id.clone()).or_insert(theirs.clone()).hits = 0;
                    (theirs.id.clone(), 0)
                }
                None => {
                    self.store.add_pending(&theirs.example.input)?;
                    hits.retain(|(id, _)| *id != theirs.id);
                    continue;
                }
            };
            hits.push((id.clone(), theirs.hits.saturating_sub(counted)));
            self.changed.insert(id);
        }
        for (id, more) in hits {
            if let Some(finding) = self.findings.get_mut(&id) {
                finding.hits = finding.hits.saturating_add(more);
                receipts.note_hits(&id, more);
                self.changed.insert(id);
            }
        }
        Ok(turns)
    }

    pub fn flush(&mut self) -> Result<()> {
        if !self.inputs.is_empty() {
            self.store.add_pack(&std::mem::take(&mut self.inputs), &[])?;
        }
        for id in self.changed.drain() {
            self.store.save(self.findings.get_mut(&id).expect("it was changed"), 0)?;
        }
        Ok(())
    }
}
