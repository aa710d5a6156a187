//! One of the machines of a campaign, and which oracles fall to it.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

const MAX_SHARDS: u32 = 10_000;
/// A shard takes only as many oracles as get this long each, where it can.
const LEAST_SHARE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = parts.map(|(index, count)| Self { index, count }).filter(Self::is_sound);
        shard.ok_or_else(|| {
            format!("write it as K/N, with K from 1 to N, and N at most {MAX_SHARDS}")
        })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl Shard {
    pub(super) fn is_sound(&self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= MAX_SHARDS
    }

    /// All the oracles if their floors fit in the budget, since then a lost shard loses none.
    /// Otherwise the shards deal them out, as many to each as fit.
    pub fn deal<T: Copy>(
        self,
        oracles: &[T],
        floor: impl Fn(T) -> Option<Duration>,
        budget: Duration,
    ) -> Vec<T> {
        let floors = oracles.iter().map(|&it| floor(it).unwrap_or(LEAST_SHARE));
        let fitting = match floors.clone().sum::<Duration>() <= budget {
            true => oracles.len(),
            false => budget.div_duration_f64(floors.max().unwrap_or(LEAST_SHARE)) as usize,
        };
        let taken = fitting.max(oracles.len().div_ceil(self.count as usize)).min(oracles.len());
        let first = (self.index - 1) as usize * if taken == oracles.len() { 1 } else { taken };
        (first..first + taken).map(|at| oracles[at % oracles.len()]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_oracle_falls_to_some_shard_and_to_none_twice() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (oracles, count) = (Vec::from_iter(0..rng.usize(1..40)), rng.u32(1..12));
            let (budget, mut dealt) =
                (Duration::from_secs(rng.u64(1..600)), vec![false; oracles.len()]);
            for index in 1..=count {
                let own = Shard { index, count }.deal(&oracles, |_| None, budget);
                assert_eq!(std::collections::BTreeSet::from_iter(&own).len(), own.len());
                own.into_iter().for_each(|oracle| dealt[oracle] = true);
            }
            assert!(dealt.iter().all(|&it| it));
        }
    }
}
