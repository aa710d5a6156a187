//! `record`: writes what the sides answer on chosen inputs as goldens.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use dissent::internal::{Case, Expectation, Wanted, file_of, printable, summary};
use serde_json::json;

use crate::build::build;
use crate::cli::Record;
use crate::exit::{Exit, broken};
use crate::report::{BOLD, Reporter, grouped, shown};
use crate::store::{content_name, write_atomically};
use crate::workspace::{Oracle, Workspace};
use crate::{seeds, sources};

/// How many of the inputs that could not be recorded are named.
const NAMED: usize = 10;
/// The characters of a file's name or a line that make a case's name.
const NAME_LEN: usize = 40;

pub fn record(workspace: &Workspace, options: &Record, reporter: &mut Reporter) -> Result<()> {
    let oracle = workspace.oracle(&options.name)?;
    let set = options.set.strip_suffix(".toml").unwrap_or(&options.set);
    super::check_name(set, "_-.")?;
    let path = oracle.layout.regressions().join(format!("{set}.toml"));
    let old =
        Vec::from_iter(seeds::cases(&oracle.layout)?.into_iter().filter(|it| it.path == path));
    ensure!(
        old.iter().all(|case| case.name != set),
        "{} holds a single case: choose another name",
        shown(&path)
    );
    let mut names =
        HashSet::from_iter(old.iter().map(|case| case.name[set.len() + 2..].to_owned()));
    let mut had: HashSet<Vec<u8>> = old.iter().map(|case| case.input.clone()).collect();
    let mut inputs = chosen_inputs(oracle, options)?;
    inputs.retain(|(_, input)| had.insert(input.clone()));

    let mut session =
        build(workspace, oracle, None)?.session(workspace.limits(oracle, options.limits))?;
    let (mut cases, mut left, mut red) = (Vec::new(), Vec::new(), 0);
    for (source, input) in inputs {
        let judgement = session.judge(&input).map_err(broken)?;
        match Wanted::golden(&judgement, session.description.any_error_agrees) {
            Ok(wanted) => {
                let (name, decoded) =
                    (free_name(&source, &input, &mut names), judgement.decoded.clone());
                let decoded = decoded.filter(|_| !input.starts_with(dissent::internal::JSON_MARK));
                let case = Case {
                    name,
                    input,
                    decoded,
                    expectation: Expectation::Gives(wanted),
                    ..Case::default()
                };
                red += usize::from(case.check(&judgement).is_err());
                cases.push(case);
            }
            Err(why) => left.push((source, judgement.kind().map_or(why, |_| summary(&judgement)))),
        }
    }
    if !cases.is_empty() {
        let form = session.description.form;
        let text = match old.is_empty() {
            true => file_of(&cases, form),
            false => appended(&path, &String::from_iter(cases.iter().map(|it| it.to_entry(form))))?,
        };
        write_atomically(&fs_err::canonicalize(&path).unwrap_or(path.clone()), text.as_bytes())?;
    }

    let kept = if old.is_empty() {
        String::new()
    } else {
        format!(", beside the {} there", grouped(old.len()))
    };
    reporter.say(format_args!(
        "Recorded {} new case(s) in {}{kept}.",
        grouped(cases.len()),
        shown(&path)
    ));
    if red > 0 {
        reporter.say(format_args!(
            "{red} of them fail until every side answers as the reference does."
        ));
    }
    if !left.is_empty() {
        reporter.say(format_args!(
            "{} input(s) have no one answer, and were not recorded:",
            left.len()
        ));
    }
    for (source, why) in left.iter().take(NAMED) {
        reporter.say(format_args!("  {}: {}", printable(source, 80), printable(why, 200)));
    }
    reporter.say(format_args!("{BOLD}Next{BOLD:#}  {} {set}", workspace.test_command(oracle)));
    reporter.raise(if red > 0 || !left.is_empty() { Exit::Open } else { Exit::Clean });
    let left =
        Vec::from_iter(left.iter().map(|(source, why)| json!({"source": source, "reason": why})));
    let (name, package) = (&oracle.layout.name, &oracle.package);
    reporter.field("path", path.to_string_lossy());
    reporter.oracle(json!({"name": name, "package": package, "recorded": cases.len(), "failing": red, "not_recorded": left}));
    Ok(())
}

/// Each input, with its file's name or its line.
fn chosen_inputs(oracle: &Oracle, options: &Record) -> Result<Vec<(String, Vec<u8>)>> {
    let corpus = [oracle.layout.corpus()];
    let has_any = !options.paths.is_empty() || corpus[0].exists();
    ensure!(has_any, "name files to record, or first `cargo dissent corpus save {}`", oracle.label);
    let paths = if options.paths.is_empty() { &corpus[..] } else { &options.paths };
    let sources = sources::named(paths, &oracle.layout, options.lines)?;
    sources.into_iter().map(|it| Ok((it.label.clone(), it.read()?))).collect()
}

/// A name from the words of a source, and from the input's hash where those do not tell it apart.
fn free_name(source: &str, input: &[u8], taken: &mut HashSet<String>) -> String {
    let words = source.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let plain = String::from_iter(Vec::from_iter(words).join("_").chars().take(NAME_LEN));
    let hash = content_name(input);
    let hashed =
        |len: usize| format!("{plain}_{}", &hash[..len]).trim_start_matches('_').to_owned();
    let mut names = [plain.clone(), hashed(6), hashed(hash.len())].into_iter();
    names.find(|name| !name.is_empty() && taken.insert(name.clone())).unwrap_or(hash)
}

/// A file's text with more cases at its end, under its own line ends.
fn appended(path: &Path, entries: &str) -> Result<String> {
    let old = fs_err::read_to_string(path)?;
    let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let text = [old.trim_end(), &format!("\n{entries}").replace('\n', line_end)].concat();
    let is_sound = text.parse::<toml_edit::DocumentMut>().is_ok();
    ensure!(is_sound, "{} must have its cases as `[[case]]` tables", shown(path));
    Ok(text)
}
