//! Sweeps the code of ELF files through the oracle of their architecture.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use object::{Architecture, Object, ObjectSection, SectionKind};

/// Sweeps the code of an ELF file through the decoders of its architecture
#[derive(Parser)]
struct Options {
    file: PathBuf,
}

/// The length of the first instruction, as far as it can be told.
fn length(oracle: &str, code: &[u8]) -> usize {
    let x86 = |bits| iced_x86::Decoder::new(bits, code, 0).decode().len();
    match oracle {
        "x86_64" => x86(64),
        "x86_32" => x86(32),
        "riscv64" if code[0] & 3 != 3 => 2,
        _ => 4,
    }
}

fn main() -> Result<ExitCode> {
    let path = Options::parse().file;
    let content =
        std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let file = object::File::parse(&*content)
        .with_context(|| format!("{} is no ELF file", path.display()))?;
    let oracle = match file.architecture() {
        Architecture::X86_64 | Architecture::X86_64_X32 => "x86_64",
        Architecture::I386 => "x86_32",
        Architecture::Aarch64 => "aarch64",
        Architecture::Arm if file.symbols().chain(file.dynamic_symbols()).any(is_thumb) => {
            bail!("it has Thumb code, for which there is no oracle")
        }
        Architecture::Arm if file.is_little_endian() => "arm32",
        Architecture::Mips => "mips32",
        Architecture::Riscv64 => "riscv64",
        other => bail!("there is no oracle for {other:?}"),
    };
    let (mut seen, mut lines) = (HashSet::new(), String::new());
    for section in file.sections().filter(|it| it.kind() == SectionKind::Text) {
        let mut code = section.data()?;
        while !code.is_empty() {
            let mut bytes = code
                .split_off(..length(oracle, code).clamp(1, code.len()))
                .unwrap_or_default()
                .to_vec();
            if oracle == "mips32" && !file.is_little_endian() {
                bytes.reverse();
            }
            if !seen.contains(&bytes) {
                writeln!(lines, "{}", hex::encode(&bytes))?;
                seen.insert(bytes);
            }
        }
    }
    ensure!(!seen.is_empty(), "{} has no section of code", path.display());
    let list = tempfile::NamedTempFile::new()?;
    std::fs::write(&list, lines)?;
    let (result, exit) = farm_decoder_tools::check(oracle, "--hex", &[list.path().to_owned()])?;
    let files =
        result["findings"].as_array().into_iter().flatten().filter_map(|it| it["files"].as_array());
    let (differing, compared) =
        (files.map(Vec::len).sum::<usize>() as f64, result["compared"].as_f64().unwrap_or(0.0));
    println!(
        "{oracle}: the decoders agree on {:.2}% of the distinct instructions.",
        100.0 - 100.0 * differing / compared
    );
    Ok(exit)
}

fn is_thumb(symbol: object::Symbol) -> bool {
    use object::ObjectSymbol;
    symbol.kind() == object::SymbolKind::Text && symbol.address() & 1 == 1
}
