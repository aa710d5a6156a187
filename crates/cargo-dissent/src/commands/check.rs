//! `check`: judges files, then groups and shrinks as `run` does.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use dissent::internal::protocol::Sieve;
use dissent::internal::{Limits, read_input, signature};
use dissent::{Judgement, Verdict};

use crate::build::build;
use crate::exit::broken;
use crate::report::{Checked, Listing, Record, Reporter};
use crate::seeds;
use crate::store::{Counts, Store};
use crate::triage::Triage;
use crate::workspace::Workspace;

/// Files are read about this many bytes at a time, each counted as at least a page.
const BATCH_BYTES: usize = 16 << 20;

/// The files that disagree in one way.
struct Group {
    files: Vec<(usize, PathBuf)>,
    smallest: Vec<u8>,
    judgement: Judgement,
}

pub fn check(
    workspace: &Workspace,
    name: &str,
    paths: &[PathBuf],
    limits: Limits,
    reporter: &mut Reporter,
) -> Result<()> {
    let oracle = workspace.oracle(name)?;
    let (files, cases) = (seeds::named_files(paths)?, seeds::cases(&oracle.layout)?);
    let store = Store::of(workspace, oracle);
    let findings = store.findings()?;
    let mut triage =
        Triage::new(build(workspace, oracle)?.session(limits)?, &store, oracle, findings);

    let (mut checked, mut groups) = (Checked::default(), BTreeMap::<String, Group>::new());
    let mut rest = &files[..];
    while !rest.is_empty() {
        let (mut inputs, mut bytes) = (Vec::new(), 0);
        while inputs.len() < rest.len() && bytes < BATCH_BYTES {
            let input = read_input(&rest[inputs.len()])?;
            bytes += input.len().max(4096);
            inputs.push(input);
        }
        let swept = triage.session.sweep(&inputs, Sieve::Off, |index, swept| {
            let (path, input) = (&rest[index], &inputs[index]);
            let Some(judgement) = swept.judgement else { return };
            if judgement.verdict == Verdict::Inconclusive {
                return checked
                    .inconclusive
                    .push((path.clone(), judgement.reason.unwrap_or_default()));
            }
            let first = || Group {
                files: Vec::new(),
                smallest: input.clone(),
                judgement: judgement.clone(),
            };
            let group = groups.entry(signature(&judgement)).or_insert_with(first);
            group.files.push((input.len(), path.clone()));
            if input.len() < group.smallest.len() {
                (group.smallest, group.judgement) = (input.clone(), judgement);
            }
        });
        swept.map_err(broken)?;
        rest = &rest[inputs.len()..];
    }
    settle(&mut triage, &cases, groups, &mut checked).map_err(broken)?;

    let inconclusive = checked.inconclusive.len() as u64;
    let counts = Counts { compared: files.len() as u64 - inconclusive, inconclusive };
    let met = triage.findings().filter(|finding| checked.files.contains_key(&finding.id));
    let mut record = Record::new(oracle, counts, met.cloned().collect());
    record.checked = Some(checked);
    reporter.record(&record, Listing::Brief);
    Ok(())
}

fn settle(
    triage: &mut Triage,
    cases: &[dissent::internal::Case],
    groups: BTreeMap<String, Group>,
    checked: &mut Checked,
) -> Result<()> {
    if !groups.is_empty() {
        triage.pin(cases)?;
    }
    for mut group in groups.into_values() {
        let id = match triage.admit(&group.smallest, group.files.len() as u64)? {
            Some(finding) => finding.id.clone(),
            None => triage.admit_flaky(&group.smallest, group.judgement)?.id.clone(),
        };
        group.files.sort();
        checked.files.entry(id).or_default().extend(group.files.into_iter().map(|(_, path)| path));
    }
    while triage.has_work() {
        triage.shrink_next(&|| true)?;
    }
    triage.save_hits()
}
