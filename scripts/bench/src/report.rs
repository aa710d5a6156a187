//! Renders a contest's samples as Markdown tables, with their summaries and caveats.

pub mod figure;
pub mod plot;

use std::collections::BTreeSet;

use self::figure::{CARGO_FUZZ, Figure, PEERS, Table, engines, hundredths, thousands, whole};
use crate::contest::Contest;
use crate::engine::EngineName;
use crate::race::{Standing, Terms};
use crate::sample::Sample;
use crate::statistics::Estimate;

/// A bug that the peer finds sooner than this measures start-up, not search.
const SLOW_BUG_SECONDS: f64 = 1.0;
/// A long run that got a smaller share of a core than this was waiting for something.
const FULL_CORE: f64 = 0.9;
/// When early coverage is compared.
const EARLY_SECONDS: u32 = 8;

pub struct Report<'a> {
    pub contest: Contest,
    pub terms: Terms,
    pub standings: &'a [Standing],
}

impl<'a> Report<'a> {
    pub fn render(&self) -> String {
        let tables = match self.contest {
            Contest::Pairs => self.pairs(),
            Contest::Noisy | Contest::Labelled => vec![self.rate(), self.reports()],
            Contest::Bugs => vec![self.bugs()],
        };
        let Terms { peers, dissent } = self.terms;
        let mut notes = vec![format!(
            "Medians (min-max) over seeds 1 to {} of runs limited to {} s. A ratio is of medians, \
             against the better cargo-fuzz mode (-vp is -use_value_profile=1) on that subject and \
             figure, and above 1 it favours dissent. The range of a ratio or a mean is that of \
             the same figure for each seed alone.",
            peers.seeds, peers.seconds
        )];
        if dissent.seconds != peers.seconds {
            notes.push(format!("Caution: dissent's runs were limited to {} s.", dissent.seconds));
        }
        if engines(self.standings).is_empty() {
            notes = vec!["No result is kept for these sources and settings.".into()];
        }
        let notes = notes.into_iter().chain(self.caveats()).map(|note| note + "\n\n");
        tables.iter().map(Table::render).chain(notes).collect()
    }

    fn cap(&self) -> f64 {
        self.terms.peers.seconds.into()
    }

    fn table(&self, figure: &Figure) -> Table<'a> {
        Table::new(figure, self.standings, self.terms, |_| None)
    }

    fn compared(&self, figure: &Figure) -> Table<'a> {
        let mut table = self.table(figure);
        table.ratios("ratio", |standing| figure.ratio(standing, CARGO_FUZZ));
        table
    }

    fn rate(&self) -> Table<'a> {
        self.compared(&Figure {
            title: "Inputs per CPU second".into(),
            value: &|_, sample| Some(sample.inputs as f64 / sample.cpu_seconds),
            format: thousands,
            more_is_better: true,
        })
    }

    fn reports(&self) -> Table<'a> {
        self.table(&Figure {
            title: "Reports left to read".into(),
            value: &|_, sample| Some(sample.reports as f64),
            format: whole,
            more_is_better: false,
        })
    }

    fn pairs(&self) -> Vec<Table<'a>> {
        let edges = |title, value| Figure { title, value, format: whole, more_is_better: true };
        let at =
            |seconds| move |_: &Standing, it: &Sample| Some(it.curve.as_ref()?.edges_at(seconds));
        let (at_end, early) = (at(self.cap()), at(EARLY_SECONDS.into()));
        let at_end = edges("Edges at the end".into(), &at_end);
        let mut end_table = self.compared(&at_end);
        end_table.ratios("ratio to the best peer", |standing| at_end.ratio(standing, PEERS));
        end_table.column("edges in the binary", |standing| {
            Some(standing.samples.values().next()?[0].curve.as_ref()?.total_edges.to_string())
        });
        end_table.notes.push(format!("What a run stores after {} CPU s is left out.", self.cap()));

        let mut tables = vec![self.rate(), end_table, self.catching_up(&at_end)];
        if self.terms.dissent.seconds >= EARLY_SECONDS {
            tables.push(self.compared(&edges(format!("Edges at {EARLY_SECONDS} CPU s"), &early)));
        }
        tables
    }

    fn catching_up(&self, at_end: &Figure) -> Table<'a> {
        let figure = Figure {
            title: "CPU seconds to reach the better cargo-fuzz mode's final edges".into(),
            value: &|standing, sample| {
                let goal = at_end.best(standing, CARGO_FUZZ)?.centre;
                let seconds = sample.curve.as_ref()?.seconds_to(goal);
                Some(seconds.unwrap_or(f64::INFINITY).min(self.cap()))
            },
            format: hundredths,
            more_is_better: false,
        };
        let mut table = self.table(&figure);
        table.mean("dissent's seconds", |standing| figure.of(standing, EngineName::Dissent));
        table.notes.push(format!(
            "A time is that of the next checkpoint, up to a third later. A miss counts as {} s.",
            self.cap()
        ));
        table
    }

    fn bugs(&self) -> Table<'a> {
        let cap = self.cap();
        let figure = Figure {
            title: "CPU seconds to a difference between the releases".into(),
            value: &|_, sample| Some(sample.seconds_to_bug(cap).unwrap_or(cap)),
            format: hundredths,
            more_is_better: false,
        };
        let finds = |runs: &[Sample]| runs.iter().filter_map(|it| it.seconds_to_bug(cap)).count();
        let mut table = Table::new(&figure, self.standings, self.terms, |runs| {
            (finds(runs) < runs.len()).then(|| format!("found {}/{}", finds(runs), runs.len()))
        });
        let ratio = |standing: &Standing| figure.ratio(standing, CARGO_FUZZ);
        table.column("ratio", |standing| Some(ratio(standing)?.format(hundredths)));
        table.column("dissent: s of fuzzing, when found", |standing| {
            let found = standing.samples.get(&EngineName::Dissent)?.iter().filter(|it| it.found);
            Some(hundredths(
                Estimate::median(found.filter_map(|it| it.first_finding_seconds))?.centre,
            ))
        });
        table.mean(&format!("the ratio where cargo-fuzz takes over {SLOW_BUG_SECONDS} s"), |it| {
            ratio(it).filter(|_| {
                figure.best(it, CARGO_FUZZ).is_some_and(|it| it.centre > SLOW_BUG_SECONDS)
            })
        });
        for engine in engines(self.standings) {
            let bugs =
                Vec::from_iter(self.standings.iter().filter_map(|it| it.samples.get(&engine)));
            table.notes.push(format!(
                "{engine} found {} of {} bugs in most runs, and succeeded in {} of {} runs.",
                bugs.iter().filter(|runs| finds(runs) * 2 > runs.len()).count(),
                bugs.len(),
                bugs.iter().map(|runs| finds(runs)).sum::<usize>(),
                bugs.iter().map(|runs| runs.len()).sum::<usize>(),
            ));
        }
        table.notes.push(format!("A miss counts as {cap} s."));
        table
    }

    fn caveats(&self) -> BTreeSet<String> {
        let mut caveats = BTreeSet::new();
        for Standing { subject, samples } in self.standings {
            for (&engine, samples) in samples {
                let problems = samples.iter().filter_map(|sample| self.problem(engine, sample));
                caveats
                    .extend(problems.map(|what| format!("Caution: {engine} on {subject} {what}.")));
            }
        }
        caveats
    }

    fn problem(&self, engine: EngineName, sample: &Sample) -> Option<&'static str> {
        let long = sample.wall_seconds > f64::from(self.terms.of(engine).seconds) / 2.0;
        match self.contest {
            Contest::Pairs if sample.reports > 0 => {
                Some("met a fault, which may have cut a run short")
            }
            Contest::Bugs if sample.reports > 0 && !sample.found => {
                Some("stopped at a fault that is no difference, counted as a miss")
            }
            _ if long && sample.cpu_seconds < FULL_CORE * sample.wall_seconds => {
                Some("did not have a whole core in some run")
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests;
