//! Coverage over CPU time, measured from outside and in the same way for every engine.

pub mod neutral;
mod recorder;

use serde::{Deserialize, Serialize};

pub use self::recorder::{Corpus, Recorder};

#[derive(Clone, Serialize, Deserialize)]
pub struct Curve {
    /// All that the neutral binary has, reachable or not.
    pub total_edges: u64,
    /// CPU seconds and the edges reached by then, in order. The last is the end of the run.
    pub points: Vec<(f64, u64)>,
}

impl Curve {
    /// Between two points it follows a straight line, as they fall a little differently each run.
    pub fn edges_at(&self, seconds: f64) -> f64 {
        let (mut then, mut before) = (0.0, 0.0);
        for &(now, edges) in &self.points {
            if now > seconds {
                return before + (edges as f64 - before) * (seconds - then) / (now - then);
            }
            (then, before) = (now, edges as f64);
        }
        before
    }

    /// The first point with so many edges, which is never sooner than the truth.
    pub fn seconds_to(&self, edges: f64) -> Option<f64> {
        self.points.iter().find(|point| point.1 as f64 >= edges).map(|point| point.0)
    }
}

/// The CPU seconds at which a corpus is looked at: ten to a decade, 8 and 12 among them.
pub fn checkpoints() -> impl Iterator<Item = f64> {
    const STEPS: [f64; 10] = [10.0, 12.0, 15.0, 20.0, 25.0, 30.0, 40.0, 50.0, 60.0, 80.0];
    (0..).flat_map(|decade| STEPS.map(|step| step * 10_f64.powi(decade) / 100.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_are_interpolated_and_times_are_not() {
        let curve = Curve { total_edges: 99, points: vec![(1.0, 10), (3.0, 30), (4.0, 30)] };
        assert_eq!([0.5, 1.0, 2.5, 9.0].map(|at| curve.edges_at(at)), [5.0, 10.0, 25.0, 30.0]);
        assert_eq!([11.0, 30.0, 30.5].map(|to| curve.seconds_to(to)), [Some(3.0), Some(3.0), None]);
    }

    #[test]
    fn checkpoints_rise_through_the_times_that_are_reported() {
        let first = Vec::from_iter(checkpoints().take_while(|&at| at <= 60.0));
        assert!(first.is_sorted() && [8.0, 12.0, 60.0].iter().all(|at| first.contains(at)));
    }
}
