//! The oracle as a test binary: each case is a test, the corpus is one, and so are the mutations.
//! Sides run in a worker, so that a death or a hang fails one test and names its input.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use crate::case::{Case, Expectation, case_files, load_cases, load_file};
use crate::explain::{explain, printable};
use crate::harness::Harness;
use crate::judge::Judge;
use crate::judgement::{Judgement, Verdict};
use crate::layout::{Layout, files_if_any, read_input};
use crate::outcome::Outcome;
use crate::process::board::{USUAL_MEMORY, USUAL_TIMEOUT};
use crate::process::launch::{Launch, Limits, Output};
use crate::process::protocol::{Blob, Event, Plan, Request, Sieve};
use crate::process::session::Session;
use crate::setting::Setting;
use crate::signature::signature;

const LIMITS: Limits = Limits { timeout: USUAL_TIMEOUT, memory: USUAL_MEMORY };
/// How many of a test's failing inputs are explained. The rest are counted.
const EXPLAINED: usize = 5;

/// With a file after it, judges that one input in the test's own process, as a debugger needs.
pub const INPUT_FLAG: &str = "--dissent-input";

pub(crate) fn judge_here(oracle: fn() -> Judge, path: &Path) -> ExitCode {
    let input = match read_input(path) {
        Ok(input) => input,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::from(2);
        }
    };
    let mut judge = oracle();
    let judgement = judge.judge(&input);
    anstream::println!("{}", explain(&input, judge.description.form, &judgement));
    ExitCode::from(u8::from(judgement.verdict != Verdict::Agree))
}

pub(crate) fn replay(file: &str, built_in: &str) -> ExitCode {
    let harness = Harness::new(std::env::args());
    let arguments = &harness.arguments;
    let trials = Replay::start(file, built_in, arguments).and_then(|it| it.trials(arguments));
    match trials {
        Ok(trials) => harness.run(trials),
        Err(message) => {
            eprintln!("error: {file}: {message}");
            ExitCode::from(101)
        }
    }
}

/// A test that needs a missing program is ignored, but not in CI, where nobody reads that.
fn without_programs(missing: &[(String, String)]) -> Result<Completion, Failed> {
    let reasons = missing.iter().map(|(side, why)| format!("the side `{side}` cannot run: {why}"));
    let reasons = printable(Vec::from_iter(reasons).join("; "), 2000);
    match std::env::var("CI").unwrap_or_default().to_lowercase().as_str() {
        "" | "0" | "false" => Ok(Completion::ignored_with(reasons)),
        _ => Err(format!("{reasons}\nThat is a failure because the variable CI is set.").into()),
    }
}

type Test = Box<dyn FnOnce(&mut Replay) -> Result<Completion, Failed> + Send>;

struct Replay {
    layout: Layout,
    session: Session,
    fixtures: Vec<Case>,
    /// The programs that are not installed, each with the reason, once a test has asked.
    missing: Option<Result<Vec<(String, String)>, String>>,
}

impl Replay {
    fn start(file: &str, built_in: &str, arguments: &Arguments) -> Result<Self, String> {
        // The variable first: cargo does not rebuild a project that was moved with its target
        // folder, and the old place's files are not the ones to replay.
        let packages = std::env::var_os("CARGO_MANIFEST_DIR").into_iter().chain([built_in.into()]);
        let packages: Vec<PathBuf> = packages.map(PathBuf::from).collect();
        // `file!()` is relative to the workspace's root, which is at or above the package.
        let mut sources = packages.iter().flat_map(|dir| dir.ancestors()).map(|dir| dir.join(file));
        let source = sources.find(|source| source.is_file());
        let source = source.ok_or("cannot find this source file, and so not its regressions")?;
        let layout = Layout::of(&source)
            .ok_or("an oracle's file belongs under an `oracles/` folder, beside `regressions/`")?;
        let output = if arguments.nocapture { Output::Show } else { Output::Capture };
        let session = std::env::current_exe()
            .and_then(|program| {
                Session::start(Launch {
                    program,
                    package: None,
                    limits: LIMITS,
                    output,
                    locate: None,
                    guest: None,
                    past: None,
                    environment: Vec::new(),
                })
            })
            .map_err(|error| error.to_string())?;
        Ok(Self { layout, session, fixtures: Vec::new(), missing: None })
    }

    fn trials(mut self, arguments: &Arguments) -> Result<Vec<Trial>, String> {
        let files = case_files(&self.layout.regressions())?;
        let no_corpus = files_if_any(&self.layout.corpus()).is_ok_and(|files| files.is_empty());
        let mutations = self.session.description.mutations;
        let orphans =
            Vec::from_iter(self.layout.orphans().iter().map(|folder| self.relative(folder)));
        let note = self.differing_settings();
        if let Some(note) = note.as_ref().filter(|_| !arguments.list) {
            eprintln!("{note}");
        }
        let fixtures = self.session.fixtures().map_err(|error| error.to_string());
        self.fixtures = fixtures.clone().unwrap_or_default();
        let shared = Arc::new(Mutex::new(self));
        let trial = |name: String, test: Test| {
            let (shared, note) = (Arc::clone(&shared), note.clone());
            Trial::ignorable_test(name, move || {
                test(&mut *shared.lock()?).map_err(|failed| match note {
                    Some(note) => {
                        format!("{}\n{note}", failed.message().unwrap_or_default()).into()
                    }
                    None => failed,
                })
            })
        };
        let plain = |test: fn(&mut Self) -> Result<(), Failed>| -> Test {
            Box::new(move |this| match &this.missing()?[..] {
                [] => test(this).map(|()| Completion::Completed),
                missing => without_programs(missing),
            })
        };
        // nextest starts one process for each test, which must not read every file.
        let only = arguments.filter.as_ref().filter(|_| arguments.exact);
        let mut trials = Vec::new();
        let of_case = |group: &str, case: Case| {
            trial(format!("{group}::{}", case.name), Box::new(move |this| this.case(&case)))
        };
        for (name, path) in files {
            let test = format!("regressions::{name}");
            if only.is_some_and(|only| !only.starts_with(&test)) {
                continue;
            }
            match load_file(&name, &path) {
                Ok(cases) => {
                    trials.extend(cases.into_iter().map(|case| of_case("regressions", case)))
                }
                Err(message) => trials.push(Trial::test(test, move || Err(message.into()))),
            }
        }
        match fixtures {
            Ok(cases) => trials.extend(cases.into_iter().map(|case| of_case("fixtures", case))),
            Err(message) => trials.push(Trial::test("fixtures", move || Err(message.into()))),
        }
        trials.push(trial("corpus".to_owned(), plain(Self::corpus)).with_ignored_flag(no_corpus));
        if !orphans.is_empty() {
            let orphans = orphans.join(", ");
            let message =
                format!("no oracle replays {orphans}: rename it after its oracle, or delete it");
            trials.push(Trial::test("orphans", move || Err(message.into())));
        }
        if mutations > 0 {
            trials.push(trial("mutations".to_owned(), plain(Self::mutations)));
        }
        Ok(trials)
    }

    /// Says how this build differs from the one that is fuzzed, if it does.
    fn differing_settings(&self) -> Option<String> {
        let off =
            self.session.description.lacks.iter().filter(|it| **it != Setting::AddressSanitizer);
        let off = Vec::from_iter(off.map(Setting::to_string)).join(" and ");
        (!off.is_empty())
            .then(|| format!("note: this build has {off} off, unlike the one that is fuzzed"))
    }

    fn explain(&self, input: &[u8], judgement: &Judgement) -> String {
        explain(input, self.session.description.form, judgement)
    }

    fn relative(&self, path: &Path) -> String {
        printable(path.strip_prefix(&self.layout.root).unwrap_or(path).display(), 500)
    }

    fn missing(&mut self) -> Result<Vec<(String, String)>, String> {
        let ask = || self.session.missing_programs().map_err(|error| error.to_string());
        self.missing.get_or_insert_with(ask).clone()
    }

    fn case(&mut self, case: &Case) -> Result<Completion, Failed> {
        let missing = self.missing()?;
        let absent = Vec::from_iter(missing.iter().map(|(side, _)| side.as_str()));
        let judgement = self.session.judge_case(case)?;
        let can_tell = match case.expectation {
            Expectation::Gives(_) => {
                judgement.reports.iter().any(|it| it.outcome != Outcome::Abstained)
            }
            Expectation::Agreement => judgement.verdict == Verdict::Disagree,
            Expectation::Rule(_) | Expectation::Known { .. } => false,
        };
        if !missing.is_empty() && !can_tell {
            return without_programs(&missing);
        }
        // Only a disagreement where none is expected means the same without the setting.
        let is_known = matches!(case.expectation, Expectation::Known { .. });
        if let Some(setting) = self.session.lack(case)
            && (is_known || judgement.verdict == Verdict::Agree)
        {
            return Ok(Completion::ignored_with(format!(
                "it needs {setting}, which this build has off"
            )));
        }
        case.check_without(&judgement, &absent).map(|()| Completion::Completed).map_err(|why| {
            let why = Vec::from_iter(why.lines().map(|line| printable(line, 2000))).join("\n");
            let explained = self.explain(&case.input, &judgement);
            let about = case.description.iter().map(|text| format!("{}\n", printable(text, 2000)));
            format!("{}{}: {why}\n{explained}", String::from_iter(about), self.relative(&case.path))
                .into()
        })
    }

    /// The inputs of the cases: those pinned as known, and the others. A malformed file fails
    /// its own test.
    fn case_inputs(&self) -> (HashSet<Vec<u8>>, Vec<Vec<u8>>) {
        let cases = load_cases(&self.layout.regressions()).unwrap_or_default();
        let (others, known): (Vec<_>, Vec<_>) = cases
            .into_iter()
            .chain(self.fixtures.clone())
            .partition(|case| !matches!(case.expectation, Expectation::Known { .. }));
        let input = |case: Case| case.input;
        (known.into_iter().map(input).collect(), others.into_iter().map(input).collect())
    }

    fn read_corpus(&self) -> std::io::Result<(Vec<PathBuf>, Vec<Vec<u8>>)> {
        let files = files_if_any(&self.layout.corpus())?;
        let inputs = files.iter().map(|file| read_input(file)).collect::<Result<_, _>>()?;
        Ok((files, inputs))
    }

    fn corpus(&mut self) -> Result<(), Failed> {
        let (files, inputs) = self.read_corpus()?;
        let mut odd = Vec::new();
        self.session.sweep(&inputs, Sieve::Off, |index, swept| {
            odd.extend(swept.judgement.map(|judgement| (index, judgement)));
        })?;
        let known = if odd.is_empty() { HashSet::new() } else { self.case_inputs().0 };
        odd.retain(|(index, _)| !known.contains(&inputs[*index]));
        // A seed may be a start for mutation only. A saved input did agree once.
        let (saved, nothing_compared) = (self.layout.saved(), odd.len() == files.len());
        let (skipped, failed): (Vec<_>, Vec<_>) =
            odd.into_iter().partition(|(index, judgement)| {
                judgement.verdict == Verdict::Inconclusive
                    && !files[*index].starts_with(&saved)
                    && !nothing_compared
            });
        for (index, judgement) in skipped {
            let reason = judgement.reason.unwrap_or_default();
            eprintln!("note: {} is inconclusive: {reason}", self.relative(&files[index]));
        }
        if failed.is_empty() {
            return Ok(());
        }
        let mut message =
            format!("the sides do not agree on {} of {} files", failed.len(), files.len());
        for (index, _) in failed.iter().take(EXPLAINED) {
            let judgement = self.session.judge(&inputs[*index])?;
            let explained = self.explain(&inputs[*index], &judgement);
            message += &format!("\n\n{}\n{explained}", self.relative(&files[*index]));
        }
        let (name, corpus) = (&self.layout.name, self.layout.corpus());
        let next = format!("cargo dissent check {name} '{}'", corpus.display());
        Err(format!("{message}\n\nTo group and shrink them: {next}").into())
    }

    fn mutations(&mut self) -> Result<(), Failed> {
        let (known, others) = self.case_inputs();
        let seeds = self.read_corpus()?.1.into_iter().chain(others);
        let seeds: Vec<Blob> = seeds.filter(|seed| !known.contains(seed)).map(Blob::from).collect();
        let count = self.session.description.mutations;
        let max_len = seeds.iter().map(|seed| seed.len()).fold(4096, usize::max);
        let plan = Plan { max_len, runs: Some(count), seeds, ..Plan::default() };
        // Mutations soon meet what a known case pins, and only `run` can tell its variants apart.
        let (mut found, mut pinned) = (Vec::new(), HashSet::new());
        for input in &known {
            pinned.insert(signature(&self.session.glance(input, 0)?, input));
        }
        self.session.restart();
        let ended = self.session.ask(&Request::Fuzz(plan), &|| true, |event| match event {
            Event::Found { input, judgement } => {
                if !pinned.contains(&signature(&judgement, &input)) {
                    found.push(input.into_vec());
                }
                None
            }
            Event::Stopped => Some(()),
            _ => None,
        })?;
        found.extend(ended.err().map(|(death, _)| death.input));
        if found.is_empty() {
            return match self.session.compared() {
                0 => Err("nothing was compared: every input was inconclusive".into()),
                _ => Ok(()),
            };
        }
        let mut message =
            format!("the sides disagree in {} way(s) within {count} mutations", found.len());
        for input in found.iter().take(EXPLAINED) {
            let judgement = self.session.judge(input)?;
            let end = Instant::now() + Duration::from_secs(2);
            let input = self.session.shrink(input, &judgement, true, &|| Instant::now() < end)?;
            let judgement = self.session.judge(&input)?;
            message += &format!("\n\n{}", self.explain(&input, &judgement));
        }
        Err(format!("{message}\n\nTo keep them: cargo dissent run {}", self.layout.name).into())
    }
}
