//! How another input's judgement relates to a given disagreement. Shrinking and surveying ask
//! this of every candidate, in the worker or through it.

use crate::judgement::{Judgement, Kind, Report, Verdict};
use crate::outcome::Outcome;
use crate::signature::signature_with;
use crate::value::Value;
use crate::wording::occurs_in;

/// Something that judges candidates against a [`Goal`]. `None` from either call ends the search.
pub trait Bench {
    fn relation(&mut self, input: &[u8]) -> Option<Relation>;
    /// What a typed input decodes to, without running the sides.
    fn decode(&mut self, input: &[u8]) -> Option<Option<Value>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// It fails in the same way.
    Same,
    /// It fails with the same signature, but about other symbols: perhaps for another cause.
    Similar,
    /// It fails with another signature.
    Different,
    /// Every side gives the same value. It `preserves` the failing input's meaning if that value
    /// starts with the same symbol.
    Accepted { preserves: bool },
    /// Every side rejects it.
    Rejected,
    /// It is inconclusive, or a rule excuses a rejection.
    Neither,
}

/// The disagreement that candidates are held against.
pub struct Goal {
    /// Its signature without the words of its messages.
    frame: String,
    /// Those words, and for each whether it may be an echo of the input.
    words: Vec<(String, bool)>,
    symbols: Vec<String>,
}

/// What a judgement says about its relation, before the input is looked at. It can be cached.
#[derive(Clone)]
pub struct Reading {
    relation: Relation,
    /// Words and symbols that the goal lacks. They are harmless if they were copied from the input.
    new_words: Vec<String>,
    new_symbols: Vec<String>,
}

impl Goal {
    pub fn new(judgement: &Judgement, input: &[u8]) -> Self {
        let (frame, words) = take_apart(judgement);
        let words = words.into_iter().map(|word| (word.clone(), occurs_in(&word, input))).collect();
        Self { frame, words, symbols: symbols(judgement) }
    }

    pub fn read(&self, judgement: &Judgement) -> Reading {
        let ((frame, mut new_words), mut new_symbols) = (take_apart(judgement), Vec::new());
        let rejects = |report: &Report| matches!(report.outcome, Outcome::Error(_));
        let has_words = self.words.iter().all(|(word, echo)| *echo || new_words.contains(word));
        new_words.retain(|new| self.words.iter().all(|(old, _)| old != new));
        let relation = match judgement.verdict {
            Verdict::Disagree if frame != self.frame || !has_words => Relation::Different,
            Verdict::Disagree => {
                new_symbols = symbols(judgement);
                // A word that was computed from the input loses letters as the input does.
                new_symbols.retain(|new| !self.symbols.iter().any(|old| is_subsequence(new, old)));
                Relation::Same
            }
            Verdict::Agree
                if !judgement.rules.is_empty() && judgement.reports.iter().any(rejects) =>
            {
                Relation::Neither
            }
            Verdict::Agree if judgement.values().next().is_none() => Relation::Rejected,
            Verdict::Agree => {
                Relation::Accepted { preserves: symbols(judgement).first() == self.symbols.first() }
            }
            Verdict::Inconclusive => Relation::Neither,
        };
        Reading { relation, new_words, new_symbols }
    }
}

impl Reading {
    pub fn relation(&self, input: &[u8]) -> Relation {
        let copied = |words: &[String]| words.iter().all(|word| occurs_in(word, input));
        match self.relation {
            _ if !copied(&self.new_words) => Relation::Different,
            Relation::Same if !copied(&self.new_symbols) => Relation::Similar,
            relation => relation,
        }
    }
}

/// A signature's frame and its words.
fn take_apart(judgement: &Judgement) -> (String, Vec<String>) {
    let mut words = Vec::new();
    let frame = signature_with(judgement, &mut |word| {
        words.push(word.to_owned());
        false
    });
    (frame, words)
}

fn is_subsequence(part: &str, whole: &str) -> bool {
    let mut whole = whole.bytes();
    part.bytes().all(|wanted| whole.any(|byte| byte == wanted))
}

/// The words in the values that a program probably chose from a fixed set, such as an enum's
/// variants or a mnemonic. They say what a mismatch is about.
pub fn symbols(judgement: &Judgement) -> Vec<String> {
    /// A value with more is a document, and its words say little about any one cause.
    const MOST: usize = 8;
    fn collect(value: &Value, found: &mut Vec<String>) {
        let word = match value {
            Value::Node { items, .. } => {
                return items.iter().for_each(|item| collect(&item.value, found));
            }
            Value::Word(word) if !["None", "true", "false"].contains(&word.as_str()) => word,
            Value::Text(text) => {
                let word = text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
                // Encoded data mixes its cases.
                let plain =
                    word.bytes().skip(1).all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
                if !plain || !word.starts_with(|c: char| c.is_ascii_alphabetic()) {
                    return;
                }
                word
            }
            _ => return,
        };
        if (2..=24).contains(&word.len())
            && found.len() <= MOST
            && !found.iter().any(|it| it == word)
        {
            found.push(word.to_owned());
        }
    }
    let mut found = Vec::new();
    let is_settled = judgement.kind() > Some(Kind::Mismatch) || judgement.cause.is_some();
    judgement.values().filter(|_| !is_settled).for_each(|value| collect(value, &mut found));
    if found.len() > MOST { Vec::new() } else { found }
}
