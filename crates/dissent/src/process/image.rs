//! The instrumented program's own image in memory, and an old build's if one is loaded.

use std::sync::OnceLock;

use libc::{Elf64_Ehdr, Elf64_Phdr, PF_R, PT_LOAD};

use super::protocol::PAST_ADDRESSES;

unsafe extern "C" {
    static __ehdr_start: Elf64_Ehdr;
}

#[derive(Clone, Copy)]
pub(crate) struct Image {
    header: &'static Elf64_Ehdr,
    /// The end of its initialized data.
    end: usize,
}

static PAST: OnceLock<Image> = OnceLock::new();

pub(crate) fn own() -> Image {
    static OWN: OnceLock<Image> = OnceLock::new();
    *OWN.get_or_init(|| {
        // SAFETY: the loader maps the ELF header.
        let image = Image { header: unsafe { &__ehdr_start }, end: 0 };
        Image {
            end: image.segments().map(|(_, it)| it.addr() + it.len()).fold(0, usize::max),
            ..image
        }
    })
}

pub(crate) fn add_past(image: Image) {
    PAST.get_or_init(|| image);
}

impl Image {
    #[inline]
    fn start(self) -> usize {
        std::ptr::from_ref(self.header).addr()
    }

    #[inline]
    fn contains(self, address: usize) -> bool {
        (self.start()..self.end).contains(&address)
    }

    /// Each loaded segment's flags, and the part of it that came from the file.
    fn segments(self) -> impl Iterator<Item = (u32, *const [u8])> {
        let start = std::ptr::with_exposed_provenance::<u8>(self.start());
        let first = start.wrapping_add(self.header.e_phoff as usize).cast::<Elf64_Phdr>();
        // SAFETY: the loader maps the program headers too.
        let headers = unsafe { std::slice::from_raw_parts(first, self.header.e_phnum.into()) };
        let mut loaded = headers.iter().filter(|header| header.p_type == PT_LOAD).peekable();
        let base = loaded.peek().map_or(0, |first| first.p_vaddr);
        loaded.map(move |header| {
            let segment = start.wrapping_add((header.p_vaddr - base) as usize);
            (header.p_flags, std::ptr::slice_from_raw_parts(segment, header.p_filesz as usize))
        })
    }
}

/// An address as the binary's debug information gives it, or the old build's after its base.
#[inline]
pub(crate) fn offset(address: usize) -> u64 {
    match PAST.get() {
        Some(past) if past.contains(address) => (address - past.start()) as u64 + PAST_ADDRESSES,
        _ => address.wrapping_sub((&raw const __ehdr_start).addr()) as u64,
    }
}

fn all() -> impl Iterator<Item = Image> {
    [own()].into_iter().chain(PAST.get().copied())
}

/// Whether this points into an image, as a literal does, rather than the heap or a stack.
pub(crate) fn contains(pointer: *const u8) -> bool {
    all().any(|image| image.contains(pointer.addr()))
}

/// Whether these bytes are among the read-only data.
pub(crate) fn has_constant(bytes: &[u8]) -> bool {
    all().flat_map(Image::segments).filter(|(flags, _)| *flags == PF_R).any(|(_, segment)| {
        // SAFETY: the loader maps every `PT_LOAD` segment, where the headers say.
        !unsafe { libc::memmem(segment.cast(), segment.len(), bytes.as_ptr().cast(), bytes.len()) }
            .is_null()
    })
}
