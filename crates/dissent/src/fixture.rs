//! A case that an oracle's own reader found in a file of another format.

use std::fmt::Debug;

use serde::{Deserialize, Serialize};

use crate::program::json::{self, JSON_MARK};
use crate::recorded::Recorded;
use crate::value::Value;

/// A named input for [`Oracle::fixtures`](crate::Oracle::fixtures). The sides must agree on it,
/// unless it says what they must give.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct Fixture {
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    #[serde(with = "serde_bytes")]
    pub(crate) input: Vec<u8>,
    pub(crate) expect: Option<Recorded>,
}

impl Fixture {
    /// The name must be unique in its file.
    pub fn new(name: impl Into<String>, input: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), description: None, input: input.into(), expect: None }
    }

    /// For a typed oracle that has [`json_inputs`](crate::Oracle::json_inputs).
    pub fn typed(name: impl Into<String>, input: &impl Serialize) -> Self {
        Self::new(name, [JSON_MARK, json::written(input).as_bytes()].concat())
    }

    /// Says what it is about, under a failure.
    pub fn description(self, text: impl Into<String>) -> Self {
        Self { description: Some(text.into()), ..self }
    }

    /// Every side must give a value that prints as this one does.
    pub fn expect(self, value: impl Debug) -> Self {
        Self { expect: Some(Recorded::Value(Value::parse(&format!("{value:?}")))), ..self }
    }

    /// Every side must reject it, in whatever words.
    pub fn rejected(self) -> Self {
        Self { expect: Some(Recorded::Rejected), ..self }
    }
}
