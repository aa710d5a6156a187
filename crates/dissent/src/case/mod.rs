//! A named input and what is expected of it: the one format of regressions, goldens and written cases.

mod file;
mod wanted;
mod write;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use file::{case_files, is_test_name, load_file, name_under};
pub use file::{load_cases, parse as parse_cases};
pub use wanted::Wanted;
pub use write::file_of;
use write::outcome_toml;

use crate::judgement::{Judgement, Report, Verdict};
use crate::recorded::Recorded;
use crate::setting::Setting;
use crate::value::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    /// The file's name without `.toml`, and `::NAME` where the file holds several.
    pub name: String,
    pub path: PathBuf,
    pub description: Option<String>,
    pub input: Vec<u8>,
    /// What the bytes of a typed input decoded to when the case was written.
    pub decoded: Option<Value>,
    /// The limit that the case is about, in place of the usual one.
    pub timeout_ms: Option<u64>,
    pub memory_mib: Option<u64>,
    /// The build setting without which its failure does not show.
    pub needs: Option<Setting>,
    pub expectation: Expectation,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Expectation {
    #[default]
    Agreement,
    /// The oracle's known difference with this name explains the input.
    Rule(String),
    /// The sides disagree exactly like this, by name of side.
    Known {
        reason: String,
        outcomes: BTreeMap<String, Recorded>,
    },
    Gives(Wanted),
}

/// Each side's outcome, and those that break a law under that law's name.
fn all_outcomes(judgement: &Judgement) -> BTreeMap<String, Recorded> {
    let entry = |law: &str, it: &Report| (format!("{law}{}", it.side), Recorded::of(&it.outcome));
    let broken = judgement.breach.iter().flat_map(|breach| {
        breach.judgement.reports.iter().map(|report| entry(&format!("{}: ", breach.law), report))
    });
    judgement.reports.iter().map(|report| entry("", report)).chain(broken).collect()
}

impl Expectation {
    /// What it says of single sides.
    pub fn outcomes(&self) -> impl Iterator<Item = (&String, &Recorded)> {
        let outcomes = match self {
            Self::Known { outcomes, .. } => Some(outcomes),
            Self::Gives(wanted) => Some(&wanted.exceptions),
            Self::Agreement | Self::Rule(_) => None,
        };
        outcomes.into_iter().flatten()
    }

    /// Whether it has a side end the process.
    pub fn is_fatal(&self) -> bool {
        let all = matches!(self, Self::Gives(wanted) if wanted.outcome.is_fatal());
        all || self.outcomes().any(|(_, outcome)| outcome.is_fatal())
    }

    /// Expects the outcomes of this judgement.
    pub fn known(reason: String, judgement: &Judgement) -> Self {
        Self::Known { reason, outcomes: all_outcomes(judgement) }
    }
}

impl Case {
    /// Whether today's judgement of the input is as expected, and if not, why.
    pub fn check(&self, judgement: &Judgement) -> Result<(), String> {
        self.check_without(judgement, &[])
    }

    /// The same where some sides could not be run, which only a case with a result allows.
    pub(crate) fn check_without(
        &self,
        judgement: &Judgement,
        absent: &[&str],
    ) -> Result<(), String> {
        if let Some(recorded) = &self.decoded
            && judgement.decoded.as_ref() != Some(recorded)
        {
            let now = judgement.decoded.as_ref().map_or("nothing".to_owned(), Value::to_string);
            return Err(format!(
                "the bytes no longer decode to the recorded input, so this case does not test what \
                 it was kept for\n  recorded: {recorded}\n  now:      {now}\n\
                 The input type or the `arbitrary` crate has changed. If the new value will do, \
                 `cargo dissent update --decoded` records it. If not, fuzz for the case again and keep that."
            ));
        }
        match (&self.expectation, judgement.verdict) {
            (Expectation::Gives(wanted), _) => wanted.check(judgement, absent),
            (_, Verdict::Inconclusive) => Err("nothing was compared".to_owned()),
            (Expectation::Rule(rule), Verdict::Agree) if judgement.rules.contains(rule) => Ok(()),
            (Expectation::Rule(rule), Verdict::Agree) => {
                Err(format!("the known difference `{rule}` does not apply to it"))
            }
            (_, Verdict::Agree) if !judgement.rules.is_empty() => Err(format!(
                "the known difference `{0}` swallows this case, so it would hide the bug\n\
                 Make the rule narrower or, if the case is an example of it, add `rule = \"{0}\"`.",
                judgement.rules[0]
            )),
            (Expectation::Agreement, Verdict::Agree) => Ok(()),
            (Expectation::Agreement | Expectation::Rule(_), Verdict::Disagree) => {
                Err(if judgement.breach.is_some() {
                    "a law is broken"
                } else {
                    "the sides disagree"
                }
                .to_owned())
            }
            (Expectation::Known { .. }, Verdict::Agree) => {
                Err("this known difference is gone: the sides now agree\n\
                 `cargo dissent update` turns the case into a regression test."
                    .to_owned())
            }
            (Expectation::Known { outcomes, .. }, Verdict::Disagree) => {
                let now = all_outcomes(judgement);
                let sides: std::collections::BTreeSet<_> =
                    now.keys().chain(outcomes.keys()).collect();
                let changed = sides.into_iter().filter(|side| {
                    !outcomes
                        .get(*side)
                        .zip(now.get(*side))
                        .is_some_and(|(then, now)| then.is_met_by(now))
                });
                let show = |outcome: Option<&Recorded>| {
                    outcome.map_or("no such side".to_owned(), outcome_toml)
                };
                let lines: String = changed
                    .map(|side| {
                        let (then, now) = (show(outcomes.get(side)), show(now.get(side)));
                        format!("\n  {side}\n    recorded: {then}\n    now:      {now}")
                    })
                    .collect();
                match lines.is_empty() {
                    true => Ok(()),
                    false => Err(format!(
                        "this known difference has changed{lines}\n`cargo dissent update` records the new outcomes."
                    )),
                }
            }
        }
    }
}
