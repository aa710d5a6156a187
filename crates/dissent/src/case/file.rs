//! Reads case files. `docs/cases.md` describes the format.

use std::collections::{BTreeMap, HashSet};

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::{Case, Expectation, Wanted};
use crate::layout::{files_if_any, read_input};
use crate::program::json::JSON_MARK;
use crate::recorded::Recorded;
use crate::setting::Setting;
use crate::value::Value;

pub(super) const FORMAT: u32 = 1;

/// A file's top level, or one `[[case]]` in it.
#[derive(Default, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
struct Table {
    format: Option<u32>,
    name: Option<String>,
    description: Option<String>,
    text: Option<String>,
    hex: Option<Spanned<String>>,
    json: Option<String>,
    decoded: Option<Value>,
    timeout_ms: Option<u64>,
    memory_mib: Option<u64>,
    needs: Option<Setting>,
    rule: Option<String>,
    expect: Option<Recorded>,
    golden: Option<Recorded>,
    known: Option<String>,
    outcomes: Option<BTreeMap<String, Recorded>>,
    #[serde(default)]
    case: Vec<Spanned<Table>>,
}

/// The case files in an oracle's regressions folder, each with the name that its cases start with.
pub(crate) fn case_files(dir: &Path) -> Result<Vec<(String, PathBuf)>, String> {
    let files = files_if_any(dir).map_err(|error| error.to_string())?;

    // Notes and editors' backups. Any other file was meant as a case, and fails as a bad one.
    let is_case = |path: &PathBuf| {
        path.extension().is_none_or(|it| it != "md")
            && !path.as_os_str().as_encoded_bytes().ends_with(b"~")
    };
    Ok(files.into_iter().filter(is_case).map(|path| (name_under(dir, &path), path)).collect())
}

/// What the names of a file's tests start with.
pub(crate) fn name_under(dir: &Path, file: &Path) -> String {
    let stem = file.strip_prefix(dir).unwrap_or(file).with_extension("");
    Vec::from_iter(stem.iter().map(|part| part.to_string_lossy())).join("::")
}

/// Adds a case's name to those of its file, if it can be one.
pub(crate) fn is_test_name(name: &str, taken: &mut HashSet<String>) -> Result<(), String> {
    if name.is_empty() || name.contains(char::is_control) {
        return Err(format!("{name:?} cannot name a test"));
    }
    taken.insert(name.to_owned()).then_some(()).ok_or_else(|| format!("the name {name:?} is taken"))
}

/// Every case in an oracle's regressions folder. An error names the file and the line.
pub fn load_cases(dir: &Path) -> Result<Vec<Case>, String> {
    let mut cases = Vec::new();
    for (name, path) in case_files(dir)? {
        cases.extend(load_file(&name, &path)?);
    }
    Ok(cases)
}

pub(crate) fn load_file(name: &str, path: &Path) -> Result<Vec<Case>, String> {
    let bytes = read_input(path).map_err(|error| error.to_string())?;
    let cases = match String::from_utf8(bytes) {
        _ if !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")) => {
            Err("a case's file ends in `.toml`; raw inputs belong in `corpus/`".to_owned())
        }
        // A checkout's line ends must not change a multi-line `text`.
        Ok(text) => parse(name, path, &text.replace("\r\n", "\n")),
        Err(error) => Err(format!("it is not UTF-8, as TOML must be: {error}")),
    };
    cases.map_err(|cause| format!("bad case file {}: {}", path.display(), cause.trim_end()))
}

pub fn parse(name: &str, path: &Path, text: &str) -> Result<Vec<Case>, String> {
    #[derive(Deserialize)]
    struct Versioned {
        format: Option<u32>,
    }
    let unsupported = |format: Option<u32>| match format {
        Some(FORMAT) => None,
        None => Some(format!("it has no version: add the line `format = {FORMAT}` at the top")),
        Some(other) => {
            Some(format!("it has format {other}, and this dissent reads format {FORMAT}"))
        }
    };
    let mut top: Table = toml::from_str(text).map_err(|error| {
        // A later format's keys are unknown here, and its version is the better message.
        let format = toml::from_str::<Versioned>(text).ok().and_then(|file| file.format);
        format.and_then(|format| unsupported(Some(format))).unwrap_or_else(|| error.to_string())
    })?;
    if let Some(problem) = unsupported(top.format) {
        return Err(problem);
    }
    let line = |offset: usize| text[..offset].matches('\n').count() + 1;
    let tables = std::mem::take(&mut top.case);
    if tables.is_empty() {
        if top.name.is_some() {
            return Err("`name` belongs in a `[[case]]`: a single case is named by its file".into());
        }
        return Ok(vec![top.into_case(name.to_owned(), path, &line)?]);
    }
    if (Table { format: None, description: None, ..top }) != Table::default() {
        return Err(
            "beside `[[case]]`, the top level can have only `format` and `description`".into()
        );
    }
    let mut names = HashSet::new();
    let one = |table: Spanned<Table>| {
        let (offset, table) = (table.span().start, table.into_inner());
        let case = match table.name.clone() {
            _ if table.format.is_some() || !table.case.is_empty() => {
                Err("`format` and `case` belong at the top level".to_owned())
            }
            None => Err("it needs a `name`".to_owned()),
            Some(own) => is_test_name(&own, &mut names)
                .and_then(|()| table.into_case(format!("{name}::{own}"), path, &line)),
        };
        case.map_err(|cause| format!("the case at line {}: {cause}", line(offset)))
    };
    tables.into_iter().map(one).collect()
}

impl Table {
    fn into_case(
        self,
        name: String,
        path: &Path,
        line: &dyn Fn(usize) -> usize,
    ) -> Result<Case, String> {
        let input = match (self.text, self.hex, self.json) {
            (Some(text), None, None) => text.into_bytes(),
            (None, None, Some(json)) => [JSON_MARK, json.as_bytes()].concat(),
            (None, Some(digits), None) => hex::decode(String::from_iter(
                digits.get_ref().split_whitespace(),
            ))
            .map_err(|error| format!("`hex` at line {}: {error}", line(digits.span().start)))?,
            _ => {
                return Err(
                    "it needs its input as exactly one of `text`, `hex` and `json`".to_owned()
                );
            }
        };
        let (is_golden, has_outcomes) = (self.golden.is_some(), self.outcomes.is_some());
        let outcomes = self.outcomes.unwrap_or_default();
        let expectation = match (self.known, self.rule, self.expect, self.golden) {
            (None, rule, None, None) if !has_outcomes => {
                rule.map_or(Expectation::Agreement, Expectation::Rule)
            }
            (Some(reason), None, None, None) if has_outcomes => {
                Expectation::Known { reason, outcomes }
            }
            (None, None, Some(outcome), None) | (None, None, None, Some(outcome)) => {
                Expectation::Gives(Wanted { outcome, exceptions: outcomes, is_golden })
            }
            (_, None, None, None) | (None, _, None, None) => {
                return Err("`known` and `outcomes` go together".to_owned());
            }
            _ => {
                return Err(
                    "it can have only one of `expect`, `golden`, `known` and `rule`".to_owned()
                );
            }
        };
        let Self { description, decoded, timeout_ms, memory_mib, needs, .. } = self;
        Ok(Case {
            name,
            path: path.to_owned(),
            description,
            input,
            decoded,
            timeout_ms,
            memory_mib,
            needs,
            expectation,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::file_of;
    use crate::engine::rng::Rng;
    use crate::input::Form;

    fn read(text: &str) -> Result<Vec<Case>, String> {
        parse("a", "a.toml".as_ref(), text)
    }

    #[test]
    fn any_case_reads_back_as_it_was_written() {
        let mut rng = Rng::new(3);
        let alphabet: Vec<char> =
            "abn, \"'\\\n\r\t\0\x7f#é\u{301}\u{feff}\u{202e}😀\u{e0001}".chars().collect();
        let text = |rng: &mut Rng| -> String {
            (0..rng.length(400)).map(|_| alphabet[rng.length(alphabet.len()) - 1]).collect()
        };
        for round in 0..1500 {
            let outcomes = [Recorded::Error(text(&mut rng)), Recorded::Timeout]
                .into_iter()
                .chain([Recorded::Value(Value::Text(text(&mut rng)))])
                .map(|outcome| (format!("s{}", text(&mut rng)), outcome));
            let (outcomes, outcome) = (outcomes.collect(), Recorded::Error(text(&mut rng)));
            let expectation = match rng.below(3) {
                0 => Expectation::Known { outcomes, reason: text(&mut rng) },
                way => Expectation::Gives(Wanted {
                    outcome,
                    exceptions: outcomes,
                    is_golden: way == 1,
                }),
            };
            let mut input = text(&mut rng).into_bytes();
            input.truncate(rng.below(100));
            let (name, path, description) = ("a".into(), "a.toml".into(), Some(text(&mut rng)));
            let case = Case {
                name,
                path,
                description,
                input,
                timeout_ms: Some(300),
                needs: [
                    None,
                    Some(Setting::OverflowChecks),
                    Some(Setting::DebugAssertions),
                    Some(Setting::AddressSanitizer),
                ][round % 4],
                expectation,
                ..Case::default()
            };
            let form = [Form::Bytes, Form::Text, Form::Typed][round % 3];
            let named = |prefix: &str| {
                ["x", "y"].map(|name| Case { name: format!("{prefix}{name}"), ..case.clone() })
            };
            assert_eq!(read(&file_of(&named(""), form)), Ok(named("a::").to_vec()));
            assert_eq!(read(&case.to_toml(form)), Ok(vec![case]));
        }
    }

    #[test]
    fn hex_may_be_spaced_and_upper_case_behind_a_byte_order_mark() {
        assert_eq!(
            read("\u{feff}format = 1\nhex = 'C4 0a\tFf'").unwrap()[0].input,
            [0xc4, 10, 255]
        );
    }

    #[test]
    fn mistakes_are_named() {
        for (text, message) in [
            ("text = ''", "format = 1"),
            ("format = 2\nnew = 1", "has format 2"),
            ("format = 1\n\ntxet = ''", "line 3"),
            ("format = 1\nhex = 'abc'", "`hex` at line 2"),
            ("format = 1\nhex = ''\ntext = ''", "exactly one"),
            ("format = 1\ntext = ''\nknown = 'why'", "go together"),
            ("format = 1\ntext = ''\nrule = 'a'\nexpect = 'rejected'", "only one of"),
            ("format = 1\ntext = ''\nexpect = '5'", "`value`"),
            ("format = 1\n[[case]]\ntext = ''", "line 2: it needs a `name`"),
            ("format = 1\ntext = ''\n[[case]]\nname = 'x'\ntext = ''", "top level"),
            ("format = 1\ncase = [{name = 'x', text = ''}, {name = 'x', text = ''}]", "taken"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.contains(message), "{text:?} gave {error:?}");
        }
    }
}
