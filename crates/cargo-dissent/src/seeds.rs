//! What the project itself holds for an oracle: its corpus files and its cases.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use dissent::internal::{Case, Layout, Session, files_if_any, load_cases, read_input};

pub struct Seeds {
    /// The files under `corpus/NAME/` that are the user's.
    pub own: Vec<Vec<u8>>,
    /// The files under `corpus/NAME/saved/`.
    pub saved: Vec<(PathBuf, Vec<u8>)>,
}

impl Seeds {
    pub fn load(layout: &Layout) -> Result<Self> {
        let (mut own, mut saved, saved_dir) = (Vec::new(), Vec::new(), layout.saved());
        for path in files_if_any(&layout.corpus())? {
            let input = read_input(&path)?;
            if path.starts_with(&saved_dir) {
                saved.push((path, input));
            } else {
                own.push(input);
            }
        }
        Ok(Self { own, saved })
    }
}

pub fn cases(layout: &Layout) -> Result<Vec<Case>> {
    load_cases(&layout.regressions()).map_err(|message| anyhow!(message))
}

/// All the inputs that `cargo test` replays, apart from those that are known to end the process.
pub fn committed(layout: &Layout, session: &mut Session) -> Result<Vec<Vec<u8>>> {
    let (Seeds { own, saved }, cases) =
        (Seeds::load(layout)?, [cases(layout)?, session.fixtures()?].concat());
    let cases =
        cases.into_iter().filter(|case| !case.expectation.is_fatal()).map(|case| case.input);
    Ok(own.into_iter().chain(saved.into_iter().map(|(_, input)| input)).chain(cases).collect())
}

/// The inputs at or under paths from the command line. Finding none is an error.
pub fn named_files(paths: &[PathBuf], layout: &Layout) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(crate::imports::inputs(path, &layout.name)?);
    }
    let paths = Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(", ");
    anyhow::ensure!(!files.is_empty(), "there are no files in {paths}");
    Ok(files)
}

/// Tells git that corpus files are not text, so that it never changes their line ends.
pub fn protect_line_ends(layout: &Layout) -> Result<()> {
    let path = layout.root.join("corpus/.gitattributes");
    if !path.exists() {
        crate::store::write_atomically(&path, b"* -text\n")?;
    }
    Ok(())
}
