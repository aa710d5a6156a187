//! What a disagreement looks like once the particulars of its input are masked.

use std::fmt::Write;

use crate::judgement::{Judgement, Report};
use crate::outcome::Outcome;
use crate::value::{Step, Value};
use crate::wording::occurs_in;

/// Messages are told apart by this many words, and a panic's, which has a place too, by fewer.
const ERROR_WORDS: usize = 24;
const PANIC_WORDS: usize = 4;

/// The same text for disagreements that look alike: who faulted and where, or else who agrees
/// with whom, the words of the errors and the field that differs. Empty if the sides do not
/// disagree. A word that the input holds may be an echo of it, and is left out.
pub fn signature(judgement: &Judgement, input: &[u8]) -> String {
    signature_with(judgement, &mut |word| !occurs_in(word, input))
}

/// The signature with those words of its messages that `keep` accepts.
pub(crate) fn signature_with(judgement: &Judgement, keep: &mut dyn FnMut(&str) -> bool) -> String {
    if let Some(breach) = &judgement.breach {
        return format!("law {}: {}", breach.law, signature_with(&breach.judgement, keep));
    }
    if let Some(cause) = &judgement.cause {
        return format!("cause {cause}");
    }
    let mut words = |report: &Report, most: usize| {
        Vec::from_iter(report.words.iter().map(String::as_str).filter(|word| keep(word)).take(most))
            .join(" ")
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
            Outcome::Error(_) => format!("rejects: {}", words(group[0], ERROR_WORDS)),
            Outcome::Panic { place, .. } => {
                format!("panics at {place}: {}", words(group[0], PANIC_WORDS))
            }
            Outcome::Crash { cause, place, .. } => format!("crashes: {cause} {place}"),
            // Where these were stopped is chance.
            Outcome::Timeout { .. } => "times out".to_owned(),
            Outcome::Memory { .. } => "runs out of memory".to_owned(),
            Outcome::Abstained => "abstains".to_owned(),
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
