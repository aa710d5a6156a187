//! Reads and writes case files. `docs/cases.md` describes the format.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::{Case, Expectation, Recorded};
use crate::input::Form;
use crate::layout::{files_if_any, read_input};
use crate::setting::Setting;
use crate::value::Value;

const FORMAT: u32 = 1;

/// A file's top level, or one `[[case]]` in it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    format: Option<u32>,
    name: Option<String>,
    description: Option<String>,
    text: Option<String>,
    hex: Option<Spanned<String>>,
    decoded: Option<Value>,
    timeout_ms: Option<u64>,
    memory_mib: Option<u64>,
    needs: Option<Setting>,
    rule: Option<String>,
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
    let named = files.into_iter().filter(is_case).map(|path| {
        let stem = path.strip_prefix(dir).unwrap_or(&path).with_extension("");
        let parts: Vec<_> = stem.iter().map(|part| part.to_string_lossy()).collect();
        (parts.join("::"), path)
    });
    Ok(named.collect())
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

fn parse(name: &str, path: &Path, text: &str) -> Result<Vec<Case>, String> {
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
    let own = [&top.name, &top.text, &top.known, &top.rule].into_iter().any(Option::is_some);
    if own
        || top.timeout_ms.or(top.memory_mib).is_some()
        || top.needs.is_some()
        || top.hex.is_some()
        || top.decoded.is_some()
        || top.outcomes.is_some()
    {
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
            Some(own) if own.is_empty() || own.contains(char::is_control) => {
                Err(format!("{own:?} cannot name a test"))
            }
            Some(own) if !names.insert(own.clone()) => Err(format!("the name {own:?} is taken")),
            Some(own) => table.into_case(format!("{name}::{own}"), path, &line),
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
        let input = match (self.text, self.hex) {
            (Some(text), None) => text.into_bytes(),
            (None, Some(digits)) => hex::decode(String::from_iter(
                digits.get_ref().split_whitespace(),
            ))
            .map_err(|error| format!("`hex` at line {}: {error}", line(digits.span().start)))?,
            _ => return Err("it needs its input as exactly one of `text` and `hex`".to_owned()),
        };
        let expectation = match (self.known, self.outcomes, self.rule) {
            (None, None, rule) => rule.map_or(Expectation::Agreement, Expectation::Rule),
            (Some(reason), Some(outcomes), None) => Expectation::Known { reason, outcomes },
            (Some(_), Some(_), Some(_)) => {
                return Err("it cannot have both `known` and `rule`".to_owned());
            }
            _ => return Err("`known` and `outcomes` go together".to_owned()),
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

impl Case {
    /// The text of a file that holds this case alone.
    pub fn to_toml(&self, form: Form) -> String {
        let mut lines = vec![format!("format = {FORMAT}")];
        lines.extend(self.description.iter().map(|text| format!("description = {}", quote(text))));
        let readable = |text: &&str| match form {
            Form::Text => true,
            Form::Bytes => text.bytes().all(|b| b.is_ascii_graphic() || b.is_ascii_whitespace()),
            Form::Typed => false,
        };
        lines.push(match str::from_utf8(&self.input).ok().filter(readable) {
            Some(text) => format!("text = {}", quote(text)),
            None => {
                let row = |row: &[u8]| Vec::from_iter(row.chunks(1).map(hex::encode)).join(" ");
                match &Vec::from_iter(self.input.chunks(32).map(row))[..] {
                    rows @ ([] | [_]) => format!("hex = \"{}\"", rows.concat()),
                    rows => format!("hex = \"\"\"\n{}\n\"\"\"", rows.join("\n")),
                }
            }
        });
        lines.extend(self.decoded.iter().map(|it| format!("decoded = {}", quote(&it.to_string()))));
        lines.extend(self.timeout_ms.map(|limit| format!("timeout_ms = {limit}")));
        lines.extend(self.memory_mib.map(|limit| format!("memory_mib = {limit}")));
        lines.extend(self.needs.map(|setting| format!("needs = \"{setting}\"")));
        if let Expectation::Rule(rule) = &self.expectation {
            lines.push(format!("rule = {}", quote(rule)));
        }
        if let Expectation::Known { reason, outcomes } = &self.expectation {
            lines.push(format!("known = {}\n\n[outcomes]", quote(reason)));
            for (side, outcome) in outcomes {
                let bare = side.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
                let key = if bare { side.clone() } else { quote(side) };
                lines.push(format!("{key} = {}", outcome.to_toml()));
            }
        }
        lines.join("\n") + "\n"
    }
}

impl Recorded {
    pub(super) fn to_toml(&self) -> String {
        let (key, text) = match self {
            Self::Value(value) => ("value", &value.to_string()),
            Self::Error(text) => ("error", text),
            Self::Panic(text) => ("panic", text),
            Self::Crash(text) => ("crash", text),
            Self::Abstained => return quote("abstained"),
            Self::Timeout => return quote("timeout"),
            Self::Memory => return quote("memory"),
        };
        format!("{{ {key} = {} }}", quote(text))
    }
}

/// A one-line TOML string with every invisible character escaped, so that no editor changes it.
fn quote(text: &str) -> String {
    let visible = |c: char| c.escape_debug().len() == 1 || "\"'\\".contains(c);
    if text.contains(['"', '\\']) && text.chars().all(|c| visible(c) && c != '\'') {
        return format!("'{text}'");
    }
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => write!(out, "{}", c.escape_debug()),
            _ if visible(c) => out.write_char(c),
            '\0'..='\u{ffff}' => write!(out, "\\u{:04x}", u32::from(c)),
            _ => write!(out, "\\U{:08x}", u32::from(c)),
        }
        .expect("writing to a string");
    }
    out + "\""
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::rng::Rng;

    fn read(text: &str) -> Result<Vec<Case>, String> {
        parse("a", "a.toml".as_ref(), text)
    }

    #[test]
    fn any_case_reads_back_as_it_was_written() {
        let mut rng = Rng::new(3);
        let alphabet: Vec<char> =
            "ab \"'\\\n\r\t\0\x7f#é\u{301}\u{feff}\u{202e}😀\u{e0001}".chars().collect();
        let text = |rng: &mut Rng| -> String {
            (0..rng.below(50)).map(|_| alphabet[rng.length(alphabet.len()) - 1]).collect()
        };
        for round in 0..1500 {
            let outcomes = [Recorded::Error(text(&mut rng)), Recorded::Timeout]
                .into_iter()
                .chain([Recorded::Value(Value::Text(text(&mut rng)))])
                .map(|outcome| (format!("s{}", text(&mut rng)), outcome));
            let expectation =
                Expectation::Known { outcomes: outcomes.collect(), reason: text(&mut rng) };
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
            ("format = 1\n[[case]]\ntext = ''", "line 2: it needs a `name`"),
            ("format = 1\ntext = ''\n[[case]]\nname = 'x'\ntext = ''", "top level"),
            ("format = 1\ncase = [{name = 'x', text = ''}, {name = 'x', text = ''}]", "taken"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.contains(message), "{text:?} gave {error:?}");
        }
    }
}
