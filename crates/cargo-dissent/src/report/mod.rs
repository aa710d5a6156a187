//! Everything that a command prints. Commands hand over records, which become text or JSON.

mod json;
mod progress;
mod table;

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use dissent::internal::printable;
pub use json::finding as finding_json;
pub use progress::Progress;
use serde::Serialize;
use serde_json::{Map, Value, json};
pub use table::{grouped, status};

use crate::exit::{Exit, broken};
use crate::store::{Counts, Finding};
use crate::workspace::Oracle;

pub const BOLD: Style = Style::new().bold();

/// What a command has to say about one oracle.
pub struct Record {
    pub name: String,
    pub package: String,
    pub label: String,
    pub counts: Counts,
    /// Open ones first, then the gravest, then the smallest.
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    pub fuzzed: Option<Fuzzed>,
    pub checked: Option<Checked>,
}

#[derive(Serialize)]
pub struct Fuzzed {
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
}

impl Record {
    pub fn new(oracle: &Oracle, counts: Counts, mut findings: Vec<Finding>) -> Self {
        findings.sort_by_cached_key(|it| {
            (!it.is_open(), std::cmp::Reverse(it.kind), it.input.len(), it.id.clone())
        });
        let (name, package) = (oracle.layout.name.clone(), oracle.package.clone());
        let label = oracle.label.clone();
        Self {
            name,
            package,
            label,
            counts,
            findings,
            notes: Vec::new(),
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
    exit: Exit,
    /// The first open finding that was listed.
    next: Option<String>,
}

impl Reporter {
    pub fn new(json: bool) -> Self {
        let (oracles, fields, errors) = Default::default();
        Self { json, oracles, fields, errors, exit: Exit::Clean, next: None }
    }

    /// Prints a line of the result, unless that is to be JSON.
    pub fn say(&self, text: impl Display) {
        if !self.json {
            print(text);
        }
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
        for note in &record.notes {
            say_aside("warning", AnsiColor::Yellow, &format!("{}: {note}", record.label));
        }
        let judged = record.fuzzed.is_some() || record.checked.is_some();
        if judged && record.counts.compared == 0 {
            let why = match record.counts.inconclusive {
                0 => "no input was run in the time given",
                _ => "every input was inconclusive",
            };
            self.error(&broken(format!("{}: nothing was compared: {why}", record.label)));
        }
    }

    /// Reports that one oracle failed, where the command goes on with the others.
    pub fn failed(&mut self, oracle: &Oracle, error: anyhow::Error) {
        let mut entry = json::record(&Record::new(oracle, Counts::default(), Vec::new()));
        entry["error"] = format!("{error:#}").into();
        self.oracle(entry);
        self.error(&error.context(oracle.label.clone()));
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
            self.say(format_args!("{BOLD}Next{BOLD:#}  cargo dissent show {id}"));
        }
        if self.json {
            let mut document =
                json!({"format": 1, "oracles": self.oracles, "exit_code": self.exit as u8});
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
