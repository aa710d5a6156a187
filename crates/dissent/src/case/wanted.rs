//! What every side must give in a case that says so.

use std::collections::BTreeMap;

use super::write::outcome_toml;
use crate::explain::value_difference;
use crate::judgement::{Judgement, Report, Verdict};
use crate::recorded::Recorded;

#[derive(Clone, Debug, PartialEq)]
pub struct Wanted {
    pub outcome: Recorded,
    /// The sides that must give something else, by name.
    pub exceptions: BTreeMap<String, Recorded>,
    /// Whether it was recorded, and so may be recorded again. If not, somebody chose it.
    pub is_golden: bool,
}

impl Wanted {
    /// What the sides answer, or the reference where they disagree. An error says why there is
    /// nothing to record.
    pub fn golden(judgement: &Judgement, any_error_agrees: bool) -> Result<Self, String> {
        let record = |report: &Report| Recorded::loosely(&report.outcome, any_error_agrees);
        let agree = judgement.verdict != Verdict::Disagree;
        let source = judgement.groups().into_iter().flatten().find(|it| agree || it.reference);
        let Some(outcome) = source.map(record).filter(Recorded::is_answer) else {
            return Err(judgement.reason.clone().unwrap_or("the sides disagree".to_owned()));
        };
        let is_excepted =
            |report: &&Report| (agree || !report.is_compared()) && record(report) != outcome;
        let exceptions = judgement.reports.iter().filter(is_excepted);
        let exceptions = exceptions.map(|report| (report.side.clone(), record(report))).collect();
        Ok(Self { outcome, exceptions, is_golden: true })
    }

    /// `absent` are the sides that could not be run.
    pub(super) fn check(&self, judgement: &Judgement, absent: &[&str]) -> Result<(), String> {
        let (mut lines, mut compared) = (Vec::new(), false);
        for report in judgement.reports.iter().filter(|it| !absent.contains(&it.side.as_str())) {
            let (side, now) = (&report.side, Recorded::of(&report.outcome));
            let wanted = self.exceptions.get(side).unwrap_or(&self.outcome);
            compared |= now != Recorded::Abstained;
            match (wanted, &now) {
                _ if wanted.is_met_by(&now) => {}
                (_, Recorded::Abstained)
                    if !self.is_golden && !self.exceptions.contains_key(side) => {}
                (Recorded::Value(wanted), Recorded::Value(now)) => {
                    lines.push(value_difference(("expected", wanted), (side, now)));
                }
                _ => {
                    let (wanted, now) = (outcome_toml(wanted), outcome_toml(&now));
                    lines.push(format!("{side}\n  expected: {wanted}\n  now:      {now}"));
                }
            }
        }
        let is_side = |name: &&String| judgement.reports.iter().any(|it| it.side == **name);
        let strangers = self.exceptions.keys().filter(|name| compared && !is_side(name));
        lines.extend(strangers.map(|name| format!("the oracle has no side `{name}`")));
        let must_agree = self.exceptions.is_empty() && self.outcome != Recorded::Rejected;
        match lines.join("\n") {
            lines if !lines.is_empty() && self.is_golden => Err(format!(
                "the result is not the recorded one\n{lines}\n\
                 If the change is meant, `cargo dissent update` records it."
            )),
            lines if !lines.is_empty() => {
                Err(format!("the result is not the expected one\n{lines}"))
            }
            _ if !compared => Err("nothing was compared".to_owned()),
            _ if judgement.breach.is_some() => Err("a law is broken".to_owned()),
            _ if judgement.kind() == Some(crate::Kind::Mismatch) && must_agree => {
                Err("the sides disagree".to_owned())
            }
            _ => Ok(()),
        }
    }
}
