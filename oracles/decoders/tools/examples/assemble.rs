//! Generates instructions from a table like NASM's `insns.xda`, and checks them with `assemble_x86`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use farm_decoders::assembler::{self, Assembled, Line};
use farm_decoders::generator::{self, Table};

/// Generates instructions from a table like NASM's insns.xda, and checks nasm and yasm on them
#[derive(Parser)]
struct Options {
    table: PathBuf,
    /// The folder for `lines/MNEMONIC.txt`, and for `seeds/BITS/`, which are nasm's bytes
    out: PathBuf,
    /// Only these mnemonics
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// The most for each mnemonic
    #[arg(long, default_value_t = 4)]
    templates: usize,
    /// For each template
    #[arg(long, default_value_t = 2)]
    instances: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn nasm(lines: &[Line]) -> Result<Vec<Result<Assembled, String>>> {
    let folder = tempfile::tempdir()?;
    let mut run = |source: &str| {
        fs::write(folder.path().join(assembler::SOURCE), source).ok()?;
        let mut nasm = Command::new("nasm");
        let output = nasm
            .args(assembler::ARGUMENTS)
            .arg(assembler::SOURCE)
            .current_dir(&folder)
            .output()
            .ok()?;
        Some((
            String::from_utf8_lossy(&output.stderr).into_owned(),
            fs::read(folder.path().join(assembler::OBJECT)).ok(),
        ))
    };
    assembler::assemble(lines, &mut run).context("cannot run nasm; to install it: apt install nasm")
}

fn main() -> Result<ExitCode> {
    let Options { table: path, out, only, templates, instances, seed } = Options::parse();
    let text =
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut table = Table::parse(&text).map_err(|why| anyhow!("{}: {why}", path.display()))?;
    let only = Vec::from_iter(only.iter().map(|it| it.to_lowercase()));
    for name in &only {
        ensure!(table.0.contains_key(name), "the table has no `{name}`");
    }
    table.0.retain(|name, _| only.is_empty() || only.contains(name));

    let texts = BTreeMap::from_iter(
        table.0.keys().map(|it| (it, table.lines(it, seed, templates, instances))),
    );
    let lines =
        Vec::from_iter(texts.values().flatten().filter_map(|it| Line::parse(it.as_bytes())));
    let mut results = lines.iter().zip(nasm(&lines)?).peekable();
    let bare =
        Vec::from_iter(texts.keys().map(|name| Line { bits: 64, text: name, mnemonic: name }));
    let mut known = nasm(&bare)?.into_iter();
    for folder in ["lines", "seeds/16", "seeds/32", "seeds/64"] {
        fs::create_dir_all(out.join(folder))?;
    }
    let (mut covered, mut dropped, mut files) = (0, BTreeMap::<_, Vec<&str>>::new(), Vec::new());
    for (name, text) in &texts {
        let is_known =
            known.next().is_some_and(|it| !it.is_err_and(|error| assembler::is_unknown(&error)));
        let (mut why, mut seeded) = (Some("it has no supported template".to_owned()), Vec::new());
        while let Some((line, result)) = results.next_if(|it| it.0.mnemonic == *name) {
            match result {
                Ok(_) if seeded.contains(&line.bits) => {}
                Ok(Assembled { bytes, .. }) => {
                    fs::write(out.join(format!("seeds/{}/{name}", line.bits)), bytes)?;
                    seeded.push(line.bits);
                    why = None;
                }

                Err(error) => {
                    why =
                        why.and(Some(error.split('`').next().unwrap_or_default().trim().to_owned()))
                }
            }
        }
        match why.map(|why| if is_known { why } else { UNKNOWN.to_owned() }) {
            Some(why) => dropped.entry(why).or_default().push(name),
            None => covered += 1,
        }
        files.push(out.join(format!("lines/{name}.txt")));
        fs::write(
            &files[files.len() - 1],
            String::from_iter(text.iter().map(|it| format!("{it}\n"))),
        )?;
    }

    let exit = farm_decoder_tools::check(
        "assemble_x86",
        "--lines",
        &if only.is_empty() { vec![out.join("lines")] } else { files },
    )?
    .1;
    let known = texts.len() - dropped.get(UNKNOWN).map_or(0, Vec::len);
    println!(
        "\n{} lines cover {covered} of the {known} mnemonics that nasm knows ({:.2}%).",
        lines.len(),
        100.0 * f64::from(covered) / known.max(1) as f64
    );
    for (why, names) in dropped {
        println!("dropped, {why} ({}): {}", names.len(), names.join(" "));
    }
    let mut tokens = BTreeMap::<_, u32>::new();
    table
        .0
        .values()
        .flatten()
        .flat_map(generator::unsupported)
        .for_each(|it| *tokens.entry(it).or_default() += 1);
    let mut tokens = Vec::from_iter(tokens);
    tokens.sort_by_key(|it| std::cmp::Reverse(it.1));
    tokens.iter().for_each(|(token, count)| println!("unsupported operand {token}: {count}"));
    println!(
        "Next  cargo run --release -- corpus import x86_64 {}",
        out.join("seeds/64").display()
    );
    Ok(exit)
}

const UNKNOWN: &str = "nasm does not know it";
