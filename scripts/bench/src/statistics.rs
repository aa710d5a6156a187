//! Medians, ranges and geometric means.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub min: f64,
    pub median: f64,
    pub max: f64,
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let last = values.len().checked_sub(1)?;
        Some(Self {
            min: values[0],
            median: values[last / 2].midpoint(values[last.div_ceil(2)]),
            max: values[last],
        })
    }

    /// The median, and the range if there is one.
    pub fn format(self, format: impl Fn(f64) -> String) -> String {
        let [min, median, max] = [self.min, self.median, self.max].map(format);
        if min == max { median } else { format!("{median} ({min}-{max})") }
    }
}

/// A figure that is computed from medians, and the same figure for each seed alone.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    pub centre: f64,
    by_seed: Vec<f64>,
}

impl Estimate {
    pub fn median(by_seed: impl IntoIterator<Item = f64>) -> Option<Self> {
        let by_seed = Vec::from_iter(by_seed);
        Some(Self { centre: Spread::of(by_seed.iter().copied())?.median, by_seed })
    }

    pub fn over(&self, other: &Self) -> Self {
        Self::combine(&[self.clone(), other.clone()], |pair| pair[0] / pair[1])
    }

    pub fn geometric_mean(all: &[Self]) -> Option<Self> {
        (!all.is_empty()).then(|| Self::combine(all, geometric_mean))
    }

    /// An estimate with fewer seeds than another repeats its own.
    fn combine(all: &[Self], function: fn(&[f64]) -> f64) -> Self {
        let apply = |pick: &dyn Fn(&Self) -> f64| function(&Vec::from_iter(all.iter().map(pick)));
        let seeds = all.iter().map(|it| it.by_seed.len()).max().unwrap_or(0);
        let by_seed = (0..seeds).map(|seed| apply(&|it| it.by_seed[seed % it.by_seed.len()]));
        Self { centre: apply(&|it| it.centre), by_seed: by_seed.collect() }
    }

    /// The centre, and the range over the seeds if there is one.
    pub fn format(&self, format: impl Fn(f64) -> String) -> String {
        let range = Spread::of(self.by_seed.iter().copied()).expect("an estimate has a seed");
        Spread { median: self.centre, ..range }.format(format)
    }
}

fn geometric_mean(values: &[f64]) -> f64 {
    let logarithms: f64 = values.iter().map(|value| value.ln()).sum();
    (logarithms / values.len() as f64).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spread_of_odd_even_and_no_values() {
        let odd = Spread::of([9.0, 1.0, 2.0]).unwrap();
        assert_eq!((odd.min, odd.median, odd.max), (1.0, 2.0, 9.0));
        assert_eq!(Spread::of([9.0, 1.0, 2.0, 4.0]).unwrap().median, 3.0);
        assert_eq!(Spread::of([]), None);
    }

    fn of(by_seed: &[f64]) -> Estimate {
        Estimate::median(by_seed.iter().copied()).unwrap()
    }

    fn shown(estimate: &Estimate) -> String {
        estimate.format(|value| format!("{value:.1}"))
    }

    #[test]
    fn a_ratio_is_of_medians_and_its_range_is_seed_by_seed() {
        assert_eq!(shown(&of(&[2.0, 8.0, 30.0]).over(&of(&[2.0, 1.0, 3.0]))), "4.0 (1.0-10.0)");
        assert_eq!(shown(&of(&[6.0]).over(&of(&[2.0, 1.0, 3.0]))), "3.0 (2.0-6.0)");
    }

    #[test]
    fn a_gain_and_an_equal_loss_cancel() {
        let mean = Estimate::geometric_mean(&[of(&[1.0, 4.0, 16.0]), of(&[0.25])]);
        assert_eq!(shown(&mean.unwrap()), "1.0 (0.5-2.0)");
        assert_eq!(Estimate::geometric_mean(&[]), None);
    }
}
