//! A report as Markdown for a job's summary, and one finding for a bug report.

use std::fmt::Write;

use super::night::{Entry, Night};
use super::{escaped, grouped};
use crate::store::News;

/// GitHub shows a summary of up to 1 MiB.
const EXPLAINED: usize = 30;
const NOTES: usize = 40;

/// Anything as text: no markup, link or mention is made of what is in a code span.
fn code(text: &str) -> String {
    let fence = fence(text, 1);
    format!("{fence} {} {fence}", escaped(text).replace('\n', " "))
}

/// More backticks than the text has in a row.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(least - 1) + 1)
}

fn block(text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}text\n{text}\n{fence}\n")
}

pub fn finding(label: &str, entry: &Entry) -> String {
    let Entry { id, kind, summary, explanation, replay, .. } = entry;
    let (title, explanation) =
        (format!("{kind} {} in {}", &id[..8], code(label)), block(explanation));
    format!("### {title}\n\n{}\n\n{explanation}\nTo replay it:\n\n{}", code(summary), block(replay))
}

pub fn write(night: &Night) -> String {
    let mut text = format!("# dissent: {}\n\n", night.totals());
    let own = |kind, notes: &[String]| {
        Vec::from_iter(notes.iter().map(|note| format!("- **{kind}**: {}\n", code(note))))
    };
    let of_oracles = |kind, pick: fn(&super::night::Section) -> &Vec<String>| {
        let notes = night
            .oracles
            .iter()
            .flat_map(|it| pick(it).iter().map(|note| format!("{}: {note}", it.record.label)));
        own(kind, &Vec::from_iter(notes))
    };
    let notes = [
        own("error", &night.errors),
        of_oracles("error", |it| &it.errors),
        own("warning", &night.warnings),
        of_oracles("warning", |it| &it.warnings),
    ]
    .concat();
    text.extend(notes.iter().take(NOTES).map(String::as_str));
    text += if notes.is_empty() { "" } else { "\n" };
    text += "| oracle | new | back again | still open | fixed | known | compared | inconclusive | edges |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n";
    for oracle in &night.oracles {
        let (record, counts) = (&oracle.record, News::ALL.map(|news| oracle.count(news) as u64));
        let figures = [
            record.counts.compared,
            record.counts.inconclusive,
            record.fuzzed.as_ref().map_or(0, |it| it.edges),
        ];
        let cells = Vec::from_iter(counts.into_iter().chain(figures).map(grouped)).join(" | ");
        writeln!(text, "| {} | {cells} |", code(&record.label).replace('|', "\\|"))
            .expect("writing to a string");
    }
    for news in [News::New, News::Back] {
        let all = night
            .oracles
            .iter()
            .flat_map(|it| it.entries.iter().map(|entry| (&it.record.label, entry)));
        let all = Vec::from_iter(all.filter(|(_, entry)| entry.news == news));
        if !all.is_empty() {
            text += &format!("\n## {} {news}\n", all.len());
        }
        text.extend(
            all.iter().take(EXPLAINED).map(|(label, entry)| format!("\n{}", finding(label, entry))),
        );
        if let Some(more @ 1..) = all.len().checked_sub(EXPLAINED) {
            text += &format!("\nThe page has {more} more.\n");
        }
    }
    text
}
