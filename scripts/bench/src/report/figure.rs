//! One figure of a race as a table: a column for each engine, then dissent's advantage.

use std::collections::BTreeSet;

use crate::engine::EngineName::{self, Afl, CargoFuzz, CargoFuzzVp, Dissent, Honggfuzz};
use crate::markdown;
use crate::race::{Standing, Terms};
use crate::sample::Sample;
use crate::statistics::Estimate;

pub const CARGO_FUZZ: &[EngineName] = &[CargoFuzz, CargoFuzzVp];
pub const PEERS: &[EngineName] = &[CargoFuzz, CargoFuzzVp, Afl, Honggfuzz];

pub struct Figure<'a> {
    pub title: String,
    pub value: &'a dyn Fn(&Standing, &Sample) -> Option<f64>,
    pub format: fn(f64) -> String,
    pub more_is_better: bool,
}

impl Figure<'_> {
    pub fn of(&self, standing: &Standing, engine: EngineName) -> Option<Estimate> {
        let samples = standing.samples.get(&engine)?;
        Estimate::median(samples.iter().filter_map(|sample| (self.value)(standing, sample)))
    }

    /// That of the rival with the best median.
    pub fn best(&self, standing: &Standing, rivals: &[EngineName]) -> Option<Estimate> {
        let merit = |it: &Estimate| if self.more_is_better { it.centre } else { -it.centre };
        let all = rivals.iter().filter_map(|&rival| self.of(standing, rival));
        all.max_by(|a, b| merit(a).total_cmp(&merit(b)))
    }

    /// How many times better dissent does than the best rival.
    pub fn ratio(&self, standing: &Standing, rivals: &[EngineName]) -> Option<Estimate> {
        let (ours, theirs) = (self.of(standing, Dissent)?, self.best(standing, rivals)?);
        Some(if self.more_is_better { ours.over(&theirs) } else { theirs.over(&ours) })
    }
}

pub struct Table<'a> {
    title: String,
    standings: &'a [Standing],
    /// Each with its title, and a cell for each standing.
    columns: Vec<(String, Vec<Option<String>>)>,
    pub notes: Vec<String>,
}

impl<'a> Table<'a> {
    /// Starts with a column for each engine. `remark` ends a cell.
    pub fn new(
        figure: &Figure,
        standings: &'a [Standing],
        terms: Terms,
        remark: impl Fn(&[Sample]) -> Option<String>,
    ) -> Self {
        let title = figure.title.clone();
        let mut table = Self { title, standings, columns: Vec::new(), notes: Vec::new() };
        for engine in engines(standings) {
            table.column(&engine.to_string(), |standing| {
                let samples = standing.samples.get(&engine)?;
                let seeds = (samples.len() < terms.peers.seeds as usize).then(|| {
                    format!("[{} seed{}]", samples.len(), if samples.len() == 1 { "" } else { "s" })
                });
                let cell = [Some(figure.of(standing, engine)?.format(figure.format))];
                let parts = cell.into_iter().chain([remark(samples), seeds]).flatten();
                Some(Vec::from_iter(parts).join(" "))
            });
        }
        table
    }

    /// Adds a column, unless it would be empty.
    pub fn column(&mut self, title: &str, cell: impl Fn(&Standing) -> Option<String>) {
        let cells = Vec::from_iter(self.standings.iter().map(cell));
        if cells.iter().any(Option::is_some) {
            self.columns.push((title.into(), cells));
        }
    }

    /// Adds a column of ratios, and their mean.
    pub fn ratios(&mut self, title: &str, ratio: impl Fn(&Standing) -> Option<Estimate>) {
        self.column(title, |standing| Some(ratio(standing)?.format(hundredths)));
        self.mean(&format!("the {title}"), ratio);
    }

    /// Notes the geometric mean over the subjects that have the figure.
    pub fn mean(&mut self, what: &str, figure: impl Fn(&Standing) -> Option<Estimate>) {
        let all = Vec::from_iter(self.standings.iter().filter_map(figure));
        self.notes.extend(Estimate::geometric_mean(&all).map(|mean| {
            let (mean, count, of) = (mean.format(hundredths), all.len(), self.standings.len());
            format!("Geometric mean of {what}: **{mean}**, over {count} of {of} subjects.")
        }));
    }

    /// Nothing, if no engine has the figure.
    pub fn render(&self) -> String {
        if self.columns.is_empty() {
            return String::new();
        }
        let titles = Vec::from_iter(self.columns.iter().map(|(title, _)| &**title));
        let rows = self.standings.iter().enumerate().map(|(row, standing)| {
            let cells = self.columns.iter().map(|(_, cells)| cells[row].as_deref().unwrap_or("-"));
            [&*standing.subject].into_iter().chain(cells).map(String::from).collect()
        });
        markdown::section(&self.title, &titles, &Vec::from_iter(rows), &self.notes)
    }
}

/// Those that have any result.
pub fn engines(standings: &[Standing]) -> BTreeSet<EngineName> {
    standings.iter().flat_map(|standing| standing.samples.keys().copied()).collect()
}

pub fn whole(value: f64) -> String {
    format!("{value:.0}")
}

pub fn hundredths(value: f64) -> String {
    format!("{value:.2}")
}

pub fn thousands(value: f64) -> String {
    format!("{:.*}k", usize::from(value < 1e5), value / 1e3)
}
