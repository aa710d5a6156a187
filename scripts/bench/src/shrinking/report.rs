//! Renders the shrinking scores as Markdown tables: the sample, then all inputs.

use super::score::{Score, Totals};
use crate::markdown;

/// A title and its cell.
type Column = (&'static str, fn(&Score) -> String);

const SAMPLE: &[Column] = &[
    ("sampled inputs", |s| s.sample.inputs.to_string()),
    ("cargo-fuzz: CPU s", |s| format!("{:.2}", s.peer_cpu_seconds)),
    ("dissent: s in the shrinker", |s| format!("{:.3}", s.sample.cpu_seconds)),
    ("ratio", |s| format!("{:.2}", s.peer_cpu_seconds / s.sample.cpu_seconds)),
    ("bytes before", |s| s.sample.bytes_before.to_string()),
    ("cargo-fuzz: bytes after", |s| s.peer_bytes.to_string()),
    ("dissent: bytes after", |s| s.sample.bytes_after.to_string()),
    ("ratio", |s| format!("{:.2}", s.peer_bytes as f64 / s.sample.bytes_after as f64)),
];

const SAMPLE_NOTES: &[&str] = &[
    "The sample is spread evenly over each pair's causes. A ratio above 1 favours dissent.",
    "cargo-fuzz is libFuzzer's minimizer as `cargo fuzz tmin` runs it, once for each input, \
     without cargo's start-up. It accepts any crash, so its result may have another cause.",
    "dissent shrinks each input alone. Its time is the wall time in the shrinker, by its own \
     account, with that of other failures met on the way.",
];

const ALL: &[Column] = &[
    ("all inputs", |s| s.all.inputs.to_string()),
    ("CPU ms per input of one whole `check`", |s| milliseconds_each(&s.all)),
    ("bytes before", |s| s.all.bytes_before.to_string()),
    ("dissent: bytes after", |s| s.all.bytes_after.to_string()),
    ("slipped", |s| {
        format!("{} ({:.1}%)", s.slipped, 100.0 * s.slipped as f64 / s.all.inputs as f64)
    }),
];

const SLIP_NOTE: &str = "An input slipped if its reproducer is also that of an input with another \
    model-labelled cause. Both count, and a slip to a reproducer that no such input has is not seen.";

pub fn render(mut scores: Vec<(&str, Score)>) -> String {
    let mut notes = vec![SLIP_NOTE.to_owned()];
    for (name, Score { unplaced, .. }) in scores.iter().filter(|(_, score)| score.unplaced > 0) {
        notes.push(format!(
            "Caution: no finding holds {unplaced} inputs of {name}, which count at full length."
        ));
    }
    scores.push(("total", scores.iter().fold(Score::default(), |sum, (_, score)| sum.plus(score))));
    format!("{}\n{}", table(SAMPLE, &scores, SAMPLE_NOTES), table(ALL, &scores, &notes))
}

fn table(columns: &[Column], scores: &[(&str, Score)], notes: &[impl AsRef<str>]) -> String {
    let row = |(name, score): &(&str, Score)| {
        [name.to_string()].into_iter().chain(columns.iter().map(|(_, cell)| cell(score))).collect()
    };
    let titles = Vec::from_iter(columns.iter().map(|&(title, _)| title));
    markdown::table(&titles, &Vec::from_iter(scores.iter().map(row)), notes)
}

fn milliseconds_each(totals: &Totals) -> String {
    format!("{:.1}", 1e3 * totals.cpu_seconds / totals.inputs as f64)
}
