//! A case in the format of capa's tests of its matcher: some rules, and a listing of features.

pub mod address;
mod generate;
pub mod listing;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use address::Address;
use anyhow::{Context, Result, bail};
use dissent::Fixture;
use dissent::arbitrary::{self, Arbitrary, Unstructured};
use listing::Listing;
use serde::Serialize;
use yaml_rust::{Yaml, YamlLoader};

/// The addresses at which each rule matches.
pub type Matches = BTreeMap<String, BTreeSet<String>>;

/// How a case starts. Any other bytes are choices for the generator.
const START: &str = "- name:";

#[derive(Serialize)]
pub struct Case {
    /// Each side reads the rules with its own YAML parser.
    pub text: String,
    #[serde(skip)]
    pub yaml: Yaml,
    pub listing: Listing,
    base: u64,
    span: Option<i64>,
}

impl Case {
    pub fn parse(text: &str) -> Result<Self> {
        let yaml = YamlLoader::load_from_str(text)?.pop().context("it is empty")?[0].clone();
        let lines = match &yaml["features"] {
            Yaml::String(block) => Vec::from_iter(block.lines()),
            Yaml::Array(lines) => lines.iter().filter_map(Yaml::as_str).collect(),
            _ => bail!("it has no features"),
        };
        let base = yaml["base address"].as_i64().unwrap_or(0).try_into()?;
        let (listing, span) =
            (Listing::parse(&lines, base)?, yaml["options"]["span size"].as_i64());
        yaml["rules"].as_vec().context("it has no rules")?;
        Ok(Self { text: text.to_owned(), yaml, listing, base, span })
    }

    fn expected(&self) -> Result<Option<Matches>> {
        let Some(all) = self.yaml["expect"]["matches"].as_hash() else { return Ok(None) };
        let address = |it: &Yaml| match *it {
            Yaml::Integer(id) if self.listing.dynamic => self.listing.call(id.try_into()?),
            Yaml::Integer(address) => Ok(Address::Absolute(address.try_into()?)),
            _ => Address::parse(it.as_str().context("an address is no text")?, self.base),
        };
        let matches = all.iter().map(|(rule, places)| {
            let places =
                places.as_vec().into_iter().flatten().map(|it| Ok(address(it)?.to_string()));
            Ok((
                rule.as_str().context("a rule has no name")?.into(),
                places.collect::<Result<_>>()?,
            ))
        });
        matches.collect::<Result<_>>().map(Some)
    }

    /// The case with this as what it expects, for capa's own tests.
    pub fn expecting(&self, matches: &Matches) -> String {
        let rules =
            matches.iter().map(|(rule, places)| format!("{rule:?}: {:?}", Vec::from_iter(places)));
        let text = self.text.split("\n  expect:").next().unwrap_or_default().trim_end();
        format!("{text}\n  expect:\n    matches: {{{}}}\n", Vec::from_iter(rules).join(", "))
    }
}

/// Reads a file of cases, and passes over any other.
pub fn fixtures(file: &Path) -> Result<Vec<Fixture>> {
    if file.extension().is_none_or(|it| it != "yml") {
        return Ok(Vec::new());
    }
    let text = format!("\n{}", std::fs::read_to_string(file)?);
    let fixture = |rest: &str| {
        let text = format!("{START}{rest}\n");
        let case = Case::parse(&text).with_context(|| format!("{:?}", rest.lines().next()))?;
        let fixture = Fixture::new(case.yaml["name"].as_str().context("a name is no text")?, text);
        Ok(case.expected()?.into_iter().fold(fixture, Fixture::expect))
    };
    text.split(&format!("\n{START}")).skip(1).map(fixture).collect()
}

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(choices: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        if choices.peek_bytes(START.len()) != Some(START.as_bytes()) {
            return Ok(Self::parse(&generate::case(choices)?).expect("the generator writes cases"));
        }
        let text = str::from_utf8(choices.bytes(choices.len())?).ok();
        text.and_then(|it| Self::parse(it).ok()).ok_or(arbitrary::Error::IncorrectFormat)
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.text.lines()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_generated_case_is_read_again_with_what_it_expects() {
        let (mut state, mut dynamic) = (1_u32, 0);
        for _ in 0..300 {
            let bytes = [0; 200].map(|_: u8| {
                state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                (state >> 24) as u8
            });
            let case = Case::arbitrary(&mut Unstructured::new(&bytes)).unwrap();
            let places = case.listing.nodes.iter().map(|it| it.address.to_string());
            let matches = Matches::from([("r0".to_owned(), places.collect())]);
            let again = Case::parse(&case.expecting(&matches)).unwrap();
            assert_eq!(again.expected().unwrap(), Some(matches));
            dynamic += usize::from(case.listing.dynamic);
        }
        assert!((50..250).contains(&dynamic), "{dynamic}");
    }
}
