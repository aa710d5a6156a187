//! Records as text: a line of totals and a table of findings.

use std::collections::HashMap;

use dissent::internal::{Form, printable, spaced_hex};

use super::{BOLD, Listing, Record, SideEdges, shown};
use crate::store::{INPUT_WIDTH, News, Row};

/// The rows of a brief table, and the inconclusive files that are named.
const BRIEF_ROWS: usize = 20;
const NAMED_FILES: usize = 50;

/// Enough of an id to be unique among many thousands.
pub fn short_id(finding: &Row) -> &str {
    finding.id.get(..8).unwrap_or(&finding.id)
}

/// A number with its thousands separated.
pub fn grouped(number: impl TryInto<u64>) -> String {
    indicatif::HumanCount(number.try_into().unwrap_or(u64::MAX)).to_string()
}

pub fn record(record: &Record, listing: Listing, news: &HashMap<String, News>) -> String {
    let mut lines = vec![format!("{BOLD}{}{BOLD:#}: {}", record.label, totals(record))];
    if listing == Listing::Totals {
        return lines.concat();
    }
    if let Some(checked) = &record.checked {
        let files = checked.inconclusive.iter().take(NAMED_FILES);
        lines.extend(files.map(|(path, why)| format!("  inconclusive, {why}: {}", shown(path))));
        if let Some(more @ 1..) = checked.inconclusive.len().checked_sub(NAMED_FILES) {
            lines.push(format!("  and {more} more; --json lists them all"));
        }
    }
    let mut by_side = |what: &str, count: fn(&SideEdges) -> Option<u64>| {
        let one =
            |it: &SideEdges| Some(format!("{} {}", printable(&it.name, 80), grouped(count(it)?)));
        let sides = Vec::from_iter(record.sides.iter().filter_map(one));
        lines
            .extend((!sides.is_empty()).then(|| format!("  {what} by side: {}", sides.join("; "))));
    };
    by_side("edges", |side| (!side.program).then_some(side.edges.into()));
    if record.sides.iter().any(|side| side.program) {
        by_side("inputs", |side| Some(side.inputs));
    }
    let rules = record.rules.iter().filter(|rule| rule.hits > 0);
    let rules = Vec::from_iter(
        rules.map(|rule| format!("{} {}", printable(&rule.name, 80), grouped(rule.hits))),
    );
    if !rules.is_empty() {
        lines.push(format!("  known differences: {}", rules.join("; ")));
    }
    if let Some(engines @ [_, _, ..]) = record.fuzzed.as_ref().map(|run| &run.engines[..]) {
        lines.push(format!(
            "\n{BOLD}engine     seconds       compared  new edges  new inputs  new findings{BOLD:#}"
        ));
        lines.extend(engines.iter().map(|it| {
            let [compared, edges, inputs, findings] =
                [it.compared, it.edges, it.inputs, it.findings].map(grouped);
            format!(
                "{:10}{:8.1}{compared:>15}{edges:>11}{inputs:>12}{findings:>14}",
                it.name, it.seconds
            )
        }));
    }
    let listed = record.findings.iter().filter(|it| it.is_open() || listing == Listing::All);
    let mut listed: Vec<&Row> = listed.collect();
    listed.sort_by_key(|it| news.get(&it.id));
    let most = if listing == Listing::Brief { BRIEF_ROWS } else { usize::MAX };
    if !listed.is_empty() {
        lines.push(String::new());
        lines.extend(table(record, &listed[..listed.len().min(most)], listing, news));
    }
    if let Some(more @ 1..) = listed.len().checked_sub(most) {
        lines.push(format!("and {more} more: cargo dissent findings {}", record.label));
    }
    lines.join("\n") + if listed.is_empty() { "" } else { "\n" }
}

fn totals(record: &Record) -> String {
    let count = |name: &str| record.findings.iter().filter(|it| it.status.name() == name).count();
    let mut parts = vec![match count("open") {
        0 => "no open findings".to_owned(),
        1 => "1 open finding".to_owned(),
        open => format!("{open} open findings"),
    }];
    let closed = ["known", "fixed"].into_iter().filter(|name| count(name) > 0);
    parts.extend(closed.map(|name| format!("{} {name}", count(name))));
    let (compared, inconclusive) = (record.counts.compared, record.counts.inconclusive);
    let mut judged = match (&record.fuzzed, &record.checked) {
        (Some(run), _) => format!(
            "{} inputs compared in {:.1} s, {} edges",
            grouped(compared),
            run.seconds,
            grouped(run.edges),
        ),
        (_, Some(_)) => {
            format!("{} of {} files compared", grouped(compared), grouped(compared + inconclusive))
        }
        _ if compared + inconclusive == 0 => "no run has finished".to_owned(),
        _ => format!("the last run compared {} inputs", grouped(compared)),
    };
    if inconclusive > 0 {
        judged += &format!(", {} inconclusive", grouped(inconclusive));
    }
    format!("{} ({judged})", parts.join(", "))
}

fn table(
    record: &Record,
    findings: &[&Row],
    listing: Listing,
    news: &HashMap<String, News>,
) -> Vec<String> {
    let files = |finding: &Row| Some(record.checked.as_ref()?.files.get(&finding.id)?.as_slice());
    // Among binary inputs, one that happens to be letters is hex too.
    let is_text =
        |it: &&Row| it.input.iter().all(|b| b.is_ascii_graphic() || b.is_ascii_whitespace());
    let binary = findings.iter().filter(|it| it.form == Form::Bytes && !is_text(it)).count() * 2
        > findings.len();
    let input = |it: &Row| match binary {
        true if !it.input.is_empty() => spaced_hex(&it.input, INPUT_WIDTH),
        _ => it.preview.clone(),
    };
    let row = |finding: &&Row| {
        let state = match news.get(&finding.id) {
            Some(News::New) => "new ".to_owned(),
            Some(News::Back) => "returned ".to_owned(),
            _ if listing == Listing::All => format!("{} ", finding.status.name()),
            _ => String::new(),
        };
        [
            short_id(finding).to_owned(),
            format!("{state}{}", finding.kind),
            grouped(files(finding).map_or(finding.hits, |files| files.len() as u64)),
            input(finding),
            finding.summary.clone(),
        ]
    };
    let count = if record.checked.is_some() { "files" } else { "hits" };
    let head = ["id", "kind", count, "input", "what happens"].map(str::to_owned);
    let rows: Vec<[String; 5]> = [head].into_iter().chain(findings.iter().map(row)).collect();
    let [id, kind, hits, input] =
        [0, 1, 2, 3].map(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let width =
        console::Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    let mut lines = Vec::new();
    for (index, [a, b, c, d, e]) in rows.iter().enumerate() {
        let line = format!("{a:id$}  {b:kind$}  {c:>hits$}  {d:input$}  {e}");
        let line = console::truncate_str(&line, width.max(100), "…");
        lines.push(if index == 0 { format!("{BOLD}{line}{BOLD:#}") } else { line.into_owned() });
        if let Some([smallest, rest @ ..]) = index.checked_sub(1).and_then(|at| files(findings[at]))
        {
            let more =
                if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            lines.push(format!("{:id$}  from {}{more}", "", shown(smallest)));
        }
    }
    lines
}
