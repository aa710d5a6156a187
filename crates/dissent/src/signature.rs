//! What a disagreement looks like once the particulars of its input are masked.

use std::fmt::Write;

use crate::judgement::{Judgement, Report};
use crate::outcome::Outcome;
use crate::value::{Step, Value};

/// Longer messages are told apart by their start.
const MAX_MESSAGE: usize = 160;

/// The same text for disagreements that look alike: who faulted and where, or else who agrees
/// with whom, the masked errors and the field that differs. Empty if the sides do not disagree.
pub fn signature(judgement: &Judgement) -> String {
    let Some(kind) = judgement.kind() else { return String::new() };
    // The other sides say nothing about the cause of a fault.
    let faults = judgement.reports.iter().filter(|report| report.outcome.fault() == Some(kind));
    let mut groups: Vec<Vec<&Report>> = faults.map(|report| vec![report]).collect();
    if groups.is_empty() {
        groups = judgement.groups();
    }
    let mut first_value = None;
    let parts = groups.iter().map(|group| {
        let names: Vec<&str> = group.iter().map(|report| report.side.as_str()).collect();
        let what = match &group[0].outcome {
            Outcome::Value(value) => match first_value {
                Some(first) => differing_field(first, value),
                None => {
                    first_value = Some(value);
                    "accepts".to_owned()
                }
            },
            Outcome::Error(text) => format!("rejects: {}", mask(last_line(text))),
            // The place alone: a message can echo the input in ways that no mask foresees.
            Outcome::Panic { place, .. } if !place.is_empty() => format!("panics at {place}"),
            Outcome::Panic { message, .. } => format!("panics: {}", mask(last_line(message))),
            Outcome::Crash { cause, place, .. } => format!("crashes: {cause} {place}"),
            Outcome::Timeout => "times out".to_owned(),
            Outcome::Memory => "runs out of memory".to_owned(),
            Outcome::Abstained => unreachable!("groups hold no abstention"),
        };
        format!("{} {what}", names.join(", "))
    });
    parts.collect::<Vec<_>>().join("; ")
}

/// Parsers that echo their input put the cause last.
pub(crate) fn last_line(text: &str) -> &str {
    text.trim_end().lines().next_back().unwrap_or_default()
}

/// The end of the first differing path, and what each value has there.
fn differing_field(first: &Value, other: &Value) -> String {
    let differences = first.differences(other, 1);
    let Some(difference) = differences.first() else { return "differs invisibly".to_owned() };
    let mut text = format!("differs in {}", difference.within);
    // Only a named field: how deep a value lies and at which index depends on the input.
    match difference.path.iter().rfind(|step| matches!(step, Step::Field(_) | Step::Position(_))) {
        Some(step) => write!(text, "{step}").expect("writing to a string"),
        None => text.push('.'),
    }
    format!("{text} ({} / {})", symbol(difference.left), symbol(difference.right))
}

/// A value itself where the program chose it from a fixed set, and otherwise its sort.
fn symbol(value: Option<&Value>) -> &str {
    match value {
        None => "nothing",
        Some(Value::Word(word)) => word,
        Some(Value::Node { name, .. }) if !name.is_empty() => name,
        Some(Value::Node { .. }) => "a collection",
        Some(Value::Number(_)) => "a number",
        Some(Value::Text(_)) => "a string",
        Some(Value::Other(_)) => "something",
    }
}

/// Replaces what a message may have copied from the input: numbers, quotations, lone characters.
pub(crate) fn mask(message: &str) -> String {
    let mut out = String::new();
    let mut rest = message;
    while let Some(first) = rest.chars().next().filter(|_| out.len() < MAX_MESSAGE) {
        let after_space = out.is_empty() || out.ends_with(' ');
        let after = &rest[first.len_utf8()..];
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        // The last quote, because the quoted text may hold quotes itself.
        let quoted = ("'\"`".contains(first) && !out.ends_with(char::is_alphanumeric))
            .then(|| after.rfind(first))
            .flatten();
        let (masked, len) = match quoted {
            Some(end) => (true, end + 2),
            None if first.is_ascii_digit() => (true, word),
            None if after_space && (after.is_empty() || after.starts_with([' ', ','])) => {
                (true, first.len_utf8())
            }
            None if first == '-' && after.starts_with(|c: char| c.is_ascii_digit()) => (true, 1),
            None => (!first.is_ascii_graphic() && first != ' ', word.max(first.len_utf8())),
        };
        if !masked {
            out.push_str(&rest[..len]);
        } else if out.ends_with("_.") {
            out.pop();
        } else if !out.ends_with('_') {
            out.push('_');
        }
        rest = &rest[len..];
    }
    out
}

#[cfg(test)]
mod tests {
    use super::mask;

    #[test]
    fn masks_what_comes_from_the_input() {
        assert_eq!(mask("Invalid symbol 61, offset 0x1f."), "Invalid symbol _, offset _.");
        assert_eq!(mask("bad value -1.5 for u8"), "bad value _ for u8");
        assert_eq!(mask("unknown field `a`b` here"), "unknown field _ here");
        assert_eq!(mask("Unexpected character: } at (1:12)"), "Unexpected character: _ at (_:_)");
        assert_eq!(mask("can't parse 'é'"), "can't parse _");
    }
}
