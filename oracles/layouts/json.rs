//! serde_json against json: whether a text is JSON, and what it holds.

use std::collections::BTreeMap;

use dissent::Tolerance;

/// What both libraries can express. Numbers are floats, and an object's order does not count.
#[derive(Debug, PartialEq)]
enum Json {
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

dissent::main!(
    dissent::Oracle::text()
        .side("serde_json", |input| serde_json::from_str::<serde_json::Value>(input)
            .map(Json::from))
        .side("json", |input| json::parse(input).map(|value| Json::from(&value)))
        .any_error_agrees()
        .known_tolerance(
            "last_places",
            "neither rounds correctly: each scales by powers of ten in its own order",
            "Number",
            Tolerance::Relative(4.0 * f64::EPSILON),
        )
        .known_error(
            "out_of_range",
            "serde_json refuses a number that no float can hold, and json makes it infinite",
            "serde_json",
            "number out of range",
        )
        .known_error(
            "depth_limit",
            "serde_json stops at 128 levels, and json at 512",
            "serde_json",
            "recursion limit exceeded",
        )
);
