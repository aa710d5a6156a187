//! Parses JSON into each library's own tree.

pub fn serde_json(input: &str) -> serde_json::Result<serde_json::Value> {
    serde_json::from_str(input)
}

pub fn json(input: &str) -> json::Result<json::JsonValue> {
    json::parse(input)
}
