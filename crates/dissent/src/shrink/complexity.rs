//! The order in which decoded values count as simpler.

use crate::value::Value;

/// Fewer parts first, then fewer numbers that are not zero, then smaller numbers from the left.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Complexity {
    pub parts: usize,
    nonzero: usize,
    /// Each number's magnitude, as bits that sort as it does, and whether it is negative.
    numbers: Vec<(u64, bool)>,
}

impl Complexity {
    pub fn of(value: &Value) -> Self {
        let mut complexity = Self::default();
        complexity.add(value);
        complexity
    }

    fn add(&mut self, value: &Value) {
        self.parts += 1;
        match value {
            Value::Node { items, .. } => {
                for item in items {
                    item.key.iter().chain([&item.value]).for_each(|part| self.add(part));
                }
            }
            Value::Text(text) => self.parts += text.chars().count(),
            Value::Number(text) | Value::Word(text) => {
                if let Ok(number) = text.parse::<f64>() {
                    // A fraction is harder to read than any whole number.
                    let fraction = u64::from(number.fract() != 0.0) << 63;
                    self.nonzero += usize::from(number != 0.0);
                    self.numbers
                        .push((fraction | number.abs().to_bits(), number.is_sign_negative()));
                }
            }
            // A character, or a type with a `Debug` of its own, where shorter is simpler.
            Value::Other(text) if !text.starts_with('\'') => self.parts += text.len(),
            Value::Other(_) => {}
        }
    }
}
