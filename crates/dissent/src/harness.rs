//! The test harness's command line. `cargo test` gives the same one to every test binary, so an
//! oracle must take what libtest does: several filters, and `--no-capture`.

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

const WITH_A_VALUE: [&str; 6] =
    ["--test-threads", "--logfile", "--skip", "--color", "--format", "-Z"];

pub(crate) struct Harness {
    /// It has the filter if that is the only one.
    pub arguments: Arguments,
    filters: Vec<String>,
}

impl Harness {
    /// The words start with the program's name.
    pub fn new(mut words: impl Iterator<Item = String>) -> Self {
        let (mut flags, mut filters) = (Vec::from_iter(words.next()), Vec::new());
        while let Some(word) = words.next() {
            match word.as_str() {
                "--" => filters.extend(&mut words),
                "--no-capture" => flags.push("--nocapture".to_owned()),
                flag if WITH_A_VALUE.contains(&flag) => {
                    flags.extend([word].into_iter().chain(words.next()));
                }
                flag if flag.starts_with('-') => flags.push(word),
                _ => filters.push(word),
            }
        }
        let mut arguments = Arguments::from_iter(flags);
        arguments.filter = if filters.len() == 1 { filters.pop() } else { None };
        // The tests share one worker.
        arguments.test_threads = Some(1);
        Self { arguments, filters }
    }

    pub fn run(self, trials: Vec<Trial>) -> ExitCode {
        libtest_mimic::run(&self.selecting(&trials), trials).exit_code()
    }

    /// Several filters become the exact names of the tests that none of them selects.
    fn selecting(self, trials: &[Trial]) -> Arguments {
        if self.filters.is_empty() {
            return self.arguments;
        }
        let with = |filter| Arguments { filter: Some(filter), ..self.arguments.clone() };
        let each = Vec::from_iter(self.filters.into_iter().map(with));
        let unwanted = trials.iter().filter(|it| each.iter().all(|one| one.is_filtered_out(it)));
        let skip = unwanted.map(|it| it.name().to_owned()).collect();
        Arguments { skip, exact: true, ..self.arguments }
    }
}
