//! Solves comparisons whose operands were computed from the input: an offset taken off, a bit
//! field, digits, a sum of fields. It changes each byte a little to learn how far that moves the
//! operands, and then moves the bytes by as much as should close the gap.

use std::io;

use super::Engine;
use super::compares::{Sight, Site};
use super::front::Parent;
use super::mutate::cut_to;
use super::study::Bisection;
use crate::input::Form;

/// How many comparisons are solved from one set of slopes.
const MAX_GOALS: usize = 48;
/// The most ranges looked at in one input.
const MAX_RANGES: usize = 1024;
/// How often a comparison is tried on entries in their first turn.
const TRIES: u32 = 2;
/// How many times the tries a comparison gets that only some sides make.
const LONE_FAVOUR: u32 = 8;

/// Adding `step` to the byte at `at` added `rise` to a comparison's excess.
#[derive(Clone, Copy)]
struct Slope {
    at: usize,
    step: i128,
    rise: i128,
}

impl Engine<'_> {
    /// Solves the seldom tried comparisons of the last trace, which was of `input`.
    pub(super) fn solve_by_slopes(
        &mut self,
        parent: Parent,
        input: &[u8],
        trial: &mut Vec<u8>,
    ) -> io::Result<()> {
        let lone = self.log.numbers().filter(|(numbers, lone)| *lone && numbers.constant);
        let lone: Vec<u32> = lone.map(|(numbers, _)| numbers.site).collect();
        let goals = self.choose_goals(parent, &lone);
        if goals.is_empty() || input.is_empty() {
            return Ok(());
        }
        let text = self.fronts[parent].is_text(self.form);
        let slopes = self.measure_slopes(parent, input, &goals, trial)?;
        for (goal, mut slopes) in goals.iter().zip(slopes).filter(|(_, slopes)| !slopes.is_empty())
        {
            slopes.sort_by_key(|slope| -(slope.rise * 256 / slope.step).abs());
            // The comparison may be `<` or `>` as well as `==`.
            for beyond in [0, -1, 1] {
                input.clone_into(trial);
                close(trial, &slopes, beyond - i128::from(goal.last.excess()), text);
                cut_to(trial, self.max_len, self.form == Form::Text);
                if trial == input || !self.go_on()? {
                    continue;
                }
                let mut sights = [Sight::default()];
                if beyond != 0 || text || !lone.contains(&goal.last.site) {
                    self.try_mutant(trial, parent)?;
                } else if self.try_watched(trial, parent, &[*goal], &mut sights)?
                    && sights[0].excess == Some(0)
                {
                    let places = slopes.iter().map(|slope| slope.at);
                    let (first, last) = places.clone().min().zip(places.max()).unwrap_or_default();
                    if let Some(field) = trial.get(first..=last).filter(|field| field.len() <= 8) {
                        self.tokens.learn_flag(field, first);
                    }
                }
            }
        }
        Ok(())
    }

    /// The last are nearest to where the input was turned away. A site has more tries the more
    /// turns its entry has had, and new ones for each doubling of its visits.
    fn choose_goals(&mut self, parent: Parent, lone: &[u32]) -> Vec<Site> {
        let most = TRIES + self.fronts[parent].turns.max(1).ilog2();
        let mut goals = Vec::<Site>::new();
        for site in self.log.sites().iter().rev().filter(|site| site.last.excess() != 0) {
            let key = u64::from(site.last.site) << 8 | u64::from(site.visits.ilog2());
            let tries = self.fronts[parent.place].tries.of(key);
            let most = if lone.contains(&site.last.site) { most * LONE_FAVOUR } else { most };
            if u32::from(*tries) < most && goals.len() < MAX_GOALS {
                *tries += 1;
                let operands = |site: &Site| (site.last.found, site.last.wanted, site.visits);
                // The other side often has the same comparison.
                if goals.iter().all(|goal| operands(goal) != operands(site)) {
                    goals.push(*site);
                }
            }
        }
        goals
    }

    /// Each goal's slopes. A range of bytes that moves no goal is not looked into.
    fn measure_slopes(
        &mut self,
        parent: Parent,
        input: &[u8],
        goals: &[Site],
        trial: &mut Vec<u8>,
    ) -> io::Result<Vec<Vec<Slope>>> {
        let (mut slopes, mut sights) =
            (vec![Vec::new(); goals.len()], vec![Sight::default(); goals.len()]);
        let (entry, mut ranges) = (&self.fronts[parent], Bisection::of(input.len()));
        // A bit field may not hold the lowest bit.
        let lowest = entry.is_text(self.form) || entry.turns < 2;
        let bit = if lowest { 1 } else { 1 << self.rng.below(12).saturating_sub(4) };
        for _ in 0..MAX_RANGES {
            let Some(range) = ranges.next() else { break };
            // Short ranges nearly always move something.
            if (2..=8).contains(&range.len()) {
                ranges.split(range);
                continue;
            }
            input.clone_into(trial);
            trial[range.clone()].iter_mut().for_each(|byte| *byte = nudged(*byte, bit));
            cut_to(trial, self.max_len, self.form == Form::Text);
            if !self.go_on()? || !self.try_watched(trial, parent, goals, &mut sights)? {
                continue;
            }
            let mut moved = false;
            for ((goal, sight), slopes) in goals.iter().zip(&sights).zip(&mut slopes) {
                moved |= sight.excess != Some(goal.last.excess());
                let rise =
                    sight.excess.map_or(0, |it| i128::from(it) - i128::from(goal.last.excess()));
                let step = trial
                    .get(range.start)
                    .map_or(0, |&new| i128::from(new) - i128::from(input[range.start]));
                if range.len() == 1 && rise != 0 && step != 0 {
                    slopes.push(Slope { at: range.start, step, rise });
                }
            }
            if moved {
                ranges.split(range);
            }
        }
        Ok(slopes)
    }
}

/// The byte with a bit flipped, but a letter stays one.
fn nudged(byte: u8, bit: u8) -> u8 {
    match (byte, bit) {
        (b'a' | b'A', 1) => byte + 1,
        (b'z' | b'Z', 1) => byte - 1,
        _ => byte ^ bit,
    }
}

/// Moves bytes, the steepest first, so as to add `gap` to the excess.
fn close(input: &mut [u8], slopes: &[Slope], mut gap: i128, text: bool) {
    let range = |byte: u8| match byte {
        b'0'..=b'9' if text && slopes.len() > 1 => (b'0', b'9'),
        0x80..=0xbf if text => (0x80, 0xbf),
        _ => (0, u8::MAX),
    };
    // A single byte wraps around, as the operand that is made from it does.
    if let [Slope { at, step, rise }] = *slopes
        && gap.abs() < 256
        && step.abs() == rise.abs()
    {
        input[at] = input[at].wrapping_add((gap * step / rise) as u8);
        return;
    }
    // As with any numeral, start from the least value and add what fits of each place.
    let mut set = |input: &mut [u8], slope: &Slope, new: &dyn Fn(i128, i128) -> i128| {
        let (old, (least, most)) = (i128::from(input[slope.at]), range(input[slope.at]));
        let new = new(old, gap).clamp(least.into(), most.into());
        gap -= (new - old) * slope.rise / slope.step;
        input[slope.at] = new as u8;
    };
    for slope in slopes.iter().filter(|_| slopes.len() > 1) {
        set(input, slope, &|_, _| if slope.rise.signum() == slope.step.signum() { 0 } else { 255 });
    }
    for slope in slopes {
        set(input, slope, &|old, gap| old + gap * slope.step / slope.rise);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::rng::Rng;

    #[test]
    fn closes_the_gap_of_any_numeral() {
        let mut rng = Rng::new(2);
        let decimal =
            |bytes: &[u8]| 7 - 3 * str::from_utf8(bytes).unwrap().parse::<i128>().unwrap();
        let binary = |bytes: &[u8]| 99 + i128::from(u32::from_be_bytes(bytes.try_into().unwrap()));
        for round in 0..500 {
            let text = round % 2 == 0;
            let value: &dyn Fn(&[u8]) -> i128 = if text { &decimal } else { &binary };
            let mut draw =
                || [0; 4].map(|_| if text { b'0' + rng.below(10) as u8 } else { rng.next() as u8 });
            let (mut input, goal) = (draw(), draw());
            let slopes = [0, 1, 2, 3].map(|at| {
                let mut other = input;
                other[at] ^= 1;
                Slope {
                    at,
                    step: i128::from(other[at]) - i128::from(input[at]),
                    rise: value(&other) - value(&input),
                }
            });
            let gap = value(&goal) - value(&input);
            close(&mut input, &slopes, gap, text);
            assert_eq!(input, goal);
        }
    }
}
