//! goblin and object on the headers, sections, symbols and relocations of a PE image or a COFF object.

use dissent::Answers;
use farm_objects::{File, Kind, Row, Table, allow_refusals, row, table};
use goblin::pe::header::CoffHeader;
use goblin::pe::import::SyntheticImportLookupTableEntry::{HintNameTableRVA, OrdinalNumber};
use goblin::pe::section_table::SectionTable;
use object::LittleEndian as LE;
use object::pe::{ImageDosHeader, ImageFileHeader, ImageNtHeaders32, ImageNtHeaders64};
use object::read::coff::{CoffHeader as _, Symbol};
use object::read::pe::{ImageNtHeaders, ImageOptionalHeader, Import, ImportTable};

const HEADER: Kind = "Header machine time flags";
const IMAGE: Kind = "Image entry base section_align file_align size subsystem flags";
const SECTION: Kind = "Section memory_size address file_size offset flags";
const SYMBOL: Kind = "Symbol value section type class";
const EXPORT: Kind = "Export address";
const LIBRARY: Kind = "Library";
const IMPORT: Kind = "Import ordinal_or_hint";
const RELOCATION: Kind = "Relocation address symbol type";

/// The places of an image's tables among its symbols.
const EXPORTS: usize = 1;
const IMPORTS: usize = 2;

/// The type of a base relocation that only fills its block.
const PADDING: u8 = 0;

fn goblin_common(input: &[u8], it: &CoffHeader, all: &[SectionTable]) -> File {
    let sections = all.iter().map(|it| {
        row!(SECTION, it.name().ok(); it.virtual_size, it.virtual_address, it.size_of_raw_data,
            it.pointer_to_raw_data, it.characteristics)
    });
    let names = it.strings(input).ok().flatten().unwrap_or_default();
    let symbols = it.symbols(input).ok().map(|all| {
        all.into_iter().flat_map(|all| all.iter()).map(|(_, _, it)| {
            row!(SYMBOL, it.name(&names).ok(); it.value, it.section_number as u16, it.typ, it.storage_class)
        })
    });
    let relocations = all.iter().map(|it| {
        table(it.relocations(input).ok().map(|all| {
            all.map(|it| row!(RELOCATION; it.virtual_address, it.symbol_table_index, it.typ))
        }))
    });
    File {
        headers: vec![row!(HEADER; it.machine, it.time_date_stamp, it.characteristics)],
        sections: table(Some(sections)),
        symbols: vec![table(symbols)],
        relocations: relocations.collect(),
    }
}

fn goblin(input: &[u8]) -> goblin::error::Result<File> {
    if !input.starts_with(b"MZ") {
        let coff = goblin::pe::Coff::parse(input)?;
        return Ok(goblin_common(input, &coff.header, &coff.sections));
    }
    let pe = goblin::pe::PE::parse(input)?;
    let mut file = goblin_common(input, &pe.header.coff_header, &pe.sections);
    file.headers.extend(pe.header.optional_header.map(|it| it.windows_fields).map(|it| {
        row!(IMAGE; pe.entry, pe.image_base, it.section_alignment, it.file_alignment,
            it.size_of_image, it.subsystem, it.dll_characteristics)
    }));
    let exports = pe.exports.iter().map(|it| row!(EXPORT, it.name; it.rva as u64));
    let imports = pe.import_data.iter().flat_map(|it| &it.import_data).flat_map(|library| {
        let all = library.import_lookup_table.iter().flatten().map(|it| match it {
            OrdinalNumber(ordinal) => row!(IMPORT, Some(""); *ordinal),
            HintNameTableRVA((_, it)) => row!(IMPORT, Some(it.name); it.hint),
        });
        [row!(LIBRARY, Some(library.name);)].into_iter().chain(all)
    });
    file.symbols.extend([table(Some(exports)), table(Some(imports))]);
    let rebased = || {
        let mut rows = Vec::new();
        for block in pe.relocation_data.iter().flat_map(|it| it.blocks()) {
            let block = block.ok()?;
            for it in block.words().flatten().filter(|it| it.reloc_type() != PADDING) {
                rows.push(row!(RELOCATION; block.rva.wrapping_add(it.offset().into()), 0, it.reloc_type()));
            }
        }
        Some(rows)
    };
    file.relocations.push(table(rebased()));
    Ok(file)
}

fn object_common(input: &[u8], it: &ImageFileHeader, offset: u64) -> object::Result<File> {
    let (all, symbols) = (it.sections(input, offset)?, it.symbols(input).ok());
    let names = symbols.as_ref().map(|it| it.strings()).unwrap_or_default();
    let sections = all.iter().map(|it| {
        row!(SECTION, it.name(names).ok(); it.virtual_size.get(LE), it.virtual_address.get(LE),
            it.size_of_raw_data.get(LE), it.pointer_to_raw_data.get(LE), it.characteristics.get(LE).0)
    });
    let symbols = symbols.as_ref().map(|all| {
        all.iter().map(|(_, it)| {
            row!(SYMBOL, it.name(names).ok(); it.value(), it.section_number().0 as u16, it.typ().0, it.storage_class().0)
        })
    });
    let relocations = all.iter().map(|it| {
        table(it.coff_relocations(input).ok().map(|all| {
            all.iter().map(|it| {
                row!(RELOCATION; it.virtual_address.get(LE), it.symbol_table_index.get(LE), it.typ.get(LE).0)
            })
        }))
    });
    Ok(File {
        headers: vec![
            row!(HEADER; it.machine().0, it.time_date_stamp.get(LE), it.characteristics().0),
        ],
        sections: table(Some(sections)),
        symbols: vec![table(symbols)],
        relocations: relocations.collect(),
    })
}

fn object_imports<H: ImageNtHeaders>(all: ImportTable) -> object::Result<Vec<Row>> {
    let (mut rows, mut libraries) = (Vec::new(), all.descriptors()?);
    while let Some(it) = libraries.next()? {
        rows.push(row!(LIBRARY, all.name(it.name.get(LE)).ok();));
        let lookup = Some(it.original_first_thunk.get(LE)).filter(|it| *it != 0);
        let mut thunks = all.thunks(lookup.unwrap_or(it.first_thunk.get(LE)))?;
        while let Some(thunk) = thunks.next::<H>()? {
            rows.push(match all.import::<H>(thunk)? {
                Import::Ordinal(ordinal) => row!(IMPORT, Some(""); ordinal),
                Import::Name(hint, name) => row!(IMPORT, Some(name); hint),
            });
        }
    }
    Ok(rows)
}

/// A directory that the file need not have.
fn directory<D>(
    found: object::Result<Option<D>>,
    read: fn(D) -> object::Result<Vec<Row>>,
) -> Table {
    table(found.and_then(|it| it.map_or(Ok(Vec::new()), read)).ok())
}

fn object_image<H: ImageNtHeaders>(input: &[u8]) -> object::Result<File> {
    let mut offset = ImageDosHeader::parse(input)?.nt_headers_offset().into();
    let (header, directories) = H::parse(input, &mut offset)?;
    let (it, sections) = (header.optional_header(), header.sections(input, offset)?);
    let mut file = object_common(input, header.file_header(), offset)?;
    file.headers
        .push(row!(IMAGE; it.address_of_entry_point(), it.image_base(), it.section_alignment(),
        it.file_alignment(), it.size_of_image(), it.subsystem().0, it.dll_characteristics().0));
    file.symbols.push(directory(directories.export_table(input, &sections), |all| {
        let export = |(name, index)| {
            Ok(row!(EXPORT, Some(all.name_from_pointer(name)?); all.address_by_index(index)?))
        };
        all.name_iter().map(export).collect()
    }));
    file.symbols.push(directory(directories.import_table(input, &sections), object_imports::<H>));
    file.relocations.push(directory(directories.relocation_blocks(input, &sections), |mut all| {
        let mut rows = Vec::new();
        while let Some(block) = all.next()? {
            rows.extend(
                block
                    .filter(|it| it.typ.0 != PADDING.into())
                    .map(|it| row!(RELOCATION; it.virtual_address, 0, it.typ.0)),
            );
        }
        Ok(rows)
    }));
    Ok(file)
}

fn object(input: &[u8]) -> object::Result<File> {
    if !input.starts_with(b"MZ") {
        let mut offset = 0;
        return object_common(input, ImageFileHeader::parse(input, &mut offset)?, offset);
    }
    match object::FileKind::parse(input)? {
        object::FileKind::Pe64 => object_image::<ImageNtHeaders64>(input),
        _ => object_image::<ImageNtHeaders32>(input),
    }
}

/// Whether a section lies over the headers, or one address has two places in the file. goblin
/// rounds each section out to the file's alignment, as Windows does, and object does not.
fn sections_overlap(file: &File) -> bool {
    let Some(align) = file.headers.iter().find_map(|it| it.get("file_align")) else { return false };
    let extent = |it: &Row| {
        let (address, offset, size) = (it.get("address")?, it.get("offset")?, it.get("file_size")?);
        let rounded = (offset + size).checked_next_multiple_of(align)? - offset / 512 * 512;
        (size > 0).then_some((address..address + rounded, address.wrapping_sub(offset)))
    };
    let all = Vec::from_iter(file.sections().iter().filter_map(extent));
    all.iter().any(|(range, shift)| {
        range.start == 0
            || all.iter().any(|other| other.1 != *shift && range.contains(&other.0.start))
    })
}

/// One table of symbols from goblin and from object.
fn both<'a>(all: &Answers<'a, File>, table: usize) -> Option<(&'a [Row], &'a [Row])> {
    all.value("goblin")?.symbols(table).zip(all.value("object")?.symbols(table))
}

dissent::main!({
    let oracle = dissent::Oracle::bytes().side("goblin", goblin).side("object", object);
    allow_refusals(oracle, &["goblin", "object"])
        .known_when("overlapping_sections", "no loader takes such an image", "goblin", |_, all| {
            all.value("goblin").is_some_and(sections_overlap)
        })
        .known_when(
            "end_of_imports",
            "goblin ends them at a library without a name or addresses, and object at one of all zeros",
            "goblin",
            |_, all| {
                let rest = both(all, IMPORTS).and_then(|(short, long)| long.strip_prefix(short));
                rest.and_then(<[Row]>::first).is_some_and(|it| it.is(LIBRARY))
            },
        )
        .cause("exports_dropped", "goblin", |_, all| {
            both(all, EXPORTS).is_some_and(|(goblin, object)| goblin.len() < object.len())
        })
        .cause("long_name_unresolved", "goblin", |input, _| {
            let sections = goblin::pe::PE::parse(input).map(|it| it.sections);
            let sections = sections.or_else(|_| goblin::pe::Coff::parse(input).map(|it| it.sections));
            sections.is_ok_and(|all| all.iter().any(|it| it.name[0] == b'/' && it.real_name.is_none()))
        })
});
