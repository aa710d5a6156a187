//! Everything that a command prints. Commands hand over records, which become text or JSON.

pub mod detail;
mod json;
mod junit;
mod markdown;
mod night;
mod page;
mod progress;
mod record;
mod table;

use std::collections::HashMap;
use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use dissent::internal::printable;
pub use json::{finding as finding_json, finding_in_full};
pub use night::Night;
pub use progress::Progress;
pub use record::{Checked, Contribution, Fuzzed, Record, RuleHits, SideEdges};
use serde_json::{Map, Value, json};
pub use table::grouped;

use crate::build::Changes;

use crate::exit::{Exit, broken};
use crate::store::{Counts, Finding, News};
use crate::workspace::Oracle;

pub const BOLD: Style = Style::new().bold();

/// Which findings a table lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// None.
    Totals,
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
        let _closed = writeln!(anstream::stderr(), "{}", escaped(&text.to_string()));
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
        self.record_with(record, listing, &HashMap::new());
    }

    /// `news` is by id.
    fn record_with(&mut self, record: &Record, listing: Listing, news: &HashMap<String, News>) {
        let open = record.findings.iter().filter(|finding| finding.is_open());
        if let Some(open) = open.min_by_key(|it| news.get(&it.id)) {
            self.next.get_or_insert_with(|| table::short_id(open).to_owned());
            self.raise(Exit::Open);
        }
        if self.json {
            self.oracle(json::record(record, news));
        } else {
            print(table::record(record, listing, news));
        }
        for warning in record.warnings() {
            self.warn(&format!("{}: {warning}", record.label));
        }
        if record.untriaged > 0 {
            self.raise(Exit::Open);
        }
        if let Some(why) = record.emptiness() {
            self.error(&broken(format!("{}: {why}", record.label)));
        }
    }

    /// Its errors and its warnings so far.
    fn said(&self) -> [&[String]; 2] {
        [&self.errors, &self.warnings]
    }

    fn has_failed(&self, label: &str) -> bool {
        self.errors
            .iter()
            .any(|error| error.strip_prefix(label).is_some_and(|rest| rest.starts_with(": ")))
    }

    pub fn warn(&mut self, message: &str) {
        say_aside("warning", AnsiColor::Yellow, message);
        self.warnings.push(message.to_owned());
    }

    /// Reports that one oracle failed, where the command goes on with the others.
    pub fn failed(&mut self, oracle: &Oracle, error: anyhow::Error) {
        let mut entry =
            json::record(&Record::new(oracle, Counts::default(), Vec::new()), &HashMap::new());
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
        self.oracle(json::record(&record, &HashMap::new()));
    }

    pub fn error(&mut self, error: &anyhow::Error) {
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

/// Messages quote paths, files and sides' output.
fn escaped(text: &str) -> String {
    Vec::from_iter(text.lines().map(|line| printable(line, 2000))).join("\n")
}

pub fn finding_as_markdown(oracle: &Oracle, finding: &Finding) -> String {
    markdown::finding(&oracle.label, &night::Entry::new(oracle, finding, News::Open))
}

fn say_aside(kind: &str, colour: AnsiColor, message: &str) {
    let style = colour.on_default().bold();
    let message = escaped(message);
    let _closed = writeln!(anstream::stderr(), "{style}{kind}{style:#}: {message}");
}

/// A path for people: relative to the current folder, if it is under it.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    printable(path.strip_prefix(here).unwrap_or(path).display(), 1000)
}
