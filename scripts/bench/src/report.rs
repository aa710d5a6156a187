//! Renders a contest's samples as a Markdown table, with its summary and caveats.

use std::collections::BTreeSet;

use crate::contest::Contest;
use crate::engine::EngineName;
use crate::markdown;
use crate::race::Standing;
use crate::sample::Sample;
use crate::statistics::{Spread, geometric_mean};

/// A bug that the peer finds sooner than this measures start-up, not search.
const SLOW_BUG_SECONDS: f64 = 1.0;
/// A long run that got a smaller share of a core than this was waiting for something.
const FULL_CORE: f64 = 0.9;

#[derive(Clone, Copy, PartialEq)]
enum Metric {
    Rate,
    Edges,
    Reports,
    SecondsToBug,
    FirstFinding,
    Wall,
}

impl Metric {
    fn of(contest: Contest) -> [Self; 3] {
        match contest {
            Contest::Rate => [Self::Rate, Self::Edges, Self::Wall],
            Contest::Noisy | Contest::Labelled => [Self::Rate, Self::Reports, Self::Wall],
            Contest::Bugs => [Self::SecondsToBug, Self::FirstFinding, Self::Wall],
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Rate => "inputs per CPU s",
            Self::Edges => "edges",
            Self::Reports => "reports",
            Self::SecondsToBug => "CPU s",
            Self::FirstFinding => "fuzzing s, when found",
            Self::Wall => "wall s",
        }
    }

    fn value(self, sample: &Sample, cap: f64) -> Option<f64> {
        match self {
            Self::Rate => Some(sample.inputs as f64 / sample.cpu_seconds),
            Self::Edges => sample.edges.map(|edges| edges as f64),
            Self::Reports => Some(sample.reports as f64),
            Self::SecondsToBug => Some(sample.seconds_to_bug(cap).unwrap_or(cap)),
            Self::FirstFinding => sample.first_finding_seconds.filter(|_| sample.found),
            Self::Wall => Some(sample.wall_seconds),
        }
    }

    /// How many times better dissent's figure is, where one figure can be called better.
    fn advantage(self, dissent: f64, peer: f64) -> Option<f64> {
        match self {
            Self::Rate | Self::Edges => Some(dissent / peer),
            Self::SecondsToBug => Some(peer / dissent),
            Self::Reports | Self::FirstFinding | Self::Wall => None,
        }
    }

    fn format(self, value: f64) -> String {
        match self {
            Self::Rate if value >= 1e5 => format!("{:.0}k", value / 1e3),
            Self::Rate => format!("{:.1}k", value / 1e3),
            Self::Edges | Self::Reports => format!("{value:.0}"),
            Self::SecondsToBug | Self::FirstFinding | Self::Wall => format!("{value:.2}"),
        }
    }
}

struct Column {
    title: String,
    cells: Vec<Option<String>>,
}

struct Results<'a> {
    contest: Contest,
    standings: &'a [Standing],
    cap: f64,
}

pub fn render(contest: Contest, seconds: u32, standings: &[Standing]) -> String {
    let results = Results { contest, standings, cap: seconds.into() };
    let engines: BTreeSet<_> = standings.iter().flat_map(|s| s.samples.keys().copied()).collect();
    let peers = engines.iter().filter(|&&engine| engine != EngineName::Dissent);

    let mut columns = Vec::new();
    let mut notes = vec![format!(
        "Medians (min-max) of runs limited to {seconds} s. A ratio above 1 favours dissent."
    )];
    if contest == Contest::Bugs {
        columns.extend(engines.iter().map(|&engine| results.found_column(engine)));
        notes.extend(engines.iter().map(|&engine| results.found_summary(engine)));
    }
    for metric in Metric::of(contest) {
        columns.extend(engines.iter().map(|&engine| results.figure_column(metric, engine)));
        for &peer in peers.clone() {
            columns.push(results.ratio_column(metric, peer));
            notes.extend(results.mean_ratio(metric, peer));
        }
    }
    columns.retain(|column| column.cells.iter().any(Option::is_some));
    notes.extend(results.caveats());

    results.table(&columns, &notes)
}

impl Results<'_> {
    fn spread(&self, standing: &Standing, metric: Metric, engine: EngineName) -> Option<Spread> {
        let samples = standing.samples.get(&engine)?;
        Spread::of(samples.iter().filter_map(|sample| metric.value(sample, self.cap)))
    }

    fn ratio(&self, standing: &Standing, metric: Metric, peer: EngineName) -> Option<f64> {
        let median = |engine| Some(self.spread(standing, metric, engine)?.median);
        metric.advantage(median(EngineName::Dissent)?, median(peer)?)
    }

    /// The runs that found the bug, and all runs.
    fn found(&self, standing: &Standing, engine: EngineName) -> Option<(usize, usize)> {
        let samples = standing.samples.get(&engine)?;
        let found = samples.iter().filter_map(|sample| sample.seconds_to_bug(self.cap));
        Some((found.count(), samples.len()))
    }

    fn column(&self, title: String, cell: impl Fn(&Standing) -> Option<String>) -> Column {
        let cells = self.standings.iter().map(cell).collect();
        Column { title, cells }
    }

    fn figure_column(&self, metric: Metric, engine: EngineName) -> Column {
        self.column(format!("{engine}: {}", metric.title()), |standing| {
            let spread = self.spread(standing, metric, engine)?;
            let format = |value| metric.format(value);
            // Wall time is only a check on CPU time, and not worth the width of a range.
            Some(if metric == Metric::Wall { format(spread.median) } else { spread.format(format) })
        })
    }

    fn ratio_column(&self, metric: Metric, peer: EngineName) -> Column {
        self.column(format!("ratio to {peer}"), |standing| {
            Some(format!("{:.2}", self.ratio(standing, metric, peer)?))
        })
    }

    fn found_column(&self, engine: EngineName) -> Column {
        self.column(format!("{engine}: found"), |standing| {
            let (found, runs) = self.found(standing, engine)?;
            Some(format!("{found}/{runs}"))
        })
    }

    fn found_summary(&self, engine: EngineName) -> String {
        let counts: Vec<_> = self.standings.iter().filter_map(|s| self.found(s, engine)).collect();
        format!(
            "{engine} found {} of {} bugs in most runs, and succeeded in {} of {} runs.",
            counts.iter().filter(|(found, runs)| found * 2 > *runs).count(),
            counts.len(),
            counts.iter().map(|(found, _)| found).sum::<usize>(),
            counts.iter().map(|(_, runs)| runs).sum::<usize>(),
        )
    }

    fn mean_ratio(&self, metric: Metric, peer: EngineName) -> Option<String> {
        let hunt = metric == Metric::SecondsToBug;
        let slow = |s| self.spread(s, metric, peer).is_some_and(|s| s.median > SLOW_BUG_SECONDS);
        let counted = self.standings.iter().filter(|standing| !hunt || slow(standing));
        let ratios: Vec<_> = counted.filter_map(|s| self.ratio(s, metric, peer)).collect();
        let (mean, count) = (geometric_mean(&ratios)?, ratios.len());
        let scope = if hunt {
            format!(" on which it takes over {SLOW_BUG_SECONDS} s (a miss counts as the limit)")
        } else {
            String::new()
        };
        Some(format!(
            "Geometric mean, {}: **{mean:.2}** against {peer}, over {count} of {} subjects{scope}.",
            metric.title(),
            self.standings.len(),
        ))
    }

    fn caveats(&self) -> BTreeSet<String> {
        let mut caveats = BTreeSet::new();
        for Standing { subject, samples } in self.standings {
            for (engine, samples) in samples {
                let problems = samples.iter().filter_map(|sample| self.problem(sample));
                caveats
                    .extend(problems.map(|what| format!("Caution: {engine} on {subject} {what}.")));
            }
        }
        caveats
    }

    fn problem(&self, sample: &Sample) -> Option<&'static str> {
        let long = sample.wall_seconds > self.cap / 2.0;
        match self.contest {
            Contest::Rate if sample.reports > 0 => {
                Some("met a fault, which may have cut a run short")
            }
            Contest::Bugs if sample.reports > 0 && !sample.found => {
                Some("stopped at a fault that is no difference or panic, counted as a miss")
            }
            _ if long && sample.cpu_seconds < FULL_CORE * sample.wall_seconds => {
                Some("did not have a whole core in some run")
            }
            _ => None,
        }
    }

    fn table(&self, columns: &[Column], notes: &[String]) -> String {
        let titles: Vec<_> = columns.iter().map(|column| &*column.title).collect();
        let rows = self.standings.iter().enumerate().map(|(row, standing)| {
            let cells = columns.iter().map(|c| c.cells[row].as_deref().unwrap_or("-"));
            [&*standing.subject].into_iter().chain(cells).map(String::from).collect()
        });
        markdown::table(&titles, &Vec::from_iter(rows), notes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each engine's CPU seconds, and whether it found the bug.
    fn standing(subject: &str, peer: (f64, bool), dissent: (f64, bool)) -> Standing {
        let runs = |(cpu_seconds, found)| {
            vec![Sample { cpu_seconds, wall_seconds: cpu_seconds, found, ..Sample::default() }]
        };
        let samples = [(EngineName::CargoFuzz, runs(peer)), (EngineName::Dissent, runs(dissent))];
        Standing { subject: subject.into(), samples: samples.into() }
    }

    #[test]
    fn the_mean_skips_quick_bugs_and_counts_a_miss_as_the_limit() {
        let standings = [
            standing("quick", (0.1, true), (0.5, true)),
            standing("won", (31.0, false), (3.75, true)),
            standing("lost", (15.0, true), (2.0, false)),
        ];
        let report = render(Contest::Bugs, 30, &standings);
        assert!(report.contains("| won | 0/1 | 1/1 | 30.00 | 3.75 | 8.00 |"), "{report}");
        assert!(report.contains("**2.00** against cargo-fuzz, over 2 of 3"), "{report}");
        assert!(report.contains("dissent found 2 of 3 bugs"), "{report}");
    }
}
