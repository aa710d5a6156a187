//! Whose turn is next. Each oracle first gets its floor, and the rest goes by what turns have found.

use std::time::Duration;

use anyhow::{Result, ensure};
use humantime::format_duration;

use crate::workspace::{Oracle, Workspace};

/// Each turn starts by running the corpus again, so a shorter one would be mostly that. After a
/// longer one, the store is overdue.
const SHORTEST: f64 = 5.0;
const LONGEST: f64 = 600.0;
/// What is left beyond the floors is given out in about this many turns for each oracle.
const TURNS: f64 = 3.0;
/// The claim of an oracle that finds nothing, beside 1 for a turn with a new edge or two.
const IDLE_CLAIM: f64 = 0.1;

/// One oracle, in seconds.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    floor: f64,
    spent: f64,
    /// What its turns have found, the latest counting most.
    promise: f64,
}

impl Standing {
    pub fn with_floor(floor: f64) -> Self {
        Self { floor, ..Self::default() }
    }

    pub fn add_turn(&mut self, seconds: f64, edges: u64, findings: u64) {
        let found = (edges as f64).ln_1p() + 2.0 * (findings as f64).ln_1p();
        // From an empty corpus, everything is new to a first turn.
        self.promise = if self.spent == 0.0 { found.min(2.0) } else { self.promise / 4.0 + found };
        self.spent += seconds;
    }
}

/// Each oracle's floor, which is half an equal share of what the settings leave.
pub fn floors(workspace: &Workspace, oracles: &[&Oracle], budget: Duration) -> Result<Vec<f64>> {
    let set = Vec::from_iter(oracles.iter().map(|it| workspace.settings(it).floor));
    let taken: Duration = set.iter().flatten().sum();
    let others = set.iter().filter(|it| it.is_none()).count();
    ensure!(
        taken < budget || taken == budget && others == 0,
        "the oracles' floors come to {}, and the time is {}",
        format_duration(taken),
        format_duration(budget)
    );
    let share = (budget - taken).as_secs_f64() / others.max(1) as f64;
    let usual = if share < SHORTEST * 2.0 { share } else { share / 2.0 };
    Ok(set.into_iter().map(|floor| floor.map_or(usual, |it| it.as_secs_f64())).collect())
}

/// An oracle's index and its seconds, unless the budget is spent.
pub fn next(standings: &[Standing], budget: f64, spent: f64) -> Option<(usize, f64)> {
    // A turn may end a little early, to leave triage its time.
    let owed = standings.iter().enumerate().filter(|(_, it)| it.spent < it.floor * 0.9);
    if let Some((index, it)) = owed.min_by(|a, b| a.1.spent.total_cmp(&b.1.spent)) {
        return Some((index, (it.floor - it.spent).min(LONGEST)));
    }
    let (left, free) = (budget - spent, budget - standings.iter().map(|it| it.floor).sum::<f64>());
    let length = (free / standings.len() as f64 / TURNS).clamp(SHORTEST, LONGEST);
    let claim =
        |it: &Standing| (IDLE_CLAIM + it.promise) / ((it.spent - it.floor).max(0.0) + length);
    let (index, _) =
        standings.iter().enumerate().max_by(|a, b| claim(a.1).total_cmp(&claim(b.1)))?;
    (left >= SHORTEST / 2.0 && free >= SHORTEST / 2.0)
        .then_some((index, if left < length * 1.5 { left } else { length }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_gets_its_floor_and_the_one_that_finds_gets_most_of_the_rest() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..300 {
            let count = rng.usize(2..12);
            let (budget, finder) =
                (count as f64 * f64::from(rng.u32(60..9000)), rng.usize(..count));
            let floor = budget / count as f64 / 2.0;
            let (mut all, mut spent) = (vec![Standing::with_floor(floor); count], 0.0);
            while let Some((index, seconds)) = next(&all, budget, spent) {
                let edges = if index == finder || all[index].spent == 0.0 { 50 } else { 0 };
                all[index].add_turn(seconds, edges, 0);
                spent += seconds;
            }
            assert!((budget - SHORTEST..budget + 1e-6).contains(&spent), "{spent} of {budget}");
            assert!(all.iter().all(|it| it.spent >= floor * 0.9));
            let others = all.iter().enumerate().filter(|(index, _)| *index != finder);
            assert!(
                others
                    .into_iter()
                    .all(|(_, it)| (it.spent - floor) * 2.0 < all[finder].spent - floor)
            );
        }
    }
}
