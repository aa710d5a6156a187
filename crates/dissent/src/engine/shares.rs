//! Divides the time among the ways of making inputs.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    /// Mutating the corpus.
    Explore,
    /// Mutating inputs on which the sides' paths part.
    Part,
    /// Searching again from one entry.
    Stray,
    /// Running the oracle's generator.
    Generate,
    /// Closing in on a constant that the sides compare with.
    Climb,
}

const WAYS: [Way; 5] = [Way::Explore, Way::Part, Way::Stray, Way::Generate, Way::Climb];

/// How often something has lately reached new edges, for the work that it took.
#[derive(Default)]
pub(super) struct Yield {
    successes: f64,
    work: f64,
}

impl Yield {
    /// `finds` is the number of inputs that did.
    pub fn add(&mut self, finds: u64, work: f64) {
        // The start of a run, when everything succeeds, says little about the rest.
        let memory = (1.0_f64 - 1.0 / 64.0).powi(finds as i32);
        self.successes = self.successes * memory + finds as f64;
        self.work = self.work * memory + work;
    }

    /// How many times as well as `other` it does. Hopeful while there is little to go on.
    pub fn over(&self, other: &Self) -> f64 {
        let rate = |it: &Self| (it.successes + 1.0) / (it.work + 1e5);
        rate(self) / rate(other)
    }
}

/// The time that one way of studying entries may take. Mutation earns it, and the better the way has
/// paid beside mutation, the more.
#[derive(Default)]
pub(super) struct Budget {
    paid: Yield,
    /// What it has spent beyond its earnings.
    debt: f64,
}

/// The most that a budget saves up, and the debt that it may run into. Studies come in bursts.
const SAVINGS: f64 = 5e7;
const OVERDRAFT: f64 = 4e6;

impl Budget {
    pub fn earn(&mut self, work: f64, mutation: &Yield) {
        self.debt = (self.debt - work * self.share(mutation)).max(-SAVINGS);
    }

    pub fn share(&self, mutation: &Yield) -> f64 {
        (0.5 * self.paid.over(mutation)).clamp(0.125, 2.0)
    }

    pub fn is_open(&self) -> bool {
        self.debt < OVERDRAFT
    }

    pub fn charge(&mut self, finds: u64, work: f64) {
        self.paid.add(finds, work);
        self.debt += work;
    }
}

#[derive(Default)]
pub(super) struct Shares {
    /// Of each way, relative to exploring.
    weights: [f64; WAYS.len()],
    /// The work that each is owed.
    credit: [f64; WAYS.len()],
    yields: [Yield; WAYS.len()],
}

impl Shares {
    /// Chooses by what each way is worth at present. The generator and climbing get more than
    /// that, the better they have paid.
    pub fn next(&mut self, worth: impl Fn(Way) -> f64) -> Way {
        let paid = |way: Way| self.yields[way as usize].over(&self.yields[Way::Explore as usize]);
        self.weights = WAYS.map(|way| match way {
            Way::Generate => worth(way) * paid(way).clamp(0.25, 2.0),
            Way::Climb => worth(way) * (paid(way) / 4.0).clamp(1.0 / 32.0, 0.25),
            Way::Explore | Way::Part | Way::Stray => worth(way),
        });
        let open = WAYS.into_iter().rev().filter(|&way| self.weights[way as usize] > 0.0);
        let owed = |a: &Way, b: &Way| self.credit[*a as usize].total_cmp(&self.credit[*b as usize]);
        open.max_by(owed).expect("exploring has a weight")
    }

    pub fn charge(&mut self, way: Way, finds: u64, work: f64) {
        // A turn in which nothing ran must not be owed another.
        let (work, total) = (work.max(1000.0), self.weights.iter().sum::<f64>());
        for (credit, weight) in self.credit.iter_mut().zip(self.weights) {
            *credit += work * weight / total;
        }
        self.credit[way as usize] -= work;
        self.yields[way as usize].add(finds, work);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_follows_the_weights_whatever_a_turn_costs() {
        let (mut shares, mut work) = (Shares::default(), [0.0; 5]);
        for _ in 0..10_000 {
            let way = shares.next(|way| [1.0, 0.5, 0.0, 0.0, 0.0][way as usize]);
            let cost = if way == Way::Part { 70_000.0 } else { 3000.0 };
            shares.charge(way, 0, cost);
            work[way as usize] += cost;
        }
        assert!((work[1] / work[0] - 0.5).abs() < 0.01 && work[2..] == [0.0; 3], "{work:?}");
    }
}
