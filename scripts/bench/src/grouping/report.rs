//! Renders the grouping scores as Markdown tables.

use std::collections::BTreeMap;

use super::score::Score;
use crate::markdown;
use crate::statistics::Spread;

/// A title, the number of decimals, and the figure.
type Column = (&'static str, usize, fn(&Score) -> f64);

const COLUMNS: [Column; 7] = [
    ("causes", 0, |score| score.causes as f64),
    ("hidden causes", 0, |score| score.hidden.len() as f64),
    ("findings", 0, |score| score.findings as f64),
    ("findings per cause", 2, |score| score.findings as f64 / score.causes as f64),
    ("findings that mix causes", 0, |score| score.mixed as f64),
    ("findings after the run", 0, |score| score.findings_after_run as f64),
    ("causes met by the run", 0, |score| score.met as f64),
];

pub struct Bug<'a> {
    pub name: &'a str,
    pub causes: usize,
    /// One count for each seed.
    pub findings: Vec<usize>,
}

/// Each pair comes with one score for each seed.
pub fn labelled(pairs: &[(&str, Vec<Score>)], seeds: u32, seconds: u32) -> String {
    let row = |name: &str, scores: &[Score]| {
        let cells = COLUMNS.map(|(_, decimals, figure)| cell(scores.iter().map(figure), decimals));
        [name.to_owned()].into_iter().chain(cells).collect()
    };
    let total = |seed| pairs.iter().fold(Score::default(), |sum, (_, all)| sum.plus(&all[seed]));
    let mut rows: Vec<_> = pairs.iter().map(|(name, scores)| row(name, scores)).collect();
    rows.push(row("total", &Vec::from_iter((0..seeds as usize).map(total))));

    let mut notes = vec![
        format!(
            "Medians (min-max) over seeds 1 to {seeds}: a run of {seconds} s from an empty store, \
             then a check of the labelled inputs. The findings are those in the check's output."
        ),
        "The causes are model-labelled, and the grouping was tuned on these pairs.".into(),
        "A cause is hidden if it is the label of no finding's smallest file. The run met it if it \
         is the label of the smallest file of a finding that the run already had."
            .into(),
    ];
    for (name, scores) in pairs {
        notes.extend(hidden_causes(scores).map(|causes| format!("Hidden in {name}: {causes}.")));
        let unplaced = scores.iter().map(|score| score.unplaced).max().unwrap_or(0);
        if unplaced > 0 {
            notes.push(format!("Caution: no finding holds up to {unplaced} inputs of {name}."));
        }
    }
    markdown::table(&COLUMNS.map(|(title, ..)| title), &rows, &notes)
}

pub fn bugs(bugs: &[Bug], seeds: u32, seconds: u32) -> String {
    let row = |bug: &Bug| {
        let findings = cell(bug.findings.iter().map(|&count| count as f64), 0);
        vec![bug.name.into(), bug.causes.to_string(), findings]
    };
    let (mut runs, mut findings, mut causes) = (0, 0, 0);
    for bug in bugs {
        for count in bug.findings.iter().filter(|&&count| count > 0) {
            (runs, findings, causes) = (runs + 1, findings + count, causes + bug.causes);
        }
    }
    let mut notes = vec![format!(
        "Medians (min-max) over seeds 1 to {seeds} of a run of {seconds} s from an empty store."
    )];
    if runs > 0 {
        notes.push(format!(
            "Findings per cause: **{:.2}** ({findings} for {causes}), over the {runs} of {} runs \
             that found anything.",
            findings as f64 / causes as f64,
            bugs.len() * seeds as usize,
        ));
    }
    notes.push(
        "Findings are not traced to causes here. A run may miss a reachable cause, which lowers \
         the figure, or meet an unlisted one, which raises it."
            .into(),
    );
    let rows = Vec::from_iter(bugs.iter().map(row));
    markdown::table(&["reachable causes", "findings"], &rows, &notes)
}

fn cell(values: impl Iterator<Item = f64>, decimals: usize) -> String {
    // The median of an even number of counts may end in a half, which must not be rounded away.
    let format =
        |value: f64| if decimals == 0 { value.to_string() } else { format!("{value:.decimals$}") };
    Spread::of(values).map_or("-".into(), |spread| spread.format(format))
}

fn hidden_causes(scores: &[Score]) -> Option<String> {
    let mut seeds = BTreeMap::<_, usize>::new();
    for cause in scores.iter().flat_map(|score| &score.hidden) {
        *seeds.entry(cause).or_default() += 1;
    }
    let describe = |(cause, count)| format!("`{cause}` ({count} of {} seeds)", scores.len());
    (!seeds.is_empty()).then(|| Vec::from_iter(seeds.into_iter().map(describe)).join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn findings_per_cause_leaves_out_runs_that_found_nothing() {
        let bug = |causes, findings| Bug { name: "bug", causes, findings: vec![findings] };
        let report = bugs(&[bug(1, 4), bug(2, 2), bug(2, 0)], 1, 10);
        assert!(report.contains("**2.00** (6 for 3), over the 2 of 3 runs"), "{report}");
    }
}
