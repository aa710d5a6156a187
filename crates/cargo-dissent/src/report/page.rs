//! A report as one HTML file. Its script makes the page from JSON, and only ever as text.

use anyhow::Result;

use super::night::Night;

const FRAME: &str = include_str!("page/frame.html");
const STYLE: &str = include_str!("page/style.css");
const SCRIPT: &str = include_str!("page/script.js");

pub fn write(night: &Night) -> Result<String> {
    // Without a `<`, nothing in it can end its element.
    let data = serde_json::to_string(night)?.replace('<', "\\u003c");
    let nonce = format!("{:032x}", fastrand::u128(..));
    let page = FRAME.replace("NONCE", &nonce).replace("STYLE", STYLE).replace("SCRIPT", SCRIPT);
    let (before, after) = page.split_once("\"DATA\"").expect("the frame has a place for it");
    Ok([before, &data, after].concat())
}
