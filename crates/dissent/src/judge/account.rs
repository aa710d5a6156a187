//! What the judge says of its last run, from a cheap hash to the whole judgement.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::row::Row;
use super::{Judge, Undecoded};
use crate::input::Form;
use crate::judgement::{Judgement, Report, Verdict};
use crate::process::board::stage_name;
use crate::side::Class;
use crate::value::Value;

impl Judge {
    /// The indices of the rules that applied.
    #[inline]
    pub(crate) fn applied_rules(&self) -> &[usize] {
        &self.ruling.applied
    }

    /// The sides that were really compared, one bit each.
    pub(crate) fn compared_sides(&self) -> u64 {
        let counts = |row: &Row| row.has_answer() && row.excused.is_none();
        let sides = self.rows.iter().rfold(0_u64, |sides, row| sides << 1 | u64::from(counts(row)));
        let enough = sides.count_ones() as usize >= self.rows.len().min(2);
        if enough && self.undecoded.is_none() { sides } else { 0 }
    }

    /// The group of each side that was compared, or faulted.
    pub(crate) fn groups(&self) -> Vec<Option<u8>> {
        let counts = |row: &Row| self.undecoded.is_none() && row.is_compared();
        self.rows.iter().map(|row| counts(row).then_some(row.group as u8)).collect()
    }

    /// Whether no side rejected the input.
    pub(crate) fn accepted(&self) -> bool {
        self.rows.iter().all(|row| row.class != Class::Error)
    }

    /// A hash of the classes of the outcomes and of who agreed with whom.
    #[inline]
    pub(crate) fn variety(&self) -> u64 {
        if self.undecoded.is_some() {
            return 0;
        }
        self.rows.iter().fold(1 + u64::from(self.breach.is_some()), |hash: u64, row| {
            let row = u64::from(row.variant) << 16
                | (row.group as u64) << 8
                | u64::from(row.excused.is_some()) << 4
                | row.class as u64;
            (hash.rotate_left(26) ^ row).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        })
    }

    /// A hash of the written outcomes, far cheaper than the [`Judgement`].
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        match (&self.undecoded, &self.breach) {
            (Some(Undecoded::Fault(_, fault)), _) => fault.hash(&mut hasher),
            (Some(Undecoded::Invalid(why)), _) => why.hash(&mut hasher),
            (None, Some(breach)) => {
                breach.law.hash(&mut hasher);
                for report in &breach.judgement.reports {
                    (&report.side, &report.outcome).hash(&mut hasher);
                }
            }
            (None, None) if self.cause.is_some() && !self.has_fault() => {
                self.cause.hash(&mut hasher)
            }
            (None, None) => {
                (&self.key, &self.ruling.applied, self.verdict as u8).hash(&mut hasher);
                for row in &self.rows {
                    let fault = row.fault.as_ref().filter(|_| row.class == Class::Fault);
                    (row.class as u8, row.group as u8, &row.text, fault).hash(&mut hasher);
                }
            }
        }
        hasher.finish()
    }

    /// The run as data. Only for a run that was described or disagreed.
    pub(crate) fn judgement(&self) -> Judgement {
        let (verdict, mut reason) = (self.verdict, None);
        match &self.undecoded {
            Some(Undecoded::Fault(stage, fault)) => {
                return Judgement::of_fault(stage_name(*stage), fault.clone());
            }
            Some(Undecoded::Invalid(why)) => {
                let reason = Some([why, self.sides.problem()].concat());
                return Judgement { verdict, reason, ..Judgement::default() };
            }
            None if verdict == Verdict::Inconclusive => reason = Some("too few sides answered"),
            None => {}
        }
        let rule_name = |rule: usize| self.description.rules[rule].name.clone();
        let report = |(side, row): (usize, &Row)| Report {
            group: row.group,
            is_silent: row.class == Class::Silent,
            reference: self.description.reference == Some(side),
            excused: row.excused.map(rule_name),
            ..Report::new(
                self.description.sides[side].clone(),
                row.outcome(),
                self.description.is_program(side),
            )
        };
        Judgement {
            verdict,
            reports: self.rows.iter().enumerate().map(report).collect(),
            decoded: (self.description.form == Form::Typed).then(|| Value::parse(&self.decoded)),
            reason: reason.map(str::to_owned),
            rules: self.ruling.applied.iter().copied().map(rule_name).collect(),
            repaired: self.ruling.repaired.as_deref().map(Value::parse),
            key: self.key.clone().filter(|_| verdict == Verdict::Disagree),
            cause: self
                .cause
                .filter(|_| verdict == Verdict::Disagree && !self.has_fault())
                .map(|cause| self.description.causes[cause].name.clone()),
            tolerated: self.ruling.tolerated.clone(),
            breach: self.breach.clone(),
        }
    }
}
