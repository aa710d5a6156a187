//! The tree that any `Debug` value is rendered to when it must be compared in parts or stored.

mod diff;
mod parse;
mod partial;

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use diff::{Difference, Step};
pub use partial::Partial;

/// A value as its `Debug` output shows it, with maps and sets sorted.
///
/// It is displayed and stored as `Debug` text on one line, which [`Value::parse`] reads back.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Value {
    /// A number, as it was printed.
    Number(String),
    /// A string, without quotes and escapes.
    Text(String),
    /// A bare name: `true`, `None`, `NaN`, a unit variant.
    Word(String),
    /// Anything else that has no parts, as it was printed.
    Other(String),
    /// A value with parts.
    Node {
        /// The type or variant before the bracket, or empty.
        name: String,
        /// Which brackets.
        shape: Shape,
        /// The parts.
        items: Vec<Item>,
    },
}

/// The brackets of a [`Value::Node`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    /// `[a, b]`
    List,
    /// `(a, b)`
    Tuple,
    /// `Name { a: 1, b: 2 }`
    Struct,
    /// `{a: 1, b: 2}` or `{a, b}`: a map or a set, sorted.
    Map,
}

/// One part of a [`Value::Node`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Item {
    /// The field's name or the map's key.
    pub key: Option<Value>,
    /// The part itself.
    pub value: Value,
}

impl Value {
    /// Reads `{:?}` output. Text with no structure that it knows becomes [`Value::Other`].
    pub fn parse(text: &str) -> Self {
        // Values are stored and sent as text, so one must read the same when it is printed.
        let value = parse::parse(text);
        let printed = value.to_string();
        let is_steady = printed == text || parse::parse(&printed) == value;
        if is_steady { value } else { Self::Other(text.to_owned()) }
    }

    /// Whether a float in it is NaN.
    pub fn holds_nan(&self) -> bool {
        match self {
            Self::Word(word) => word == "NaN",
            Self::Node { items, .. } => items.iter().any(|item| {
                item.value.holds_nan() || item.key.as_ref().is_some_and(Self::holds_nan)
            }),
            Self::Number(_) | Self::Text(_) | Self::Other(_) => false,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, shape, items) = match self {
            Self::Text(text) => return write!(f, "{text:?}"),
            Self::Number(text) | Self::Word(text) | Self::Other(text) => return f.write_str(text),
            Self::Node { name, shape, items } => (name, *shape, items),
        };
        let space = if name.is_empty() || shape == Shape::Tuple { "" } else { " " };
        let (open, close) = match shape {
            Shape::List => ("[", "]"),
            Shape::Tuple if name.is_empty() && items.len() == 1 => ("(", ",)"),
            Shape::Tuple => ("(", ")"),
            Shape::Struct => ("{ ", " }"),
            Shape::Map => ("{", "}"),
        };
        write!(f, "{name}{space}{open}")?;
        for (index, item) in items.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            if let Some(key) = &item.key {
                write!(f, "{key}: ")?;
            }
            item.value.fmt(f)?;
        }
        f.write_str(close)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_string())
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self::parse(&text))
    }
}
