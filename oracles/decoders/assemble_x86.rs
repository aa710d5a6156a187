//! nasm against yasm on a line `BITS INSTRUCTION`, and two decoders' reading of the bytes against the line.
//!
//! The generator's table is `tables/insns.xda`, or the file that `NASM_TABLE` names.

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

/// `lacks` tells from an error and its line that the assembler has no such thing.
fn side(name: &str, lacks: fn(&str, &str) -> bool) -> impl Program<Text, Answer> + use<> {
    let mut modes = MODES.map(|bits| {
        let mode = [ArchMode::Mode16, ArchMode::Mode32, ArchMode::Mode64][bits as usize / 32];
        let (dialect, capstone) = (x86::dialect(bits), Capstone::new().x86().mode(mode).build());
        (dialect, [Box::new(iced::side(bits)) as Decode, dialect.capstone(capstone)])
    });
    let command = Command::new(name).install(format!("apt install {name}"));
    command.args(assembler::ARGUMENTS).input_file(assembler::SOURCE).batch(move |inputs, runs| {
        let lines = Vec::from_iter(inputs.iter().filter_map(|it| Line::parse(it)));
        let results = assembler::assemble(&lines, &mut |source| {
            let mut output = runs.run(source)?;
            Some((
                String::from_utf8_lossy(&output.stderr).into_owned(),
                output.files.remove(assembler::OBJECT),
            ))
        })?;
        let mut results = results.into_iter();
        let answer = |input: &Vec<u8>| {
            let Line { bits, text } = Line::parse(input)?;
            let assembled = match results.next()? {
                Ok(assembled) => assembled,
                Err(error) => return (!lacks(&error, text)).then_some(Err(error)),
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

/// yasm 1.3 has nothing after AVX2, and takes a register that it lacks for a label.
fn yasm_lacks(error: &str, text: &str) -> bool {
    assembler::is_unknown(error)
        || text.contains('{')
        || ["zmm", "tmm", "bnd", " k"].iter().any(|it| text.contains(it))
}

fn reads_back(all: &Answers<Answer>, side: &str) -> Result<(), String> {
    match all.value(side) {
        Some(Answer { readings, meant, assembled })
            if assembled.warnings.is_empty()
                && !meant.is("not read back")
                && !readings.iter().any(|it| it.means(meant)) =>
        {
            Err(readings
                .first()
                .map_or("no decoder reads it".to_owned(), |it| format!("it reads as `{it}`")))
        }
        _ => Ok(()),
    }
}

dissent::main!({
    let path = std::env::var_os("NASM_TABLE").unwrap_or("tables/insns.xda".into());
    let text = std::fs::read_to_string(&path)
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let table = Vec::from_iter(Table::parse(&text).expect("NASM_TABLE").0);
    dissent::Oracle::text()
        .program("nasm", side("nasm", |error, _| assembler::is_unknown(error)))
        .program("yasm", side("yasm", yasm_lacks))
        .any_error_agrees()
        .generator(move |u| {
            let ((mnemonic, templates), bits) = (u.choose(&table)?, *u.choose(&MODES)?);
            let line = generator::instance(
                mnemonic,
                u.choose(templates)?,
                bits,
                &mut fastrand::Rng::with_seed(u.arbitrary()?),
            );
            line.ok_or(dissent::arbitrary::Error::IncorrectFormat)
        })
        .law("nasm_reads_back", |_, all| reads_back(all, "nasm"))
        .law("yasm_reads_back", |_, all| reads_back(all, "yasm"))
});
