//! Where two values differ.

use std::collections::BTreeMap;
use std::fmt;

use super::partial::UNKNOWN;
use super::{Item, Shape, Value};

/// One step from a value to a part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    /// A struct's field.
    Field(&'a Value),
    /// A tuple's position.
    Position(usize),
    /// A list's index.
    Index(usize),
    /// A map's key, or a set's member.
    Key(&'a Value),
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) => write!(f, ".{name}"),
            Self::Position(position) => write!(f, ".{position}"),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Key(key) => write!(f, "[{key}]"),
        }
    }
}

/// One innermost place where two values differ.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference<'a> {
    /// The way there. Wrappers with one part, such as `Some`, take no step.
    pub path: Vec<Step<'a>>,
    /// The nearest named value around it, or empty.
    pub within: &'a str,
    /// The first value's part, if it has one there.
    pub left: Option<&'a Value>,
    /// The second value's part, if it has one there.
    pub right: Option<&'a Value>,
}

impl Value {
    /// The first `limit` places where this value and another differ, in order.
    pub fn differences<'a>(&'a self, other: &'a Self, limit: usize) -> Vec<Difference<'a>> {
        let mut walk = Walk { path: Vec::new(), found: Vec::new(), limit };
        walk.compare("", Some(self), Some(other));
        walk.found
    }
}

struct Walk<'a> {
    path: Vec<Step<'a>>,
    found: Vec<Difference<'a>>,
    limit: usize,
}

impl<'a> Walk<'a> {
    fn compare(&mut self, within: &'a str, left: Option<&'a Value>, right: Option<&'a Value>) {
        if self.found.len() >= self.limit {
            return;
        }
        match (left, right) {
            (
                Some(Value::Node { name, shape, items: a }),
                Some(Value::Node { name: other_name, shape: other_shape, items: b }),
            ) if name == other_name && shape == other_shape => {
                self.compare_items(if name.is_empty() { within } else { name }, *shape, a, b);
            }
            _ if left == right => {}
            (Some(Value::Word(word) | Value::Other(word)), Some(_))
            | (Some(_), Some(Value::Word(word) | Value::Other(word)))
                if word == UNKNOWN => {}
            _ => self.found.push(Difference { path: self.path.clone(), within, left, right }),
        }
    }

    fn compare_items(&mut self, within: &'a str, shape: Shape, a: &'a [Item], b: &'a [Item]) {
        if let (Shape::Tuple, [a], [b]) = (shape, a, b) {
            return self.compare(within, Some(&a.value), Some(&b.value));
        }
        let mut visit = |step, left: Option<&'a Item>, right: Option<&'a Item>| {
            self.path.push(step);
            self.compare(within, left.map(|item| &item.value), right.map(|item| &item.value));
            self.path.pop();
        };
        let key = |item: &'a Item| item.key.as_ref().unwrap_or(&item.value);
        let same_keys = a.len() == b.len() && a.iter().map(key).eq(b.iter().map(key));
        let keyed = if shape == Shape::Map { Step::Key } else { Step::Field };
        if matches!(shape, Shape::List | Shape::Tuple) {
            let step = if shape == Shape::List { Step::Index } else { Step::Position };
            (0..a.len().max(b.len())).for_each(|at| visit(step(at), a.get(at), b.get(at)));
        } else if same_keys {
            a.iter().zip(b).for_each(|(a, b)| visit(keyed(key(a)), Some(a), Some(b)));
        } else {
            // A multimap repeats keys, so each key holds a list from either value.
            let mut by_key: BTreeMap<&Value, [Vec<&Item>; 2]> = BTreeMap::new();
            for (half, items) in [a, b].into_iter().enumerate() {
                items.iter().for_each(|item| by_key.entry(key(item)).or_default()[half].push(item));
            }
            for (key, [a, b]) in by_key {
                for at in 0..a.len().max(b.len()) {
                    visit(keyed(key), a.get(at).copied(), b.get(at).copied());
                }
            }
        }
    }
}
