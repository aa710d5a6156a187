//! Parses JSON into one tree that both libraries can express.

use std::collections::BTreeMap;

/// Numbers are floats, and an object's order does not count.
#[derive(Debug, PartialEq)]
pub enum Json {
    Null,
    Bool(bool),
    Number(f64),
    String(String),
    Array(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

impl From<serde_json::Value> for Json {
    fn from(value: serde_json::Value) -> Self {
        use serde_json::Value;
        match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Bool(value),
            Value::Number(number) => {
                Self::Number(number.as_f64().expect("every number is a float"))
            }
            Value::String(text) => Self::String(text),
            Value::Array(items) => Self::Array(items.into_iter().map(Self::from).collect()),
            Value::Object(members) => {
                Self::Object(members.into_iter().map(|(key, value)| (key, value.into())).collect())
            }
        }
    }
}

impl From<&json::JsonValue> for Json {
    fn from(value: &json::JsonValue) -> Self {
        use json::JsonValue;
        match value {
            JsonValue::Null => Self::Null,
            JsonValue::Boolean(value) => Self::Bool(*value),
            JsonValue::Number(number) => Self::Number((*number).into()),
            JsonValue::Short(text) => Self::String(text.to_string()),
            JsonValue::String(text) => Self::String(text.clone()),
            JsonValue::Array(items) => Self::Array(items.iter().map(Self::from).collect()),
            JsonValue::Object(members) => Self::Object(
                members.iter().map(|(key, value)| (key.into(), value.into())).collect(),
            ),
        }
    }
}

pub fn serde_json(input: &str) -> serde_json::Result<Json> {
    serde_json::from_str::<serde_json::Value>(input).map(Json::from)
}

pub fn json(input: &str) -> json::Result<Json> {
    json::parse(input).map(|value| Json::from(&value))
}
