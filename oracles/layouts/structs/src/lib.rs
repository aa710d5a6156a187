//! A C record on a target, as text, and its layout by a compiler.

pub mod compiler;
mod parse;

use repc::Target;
use repc::layout::{Annotation, BuiltinType};

/// An input's first word, repc's target, clang's, and the bits of a `long`.
pub const TARGETS: [(&str, Target, &str, u64); 5] = [
    ("x86_64", Target::X86_64UnknownLinuxGnu, "x86_64-linux-gnu", 64),
    ("i686", Target::I686UnknownLinuxGnu, "i686-linux-gnu", 32),
    ("aarch64", Target::Aarch64UnknownLinuxGnu, "aarch64-linux-gnu", 64),
    ("msvc64", Target::X86_64PcWindowsMsvc, "x86_64-pc-windows-msvc", 32),
    ("msvc32", Target::I686PcWindowsMsvc, "i686-pc-windows-msvc", 32),
];

/// A record with more scalars than this is left out.
const MAX_SCALARS: usize = 64;

pub struct Declaration {
    /// An index into [`TARGETS`].
    pub target: usize,
    /// In bytes, as `#pragma pack` has it.
    pub pack: Option<u64>,
    pub record: Record,
}

#[derive(Clone)]
pub struct Record {
    pub is_union: bool,
    pub attributes: Vec<Annotation>,
    pub fields: Vec<Field>,
}

#[derive(Clone)]
pub struct Field {
    /// Only a bit-field may have none.
    pub name: Option<String>,
    pub kind: Kind,
    pub lengths: Vec<u64>,
    pub bits: Option<u64>,
    pub attributes: Vec<Annotation>,
}

#[derive(Clone)]
pub enum Kind {
    /// With its name in C.
    Scalar(BuiltinType, &'static str),
    /// With its one value.
    Enum(i128),
    Record(Record),
}

#[derive(Debug, PartialEq)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
    /// In the order of [`Record::scalars`].
    pub scalars: Vec<Scalar>,
}

/// Where a scalar lies, in bits.
#[derive(Debug, PartialEq)]
pub struct Scalar {
    pub offset: u64,
    pub width: u64,
}

/// A scalar's way from its record, as in `a.b[1]`.
pub struct Path {
    pub written: String,
    /// The same with each field named by its place, since the input's names may be any.
    numbered: String,
    is_bit_field: bool,
}

impl Record {
    /// Each that has a name, at any depth, in order.
    pub fn scalars(&self) -> Vec<Path> {
        let mut all = Vec::new();
        for (at, field) in self.fields.iter().enumerate() {
            let Some(name) = &field.name else { continue };
            let own = Path {
                written: String::new(),
                numbered: String::new(),
                is_bit_field: field.bits.is_some(),
            };
            let (inner, dot) = match &field.kind {
                Kind::Record(record) => (record.scalars(), "."),
                _ => (vec![own], ""),
            };
            let indices = field.lengths.iter().fold(vec![String::new()], |outer, &length| {
                outer
                    .iter()
                    .flat_map(|it| (0..length).map(move |at| format!("{it}[{at}]")))
                    .collect()
            });
            all.extend(indices.iter().flat_map(|index| {
                inner.iter().map(move |it| Path {
                    written: format!("{name}{index}{dot}{}", it.written),
                    numbered: format!("f{at}{index}{dot}{}", it.numbered),
                    ..*it
                })
            }));
        }
        all
    }
}
