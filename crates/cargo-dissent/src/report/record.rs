//! What a command has to say about one oracle.

use std::path::PathBuf;

use dissent::internal::Rule;
use serde::{Deserialize, Serialize};

use crate::build::Changes;
use crate::engines::Engine;
use crate::sieve::Matrix;
use crate::store::{Counts, Row};
use crate::workspace::Oracle;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub package: String,
    pub label: String,
    pub counts: Counts,
    /// Open ones first, and among them the most distinct.
    #[serde(skip)]
    pub findings: Vec<Row>,
    /// Failing inputs that are stored but not yet triaged.
    pub untriaged: usize,
    /// Whether any two sides were compared with each other, as far as is known.
    pub sides_met: bool,
    pub rules: Vec<RuleHits>,
    /// Empty unless it was fuzzed.
    pub sides: Vec<SideEdges>,
    pub notes: Vec<String>,
    /// If it was judged against an old build.
    #[serde(skip)]
    pub changes: Option<Changes>,
    pub fuzzed: Option<Fuzzed>,
    #[serde(skip)]
    pub checked: Option<Checked>,
    pub matrix: Option<Matrix>,
}

/// How often a known difference applied.
#[derive(Clone, Serialize, Deserialize)]
pub struct RuleHits {
    pub name: String,
    pub reason: String,
    pub hits: u64,
}

impl RuleHits {
    pub fn list(rules: &[Rule], hits: &[u64]) -> Vec<Self> {
        let one = |(rule, &hits): (&Rule, &u64)| Self {
            name: rule.name.clone(),
            reason: rule.reason.clone(),
            hits,
        };
        rules.iter().zip(hits).map(one).collect()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SideEdges {
    pub name: String,
    /// Zero if it took the same path through every input.
    pub edges: u32,
    /// How many inputs it was given.
    pub inputs: u64,
    pub program: bool,
}

impl SideEdges {
    /// A warning for each side whose code seems not to be instrumented.
    fn warnings(sides: &[Self]) -> impl Iterator<Item = String> {
        // The Rust around a foreign call has fewer edges than this, and far fewer than any real side.
        const GLUE: u32 = 24;
        let most = sides.iter().map(|side| side.edges).max().unwrap_or(0);
        sides.iter().filter(|side| !side.program).filter_map(move |Self { name, edges, .. }| {
            let what = match edges {
                0 => "no coverage".to_owned(),
                ..GLUE if most >= edges * 10 && most >= GLUE * 4 => format!("only {edges} edges"),
                _ => return None,
            };
            Some(format!("`{name}` gave {what}, so it hardly guides the search; a library that cargo does not compile gives none"))
        })
    }
}

/// What one engine did in a run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Contribution {
    pub name: Engine,
    pub seconds: f64,
    pub compared: u64,
    /// The edges, corpus inputs and new findings that it was the first to get.
    pub edges: u64,
    pub inputs: u64,
    pub findings: u64,
}

impl Contribution {
    pub fn new(name: Engine) -> Self {
        Self { name, seconds: 0.0, compared: 0, edges: 0, inputs: 0, findings: 0 }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Fuzzed {
    pub engines: Vec<Contribution>,
    pub seconds: f64,
    pub first_finding_seconds: Option<f64>,
    pub seed: u64,
    pub jobs: usize,
    pub edges: u64,
    pub corpus: usize,
    /// The findings that were open at its end.
    pub open: usize,
    pub restarts: u64,
    pub interrupted: bool,
}

#[derive(Clone, Default)]
pub struct Checked {
    /// The files of each finding, by its id, smallest first.
    pub files: std::collections::HashMap<String, Vec<PathBuf>>,
    /// The inconclusive files, each with the reason.
    pub inconclusive: Vec<(PathBuf, String)>,
    pub shrink_seconds: f64,
}

impl Record {
    pub fn new(oracle: &Oracle, counts: Counts, rows: Vec<Row>) -> Self {
        let (name, package) = (oracle.layout.name.clone(), oracle.package.clone());
        let label = oracle.label.clone();
        Self {
            name,
            package,
            label,
            counts,
            findings: Row::rank(rows),
            untriaged: 0,
            sides_met: true,
            rules: Vec::new(),
            sides: Vec::new(),
            notes: Vec::new(),
            changes: None,
            fuzzed: None,
            checked: None,
            matrix: None,
        }
    }
}

/// Adds each later item to the earlier one with its key, or else to the list.
fn add_up<T: Clone, K: PartialEq>(
    all: &mut Vec<T>,
    later: &[T],
    key: fn(&T) -> K,
    add: fn(&mut T, &T),
) {
    for item in later {
        match all.iter_mut().find(|it| key(it) == key(item)) {
            Some(earlier) => add(earlier, item),
            None => all.push(item.clone()),
        }
    }
}

impl Fuzzed {
    fn and(mut self, later: &Self) -> Self {
        add_up(
            &mut self.engines,
            &later.engines,
            |it| it.name,
            |all, it| {
                (all.seconds, all.compared) =
                    (all.seconds + it.seconds, all.compared + it.compared);
                (all.edges, all.inputs, all.findings) =
                    (all.edges + it.edges, all.inputs + it.inputs, all.findings + it.findings);
            },
        );
        Self {
            engines: self.engines,
            seconds: self.seconds + later.seconds,
            first_finding_seconds: self
                .first_finding_seconds
                .or(later.first_finding_seconds.map(|it| it + self.seconds)),
            seed: self.seed,
            edges: self.edges.max(later.edges),
            restarts: self.restarts + later.restarts,
            // A turn that was killed has no count.
            corpus: if later.corpus == 0 { self.corpus } else { later.corpus },
            ..*later
        }
    }
}

impl Record {
    pub fn edges(&self) -> u64 {
        self.fuzzed.as_ref().map_or(0, |it| it.edges)
    }

    /// This and a later turn of the same oracle, as one.
    pub fn and(mut self, later: &Self) -> Self {
        self.counts.compared += later.counts.compared;
        self.counts.inconclusive += later.counts.inconclusive;
        self.sides_met |= later.sides_met && later.counts.compared > 0;
        self.untriaged = later.untriaged;
        add_up(&mut self.rules, &later.rules, |it| it.name.clone(), |all, it| all.hits += it.hits);
        add_up(
            &mut self.sides,
            &later.sides,
            |it| it.name.clone(),
            |all, it| {
                (all.edges, all.inputs) = (all.edges.max(it.edges), all.inputs + it.inputs);
            },
        );
        // What one turn had no time for, the next starts with.
        self.notes.retain(|note| !note.contains("no time"));
        add_up(&mut self.notes, &later.notes, String::clone, |_, _| {});
        self.matrix = later.matrix.clone().or(self.matrix);
        self.fuzzed = match (self.fuzzed, &later.fuzzed) {
            (Some(earlier), Some(later)) => Some(earlier.and(later)),
            (earlier, later) => earlier.or(later.clone()),
        };
        self
    }

    pub fn warnings(&self) -> Vec<String> {
        let stale = self.rules.iter().filter(|rule| rule.hits == 0 && self.fuzzed.is_some());
        let stale = stale.map(|rule| {
            format!("the known difference `{}` explained nothing: is it stale?", rule.name)
        });
        // A run that ended at once may not have seen a second path.
        let blind = SideEdges::warnings(&self.sides).filter(|_| self.counts.compared >= 1000);
        let waiting = Some(self.untriaged).filter(|&count| count > 0);
        let waiting = waiting
            .map(|count| format!("{count} failing input(s) wait for the next run to triage them"));
        self.notes.iter().cloned().chain(stale).chain(blind).chain(waiting).collect()
    }

    /// Why its result means nothing, if it compared nothing.
    pub fn emptiness(&self) -> Option<String> {
        let why = match (self.counts.compared, self.counts.inconclusive) {
            _ if self.fuzzed.is_none() && self.checked.is_none() => return None,
            (0, 0) => "no input was run in the time given",
            (0, _) => "every input was inconclusive",
            _ if self.sides_met || self.findings.iter().any(Row::is_open) => return None,
            _ => "on every input, a side failed in a known way or was excused",
        };
        Some(format!("nothing was compared: {why}"))
    }
}
