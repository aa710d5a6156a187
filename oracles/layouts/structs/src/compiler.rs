//! Asks a C compiler for layouts, many in a run, by reading the object file. Nothing is linked or run.

use std::fmt::Write;

use dissent::{Batched, Command, Output, Runs};
use object::{Object, ObjectSection, ObjectSymbol};
use repc::layout::Annotation;

use crate::{Declaration, Kind, Layout, Record, Scalar, TARGETS};

type Answer = Option<Result<Layout, String>>;
type Batch = Box<dyn FnMut(&[Vec<u8>], &mut Runs) -> Option<Vec<Answer>>>;

/// `flag` gives the argument that selects a target, from its triple, or `None` to abstain.
pub fn side(program: &str, flag: fn(&str) -> Option<String>) -> Batched<Batch> {
    let command = Command::new(program).install("scripts/install-farm");
    command.args(["-w", "-c", "-o", "out.o", "-xc", "-"]).batch(Box::new(move |inputs, runs| {
        let parse = |input: &Vec<u8>| Declaration::parse(str::from_utf8(input).ok()?);
        let all = Vec::from_iter(inputs.iter().map(parse));
        let mut answers = Vec::from_iter(all.iter().map(|_| None));
        for (target, flag) in
            TARGETS.iter().enumerate().filter_map(|(at, it)| Some((at, flag(it.2)?)))
        {
            let asked = all.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)));
            let asked = Vec::from_iter(asked.filter(|(_, it)| it.target == target));
            if asked.is_empty() {
                continue;
            }
            let source = String::from_iter(asked.iter().map(|(at, it)| question(*at, it)));
            let output = runs.arg(flag).run(source)?;
            match (output.status, &asked[..]) {
                (0, _) => read(&output, &asked, &mut answers),
                (_, [(at, _)]) => answers[*at] = output.text().err().map(Err),
                _ => return None,
            }
        }
        Some(answers)
    }))
}

fn attributes(all: &[Annotation]) -> String {
    String::from_iter(all.iter().map(|it| match it {
        Annotation::Align(Some(bits)) => format!(" __attribute__((aligned({})))", bits / 8),
        _ => " __attribute__((packed))".to_owned(),
    }))
}

/// `name` is unique in the source, for its enumerators.
fn record(it: &Record, name: &str) -> String {
    let keyword = if it.is_union { "union" } else { "struct" };
    let mut text = format!("{keyword}{} {{", attributes(&it.attributes));
    for (at, field) in it.fields.iter().enumerate() {
        text += &match &field.kind {
            Kind::Scalar(_, name) => name.to_string(),
            Kind::Enum(value) => format!("enum {{ {name}_{at} = {value} }}"),
            Kind::Record(it) => record(it, &format!("{name}_{at}")),
        };
        text.extend(field.name.iter().map(|_| format!(" f{at}")));
        text.extend(field.lengths.iter().map(|it| format!("[{it}]")));
        text.extend(field.bits.map(|it| format!(" : {it}")));
        text += &(attributes(&field.attributes) + ";");
    }
    text + "}"
}

/// A table of numbers, and for each bit-field a variable in which it alone is set.
fn question(number: usize, it: &Declaration) -> String {
    let (name, pack) = (format!("T{number}"), it.pack.map(|it| it.to_string()).unwrap_or_default());
    let mut text = format!("#pragma pack({pack})\ntypedef {} {name};\n", record(&it.record, &name));
    let mut table = format!("const long long n{number}[] = {{ sizeof({name}), _Alignof({name})");
    for (at, scalar) in it.record.scalars().iter().enumerate() {
        let path = &scalar.numbered;
        _ = match scalar.is_bit_field {
            true => writeln!(text, "const {name} b{number}_{at} = {{ .{path} = -1 }};"),
            false => {
                write!(table, ", __builtin_offsetof({name}, {path}), sizeof((({name} *)0)->{path})")
            }
        };
    }
    text + &table + "};\n"
}

fn read(output: &Output, asked: &[(usize, &Declaration)], answers: &mut [Answer]) {
    let file = object::File::parse(&*output.files["out.o"]).expect("it is an object file");
    let data = std::collections::HashMap::<_, _>::from_iter(file.symbols().filter_map(|symbol| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let data = section.data().ok()?.get(symbol.address() as usize..)?;
        Some((symbol.name().ok()?.trim_start_matches('_'), data))
    }));
    for &(number, declaration) in asked {
        let table = data[&*format!("n{number}")].as_chunks().0;
        let mut numbers = table.iter().map(|it| u64::from_le_bytes(*it));
        let mut next = || numbers.next().expect("the table is whole");
        let (size, align) = (next(), next());
        let scalars = declaration.record.scalars().into_iter().enumerate().map(|(at, scalar)| {
            if !scalar.is_bit_field {
                return Scalar { offset: next() * 8, width: next() * 8 };
            }
            let image = data[&*format!("b{number}_{at}")];
            let mut set =
                (0..size * 8).filter(|bit| image[*bit as usize / 8] >> (bit % 8) & 1 == 1);
            Scalar { offset: set.next().expect("a bit is set"), width: set.count() as u64 + 1 }
        });
        answers[number] = Some(Ok(Layout { size, align, scalars: scalars.collect() }));
    }
}
