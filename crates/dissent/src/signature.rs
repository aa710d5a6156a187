//! What a disagreement looks like once the particulars of its input are masked.

use std::fmt::Write;

use crate::judgement::{Judgement, Report};
use crate::outcome::Outcome;
use crate::value::{Step, Value};

/// How much of a line, and of a message, is looked at.
const MAX_MESSAGE: usize = 400;
const MAX_LINES: usize = 20;

/// Messages are told apart by this many words, and a panic's, which has a place too, by fewer.
const ERROR_WORDS: usize = 24;
const PANIC_WORDS: usize = 4;

/// The same text for disagreements that look alike: who faulted and where, or else who agrees
/// with whom, the words of the errors and the field that differs. Empty if the sides do not
/// disagree. A word that the input holds may be an echo of it, and is left out.
pub fn signature(judgement: &Judgement, input: &[u8]) -> String {
    signature_with(judgement, &mut |word| !occurs_in(word, input))
}

/// Whether the input holds this word, in any case.
pub fn occurs_in(word: &str, input: &[u8]) -> bool {
    input.windows(word.len()).any(|window| window.eq_ignore_ascii_case(word.as_bytes()))
}

/// The signature with those words of its messages that `keep` accepts.
pub(crate) fn signature_with(judgement: &Judgement, keep: &mut dyn FnMut(&str) -> bool) -> String {
    let mut words = |message: &str, most: usize| {
        let masked = Vec::from_iter(message.lines().take(MAX_LINES).map(mask)).join(" ");
        let words = masked.split(|c: char| !c.is_alphanumeric());
        // Short words say little, and are in many inputs by chance.
        let words = words.filter(|word| word.len() > 2 && word.is_ascii() && keep(word));
        Vec::from_iter(words.take(most)).join(" ")
    };
    let Some(kind) = judgement.kind() else { return String::new() };
    // The other sides say nothing about the cause of a fault.
    let faults = judgement.reports.iter().filter(|report| report.outcome.fault() == Some(kind));
    // A worker sees only the first death.
    let faults = faults.take(if kind.is_fatal() { 1 } else { usize::MAX });
    let mut groups: Vec<Vec<&Report>> = faults.map(|report| vec![report]).collect();
    if groups.is_empty() {
        groups = judgement.groups();
    }
    let mut first_value = None;
    let parts = groups.iter().map(|group| {
        let names: Vec<&str> = group.iter().map(|report| report.side.as_str()).collect();
        let what = match &group[0].outcome {
            Outcome::Value(value) => match first_value {
                Some(first) => differing_field(judgement, first, value),
                None => {
                    first_value = Some(value);
                    "accepts".to_owned()
                }
            },
            Outcome::Error(text) => format!("rejects: {}", words(text, ERROR_WORDS)),
            Outcome::Panic { message, place } => {
                // An assertion goes on to print the values.
                format!(
                    "panics at {place}: {}",
                    words(message.split([':', '\n']).next().unwrap_or_default(), PANIC_WORDS)
                )
            }
            Outcome::Crash { cause, place, .. } => format!("crashes: {cause} {place}"),
            // Where these were stopped is chance.
            Outcome::Timeout { .. } => "times out".to_owned(),
            Outcome::Memory { .. } => "runs out of memory".to_owned(),
            Outcome::Abstained => unreachable!("groups hold no abstention"),
        };
        format!("{} {what}", names.join(", "))
    });
    let key = judgement.key.iter().map(|key| format!("key {key}"));
    parts.chain(key).collect::<Vec<_>>().join("; ")
}

/// The end of the first differing path, and what each value has there.
fn differing_field(judgement: &Judgement, first: &Value, other: &Value) -> String {
    let differences = judgement.differences(first, other, 1);
    let Some(difference) = differences.first() else { return "differs invisibly".to_owned() };
    let mut text = format!("differs in {}", difference.within);
    // Only a named field: how deep a value lies and at which index depends on the input.
    match difference.path.iter().rfind(|step| matches!(step, Step::Field(_) | Step::Position(_))) {
        Some(step) => write!(text, "{step}").expect("writing to a string"),
        None => text.push('.'),
    }
    match (difference.left, difference.right) {
        // Two variants of a large enum, such as mnemonics, can pair in thousands of ways.
        (Some(Value::Word(a)), Some(Value::Word(b))) if ![a, b].contains(&&"true".to_owned()) => {
            text
        }
        (left, right) => format!("{text} ({} / {})", symbol(left), symbol(right)),
    }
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
pub fn mask(message: &str) -> String {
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
