//! The forms of an address in capa's tests.

use std::fmt;

use anyhow::{Context, Result};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", content = "numbers")]
pub enum Address {
    None,
    Absolute(u64),
    File(u64),
    Token(u64),
    TokenOffset(u64, u64),
    /// Its parent's id, then its own. A thread and a call add theirs.
    Process(u64, u64),
    Thread(u64, u64, u64),
    Call(u64, u64, u64, u64),
}

pub fn number(text: &str) -> Result<u64> {
    let text = text.trim();
    let number = text.strip_prefix("0x").map_or(text.parse(), |it| u64::from_str_radix(it, 16));
    number.with_context(|| format!("{text:?} is no number"))
}

impl Address {
    pub fn parse(text: &str, base: u64) -> Result<Self> {
        let text = text.trim();
        if let Some(ids) = text.strip_prefix("process{").and_then(|it| it.strip_suffix('}')) {
            return Self::of_ids(ids.split(',').filter_map(|it| it.split_once(':')));
        }
        let (start, offset) = text.split_once('+').map_or((text, None), |it| (it.0, Some(it.1)));
        let token = start.strip_prefix("token(").and_then(|it| it.strip_suffix(')'));
        Ok(match (start, token.map(number).transpose()?, offset.map(number).transpose()?) {
            ("global" | "no address", _, None) => Self::None,
            ("base address", _, Some(offset)) => Self::Absolute(base.wrapping_add(offset)),
            ("file", _, Some(offset)) => Self::File(offset),
            (_, Some(token), None) => Self::Token(token),
            (_, Some(token), Some(offset)) => Self::TokenOffset(token, offset),
            _ => Self::Absolute(number(text)?),
        })
    }

    /// From pairs such as `pid` and `7`.
    pub fn of_ids<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> Result<Self> {
        let id =
            |name| pairs.clone().find(|it| it.0.trim() == name).map(|it| number(it.1)).transpose();
        let (parent, own) =
            (id("ppid")?.unwrap_or(0), id("pid")?.filter(|it| *it > 0).context("no pid")?);
        Ok(match (id("tid")?, id("call")?) {
            (Some(thread), Some(call)) => Self::Call(parent, own, thread, call),
            (Some(thread), None) => Self::Thread(parent, own, thread),
            _ => Self::Process(parent, own),
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (parent, own, rest) = match *self {
            Self::None => return f.write_str("no address"),
            Self::Absolute(it) => return write!(f, "{it:#x}"),
            Self::File(it) => return write!(f, "file+{it:#x}"),
            Self::Token(it) => return write!(f, "token({it:#x})"),
            Self::TokenOffset(it, offset) => return write!(f, "token({it:#x})+{offset:#x}"),
            Self::Process(parent, own) => (parent, own, String::new()),
            Self::Thread(parent, own, thread) => (parent, own, format!(",tid:{thread}")),
            Self::Call(parent, own, thread, call) => {
                (parent, own, format!(",tid:{thread},call:{call}"))
            }
        };
        let parent = if parent > 0 { format!("ppid:{parent},") } else { String::new() };
        write!(f, "process{{{parent}pid:{own}{rest}}}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_prints_as_it_is_written() {
        let forms = "0x10 file+0x20 token(0x1) token(0x1)+0x2 process{pid:3} process{ppid:1,pid:3,tid:4,call:5}";
        for form in forms.split(' ').chain(["no address"]) {
            assert_eq!(Address::parse(form, 0).unwrap().to_string(), form);
        }
        assert_eq!(Address::parse("base address+0x1", 0x10).unwrap(), Address::Absolute(0x11));
        assert!(Address::parse("file+", 0).is_err());
    }
}
