//! goblin, object and elf on an ELF file's headers, sections, symbols and relocations.

use dissent::{Answers, Partial};
use elf::abi::{SHT_DYNSYM, SHT_REL, SHT_RELA, SHT_SYMTAB};
use farm_objects::{File, Kind, Row, Table, allow_refusals, row, table, word};
use object::Endianness;
use object::elf::{FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Rel, Rela, SectionHeader, Sym};

const HEADER: Kind = "Header type machine entry flags";
const SEGMENT: Kind = "Segment type flags offset address file_size memory_size align";
const SECTION: Kind = "Section type flags address offset size link info align entry_size";
const SYMBOL: Kind = "Symbol info other section value size";
const RELOCATION: Kind = "Relocation offset symbol type addend";

fn goblin(input: &[u8]) -> goblin::error::Result<File> {
    use goblin::elf::{Elf, Symtab};
    let file = Elf::parse(input)?;
    let it = &file.header;
    let mut headers = vec![row!(HEADER; it.e_type, it.e_machine, it.e_entry, it.e_flags)];
    headers.extend(file.program_headers.iter().map(|it| {
        row!(SEGMENT; it.p_type, it.p_flags, it.p_offset, it.p_vaddr, it.p_filesz, it.p_memsz, it.p_align)
    }));
    let sections = file.section_headers.iter().map(|it| {
        row!(SECTION, file.shdr_strtab.get_at(it.sh_name); it.sh_type, it.sh_flags, it.sh_addr,
            it.sh_offset, it.sh_size, it.sh_link, it.sh_info, it.sh_addralign, it.sh_entsize)
    });
    let symbols = |kind: u32, symbols: &Symtab, names: &goblin::strtab::Strtab| {
        let has_section = file.section_headers.iter().any(|it| it.sh_type == kind);
        table(Some(symbols.iter().filter(|_| has_section).map(|it| {
            row!(SYMBOL, names.get_at(it.st_name); it.st_info, it.st_other, it.st_shndx as u64, it.st_value, it.st_size)
        })))
    };
    let relocations = file.shdr_relocs.iter().map(|(_, all)| {
        table(Some(all.iter().map(|it| {
            row!(RELOCATION; it.r_offset, it.r_sym as u64, it.r_type, it.r_addend.unwrap_or(0))
        })))
    });
    Ok(File {
        headers,
        sections: table(Some(sections)),
        symbols: vec![
            symbols(SHT_SYMTAB, &file.syms, &file.strtab),
            symbols(SHT_DYNSYM, &file.dynsyms, &file.dynstrtab),
        ],
        relocations: relocations.collect(),
    })
}

fn object<H: FileHeader<Endian = Endianness>>(input: &[u8]) -> object::Result<File> {
    let it = H::parse(input)?;
    let e = it.endian()?;
    let (all, is_mips) = (it.sections(e, input)?, it.is_mips64el(e));
    let mut headers =
        vec![row!(HEADER; it.e_type(e).0, it.e_machine(e).0, word(it.e_entry(e)), it.e_flags(e).0)];
    headers.extend(it.program_headers(e, input)?.iter().map(|it| {
        row!(SEGMENT; it.p_type(e).0, it.p_flags(e).0, word(it.p_offset(e)), word(it.p_vaddr(e)),
            word(it.p_filesz(e)), word(it.p_memsz(e)), word(it.p_align(e)))
    }));
    let sections = all.iter().map(|it| {
        row!(SECTION, all.section_name(e, it).ok(); it.sh_type(e).0, it.sh_flags(e).0,
            word(it.sh_addr(e)), word(it.sh_offset(e)), word(it.sh_size(e)), it.sh_link(e),
            it.sh_info(e), word(it.sh_addralign(e)), word(it.sh_entsize(e)))
    });
    let symbols = [object::elf::SHT_SYMTAB, object::elf::SHT_DYNSYM].map(|kind| {
        table(all.symbols(e, input, kind).ok().map(|all| {
            all.iter().map(move |it| {
                row!(SYMBOL, it.name(e, all.strings()).ok(); it.st_info().0, it.st_other().0,
                    it.st_shndx(e).0, word(it.st_value(e)), word(it.st_size(e)))
            })
        }))
    });
    let relocations = all.iter().filter_map(|it| match it.sh_type(e).0 {
        SHT_REL => Some(table(it.rel(e, input).ok().flatten().map(|(all, _)| {
            all.iter().map(|it| row!(RELOCATION; word(it.r_offset(e)), it.r_sym(e), it.r_type(e).0, 0))
        }))),
        SHT_RELA => Some(table(it.rela(e, input).ok().flatten().map(|(all, _)| {
            all.iter().map(|it| {
                row!(RELOCATION; word(it.r_offset(e)), it.r_sym(e, is_mips), it.r_type(e, is_mips).0,
                    Into::<i64>::into(it.r_addend(e)))
            })
        }))),
        _ => None,
    });
    let (sections, relocations) = (table(Some(sections)), relocations.collect());
    Ok(File { headers, sections, symbols: symbols.into(), relocations })
}

fn elf(input: &[u8]) -> Result<File, elf::ParseError> {
    let file = elf::ElfBytes::<elf::endian::AnyEndian>::minimal_parse(input)?;
    let it = &file.ehdr;
    let mut headers = vec![row!(HEADER; it.e_type, it.e_machine, it.e_entry, it.e_flags)];
    headers.extend(file.segments().into_iter().flatten().map(|it| {
        row!(SEGMENT; it.p_type, it.p_flags, it.p_offset, it.p_vaddr, it.p_filesz, it.p_memsz, it.p_align)
    }));
    let (all, names) = file.section_headers_with_strtab()?;
    let sections = all.into_iter().flatten().map(|it| {
        row!(SECTION, names.and_then(|all| all.get_raw(it.sh_name as usize).ok()); it.sh_type, it.sh_flags,
            it.sh_addr, it.sh_offset, it.sh_size, it.sh_link, it.sh_info, it.sh_addralign, it.sh_entsize)
    });
    let symbols = [file.symbol_table(), file.dynamic_symbol_table()].map(|found| match found {
        Ok(None) => Partial(Some(Vec::new())),
        found => table(found.ok().flatten().map(|(all, names)| {
            all.into_iter().map(move |it| {
                row!(SYMBOL, names.get_raw(it.st_name as usize).ok(); it.st_info, it.st_other,
                    it.st_shndx, it.st_value, it.st_size)
            })
        })),
    });
    let relocations =
        all.into_iter().flatten().filter_map(|it| -> Option<Table> {
            match it.sh_type {
                SHT_REL => Some(table(file.section_data_as_rels(&it).ok().map(|all| {
                    all.map(|it| row!(RELOCATION; it.r_offset, it.r_sym, it.r_type, 0))
                }))),
                SHT_RELA => Some(table(file.section_data_as_relas(&it).ok().map(|all| {
                    all.map(|it| row!(RELOCATION; it.r_offset, it.r_sym, it.r_type, it.r_addend))
                }))),
                _ => None,
            }
        });
    let (sections, relocations) = (table(Some(sections)), relocations.collect());
    Ok(File { headers, sections, symbols: symbols.into(), relocations })
}

/// The sections of this type, as goblin has them.
fn sections<'a>(all: &Answers<'a, File>, kind: u32) -> impl Iterator<Item = &'a Row> {
    let rows = all.value("goblin").map_or(&[][..], File::sections).iter();
    rows.filter(move |it| it.get("type") == Some(kind.into()))
}

fn is_mips64el(input: &[u8]) -> bool {
    FileHeader64::<Endianness>::parse(input)
        .is_ok_and(|it| it.is_mips64el(Endianness::Little) && it.is_little_endian())
}

dissent::main!({
    let oracle = dissent::Oracle::bytes()
        .side("goblin", goblin)
        .side("object", |input| match input.get(elf::abi::EI_CLASS) {
            Some(&elf::abi::ELFCLASS64) => object::<FileHeader64<_>>(input),
            _ => object::<FileHeader32<_>>(input),
        })
        .side("elf", elf);
    allow_refusals(oracle, &["goblin", "object", "elf"])
        .known_when(
            "symbol_tables",
            "a file may have only one of each kind, of entries of one size",
            "goblin",
            |input, all| {
                let size = if input[elf::abi::EI_CLASS] == elf::abi::ELFCLASS64 { 24 } else { 16 };
                sections(all, SHT_SYMTAB).count() > 1
                    || sections(all, SHT_SYMTAB).any(|it| it.get("entry_size") != Some(size))
            },
        )
        .known_when(
            "dynamic_symbols",
            "goblin finds them through the segments, as a loader does",
            "goblin",
            |_, all| {
                ["object", "elf"].into_iter().any(|other| {
                    all.value("goblin").zip(all.value(other)).is_some_and(|(a, b)| {
                        a.symbols[1] != b.symbols[1]
                            && (&a.headers, &a.sections, &a.symbols[0], &a.relocations)
                                == (&b.headers, &b.sections, &b.symbols[0], &b.relocations)
                    })
                })
            },
        )
        .known_when(
            "compressed",
            "elf passes over the header of a compressed section, and none inflates it",
            "elf",
            |_, all| {
                let flags = all
                    .value("elf")
                    .map_or(&[][..], File::sections)
                    .iter()
                    .filter_map(|it| it.get("flags"));
                flags.into_iter().any(|it| it & u64::from(elf::abi::SHF_COMPRESSED) != 0)
            },
        )
        .cause("absent_table_read", "goblin", |input, _| {
            let header = goblin::elf::Elf::parse_header(input);
            header.is_ok_and(|it| {
                it.e_phoff == 0 && it.e_phnum > 0 || it.e_shoff == 0 && it.e_shnum > 0
            })
        })
        .cause("no_sections_made_one", "goblin", |input, all| {
            goblin::elf::Elf::parse_header(input).is_ok_and(|it| it.e_shnum == 0)
                && all.value("goblin").is_some_and(|it| it.sections().len() == 1)
        })
        .cause("mips64el_rel", "object", |input, all| {
            is_mips64el(input) && sections(all, SHT_REL).next().is_some()
        })
        .cause("mips64el_relocations", "elf", |input, _| is_mips64el(input))
});
