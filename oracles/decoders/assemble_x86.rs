//! nasm against yasm on a line `BITS INSTRUCTION`, with the bytes read back by two decoders.
//!
//! The generator's table is `tables/insns.xda`, or the file whose absolute path is in `NASM_TABLE`.

#[path = "x86/iced.rs"]
mod iced;

use std::fmt;

use capstone::arch::x86::ArchMode;
use capstone::prelude::*;
use dissent::{Answers, Command, Program, Text};
use farm_decoders::assembler::{self, Assembled, Line};
use farm_decoders::generator::{self, MODES, Table};
use farm_decoders::{Decode, Instruction, x86};

struct Answer {
    assembled: Assembled,
    /// What each decoder that takes all of the bytes reads.
    readings: Vec<Instruction>,
    /// The line in the same form.
    meant: Instruction,
}

/// Most instructions have several encodings, so it is enough that they read the same.
impl PartialEq for Answer {
    fn eq(&self, other: &Self) -> bool {
        let readings = self.readings.first().zip(other.readings.first());
        self.assembled.bytes == other.assembled.bytes || readings.is_some_and(|(a, b)| a.means(b))
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assembled")
            .field("reads", &self.readings.first().map_or(String::new(), Instruction::to_string))
            .field("bytes", &hex::encode(&self.assembled.bytes))
            .field("warnings", &self.assembled.warnings)
            .finish()
    }
}

/// It abstains on a line that it does not `claim`, and on a mnemonic that it does not know.
fn side(name: &str, claims: fn(&Line) -> bool) -> impl Program<Text, Answer> + use<> {
    let mut modes = MODES.map(|bits| {
        let mode = [ArchMode::Mode16, ArchMode::Mode32, ArchMode::Mode64][bits as usize / 32];
        let (dialect, capstone) = (x86::dialect(bits), Capstone::new().x86().mode(mode).build());
        (dialect, [Box::new(iced::side(bits)) as Decode, dialect.capstone(capstone)])
    });
    let command = Command::new(name).install(format!("apt install {name}"));
    command.args(assembler::ARGUMENTS).input_file(assembler::SOURCE).batch(move |inputs, runs| {
        let lines = Vec::from_iter(inputs.iter().filter_map(|it| Line::parse(it).filter(claims)));
        let results = assembler::assemble(&lines, &mut |source| {
            let mut output = runs.run(source)?;
            Some((
                String::from_utf8_lossy(&output.stderr).into_owned(),
                output.files.remove(assembler::OBJECT),
            ))
        })?;
        let mut results = results.into_iter();
        let answer = |input: &Vec<u8>| {
            let Line { bits, text, .. } = Line::parse(input).filter(claims)?;
            let assembled = match results.next()? {
                Ok(assembled) => assembled,
                Err(error) if error.starts_with(assembler::PANIC) => {
                    panic!("{}", &error[assembler::PANIC.len()..])
                }
                Err(error) => return (!assembler::is_unknown(&error)).then_some(Err(error)),
            };
            let ((dialect, decoders), bytes) = (&mut modes[bits as usize / 32], &assembled.bytes);
            let readings = decoders.iter_mut().filter_map(|decode| decode(bytes).ok());
            let readings = readings.filter(|it| it.length == bytes.len()).collect();
            let meant = dialect.read(bytes, bytes.len(), text, x86::from_nasm);
            Some(Ok(Answer { assembled, readings, meant }))
        };
        Some(inputs.iter().map(answer).collect())
    })
}

/// Whether it names a register of 64-bit mode outside that.
fn is_too_wide(line: &Line) -> bool {
    let mut words = line.text.split(|it: char| !it.is_alphanumeric()).skip(1);
    let is_high =
        |it: &str| it.get(1..).and_then(|it| it.strip_prefix("mm")?.parse::<u8>().ok()) > Some(7);
    line.bits != 64 && words.any(|it| x86::width(it) == Some(64) && it != "qword" || is_high(it))
}

/// yasm 1.3 has nothing after AVX2, and takes a register that it or the mode lacks for a label.
fn yasm_claims(line: &Line) -> bool {
    !is_too_wide(line) && !["{", "zmm", "tmm", "bnd", " k"].iter().any(|it| line.text.contains(it))
}

/// A law for one known way of not reading back, so that the general ones show only others.
fn unless(
    side: &'static str,
    is_it: fn(&Line, &Instruction) -> bool,
) -> impl Fn(&str, &Answers<Answer>) -> Result<(), String> {
    move |line, all| {
        let both = Line::parse(line.as_bytes()).zip(all.value(side));
        if both.is_some_and(|(line, it)| is_it(&line, &it.meant)) {
            reads_back(all, side)
        } else {
            Ok(())
        }
    }
}

/// A line may leave out a source that is also its destination.
fn repeats_first(reading: &Instruction, meant: &Instruction) -> bool {
    let first = meant.operands().split([',', ' ']).next().unwrap_or_default();
    reading.mnemonic() == meant.mnemonic()
        && reading.operands().replacen(&format!(", {first}"), "", 1) == meant.operands()
}

fn reads_back(all: &Answers<Answer>, side: &str) -> Result<(), String> {
    match all.value(side) {
        Some(Answer { readings, meant, assembled })
            if assembled.warnings.is_empty()
                && !meant.is("not read back")
                && !readings.iter().any(|it| it.means(meant) || repeats_first(it, meant)) =>
        {
            Err(format!(
                "it reads as `{}`",
                readings.first().map_or(String::new(), Instruction::to_string)
            ))
        }
        _ => Ok(()),
    }
}

dissent::main!({
    let text = match std::env::var_os("NASM_TABLE") {
        Some(path) => std::fs::read_to_string(&path)
            .unwrap_or_else(|error| panic!("{}: {error}", path.display())),
        None => include_str!("tables/insns.xda").to_owned(),
    };
    let table = Vec::from_iter(Table::parse(&text).expect("NASM_TABLE").0);
    dissent::Oracle::text()
        .program("nasm", side("nasm", |_| true))
        .program("yasm", side("yasm", yasm_claims))
        .any_error_agrees()
        .generator(move |u| {
            let ((mnemonic, templates), bits) = (u.choose(&table)?, *u.choose(&MODES)?);
            let line = generator::instance(
                mnemonic,
                u.choose(templates)?,
                bits,
                u.arbitrary()?,
                u.arbitrary()?,
            );
            line.ok_or(dissent::arbitrary::Error::IncorrectFormat)
        })
        .known_error(
            "implied",
            "nasm lets operands be left out or added",
            "yasm",
            "invalid number of operands",
        )
        .known_error(
            "sizes",
            "nasm takes more sizes of an operand",
            "yasm",
            "invalid size for operand",
        )
        .known_error(
            "later_forms",
            "yasm has no form that came after AVX2",
            "yasm",
            "invalid combination of opcode",
        )
        .known_error(
            "sized_table",
            "nasm 2 takes no size for a far pointer or a table's",
            "nasm",
            "mismatch in operand sizes",
        )
        .law("wide_register_refused", unless("nasm", |line, _| is_too_wide(line)))
        .law("right_opcode", unless("nasm", |_, it| it.is("misassembled")))
        .law(
            "half_precision_offset",
            unless("nasm", |line, it| {
                line.text.contains('[')
                    && ["ph", "sh"].iter().any(|size| it.mnemonic().contains(size))
            }),
        )
        .law("tiles_differ", unless("nasm", |line, _| line.text.contains("tmm")))
        .law(
            "address_sizes_match",
            unless("nasm", |_, it| it.is_one_of("enqcmd enqcmds movdir64b")),
        )
        .law("nasm_reads_back", |_, all| reads_back(all, "nasm"))
        .law("yasm_reads_back", |_, all| reads_back(all, "yasm"))
});
