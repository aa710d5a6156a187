//! The inputs that a command line names: files, or their lines.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use dissent::internal::{Layout, read_input};

use crate::cli::LineFlags;
use crate::report::shown;
use crate::seeds;

#[derive(Clone)]
pub struct Source {
    /// `FILE`, or `FILE:LINE`.
    pub path: PathBuf,
    /// The file's name, the line, or its comment.
    pub label: String,
    /// A file is read only when it is needed.
    line: Option<Vec<u8>>,
}

impl Source {
    pub fn read(&self) -> Result<Vec<u8>> {
        Ok(self.line.clone().map_or_else(|| read_input(&self.path), Ok)?)
    }
}

/// Finding none is an error.
pub fn named(paths: &[PathBuf], layout: &Layout, flags: LineFlags) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for path in seeds::named_files(paths, layout)? {
        if flags.lines || flags.hex {
            sources.extend(lines(&path, flags.hex)?);
        } else {
            let label = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            sources.push(Source { path, label, line: None });
        }
    }
    ensure!(!sources.is_empty(), "the files have no lines");
    Ok(sources)
}

fn lines(file: &Path, is_hex: bool) -> Result<Vec<Source>> {
    let text = String::from_utf8(read_input(file)?)
        .map_err(|_| anyhow!("{} is not UTF-8", shown(file)))?;
    let mut sources = Vec::new();
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let mut path = file.to_owned();
        path.as_mut_os_string().push(format!(":{number}"));
        let (digits, comment) = line.split_once('#').unwrap_or((line, line));
        let (label, input) = match String::from_iter(digits.split_whitespace()) {
            _ if !is_hex => (line, line.into()),
            digits if digits.is_empty() => continue,
            digits => (
                comment.trim(),
                hex::decode(digits).with_context(|| format!("{} is not hex", shown(&path)))?,
            ),
        };
        sources.push(Source { path, label: label.to_owned(), line: Some(input) });
    }
    Ok(sources)
}
