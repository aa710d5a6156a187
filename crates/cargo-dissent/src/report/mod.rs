//! Everything that a command prints. Commands hand over records, which become text or JSON.

pub mod detail;
mod json;
mod progress;
mod table;

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use dissent::internal::{Rule, printable};
pub use json::{finding as finding_json, finding_in_full};
pub use progress::Progress;
use serde::Serialize;
use serde_json::{Map, Value, json};
pub use table::grouped;

use crate::build::Changes;
use crate::engines::Engine;
use crate::exit::{Exit, broken};
use crate::store::{Counts, Row};
use crate::workspace::Oracle;

pub const BOLD: Style = Style::new().bold();

/// What a command has to say about one oracle.
pub struct Record {
    pub name: String,
    pub package: String,
    pub label: String,
    pub counts: Counts,
    /// Open ones first, and among them the most distinct.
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
    pub changes: Option<Changes>,
    pub fuzzed: Option<Fuzzed>,
    pub checked: Option<Checked>,
}

/// How often a known difference applied.
#[derive(Serialize)]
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

#[derive(Serialize)]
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
#[derive(Serialize)]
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

#[derive(Serialize)]
pub struct Fuzzed {
    pub engines: Vec<Contribution>,
    pub seconds: f64,
    pub first_finding_seconds: Option<f64>,
    pub seed: u64,
    pub jobs: usize,
    pub edges: u64,
    pub corpus: usize,
    pub restarts: u64,
    pub interrupted: bool,
}

#[derive(Default)]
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
        }
    }
}

/// Which findings a table lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// A screenful of the open ones.
    Brief,
    Open,
    All,
}

pub struct Reporter {
    json: bool,
    oracles: Vec<Value>,
    fields: Map<String, Value>,
    errors: Vec<String>,
    warnings: Vec<String>,
    exit: Exit,
    /// The first open finding that was listed.
    next: Option<String>,
}

impl Reporter {
    pub fn new(json: bool) -> Self {
        let (oracles, fields, errors, warnings) = Default::default();
        Self { json, oracles, fields, errors, warnings, exit: Exit::Clean, next: None }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Prints a line of the result, unless that is to be JSON.
    pub fn say(&self, text: impl Display) {
        if !self.json {
            print(text);
        }
    }

    /// Prints progress, whatever the result is to be.
    pub fn aside(&self, text: impl Display) {
        let lines = Vec::from_iter(text.to_string().lines().map(|line| printable(line, 2000)));
        let _closed = writeln!(anstream::stderr(), "{}", lines.join("\n"));
    }

    /// Adds a top-level field to the JSON.
    pub fn field(&mut self, name: &str, value: impl Into<Value>) {
        self.fields.insert(name.to_owned(), value.into());
    }

    /// Adds an oracle to the JSON.
    pub fn oracle(&mut self, oracle: Value) {
        self.oracles.push(oracle);
    }

    pub fn raise(&mut self, exit: Exit) {
        self.exit = self.exit.max(exit);
    }

    pub fn record(&mut self, record: &Record, listing: Listing) {
        if let Some(open) = record.findings.iter().find(|finding| finding.is_open()) {
            self.next.get_or_insert_with(|| table::short_id(open).to_owned());
            self.raise(Exit::Open);
        }
        if self.json {
            self.oracle(json::record(record));
        } else {
            print(table::record(record, listing));
        }
        let stale = record.rules.iter().filter(|rule| rule.hits == 0 && record.fuzzed.is_some());
        let stale = stale.map(|rule| {
            format!("the known difference `{}` explained nothing: is it stale?", rule.name)
        });
        // A run that ended at once may not have seen a second path.
        let blind = SideEdges::warnings(&record.sides).filter(|_| record.counts.compared >= 1000);
        for note in record.notes.iter().cloned().chain(stale).chain(blind) {
            self.warn(&format!("{}: {note}", record.label));
        }
        if let count @ 1.. = record.untriaged {
            self.warn(&format!(
                "{}: {count} failing input(s) wait for the next run to triage them",
                record.label
            ));
            self.raise(Exit::Open);
        }
        let Counts { compared, inconclusive } = record.counts;
        let why = match (compared, inconclusive) {
            _ if record.fuzzed.is_none() && record.checked.is_none() => return,
            (0, 0) => "no input was run in the time given",
            (0, _) => "every input was inconclusive",
            _ if record.sides_met || record.findings.iter().any(Row::is_open) => return,
            _ => "on every input, a side failed in a known way or was excused",
        };
        self.error(&broken(format!("{}: nothing was compared: {why}", record.label)));
    }

    pub fn warn(&mut self, message: &str) {
        say_aside("warning", AnsiColor::Yellow, message);
        self.warnings.push(message.to_owned());
    }

    /// Reports that one oracle failed, where the command goes on with the others.
    pub fn failed(&mut self, oracle: &Oracle, error: anyhow::Error) {
        let mut entry = json::record(&Record::new(oracle, Counts::default(), Vec::new()));
        entry["error"] = format!("{error:#}").into();
        self.oracle(entry);
        self.error(&error.context(oracle.label.clone()));
    }

    /// Reports that an oracle was passed over, since its old build is the same.
    pub fn unchanged(&mut self, oracle: &Oracle) {
        let record = Record {
            changes: Some(Changes::default()),
            ..Record::new(oracle, Counts::default(), Vec::new())
        };
        self.oracle(json::record(&record));
    }

    fn error(&mut self, error: &anyhow::Error) {
        self.raise(Exit::of(error));
        let message = format!("{error:#}");
        say_aside("error", AnsiColor::Red, &message);
        self.errors.push(message);
    }

    pub fn finish(mut self, result: Result<()>) -> ExitCode {
        if let Err(error) = result {
            self.error(&error);
        }
        if let Some(id) = &self.next {
            self.say(format_args!(
                "{BOLD}Next{BOLD:#}  cargo dissent show {id}, or cargo dissent review"
            ));
        }
        if self.json {
            let mut document = json!({"format": 1, "oracles": self.oracles, "warnings": self.warnings, "exit_code": self.exit as u8});
            if !self.errors.is_empty() {
                document["error"] = self.errors.join("\n").into();
            }
            self.fields.into_iter().for_each(|(name, value)| document[name] = value);
            print(document);
        }
        ExitCode::from(self.exit as u8)
    }
}

/// A reader that has gone away, as `head` does, is no error.
fn print(text: impl Display) {
    let _closed = anstream::stdout().write_all(format!("{text}\n").as_bytes());
}

/// Messages quote paths, files and sides' output, so they are escaped.
fn say_aside(kind: &str, colour: AnsiColor, message: &str) {
    let style = colour.on_default().bold();
    let message = Vec::from_iter(message.lines().map(|line| printable(line, 2000))).join("\n");
    let _closed = writeln!(anstream::stderr(), "{style}{kind}{style:#}: {message}");
}

/// A path for people: relative to the current folder, if it is under it.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    printable(path.strip_prefix(here).unwrap_or(path).display(), 1000)
}
