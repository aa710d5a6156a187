//! Applies the oracle's known differences to a disagreement.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Judge, is_cut, write_bounded};
use crate::judgement::Verdict;
use crate::process::board::RULING;
use crate::rule::{Cause, Test};
use crate::side::{Call, Class};
use crate::value::Value;

/// Values that differ in more places than this are not explained.
const MAX_DIFFERENCES: usize = 1 << 16;
/// The cache of compared values starts again at this size.
const MAX_CACHED: usize = 1 << 16;

/// What rules did in the last run.
#[derive(Default)]
pub(super) struct Ruling {
    /// The indices of the rules that applied.
    pub applied: Vec<usize>,
    /// Pairs of parts that a rule allows, in values that differ elsewhere too.
    pub tolerated: BTreeSet<(Value, Value)>,
    /// The input after its repairs, as `Debug` text, if the outcomes are of that input.
    pub repaired: Option<String>,
    /// The rules that explain a pair of values entirely, by a hash of the pair.
    cache: HashMap<u64, Vec<usize>>,
}

impl Ruling {
    pub fn clear(&mut self) {
        self.applied.clear();
        self.tolerated.clear();
        self.repaired = None;
    }

    fn apply(&mut self, rule: usize) {
        if !self.applied.contains(&rule) {
            self.applied.push(rule);
        }
    }
}

fn is_about_values(test: &Test) -> bool {
    matches!(test, Test::Values(_) | Test::Tolerance { .. })
}

impl Judge {
    /// Explains what it can of a written-down disagreement, and returns the verdict that is left.
    /// A fault is never explained.
    #[inline(never)]
    pub(super) fn apply_rules(&mut self, input: &[u8], describe: bool) -> Verdict {
        if self.compare_leniently(input) == Verdict::Agree {
            return Verdict::Agree;
        }
        if self.has_fault() || !self.repair(input) {
            return Verdict::Disagree;
        }
        let mut verdict = self.call_sides(input, |_| {});
        if verdict == Verdict::Disagree {
            self.write_answers();
            verdict = self.compare_leniently(input);
        }
        if verdict == Verdict::Disagree {
            // What is left is another cause, and the repaired input shows it alone.
            let mut text = String::new();
            self.as_stage(RULING, |this| {
                write_bounded(&mut text, |out| this.sides.write_input(input, out))
            });
            self.ruling.repaired = Some(text);
            return verdict;
        }
        let explained = verdict == Verdict::Agree;
        if describe || !explained {
            let applied = std::mem::take(&mut self.ruling.applied);
            self.ruling.clear();
            self.decode_again(input);
            self.call_sides(input, |_| {});
            self.write_answers();
            self.compare_leniently(input);
            if explained {
                self.ruling.applied = applied;
            }
        }
        if explained { Verdict::Agree } else { Verdict::Disagree }
    }

    /// Whether leaving out sides ends the disagreement, which can be told without writing down any
    /// value. It is not asked where rules about values would have come first.
    pub(super) fn is_excused(&mut self, input: &[u8]) -> bool {
        let rules = &self.description.rules;
        if rules.is_empty() || rules.iter().any(|rule| is_about_values(&rule.test)) {
            return false;
        }
        for side in 0..self.rows.len() {
            if self.rows[side].class == Class::Error {
                self.as_side(side, |this| this.write(side));
            }
        }
        let is_excused = self.compare_leniently(input) == Verdict::Agree;
        if !is_excused {
            self.ruling.clear();
            self.rows.iter_mut().for_each(|row| row.excused = None);
        }
        is_excused
    }

    /// Joins groups whose values differ only as rules allow, then excuses sides while any disagree.
    fn compare_leniently(&mut self, input: &[u8]) -> Verdict {
        if self.has_fault() {
            return Verdict::Disagree;
        }
        self.join_tolerated_groups();
        for index in 0..self.description.rules.len() {
            if self.tally() != Verdict::Disagree {
                break;
            }
            let test = &self.description.rules[index].test;
            let side = self.description.sides.iter().position(|name| Some(&**name) == test.side());
            let Some(side) = side.filter(|&side| self.rows[side].is_compared()) else { continue };
            let mut holds = false;
            match *test {
                Test::Error { ref text, .. } => {
                    holds = self.rows[side].class == Class::Error
                        && self.rows[side].text.contains(text);
                }
                Test::When { predicate, .. } => {
                    if !self
                        .as_stage(RULING, |this| holds = this.sides.holds(predicate, input).is_ok())
                    {
                        return Verdict::Disagree;
                    }
                }
                Test::Values(_) | Test::Tolerance { .. } | Test::Repair(_) => {}
            }
            if holds {
                self.rows[side].excused = Some(index);
                self.ruling.apply(index);
                if self.agree_without(0) {
                    let mut left = self.rows.iter_mut().filter(|row| row.is_compared());
                    let group = left.next().map_or(0, |row| row.group);
                    left.for_each(|row| row.group = group);
                }
            }
        }
        self.tally()
    }

    fn join_tolerated_groups(&mut self) {
        if !self.description.rules.iter().any(|rule| is_about_values(&rule.test)) {
            return;
        }
        let leads = |this: &Self, side: usize| {
            let row = &this.rows[side];
            row.class == Class::Value && row.group == side && !is_cut(&row.text)
        };
        for side in 1..self.rows.len() {
            for earlier in 0..side {
                if leads(self, earlier) && leads(self, side) && self.tolerates(earlier, side) {
                    self.rows
                        .iter_mut()
                        .filter(|row| row.group == side)
                        .for_each(|row| row.group = earlier);
                }
            }
        }
    }

    /// Whether rules allow every difference between two sides' values.
    fn tolerates(&mut self, a: usize, b: usize) -> bool {
        let (a, b, ruling) = (&self.rows[a].text, &self.rows[b].text, &mut self.ruling);
        let mut hasher = DefaultHasher::new();
        (a, b).hash(&mut hasher);
        if let Some(rules) = ruling.cache.get(&hasher.finish()) {
            rules.clone().into_iter().for_each(|rule| ruling.apply(rule));
            return true;
        }
        let (a, b) = (Value::parse(a), Value::parse(b));
        let differences = a.differences(&b, MAX_DIFFERENCES);
        let (mut used, mut covered) = (BTreeSet::new(), Vec::new());
        for difference in &differences {
            if let Some(rule) =
                self.description.rules.iter().position(|it| it.test.covers(difference))
            {
                used.insert(rule);
                covered.extend(difference.left.zip(difference.right));
            }
        }
        used.iter().for_each(|&rule| ruling.apply(rule));
        let all =
            (1..MAX_DIFFERENCES).contains(&covered.len()) && covered.len() == differences.len();
        if !all {
            ruling
                .tolerated
                .extend(covered.into_iter().map(|(a, b)| (a.min(b).clone(), a.max(b).clone())));
            return false;
        }
        if ruling.cache.len() == MAX_CACHED {
            ruling.cache.clear();
        }
        ruling.cache.insert(hasher.finish(), used.into_iter().collect());
        true
    }

    /// Whether every two of the other sides that are still compared agree. Their groups may differ
    /// even so, if one is equal to a side that is left out and another is not.
    fn agree_without(&mut self, left_out: u64) -> bool {
        let mut agree = false;
        self.as_stage(RULING, |this| {
            let is_left =
                |side: &usize| left_out >> side & 1 == 0 && this.rows[*side].is_compared();
            let left = |end: usize| (0..end).filter(is_left);
            let are_equal = |a: usize, b: usize| {
                let are_values = [a, b].iter().all(|&it| this.rows[it].class == Class::Value);
                this.rows[a].group == this.rows[b].group
                    || are_values
                        && this.description.twins == 0
                        && this.sides.values_equal((a, Call::First), (b, Call::First))
            };
            let mut all = left(this.rows.len()).peekable();
            agree = all.peek().is_some() && all.all(|b| left(b).all(|a| are_equal(a, b)));
        });
        agree
    }

    /// The cause without whose side the others agree. If that takes several, it is the first.
    pub(super) fn find_cause(&mut self, input: &[u8]) -> Option<usize> {
        let (mut first, mut blamed) = (None, 0);
        for index in 0..self.description.causes.len() {
            let Cause { ref side, predicate, .. } = self.description.causes[index];
            let side = self.description.sides.iter().position(|name| name == side)?;
            let mut holds = self.rows[side].is_compared();
            self.as_stage(RULING, |this| {
                holds = holds && this.sides.holds(predicate, input).is_ok()
            })
            .then_some(())?;
            if holds && self.agree_without(1 << side) {
                return Some(index);
            } else if holds {
                (first, blamed) = (first.or(Some(index)), blamed | 1 << side);
            }
        }
        first.filter(|_| self.agree_without(blamed))
    }

    pub(super) fn was_repaired(&self) -> bool {
        let is_repair =
            |&rule: &usize| matches!(self.description.rules[rule].test, Test::Repair(_));
        self.ruling.applied.iter().any(is_repair)
    }

    /// Applies every repair in turn to the held input, and returns whether any changed it.
    fn repair(&mut self, input: &[u8]) -> bool {
        let mut repaired = false;
        for index in 0..self.description.rules.len() {
            let Test::Repair(repair) = self.description.rules[index].test else { continue };
            let mut changed = false;
            if !self.as_stage(RULING, |this| changed = this.sides.repair(repair, input)) {
                return false;
            }
            if changed {
                self.ruling.apply(index);
                repaired = true;
            }
        }
        repaired
    }
}
