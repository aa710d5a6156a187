//! `corpus`: moves inputs between the working corpus, raw files and the project's saved corpus.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use dissent::Verdict;
use dissent::internal::protocol::Sieve;
use dissent::internal::{Limits, read_input};

use crate::build::build;
use crate::cli::Corpus;
use crate::exit::{Exit, broken};
use crate::report::{Reporter, grouped, shown};
use crate::seeds::{self, Seeds};
use crate::sieve::{minimize, sift};
use crate::store::{Store, content_name, remove_if_present, write_atomically};
use crate::workspace::{Oracle, Workspace};

pub fn corpus(workspace: &Workspace, command: &Corpus, reporter: &mut Reporter) -> Result<()> {
    let (Corpus::Export { name, .. }
    | Corpus::Import { name, .. }
    | Corpus::Minimize { name, .. }
    | Corpus::Save { name, .. }) = command;
    let oracle = workspace.oracle(name)?;
    let mut this = Context { workspace, oracle, store: Store::of(workspace, oracle), reporter };
    let inputs = match command {
        Corpus::Export { dir, .. } => this.export(dir),
        Corpus::Import { paths, .. } => this.import(paths),
        Corpus::Minimize { limits, .. } => this.minimize(workspace.limits(oracle, *limits)),
        Corpus::Save { limits, .. } => this.save(workspace.limits(oracle, *limits)),
    }?;
    let (name, package) = (&oracle.layout.name, &oracle.package);
    reporter.oracle(serde_json::json!({"name": name, "package": package, "inputs": inputs}));
    Ok(())
}

/// Each action returns the number of inputs where it wrote.
struct Context<'a> {
    workspace: &'a Workspace,
    oracle: &'a Oracle,
    store: Store,
    reporter: &'a mut Reporter,
}

impl Context<'_> {
    fn export(&self, dir: &Path) -> Result<usize> {
        let Seeds { own, saved } = Seeds::load(&self.oracle.layout)?;
        let seeds = own.into_iter().chain(saved.into_iter().map(|(_, input)| input));
        let inputs: BTreeSet<Vec<u8>> = seeds.chain(self.store.corpus()?.inputs).collect();
        fs_err::create_dir_all(dir)?;
        inputs
            .iter()
            .try_for_each(|input| write_atomically(&dir.join(content_name(input)), input))?;
        self.reporter.say(format_args!(
            "Wrote {} inputs to {}.",
            grouped(inputs.len()),
            shown(dir)
        ));
        Ok(inputs.len())
    }

    fn import(&self, paths: &[PathBuf]) -> Result<usize> {
        let files = seeds::named_files(paths, &self.oracle.layout)?;
        let mut new: BTreeSet<Vec<u8>> =
            files.iter().map(|file| read_input(file)).collect::<Result<_, _>>()?;
        let old = self.store.corpus()?.inputs;
        for input in &old {
            new.remove(input);
        }
        self.store.add_pack(&new, &[])?;
        let (added, read) = (grouped(new.len()), grouped(files.len()));
        self.reporter.say(format_args!("Added {added} new inputs from {read} files."));
        Ok(old.len() + new.len())
    }

    fn minimize(&self, limits: Limits) -> Result<usize> {
        let mut session = build(self.workspace, self.oracle, None)?.session(limits)?;
        let (before, after) = minimize(&mut session, &self.store)?;
        self.reporter.say(format_args!("Kept {} of {} inputs.", grouped(after), grouped(before)));
        Ok(after)
    }

    fn save(&mut self, limits: Limits) -> Result<usize> {
        let layout = &self.oracle.layout;
        let (Seeds { own, saved }, working) = (Seeds::load(layout)?, self.store.corpus()?.inputs);
        let label = &self.oracle.label;
        ensure!(
            !working.is_empty() || !saved.is_empty(),
            "there is nothing to save yet: `cargo dissent run {label}`"
        );
        let mut session = build(self.workspace, self.oracle, None)?.session(limits)?;

        // A saved input that now disagrees is a failing test, and to drop it would hide that.
        let old: Vec<&Vec<u8>> = saved.iter().map(|(_, input)| input).collect();
        let mut failing = HashSet::new();
        let swept = session.sweep(&old, Sieve::Off, |index, swept| {
            if swept.judgement.is_some_and(|it| it.verdict == Verdict::Disagree) {
                failing.insert(index);
            }
        });
        swept.map_err(broken)?;
        // What is saved already goes first, which keeps the diff small.
        let kept = sift(
            &mut session,
            &own,
            old.iter().copied().chain(&working).collect(),
            Sieve::AgreeingEdges,
        )?;

        seeds::protect_line_ends(layout)?;
        let paths: HashSet<PathBuf> =
            kept.iter().map(|it| layout.saved().join(content_name(it))).collect();
        for input in &kept {
            write_atomically(&layout.saved().join(content_name(input)), input)?;
        }
        let dropped = saved
            .iter()
            .enumerate()
            .filter(|(at, (path, _))| !paths.contains(path) && !failing.contains(at));
        let (dropped, inputs): (Vec<_>, Vec<_>) =
            dropped.map(|(_, (path, input))| (path, input)).unzip();
        if !inputs.is_empty() {
            self.store.add_pack(inputs, &[])?;
        }
        dropped.into_iter().try_for_each(|path| remove_if_present(path))?;

        let (bytes, dir) =
            (kept.iter().map(|input| input.len()).sum::<usize>(), shown(&layout.saved()));
        self.reporter.say(format_args!(
            "Saved {} inputs ({} bytes) in {dir}.",
            grouped(kept.len()),
            grouped(bytes)
        ));
        if !failing.is_empty() {
            let count = failing.len();
            eprintln!(
                "The sides now disagree on {count} saved input(s), which stay: cargo dissent check {label} '{dir}'"
            );
            self.reporter.raise(Exit::Open);
        }
        Ok(kept.len() + failing.len())
    }
}
