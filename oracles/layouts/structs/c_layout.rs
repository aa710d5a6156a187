//! repc against gcc and clang: a record's size and alignment, and where each scalar in it lies.
//! The input is a target and a record, such as `i686 struct { char a; long long b:40; }`.

use std::error::Error;
use std::path::Path;

use dissent::Fixture;
use farm_structs::{Declaration, Kind, Layout, Record, Scalar, TARGETS, compiler};
use repc::layout::{self, Annotation, RecordKind, Type, TypeLayout, TypeVariant};
use serde_json::Value;

const GRAMMAR: &[(&str, &[&str])] = &[
    (
        "input",
        &["<target> <record>", "<target> <record>", "<target> #pragma pack(<pack>) <record>"],
    ),
    ("target", &["x86_64", "i686", "aarch64", "msvc64", "msvc32"]),
    (
        "record",
        &[
            "struct<attribute> {<fields> <named> }",
            "struct { <named><fields> }",
            "union<attribute> { <named><fields> }",
        ],
    ),
    ("fields", &["", " <field>", " <field><fields>", " <field> <field><fields>"]),
    ("field", &["<named>", "<named>", "<integer> :0<attribute>;", "<integer> :<bits><attribute>;"]),
    (
        "named",
        &[
            "<type> a<attribute>;",
            "<type> a[<length>];",
            "<integer> b:<bits><attribute>;",
            "<integer> b:<bits>;",
            "<wide>;",
        ],
    ),
    (
        "wide",
        &[
            "short c:15",
            "int c:17",
            "unsigned c:31",
            "long long c:33",
            "long long c:64",
            "_Bool c:1",
        ],
    ),
    ("type", &["<integer>", "<integer>", "float", "double", "void *", "_Bool", "<record>"]),
    (
        "integer",
        &[
            "char",
            "unsigned char",
            "short",
            "int",
            "unsigned",
            "long",
            "long long",
            "enum { E = 1 }",
        ],
    ),
    (
        "attribute",
        &["", "", "", "", " __attribute__((packed))", " __attribute__((aligned(<pack>)))"],
    ),
    ("pack", &["1", "2", "4", "8", "16"]),
    ("bits", &["1", "3", "5", "7", "8"]),
    ("length", &["1", "2", "3"]),
];

fn to_repc(record: &Record, pack: Option<u64>) -> Type<()> {
    let plain = |variant| Type { layout: (), annotations: Vec::new(), variant };
    let fields = record.fields.iter().map(|field| {
        let element = match &field.kind {
            Kind::Scalar(builtin, _) => plain(TypeVariant::Builtin(*builtin)),
            Kind::Enum(value) => plain(TypeVariant::Enum(vec![*value])),
            Kind::Record(record) => to_repc(record, pack),
        };
        let ty = field.lengths.iter().rfold(element, |element, &length| {
            let array =
                layout::Array { element_type: Box::new(element), num_elements: Some(length) };
            plain(TypeVariant::Array(array))
        });
        let (annotations, named) = (field.attributes.clone(), field.name.is_some());
        layout::RecordField { layout: None, annotations, named, bit_width: field.bits, ty }
    });
    let kind = if record.is_union { RecordKind::Union } else { RecordKind::Struct };
    let pack = pack.map(|bytes| Annotation::PragmaPack(bytes * 8));
    Type {
        annotations: record.attributes.iter().copied().chain(pack).collect(),
        ..plain(TypeVariant::Record(layout::Record { kind, fields: fields.collect() }))
    }
}

fn list(ty: &Type<TypeLayout>, offset: u64, width: u64, scalars: &mut Vec<Scalar>) {
    match &ty.variant {
        TypeVariant::Record(record) => {
            for (field, place) in record.fields.iter().filter_map(|it| Some((it, it.layout?))) {
                list(&field.ty, offset + place.offset_bits, place.size_bits, scalars);
            }
        }
        TypeVariant::Array(array) => {
            let (element, size) = (&array.element_type, array.element_type.layout.size_bits);
            (0..array.num_elements.unwrap_or(0))
                .for_each(|at| list(element, offset + at * size, size, scalars));
        }
        _ => scalars.push(Scalar { offset, width }),
    }
}

fn repc(it: &Declaration) -> Result<Layout, repc::Error> {
    let ty = repc::compute_layout(TARGETS[it.target].1, &to_repc(&it.record, it.pack))?;
    let (whole, mut scalars) = (ty.layout, Vec::new());
    list(&ty, 0, 0, &mut scalars);
    Ok(Layout { size: whole.size_bits / 8, align: whole.field_alignment_bits / 8, scalars })
}

/// Reads cstructsharp's observations of real compilers: a record's size, its alignment, and its bytes
/// for some values. Each must be what repc's layout gives, which every compiler must then give too.
fn observations(file: &Path) -> Result<Vec<Fixture>, Box<dyn Error>> {
    let (all, mut fixtures): (Value, _) =
        (serde_json::from_slice(&std::fs::read(file)?)?, Vec::new());
    for shape in all["shapes"].as_array().ok_or("it has no shapes")? {
        let source = shape["c"].as_str().and_then(|it| it.split("/*").next()).ok_or("no `c`")?;
        for (compiler, target) in
            [("linux-x64-gcc", "x86_64"), ("linux-x86-gcc", "i686"), ("windows-x64-msvc", "msvc64")]
        {
            let (name, input) = (format!("{}_{target}", shape["id"]), format!("{target} {source}"));
            let declaration = Declaration::parse(&input).ok_or(format!("cannot read {input}"))?;
            let layout = repc(&declaration)?;
            let mut bytes = vec![0_u8; layout.size as usize];
            for (path, place) in declaration.record.scalars().iter().zip(&layout.scalars) {
                let pointer =
                    format!("/{}", path.written.replace(['.', '['], "/").replace(']', ""));
                let value = shape["values"].pointer(&pointer).unwrap_or(&Value::Null);
                let bits = value.as_u64().or(value.as_f64().map(f64::to_bits));
                let bits = bits.unwrap_or(value.as_bool().unwrap_or(false).into());
                for (at, bit) in (place.offset..).zip(0..place.width) {
                    bytes[at as usize / 8] |= (bits >> bit & 1).to_le_bytes()[0] << (at % 8);
                }
            }
            let bytes = String::from_iter(bytes.iter().map(|it| format!("{it:02X}")));
            let ours = serde_json::json!({ "size": layout.size, "alignment": layout.align, "bytes": bytes });
            if ours != shape["observed"][compiler] {
                return Err(format!("{name}: repc gives {ours}, and {compiler} did not").into());
            }
            fixtures.push(Fixture::new(name.replace('"', ""), input).expect(layout));
        }
    }
    Ok(fixtures)
}

dissent::main!({
    let gcc = |triple: &str| match triple {
        "x86_64-linux-gnu" => Some("-m64".to_owned()),
        "i686-linux-gnu" => Some("-m32".to_owned()),
        _ => None,
    };
    let cross = |triple: &str| (triple == "aarch64-linux-gnu").then(|| "-mabi=lp64".to_owned());
    let oracle = dissent::Oracle::text()
        .side("repc", |text| Some(repc(&Declaration::parse(text)?)))
        .program("clang", compiler::side("clang", |triple| Some(format!("--target={triple}"))))
        .program("gcc", compiler::side("x86_64-linux-gnu-gcc", gcc))
        .program("gcc-aarch64", compiler::side("aarch64-linux-gnu-gcc", cross))
        .any_error_agrees()
        .grammar(GRAMMAR)
        .cause("aligned_record_in_a_packed_one", "clang", |text, _| {
            text.starts_with("msvc")
                && text.contains("packed")
                && text.replace(' ', "").contains("))){")
        })
        .cause("aligned_bit_field_under_pack", "clang", |text, _| {
            text.contains("pack(")
                && text
                    .split([';', '{'])
                    .any(|field| field.contains(':') && field.contains("aligned"))
        });
    match std::env::var("C_OBSERVATIONS") {
        Ok(file) => oracle.fixtures(&file, observations),
        Err(_) => oracle,
    }
});
