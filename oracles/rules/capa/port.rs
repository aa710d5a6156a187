//! The crate `capa` as a side. It evaluates one rule on some features, so scopes are rolled up here.

// Its features hold a regex's cache, which they do not hash.
#![allow(clippy::mutable_key_type)]

use std::collections::HashMap;

use capa::Error;
use capa::rules::features::{Feature, RuleFeatureType as Kind};
use capa::rules::{self, Rule, Value};
use farm_capa::address::{Address, number};
use farm_capa::listing::{self, Node};
use farm_capa::{Case, Matches};
use yaml_rust::Yaml;

type Features = HashMap<Feature, Vec<u64>>;

/// It knows only absolute addresses, of which this stands for none.
const NOWHERE: u64 = u64::MAX;

fn place(address: Address) -> Option<u64> {
    match address {
        Address::Absolute(address) => Some(address),
        Address::None => Some(NOWHERE),
        _ => None,
    }
}

fn feature(listing::Feature { kind, value, .. }: &listing::Feature) -> Option<Feature> {
    let operand = |end| kind.strip_prefix("operand[")?.strip_suffix(end)?.parse().ok();
    let kind = match &**kind {
        "api" => Kind::Api,
        "arch" => Kind::Arch,
        "basic block" => Kind::BasicBlock,
        "bytes" => Kind::Bytes,
        "characteristic" => Kind::Characteristic,
        "class" => Kind::Class,
        "export" => Kind::Export,
        "format" => Kind::Format,
        "function-name" => Kind::FunctionName,
        "import" => Kind::Import,
        "mnemonic" => Kind::Mnemonic,
        "namespace" => Kind::Namespace,
        "number" => Kind::Number(0),
        "offset" => Kind::Offset(0),
        "os" => Kind::Os,
        "property/read" => Kind::PropertyRead,
        "property/write" => Kind::PropertyWrite,
        "section" => Kind::Section,
        "string" => Kind::String,
        _ => operand("].number")
            .map(Kind::OperandNumber)
            .or(operand("].offset").map(Kind::OperandOffset))?,
    };
    let value = match kind {
        Kind::Bytes => Value::Bytes(hex::decode(value.replace(' ', "")).ok()?),
        Kind::Number(_) | Kind::Offset(_) | Kind::OperandNumber(_) | Kind::OperandOffset(_) => {
            let (sign, digits) = value.strip_prefix('-').map_or((1, &**value), |it| (-1, it));
            Value::Int(sign * i128::from(number(digits).ok()?))
        }
        _ => Value::Str(value.clone()),
    };
    Feature::new(kind, &value, "").ok()
}

fn add(features: &mut Features, feature: Feature, places: &[u64]) {
    let all = features.entry(feature).or_default();
    all.extend(places);
    all.sort_unstable();
    all.dedup();
}

struct Matcher<'a> {
    /// The rules of a file, a function, a block and an instruction.
    scopes: [Vec<&'a Rule>; 4],
    global: &'a [listing::Feature],
    /// All that has matched, as features.
    matched: Features,
    matches: Matches,
}

impl Matcher<'_> {
    /// Returns the features of this scope and those in it.
    fn visit(
        &mut self,
        depth: usize,
        at: Address,
        own: &[listing::Feature],
        nodes: &[Node],
    ) -> Option<Features> {
        let mut features = Features::new();
        for node in nodes {
            let inner = self.visit(depth + 1, node.address, &node.features, &node.nodes)?;
            inner.into_iter().for_each(|(it, places)| add(&mut features, it, &places));
        }
        if depth == 0 {
            features = self.matched.clone();
        }
        for it in own.iter().chain(self.global) {
            add(&mut features, feature(it)?, &[place(it.address)?]);
        }
        for rule in &self.scopes[depth] {
            // Its own analysis takes an error for no match, too.
            if !rule.evaluate(&features).is_ok_and(|it| it.0) {
                continue;
            }
            let meta = |key: &str| rule.meta.get(&Yaml::from_str(key));
            let namespace = meta("namespace").and_then(Yaml::as_str).into_iter();
            let above = |it: &&str| it.rsplit_once('/').map(|it| it.0.len());
            let namespaces = namespace.flat_map(|all| {
                std::iter::successors(Some(all), move |it| Some(&all[..above(it)?]))
            });
            for name in namespaces.chain([&*rule.name]) {
                let it = Feature::new(Kind::MatchedRule, &Value::Str(name.to_owned()), "").ok()?;
                add(&mut features, it.clone(), &[place(at)?]);
                add(&mut self.matched, it, &[place(at)?]);
            }
            if meta("capa/subscope-rule").is_none() {
                self.matches.entry(rule.name.clone()).or_default().insert(at.to_string());
            }
        }
        Some(features)
    }
}

fn load(case: &Case) -> Result<Vec<Rule>, Error> {
    let map = |pairs: &[(&str, &Yaml)]| {
        Yaml::Hash(pairs.iter().map(|&(key, it)| (Yaml::from_str(key), it.clone())).collect())
    };
    let mut all = Vec::new();
    for meta in case.yaml["rules"].as_vec().into_iter().flatten() {
        let body = map(&[("meta", meta), ("features", &meta["features"])]);
        let mut rule = Rule::from_dict(&map(&[("rule", &body)]), "")?;
        all.extend(rule.extract_subscopes()?);
        all.push(rule);
    }
    Ok(all)
}

fn by_scope(all: &[Rule]) -> Result<[Vec<&Rule>; 4], Error> {
    Ok([
        rules::get_file_rules(all)?,
        rules::get_function_rules(all)?,
        rules::get_basic_block_rules(all)?,
        rules::get_instruction_rules(all)?,
    ])
}

pub fn has_any_system(case: &Case) -> bool {
    ["os: any", "os(any)"].iter().any(|it| case.text.contains(it))
}

/// It abstains on dynamic listings, on addresses that are not absolute, and on the wildcard for a
/// system, which the crate takes for a name.
pub fn side(case: &Case) -> Option<Result<Matches, String>> {
    let listing = Some(&case.listing).filter(|it| !it.dynamic && !has_any_system(case))?;
    let loaded = load(case).map_err(|error| error.to_string());
    let scopes = loaded.as_ref().map_err(String::clone);
    match scopes.and_then(|all| by_scope(all).map_err(|error| error.to_string())) {
        Ok(scopes) => {
            let (matched, matches) = Default::default();
            let mut matcher = Matcher { scopes, global: &listing.global, matched, matches };
            matcher.visit(0, Address::None, &listing.file, &listing.nodes)?;
            Some(Ok(matcher.matches))
        }
        Err(error) => Some(Err(error)),
    }
}
