//! goblin and object on a thin Mach-O file's headers, sections, symbols and relocations.

use farm_objects::{File, Kind, allow_refusals, row, table, word};
use goblin::mach::MachO;
use goblin::mach::load_command::{LC_SEGMENT, LC_SEGMENT_64};
use object::Endianness;
use object::macho::{MachHeader32, MachHeader64};
use object::read::macho::{MachHeader, Nlist, Section, Segment};

const HEADER: Kind = "Header cpu subtype type flags";
const SEGMENT: Kind = "Segment address memory_size offset file_size protection flags";
const SECTION: Kind = "Section address size offset align flags";
const SYMBOL: Kind = "Symbol type section description value";
const RELOCATION: Kind = "Relocation address symbol relative length external type";

fn goblin(input: &[u8]) -> goblin::error::Result<File> {
    let file = MachO::parse(input, 0)?;
    let context = goblin::mach::parse_magic_and_ctx(input, 0)?.1.unwrap_or_default();
    let it = &file.header;
    let mut headers = vec![row!(HEADER; it.cputype, it.cpusubtype, it.filetype, it.flags)];
    let (mut sections, mut relocations) = (Vec::new(), Vec::new());
    for it in &file.segments {
        headers.push(row!(SEGMENT, it.name().ok(); it.vmaddr, it.vmsize, it.fileoff, it.filesize, it.initprot, it.flags));
        for (it, _) in it.sections()? {
            sections.push(
                row!(SECTION, it.name().ok(); it.addr, it.size, it.offset, it.align, it.flags),
            );
            relocations.push(table(Some(it.iter_relocations(input, context).map(|it| {
                let it = it.ok()?;
                Some(row!(RELOCATION; it.r_address as u32, it.r_symbolnum() as u64, it.r_pcrel(),
                    it.r_length(), it.r_extern(), it.r_type()))
            }))));
        }
    }
    let symbols = file.symbols().map(|it| {
        let (name, it) = it.ok()?;
        Some(row!(SYMBOL, Some(name); it.n_type, it.n_sect as u64, it.n_desc, it.n_value))
    });
    let (sections, symbols) = (table(Some(sections)), vec![table(Some(symbols))]);
    Ok(File { headers, sections, symbols, relocations })
}

fn object<H: MachHeader<Endian = Endianness>>(input: &[u8]) -> object::Result<File> {
    let it = H::parse(input, 0)?;
    let e = it.endian()?;
    let mut headers =
        vec![row!(HEADER; it.cputype(e).0, it.cpusubtype(e).0, it.filetype(e).0, it.flags(e).0)];
    let (mut sections, mut relocations) = (Vec::new(), Vec::new());
    let (mut commands, mut symbols) = (it.load_commands(e, input, 0)?, table(Some([None; 0])));
    while let Some(command) = commands.next()? {
        if let Some((it, data)) = H::Segment::from_command(command)? {
            headers.push(row!(SEGMENT, Some(it.name()); word(it.vmaddr(e)), word(it.vmsize(e)),
                word(it.fileoff(e)), word(it.filesize(e)), it.initprot(e).0, it.flags(e).0));
            for it in it.sections(e, data)? {
                sections.push(row!(SECTION, Some(it.name()); word(it.addr(e)), word(it.size(e)),
                    it.offset(e), it.align(e), it.flags(e).0));
                relocations.push(table(it.relocations(e, input).ok().map(|all| {
                    all.iter().map(|it| it.info(e)).map(|it| {
                        row!(RELOCATION; it.r_address, it.r_symbolnum, it.r_pcrel, it.r_length, it.r_extern, it.r_type.0)
                    })
                })));
            }
        } else if let Some(it) = command.symtab()? {
            symbols = table(it.symbols::<H, _>(e, input).ok().map(|all| {
                all.iter().map(move |it| {
                    row!(SYMBOL, it.name(e, all.strings()).ok(); it.n_type().0, it.n_sect(), it.n_desc(e).0, word(it.n_value(e)))
                })
            }));
        }
    }
    Ok(File { headers, sections: table(Some(sections)), symbols: vec![symbols], relocations })
}

dissent::main!({
    let oracle = dissent::Oracle::bytes().side("goblin", goblin).side("object", |input| {
        match object::FileKind::parse(input) {
            Ok(object::FileKind::MachO64) => object::<MachHeader64<_>>(input),
            _ => object::<MachHeader32<_>>(input),
        }
    });
    allow_refusals(oracle, &["goblin", "object"])
        .known_when(
            "foreign_segment",
            "object passes over a segment of the other word size",
            "goblin",
            |input, _| {
                let is_foreign = |file: &MachO, command| {
                    command == if file.is_64 { LC_SEGMENT } else { LC_SEGMENT_64 }
                };
                MachO::parse(input, 0)
                    .is_ok_and(|file| file.segments.iter().any(|it| is_foreign(&file, it.cmd)))
            },
        )
        .cause("big_endian_relocations", "goblin", |input, all| {
            let both = all.value("goblin").zip(all.value("object"));
            MachO::parse(input, 0).is_ok_and(|it| !it.little_endian)
                && both.is_some_and(|(a, b)| a.relocations != b.relocations)
        })
});
