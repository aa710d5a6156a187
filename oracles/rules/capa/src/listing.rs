//! A listing of features, one on each line, as in `insn: 0x10: number(1) -> 0x20`.

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use crate::address::{Address, number};

#[derive(Default, Serialize)]
pub struct Listing {
    pub dynamic: bool,
    pub global: Vec<Feature>,
    pub file: Vec<Feature>,
    /// Functions with their blocks and instructions, or processes with their threads and calls.
    pub nodes: Vec<Node>,
}

#[derive(Serialize)]
pub struct Node {
    pub address: Address,
    /// The address as matches give it.
    label: String,
    pub features: Vec<Feature>,
    pub nodes: Vec<Node>,
}

#[derive(Serialize)]
pub struct Feature {
    pub address: Address,
    pub kind: String,
    pub value: String,
}

impl Feature {
    fn parse(text: &str, address: Address, base: u64) -> Result<Self> {
        let moved =
            text.rsplit_once(" -> ").and_then(|it| Some((it.0, Address::parse(it.1, base).ok()?)));
        let (text, address) = moved.unwrap_or((text, address));
        let (kind, value) = match text.strip_suffix(')').and_then(|it| it.split_once('(')) {
            None if text == "basic block" => (text, ""),
            parts => parts.with_context(|| format!("{text:?} is no feature"))?,
        };
        Ok(Self { address, kind: kind.to_owned(), value: value.to_owned() })
    }
}

impl Listing {
    pub fn parse(lines: &[&str], base: u64) -> Result<Self> {
        // The place of the current node at each depth.
        let (mut this, mut path) = (Self::default(), Vec::new());
        for line in
            lines.iter().map(|it| it.trim()).filter(|it| !it.is_empty() && !it.starts_with('#'))
        {
            this.add(line, base, &mut path).with_context(|| format!("in the line {line:?}"))?;
        }
        Ok(this)
    }

    fn add(&mut self, line: &str, base: u64, path: &mut Vec<usize>) -> Result<()> {
        let (scope, rest) = line.split_once(": ").context("it has no scope")?;
        let (place, text) = rest.split_once(": ").map_or((rest, None), |it| (it.0, Some(it.1)));
        let (depth, dynamic) = match scope {
            "global" => {
                self.global.push(Feature::parse(text.unwrap_or(place), Address::None, base)?);
                return Ok(());
            }
            "file" => {
                let address = Address::parse(place, base)?;
                self.file.push(Feature::parse(text.context("it has no feature")?, address, base)?);
                return Ok(());
            }
            "func" => (0, false),
            "bb" => (1, false),
            "insn" => (2, false),
            "proc" => (0, true),
            "thread" => (1, true),
            "call" => (2, true),
            _ => bail!("{scope:?} is no scope"),
        };
        ensure!(self.nodes.is_empty() || self.dynamic == dynamic, "it is both static and dynamic");
        ensure!(path.len() >= depth, "the scope around it is missing");
        self.dynamic = dynamic;
        path.truncate(depth);
        let (mut around, mut nodes) = (Address::None, &mut self.nodes);
        for &at in &*path {
            (around, nodes) = (nodes[at].address, &mut nodes[at].nodes);
        }
        let address = match around {
            _ if !dynamic => Address::parse(place, base)?,
            Address::Process(parent, own) => Address::Thread(parent, own, number(place)?),
            Address::Thread(parent, own, thread) => {
                Address::Call(parent, own, thread, number(place)?)
            }
            _ => Address::of_ids(place.split(['(', ',', ')']).filter_map(|it| it.split_once('=')))?,
        };
        let at = nodes.iter().position(|it| it.address == address).unwrap_or_else(|| {
            nodes.push(Node {
                address,
                label: address.to_string(),
                features: Vec::new(),
                nodes: Vec::new(),
            });
            nodes.len() - 1
        });
        nodes[at].features.extend(text.map(|it| Feature::parse(it, address, base)).transpose()?);
        path.push(at);
        Ok(())
    }

    /// The address of the call with this id.
    pub fn call(&self, id: u64) -> Result<Address> {
        let calls = self.nodes.iter().flat_map(|it| &it.nodes).flat_map(|it| &it.nodes);
        let mut calls = calls.map(|it| it.address);
        calls.find(|it| matches!(*it, Address::Call(.., its) if its == id)).context("no such call")
    }
}
