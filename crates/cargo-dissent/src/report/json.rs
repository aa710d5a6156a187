//! Records as JSON. `docs/commands.md` describes the shape.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Record;
use crate::store::{Finding, News, Row, Status};

pub fn finding(finding: &Row) -> Value {
    let case = match &finding.status {
        Status::Known(case) => Some(case),
        Status::Open | Status::Fixed => None,
    };
    json!({
        "id": finding.id,
        "kind": finding.kind,
        "open": finding.is_open(),
        "status": finding.status.name(),
        "case": case,
        "hits": finding.hits,
        "input": hex::encode(&finding.input),
        "sides": finding.sides,
        "variants": Vec::from_iter(finding.variants.iter().map(hex::encode)),
        "summary": finding.summary,
    })
}

pub fn finding_in_full(it: &Finding) -> Value {
    let mut entry = finding(&it.into());
    entry["original"] = hex::encode(&it.original).into();
    entry["against"] = json!(it.against);
    entry["breach"] = json!(it.example.judgement.breach);
    entry["decoded"] = json!(it.example.judgement.decoded);
    entry["outcomes"] = json!(it.example.judgement.reports);
    entry["nearest"] =
        json!(it.insight.nearest.as_ref().map(|nearest| hex::encode(&nearest.input)));
    entry["pattern"] = json!(super::detail::pattern(it));
    entry["lines"] = json!(it.insight.lines.as_deref().unwrap_or_default());
    entry
}

pub fn record(record: &Record, news: &HashMap<String, News>) -> Value {
    let with_files = |it: &Row| {
        let mut entry = finding(it);
        if let Some(news) = news.get(&it.id) {
            entry["news"] = json!(news);
        }
        if let Some(checked) = &record.checked {
            let files = checked.files.get(&it.id).into_iter().flatten();
            entry["files"] = files.map(|path| path.to_string_lossy()).collect();
        }
        entry
    };
    let mut oracle = record.fuzzed.as_ref().map_or(json!({}), |fuzzed| json!(fuzzed));
    oracle["name"] = json!(record.name);
    oracle["package"] = json!(record.package);
    oracle["compared"] = json!(record.counts.compared);
    oracle["inconclusive"] = json!(record.counts.inconclusive);
    oracle["findings"] = record.findings.iter().map(with_files).collect();
    oracle["rules"] = json!(record.rules);
    if let Some(changes) = &record.changes {
        oracle["builds"] = json!(changes);
    }
    if record.fuzzed.is_some() {
        oracle["sides"] = json!(record.sides);
    }
    if let Some(checked) = &record.checked {
        let files = checked.inconclusive.iter();
        let files = files.map(|(path, why)| json!({"path": path.to_string_lossy(), "reason": why}));
        oracle["inconclusive_files"] = files.collect();
        oracle["shrink_seconds"] = json!(checked.shrink_seconds);
    }
    oracle
}
