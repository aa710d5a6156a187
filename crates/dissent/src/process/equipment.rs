//! What an oracle needs beside its binary: its programs, and the files of its own reader.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use super::protocol::{Event, Request};
use super::session::Session;
use crate::case::{Case, Expectation, Wanted, is_test_name, name_under};
use crate::fixture::Fixture;
use crate::layout::files_under;
use crate::program::Trouble;

impl Session {
    /// Starts the programs, and returns the names of those that are not installed, each with the
    /// reason. From then on they are left out of `judge`.
    pub fn missing_programs(&mut self) -> io::Result<Vec<(String, String)>> {
        if self.description.programs.is_empty() {
            return Ok(Vec::new());
        }
        let troubles = self.demand(&Request::Check, |event| match event {
            Event::Checked(troubles) => Some(troubles),
            _ => None,
        })?;
        let missing = |(side, trouble): (usize, Trouble)| {
            self.absent |= 1 << side;
            match (self.description.sides[side].clone(), trouble) {
                (name, Trouble::Missing(why)) => Ok((name, why)),
                (name, Trouble::Broken(why)) => {
                    Err(io::Error::other(format!("the side `{name}` cannot run: {why}")))
                }
            }
        };
        troubles.into_iter().map(missing).collect()
    }

    /// The cases that the oracle's own reader finds.
    pub fn fixtures(&mut self) -> io::Result<Vec<Case>> {
        let Some(path) = self.description.fixtures.clone() else { return Ok(Vec::new()) };
        let (root, mut cases) =
            (self.launch.package.clone().unwrap_or_default().join(path), Vec::new());
        for file in files_under(&root)? {
            let read = self.demand(&Request::Fixtures(file.clone()), |event| match event {
                Event::Fixtures(read) => Some(read),
                _ => None,
            })?;
            let read = read.and_then(|fixtures| as_cases(fixtures, &root, &file));
            let bad = |why| io::Error::other(format!("bad fixture file {}: {why}", file.display()));
            cases.extend(read.map_err(bad)?);
        }
        match cases.is_empty() {
            true => Err(io::Error::other(format!("there is no fixture in {}", root.display()))),
            false => Ok(cases),
        }
    }

    /// Has the worker run this many steps of the reference loop.
    pub fn spin(&mut self, steps: u64) -> io::Result<()> {
        self.demand(&Request::Spin(steps), |event| matches!(event, Event::Stopped).then_some(()))
    }

    /// Asks what no input is to blame for, so that a death is an error.
    fn demand<T>(
        &mut self,
        request: &Request,
        answer: impl FnMut(Event) -> Option<T>,
    ) -> io::Result<T> {
        self.ask(request, &|| true, answer)?.map_err(|(death, _)| {
            io::Error::other(format!("the oracle {}", crate::explain::brief(&death.outcome, 200)))
        })
    }
}

fn as_cases(fixtures: Vec<Fixture>, root: &Path, file: &Path) -> Result<Vec<Case>, String> {
    let mut names = HashSet::new();
    let stem = name_under(root.parent().filter(|_| root == file).unwrap_or(root), file);
    let one = |Fixture { name, description, input, expect }| {
        is_test_name(&name, &mut names)?;
        let wanted =
            expect.map(|outcome| Wanted { outcome, exceptions: [].into(), is_golden: false });
        Ok(Case {
            name: format!("{stem}::{name}"),
            path: file.to_owned(),
            description,
            input,
            expectation: wanted.map_or(Expectation::Agreement, Expectation::Gives),
            ..Case::default()
        })
    };
    fixtures.into_iter().map(one).collect()
}
