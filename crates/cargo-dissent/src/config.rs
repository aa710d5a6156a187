//! `dissent.toml`, at the workspace's root. `docs/campaigns.md` describes it.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::cli::{self, EngineChoice, Sanitizer};

pub const FILE: &str = "dissent.toml";
const FORMAT: u32 = 1;

/// The top level, or a profile.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    format: Option<u32>,
    profile: BTreeMap<String, Config>,
    pub oracle: BTreeMap<String, ForOracle>,
    pub oracles: Option<Vec<String>>,
    /// The oracles that are taken only when they are named.
    pub skip: Option<Vec<String>>,
    /// The packages whose libraries get no coverage.
    pub uninstrumented: Option<Vec<String>>,
    #[serde(deserialize_with = "duration")]
    pub time: Option<Duration>,
    #[serde(deserialize_with = "jobs")]
    pub jobs: Option<NonZeroUsize>,
    pub engine: Option<EngineChoice>,
    pub sanitizer: Option<Sanitizer>,
    pub sanitize_corpus: Option<Sanitizer>,
    pub store: Option<String>,
    pub minimize: Option<bool>,
    /// What else a bundle needs, from the workspace's root.
    pub bundle: Option<Vec<PathBuf>>,
    pub coverage: Option<Coverage>,
    pub mutants: Option<Mutants>,
    pub baseline: Option<Baseline>,
    #[serde(deserialize_with = "duration")]
    floor: Option<Duration>,
    #[serde(deserialize_with = "max_len")]
    max_len: Option<u64>,
    #[serde(deserialize_with = "duration")]
    timeout: Option<Duration>,
    #[serde(deserialize_with = "memory")]
    memory: Option<u64>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ForOracle {
    #[serde(deserialize_with = "duration")]
    pub floor: Option<Duration>,
    #[serde(deserialize_with = "max_len")]
    pub max_len: Option<u64>,
    #[serde(deserialize_with = "duration")]
    pub timeout: Option<Duration>,
    #[serde(deserialize_with = "memory")]
    pub memory: Option<u64>,
    /// The folder whose agreement the baseline holds, from the workspace's root.
    pub sweep: Option<PathBuf>,
}

/// From 0 to 100.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Percent(pub f64);

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Coverage {
    pub packages: Option<Vec<String>>,
    pub lines: Option<Percent>,
    pub regions: Option<Percent>,
    pub each_file: Option<Percent>,
    /// Floors of lines in place of that, by the path that the report shows.
    pub files: BTreeMap<String, Percent>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Mutants {
    pub packages: Option<Vec<String>>,
    pub files: Vec<String>,
    pub score: Option<Percent>,
    /// The most that may be unexcused.
    pub survivors: Option<usize>,
    pub excused: Vec<Excuse>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Excuse {
    pub file: String,
    pub mutation: String,
    pub source: String,
    pub reason: String,
}

/// How much of each recorded figure must be left.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Baseline {
    pub edges: Option<Percent>,
    pub rate: Option<Percent>,
    pub agreement: Option<Percent>,
}

impl TryFrom<f64> for Percent {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        match number {
            // As a floor, 0.85 per cent would pass anything.
            _ if 0.0 < number && number < 1.0 => Err("this is in per cent: write 85 for 0.85"),
            0.0..=100.0 => Ok(Self(number)),
            _ => Err("it must be from 0 to 100 per cent"),
        }
    }
}

/// A value that is read as its flag's is, from a string or a number.
fn as_flag<'de, D: Deserializer<'de>, T>(
    from: D,
    parse: fn(&str) -> Result<T, String>,
) -> Result<Option<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a whole number")]
    enum Written {
        Text(String),
        Number(i64),
    }
    let text = match Written::deserialize(from)? {
        Written::Text(text) => text,
        Written::Number(number) => number.to_string(),
    };
    parse(&text).map(Some).map_err(D::Error::custom)
}

macro_rules! as_flags {
    ($($name:ident: $type:ty),*) => {$(
        fn $name<'de, D: Deserializer<'de>>(from: D) -> Result<Option<$type>, D::Error> {
            as_flag(from, cli::values::$name)
        }
    )*};
}

as_flags!(duration: Duration, memory: u64, jobs: NonZeroUsize, max_len: u64);

impl ForOracle {
    fn or(self, other: Self) -> Self {
        Self {
            floor: self.floor.or(other.floor),
            max_len: self.max_len.or(other.max_len),
            timeout: self.timeout.or(other.timeout),
            memory: self.memory.or(other.memory),
            sweep: self.sweep.or(other.sweep),
        }
    }
}

impl Config {
    /// The settings of a profile, over those of the top level.
    pub fn load(root: &Path, profile: Option<&str>) -> Result<Self> {
        let path = root.join(FILE);
        let text = if path.symlink_metadata().is_ok() {
            fs_err::read_to_string(&path)?
        } else {
            String::new()
        };
        Self::parse(&text, profile).with_context(|| format!("in {}", crate::report::shown(&path)))
    }

    fn parse(text: &str, profile: Option<&str>) -> Result<Self> {
        // A later format's keys are unknown here, and its version is the better message.
        let format = text
            .parse::<toml_edit::DocumentMut>()
            .ok()
            .and_then(|it| it.get("format")?.as_integer());
        if let Some(format) = format.filter(|&format| format != i64::from(FORMAT)) {
            bail!("it has format {format}, and this cargo-dissent reads format {FORMAT}");
        }
        let mut top: Self = toml_edit::de::from_str(text)
            .map_err(|error| anyhow::anyhow!("{}", error.to_string().trim_end()))?;
        for (name, it) in &top.profile {
            ensure!(
                it.format.is_none() && it.profile.is_empty(),
                "the profile `{name}` cannot have `format` or `profile`"
            );
        }
        for excuse in
            top.profile.values().chain([&top]).flat_map(|it| &it.mutants).flat_map(|it| &it.excused)
        {
            let is_whole = !excuse.reason.trim().is_empty() && !excuse.source.trim().is_empty();
            ensure!(
                is_whole,
                "the excuse for `{}` needs its `source` and a `reason`",
                excuse.mutation
            );
        }
        let Some(name) = profile else { return Ok(top) };
        let names = Vec::from_iter(top.profile.keys().cloned()).join(", ");
        let there_are =
            if names.is_empty() { String::new() } else { format!("; there are: {names}") };
        let mut own = top
            .profile
            .remove(name)
            .with_context(|| format!("there is no `[profile.{name}]`{there_are}"))?;
        for (name, general) in top.oracle {
            let special = own.oracle.remove(&name).unwrap_or_default();
            own.oracle.insert(name, special.or(general));
        }
        macro_rules! inherit {
            ($($key:ident)*) => { $(own.$key = own.$key.or(top.$key);)* };
        }
        inherit!(oracles time jobs engine sanitizer sanitize_corpus store minimize bundle);
        inherit!(skip uninstrumented coverage mutants baseline floor max_len timeout memory);
        Ok(own)
    }

    /// What holds for the oracle that has one of these names.
    pub fn for_oracle(&self, names: [&str; 2]) -> ForOracle {
        let Self { floor, max_len, timeout, memory, .. } = *self;
        let general = ForOracle { floor, max_len, timeout, memory, sweep: None };
        names
            .iter()
            .filter_map(|name| self.oracle.get(*name).cloned())
            .rfold(general, |all, it| it.or(all))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_oracles_own_setting_outranks_a_profiles_and_that_the_top_levels() {
        let text = "\u{feff}time = 90\r\ntimeout = '1s'\r\nmemory = '1GiB'\r\noracle.a.timeout = '3s'\r\n\
                    [profile.night]\r\ntimeout = '2s'\r\noracle.b.max-len = 7";
        let night = Config::parse(text, Some("night")).unwrap();
        let [a, b] = ["a", "b"].map(|name| night.for_oracle(["p/x", name]));
        assert_eq!((a.timeout.unwrap().as_secs(), b.timeout.unwrap().as_secs()), (3, 2));
        assert_eq!(
            (night.time.unwrap().as_secs(), b.memory, b.max_len),
            (90, Some(1 << 30), Some(7))
        );
    }

    #[test]
    fn mistakes_are_named() {
        for (text, message) in [
            ("\ntiem = '1m'", "line 2"),
            ("[profile.x.coverage]\nline = 5", "unknown field `line`"),
            ("time = 'soon'", "write it like 90s"),
            ("time = 1.5", "whole number"),
            ("coverage.lines = 0.85", "per cent"),
            ("format = 2\nnew = 1", "has format 2"),
            ("engine = 'best'", "libfuzzer"),
            (
                "[[mutants.excused]]\nfile = 'a'\nmutation = 'b'\nsource = 'c'\nreason = ''",
                "`reason`",
            ),
            ("[profile.day]", "no `[profile.night]`; there are: day"),
        ] {
            let error = Config::parse(text, Some("night")).err().unwrap().to_string();
            assert!(error.contains(message), "{text:?} gave {error:?}");
        }
    }
}
