//! The instrumented program's own image in memory.

use libc::{Elf64_Ehdr, Elf64_Phdr, PF_R, PT_LOAD};

unsafe extern "C" {
    static __ehdr_start: Elf64_Ehdr;
    static _edata: u8;
}

/// An address as the binary's debug information gives it.
pub(crate) fn offset(address: usize) -> u64 {
    address.wrapping_sub((&raw const __ehdr_start).addr()) as u64
}

/// Whether this points into the image, as a literal does, rather than the heap or a stack.
pub(crate) fn contains(pointer: *const u8) -> bool {
    ((&raw const __ehdr_start).cast()..&raw const _edata).contains(&pointer)
}

/// Whether these bytes are among the program's read-only data.
pub(crate) fn has_constant(bytes: &[u8]) -> bool {
    let start = &raw const __ehdr_start;
    // SAFETY: the loader maps the ELF header, its program headers and every `PT_LOAD` segment, at
    // the distances from each other that the headers give.
    unsafe {
        let headers = start.byte_add((*start).e_phoff as usize).cast::<Elf64_Phdr>();
        let headers = std::slice::from_raw_parts(headers, (*start).e_phnum.into());
        let mut loaded = headers.iter().filter(|header| header.p_type == PT_LOAD).peekable();
        let base = loaded.peek().map_or(0, |first| first.p_vaddr);
        loaded.filter(|header| header.p_flags == PF_R).any(|header| {
            let segment = start.wrapping_byte_add((header.p_vaddr - base) as usize).cast();
            !libc::memmem(segment, header.p_filesz as usize, bytes.as_ptr().cast(), bytes.len())
                .is_null()
        })
    }
}
