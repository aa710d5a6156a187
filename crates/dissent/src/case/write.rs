//! Writes cases as people can read and review them.

use std::fmt::Write;

use super::file::FORMAT;
use super::{Case, Expectation};
use crate::input::Form;
use crate::program::json;
use crate::recorded::Recorded;

/// A longer string goes on several lines, so that a change to it is a small diff.
const WIDTH: usize = 90;

/// The text of a file that holds these cases, each under its name as it is.
pub fn file_of(cases: &[Case], form: Form) -> String {
    format!("format = {FORMAT}\n{}", String::from_iter(cases.iter().map(|it| it.to_entry(form))))
}

impl Case {
    /// The text of a file that holds this case alone.
    pub fn to_toml(&self, form: Form) -> String {
        format!("format = {FORMAT}\n{}", self.keys(form, "outcomes"))
    }

    /// The text that adds this case to a file of several.
    pub fn to_entry(&self, form: Form) -> String {
        format!("\n[[case]]\nname = {}\n{}", one_line(&self.name), self.keys(form, "case.outcomes"))
    }

    fn keys(&self, form: Form, table: &str) -> String {
        let mut lines = Vec::from_iter(
            self.description.iter().map(|it| format!("description = {}", quote(it))),
        );
        lines.push(input_key(&self.input, form));
        lines.extend(self.decoded.iter().map(|it| format!("decoded = {}", quote(&it.to_string()))));
        lines.extend(self.timeout_ms.map(|limit| format!("timeout_ms = {limit}")));
        lines.extend(self.memory_mib.map(|limit| format!("memory_mib = {limit}")));
        lines.extend(self.needs.map(|setting| format!("needs = \"{setting}\"")));
        lines.extend(match &self.expectation {
            Expectation::Agreement => None,
            Expectation::Rule(rule) => Some(format!("rule = {}", quote(rule))),
            Expectation::Known { reason, .. } => Some(format!("known = {}", quote(reason))),
            Expectation::Gives(wanted) => {
                let key = if wanted.is_golden { "golden" } else { "expect" };
                Some(format!("{key} = {}", written(&wanted.outcome, quote)))
            }
        });
        let is_known = matches!(self.expectation, Expectation::Known { .. });
        if is_known || self.expectation.outcomes().next().is_some() {
            lines.push(format!("\n[{table}]"));
        }
        for (side, outcome) in self.expectation.outcomes() {
            let bare = side.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
            let key = if bare { side.clone() } else { one_line(side) };
            lines.push(format!("{key} = {}", written(outcome, quote)));
        }
        lines.join("\n") + "\n"
    }
}

fn input_key(input: &[u8], form: Form) -> String {
    let readable = |text: &&str| match form {
        Form::Text => true,
        Form::Bytes => text.bytes().all(|b| b.is_ascii_graphic() || b.is_ascii_whitespace()),
        Form::Typed => false,
    };
    if let Some(text) = json::marked(input).filter(|_| form == Form::Typed) {
        return format!("json = {}", quote(text));
    }
    if let Some(text) = str::from_utf8(input).ok().filter(readable) {
        return format!("text = {}", quote(text));
    }
    let row = |row: &[u8]| Vec::from_iter(row.chunks(1).map(hex::encode)).join(" ");
    match &Vec::from_iter(input.chunks(32).map(row))[..] {
        rows @ ([] | [_]) => format!("hex = \"{}\"", rows.concat()),
        rows => format!("hex = \"\"\"\n{}\n\"\"\"", rows.join("\n")),
    }
}

/// On one line, for a message.
pub(super) fn outcome_toml(outcome: &Recorded) -> String {
    written(outcome, one_line)
}

fn written(outcome: &Recorded, quote: fn(&str) -> String) -> String {
    let (key, text) = match outcome {
        Recorded::Value(value) => ("value", &value.to_string()),
        Recorded::Error(text) => ("error", text),
        Recorded::Panic(text) => ("panic", text),
        Recorded::Crash(text) => ("crash", text),
        Recorded::Rejected => return quote("rejected"),
        Recorded::Abstained => return quote("abstained"),
        Recorded::Timeout => return quote("timeout"),
        Recorded::Memory => return quote("memory"),
    };
    format!("{{ {key} = {} }}", quote(text))
}

fn is_visible(c: char) -> bool {
    c.escape_debug().len() == 1 || "\"'\\".contains(c)
}

/// Every invisible character is escaped, so that no editor changes it.
fn escape(c: char, out: &mut String) {
    match c {
        '"' | '\\' | '\n' | '\r' | '\t' => write!(out, "{}", c.escape_debug()),
        _ if is_visible(c) => out.write_char(c),
        '\0'..='\u{ffff}' => write!(out, "\\u{:04x}", u32::from(c)),
        _ => write!(out, "\\U{:08x}", u32::from(c)),
    }
    .expect("writing to a string");
}

fn one_line(text: &str) -> String {
    if text.contains(['"', '\\']) && text.chars().all(|c| is_visible(c) && c != '\'') {
        return format!("'{text}'");
    }
    let mut out = String::from('"');
    text.chars().for_each(|c| escape(c, &mut out));
    out + "\""
}

/// A long string is broken after its own lines and between its parts. TOML drops a backslash at
/// the end of a line, with all the white space that follows.
fn quote(text: &str) -> String {
    if text.len() <= WIDTH {
        return one_line(text);
    }
    let (mut out, mut line) = (String::from("\"\"\""), String::new());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_full = line.len() > WIDTH * 2 / 3 && before.ends_with(", ") || line.len() > WIDTH;
        if before.ends_with('\n') || before.ends_with("\\n") || is_full && c != ' ' {
            out.extend(["\\\n  ", &std::mem::take(&mut line)]);
        }
        match c {
            ' ' if line.is_empty() => line.push_str("\\u0020"),
            '"' if !after.starts_with('"') && !after.is_empty() => line.push(c),
            _ => escape(c, &mut line),
        }
    }
    out + "\\\n  " + &line + "\"\"\""
}
