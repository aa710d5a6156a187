//! `check`: judges files, then groups and shrinks as `run` does.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use dissent::internal::Case;
use dissent::internal::protocol::{Blob, Sieve};
use dissent::{Judgement, Kind, Verdict};

use crate::against::Against;
use crate::build::{build, nothing_differs};
use crate::cli::Check;
use crate::exit::broken;
use crate::report::{Checked, Listing, Record, Reporter, RuleHits};
use crate::seeds::{self, Seeds};
use crate::sources::{self, Source};
use crate::store::{Counts, Row, Store};
use crate::triage::{Effort, Triage};
use crate::workspace::Workspace;

/// Files are read about this many bytes at a time, each counted as at least a page.
const BATCH_BYTES: usize = 16 << 20;
/// This many of the smallest failing files are each shrunk. Of the rest, only unusual ones are.
const FULLY_EXAMINED: usize = 1000;

/// Telling causes apart needs agreeing inputs to compare with. Before the first run, this many
/// mutations of the failing files stand in for a corpus.
const STAND_IN_RUNS: u64 = 300_000;
const STAND_IN_TIME: Duration = Duration::from_secs(1);

struct Failure {
    path: PathBuf,
    input: Vec<u8>,
    seen: Judgement,
}

pub fn check(workspace: &Workspace, options: &Check, reporter: &mut Reporter) -> Result<()> {
    let Check { ref name, ref paths, sanitizer, limits, .. } = *options;
    let against = Against::parse(&options.against, workspace)?;
    let oracle = workspace.oracle(name)?;
    let (files, cases) =
        (sources::named(paths, &oracle.layout, options.lines)?, seeds::cases(&oracle.layout)?);
    let (store, seeds) = (
        Store::of(workspace, oracle).sanitized(sanitizer).against(against.is_some()),
        Seeds::load(&oracle.layout)?,
    );
    let findings = store.findings()?;
    let earlier: HashSet<String> = findings.iter().map(|finding| finding.id.clone()).collect();
    let mut built = build(workspace, oracle, sanitizer)?;
    if !built.compare_with(workspace, oracle, against.as_ref(), reporter)? {
        return Err(nothing_differs());
    }
    let mut triage = built.triage(workspace.limits(oracle, limits), &store, oracle, findings)?;

    let rules = triage.session.description.rules.clone();
    let (mut checked, mut failures, mut rule_hits) =
        (Checked::default(), Vec::new(), vec![0; rules.len()]);
    let mut rest = &files[..];
    while !rest.is_empty() {
        let inputs = read_batch(rest)?;
        let swept = triage.session.sweep(&inputs, Sieve::Off, |index, swept| {
            swept.rules.iter().for_each(|&rule| rule_hits[rule] += 1);
            let Some(judgement) = swept.judgement else { return };
            let path = rest[index].path.clone();
            match judgement.verdict {
                Verdict::Disagree => {
                    failures.push(Failure { path, input: inputs[index].clone(), seen: judgement })
                }
                _ => checked.inconclusive.push((path, judgement.reason.unwrap_or_default())),
            }
        });
        swept.map_err(broken)?;
        rest = &rest[inputs.len()..];
    }
    if !failures.is_empty() {
        let failing: HashSet<&PathBuf> = failures.iter().map(|failure| &failure.path).collect();
        let passing: Vec<Source> =
            files.iter().filter(|it| !failing.contains(&it.path)).cloned().collect();
        let saved = seeds.saved.into_iter().map(|(_, input)| input).collect();
        let mut corpus = store.corpus()?.inputs;
        let never_run = corpus.is_empty();
        corpus.extend([seeds.own, saved, read_batch(&passing)?].concat());
        let mismatches = failures.iter().filter(|it| it.seen.kind() == Some(Kind::Mismatch));
        let mismatches: Vec<Blob> =
            mismatches.take(FULLY_EXAMINED).map(|it| it.input.clone().into()).collect();
        if never_run && mismatches.len() > 1 {
            let end = Instant::now() + STAND_IN_TIME;
            corpus.extend(
                triage
                    .session
                    .vary(mismatches, STAND_IN_RUNS, &|| Instant::now() < end)
                    .map_err(broken)?,
            );
        }
        settle(&mut triage, &corpus, &cases, failures, &mut checked).map_err(broken)?;
    }

    let inconclusive = checked.inconclusive.len() as u64;
    let counts = Counts { compared: files.len() as u64 - inconclusive, inconclusive };
    // Shrinking can meet a new failure that no file has.
    let met = triage.ledger.iter().filter(|it| {
        checked.files.contains_key(&it.id) || it.is_open() && !earlier.contains(&it.id)
    });
    let mut record = Record::new(oracle, counts, met.map(Row::from).collect());
    (record.checked, record.rules) = (Some(checked), RuleHits::list(&rules, &rule_hits));
    record.changes = built.past().map(|past| past.changes.clone());
    record.notes = triage.notes.into_iter().collect();
    reporter.record(&record, Listing::Brief);
    store.cache_rows();
    Ok(())
}

/// Reads as many files from the start as fit in a batch.
fn read_batch(files: &[Source]) -> Result<Vec<Vec<u8>>> {
    let (mut inputs, mut bytes) = (Vec::new(), 0);
    while inputs.len() < files.len() && bytes < BATCH_BYTES {
        let input = files[inputs.len()].read()?;
        bytes += input.len().max(4096);
        inputs.push(input);
    }
    Ok(inputs)
}

fn settle(
    triage: &mut Triage,
    corpus: &[Vec<u8>],
    cases: &[Case],
    mut failures: Vec<Failure>,
    checked: &mut Checked,
) -> Result<()> {
    triage.learn(corpus)?;
    triage.recheck(&|| true)?;
    triage.pin(cases, &|| true)?;
    failures.sort_by_key(|failure| failure.input.len());
    for (position, Failure { path, input, seen }) in failures.into_iter().enumerate() {
        let effort = if position < FULLY_EXAMINED { Effort::Full } else { Effort::Screened };
        // Its finding has a smaller input already, and judging it alone may cost a program's start.
        let index = match triage.only_finding(&input, &seen) {
            Some(index) => {
                triage.ledger.count(index, 1);
                Some(index)
            }
            None => triage.admit(&input, Some(&seen), effort, &|| true)?,
        };
        if let Some(index) = index {
            checked.files.entry(triage.ledger[index].id.clone()).or_default().push(path);
        }
    }
    while triage.has_work() {
        triage.work(&|| true)?;
    }
    checked.shrink_seconds = triage.shrink_time.as_secs_f64();
    triage.finish(&|| true)
}
