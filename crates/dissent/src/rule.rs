//! Known differences: the rules that explain a disagreement, as data.

use serde::{Deserialize, Serialize};

use crate::value::{Difference, Step, Value};

/// How far apart two numbers may be. NaN and infinity are never within a tolerance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tolerance {
    /// At most this far.
    Absolute(f64),
    /// At most this share of the larger one. `f64::EPSILON` is one or two last places.
    Relative(f64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    pub name: String,
    pub reason: String,
    pub(crate) test: Test,
}

/// A bug of one side that shows in many ways.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cause {
    pub name: String,
    pub(crate) side: String,
    /// The index of the oracle's predicate.
    pub(crate) predicate: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Test {
    /// Each pair in both orders, sorted.
    Values(Vec<(String, String)>),
    Tolerance {
        field: String,
        tolerance: Tolerance,
    },
    /// The side is excused if its error holds the text.
    Error {
        side: String,
        text: String,
    },
    /// The side is excused if the oracle's predicate with this index holds.
    When {
        side: String,
        predicate: usize,
    },
    /// The oracle's repair with this index.
    Repair(usize),
}

impl Test {
    pub fn side(&self) -> Option<&str> {
        match self {
            Self::Error { side, .. } | Self::When { side, .. } => Some(side),
            Self::Values(_) | Self::Tolerance { .. } | Self::Repair(_) => None,
        }
    }

    /// Whether this is a rule about parts of values, and allows this difference.
    pub fn covers(&self, difference: &Difference) -> bool {
        let (Some(left), Some(right)) = (difference.left, difference.right) else { return false };
        match (self, left, right) {
            (Self::Values(pairs), ..) => {
                pairs.binary_search(&(spelling(left), spelling(right))).is_ok()
            }
            (Self::Tolerance { field, tolerance }, Value::Number(left), Value::Number(right)) => {
                is_at(difference, field) && tolerance.allows(left, right)
            }
            _ => false,
        }
    }
}

fn spelling(value: &Value) -> String {
    match value {
        Value::Text(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Whether `field` is the end of the path without its indices, or the name of the value around it.
fn is_at(difference: &Difference, field: &str) -> bool {
    let steps =
        difference.path.iter().filter(|step| matches!(step, Step::Field(_) | Step::Position(_)));
    let (path, field) =
        (String::from_iter(steps.map(Step::to_string)), field.trim_start_matches('.'));
    field.is_empty() || field == difference.within || path.ends_with(&format!(".{field}"))
}

impl Tolerance {
    fn allows(self, left: &str, right: &str) -> bool {
        let (Ok(a), Ok(b)) = (left.parse::<f64>(), right.parse::<f64>()) else { return false };
        // Large integers lose their last digits as floats.
        let distance = match (left.parse::<i128>(), right.parse::<i128>()) {
            (Ok(a), Ok(b)) => a.abs_diff(b) as f64,
            _ => (a - b).abs(),
        };
        match self {
            Self::Absolute(most) => distance <= most,
            Self::Relative(share) => distance <= share * a.abs().max(b.abs()),
        }
    }
}
