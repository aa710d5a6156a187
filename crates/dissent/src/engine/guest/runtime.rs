//! The runtimes of libFuzzer, AFL++ and honggfuzz, each loaded as a shared library so that one
//! build of an oracle serves them all. This is all that a worker assumes of them.

use std::ffi::{CStr, CString, OsString, c_char, c_int, c_void};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use super::map_len;
use crate::engine::compares;
use crate::process::last_words;
use crate::process::system::Library;

/// afl-fuzz reads a target's file for these, to learn that it is instrumented, that it runs many
/// inputs, and that it starts the fork server itself.
static AFL_SIGNS: &str = "__AFL_SHM_ID\0##SIG_AFL_PERSISTENT##\0##SIG_AFL_DEFER_FORKSRV##\0";
/// The variables that name its shared memory.
const AFL_SEGMENTS: [&str; 3] = ["__AFL_SHM_ID", "__AFL_SHM_FUZZ_ID", "__AFL_CMPLOG_SHM_ID"];

/// Takes an input, and a cleared map to fill.
type Each<'a> = &'a mut dyn FnMut(&[u8], &mut [u8]);

pub(crate) struct Runtime {
    library: Library,
    kind: Kind,
}

enum Kind {
    /// With its command line.
    Libfuzzer(Vec<CString>),
    /// With the place of our map within its own.
    Afl(usize),
    Honggfuzz,
}

impl Runtime {
    /// Takes the engine's name, its library and its arguments. Under AFL++ this starts the fork
    /// server, and so returns in each child, which has only the calling thread.
    pub fn load(name: &OsString, path: &OsString, arguments: &[OsString]) -> io::Result<Self> {
        let text = |word: &OsString| CString::new(word.as_bytes());
        let mut this = Self { library: Library::open(path)?, kind: Kind::Honggfuzz };
        if !Self::is_host(name) {
            let words = [name].into_iter().chain(arguments).map(text);
            this.kind = Kind::Libfuzzer(words.collect::<Result<_, _>>()?);
        } else if name == "afl" {
            this.kind = Kind::Afl(this.start_fork_server()?);
        }
        Ok(this)
    }

    /// Whether the engine of this name starts the worker, rather than running within it.
    pub fn is_host(name: &OsString) -> bool {
        name != "libfuzzer"
    }

    /// Whether this is the process in which AFL++ only logs comparisons.
    pub fn only_logs(&self) -> bool {
        let log = self.address(c"__afl_cmp_map");
        // SAFETY: where it exists, it is a pointer.
        log.is_ok_and(|log| unsafe { !log.cast::<*const u8>().read().is_null() })
    }

    fn address(&self, name: &CStr) -> io::Result<*mut c_void> {
        self.library.address(name)
    }

    /// # Safety
    /// `T` must be a pointer to what the symbol is.
    unsafe fn get<T>(&self, name: &CStr) -> io::Result<T> {
        // SAFETY: the caller's promise.
        self.address(name).map(|address| unsafe { std::mem::transmute_copy(&address) })
    }

    fn start_fork_server(&self) -> io::Result<usize> {
        std::hint::black_box(AFL_SIGNS);
        let mut guards = vec![0_u32; map_len()];
        // SAFETY: the types are those of afl-compiler-rt.o.c.
        unsafe {
            // It gives each guard the next slot, and sizes its map to fit.
            let reserve: extern "C" fn(*mut u32, *mut u32) =
                self.get(c"__sanitizer_cov_trace_pc_guard_init")?;
            let range = guards.as_mut_ptr_range();
            reserve(range.start, range.end);
            *self.get::<*mut c_int>(c"__afl_sharedmem_fuzzing")? = 1;
            self.get::<extern "C" fn()>(c"__afl_manual_init")?();
            // They are then freed with their last user, even if afl-fuzz is killed.
            for id in AFL_SEGMENTS.iter().filter_map(|name| std::env::var(name).ok()?.parse().ok())
            {
                libc::shmctl(id, libc::IPC_RMID, std::ptr::null_mut());
            }
        }
        Ok(guards[0] as usize)
    }

    /// Calls `each` with the engine's inputs. It returns only if the runtime is not as expected.
    pub(super) fn drive(&self, each: Each) -> io::Result<()> {
        compares::redirect(|name| self.address(name))?;
        match &self.kind {
            Kind::Libfuzzer(arguments) => self.drive_libfuzzer(arguments, each),
            Kind::Afl(offset) => self.drive_afl(*offset, each),
            Kind::Honggfuzz => self.drive_honggfuzz(each),
        }?;
        Err(io::Error::other("the engine left its loop"))
    }

    /// Gives the runtime a map of 8-bit counters, which it clears after reading.
    fn register_map(&self) -> io::Result<*mut [u8]> {
        let map = vec![0_u8; map_len()].leak();
        // SAFETY: this is LLVM's callback, which takes the ends of the counters.
        let register: extern "C" fn(*mut u8, *mut u8) =
            unsafe { self.get(c"__sanitizer_cov_8bit_counters_init")? };
        let range = map.as_mut_ptr_range();
        register(range.start, range.end);
        Ok(std::ptr::slice_from_raw_parts_mut(range.start, map_len()))
    }

    fn drive_libfuzzer(&self, arguments: &[CString], each: Each) -> io::Result<()> {
        type Callback = extern "C" fn(*const u8, usize) -> c_int;
        static CLOSURE: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
        extern "C" fn callback(input: *const u8, len: usize) -> c_int {
            // SAFETY: the closure outlives the driver, which calls this from one thread, with an
            // allocation of that length.
            unsafe {
                let closure = CLOSURE.load(Relaxed).cast::<&mut dyn FnMut(&[u8])>();
                (*closure)(std::slice::from_raw_parts(input, len));
            }
            0
        }
        let (map, mut first) = (self.register_map()?, true);
        let mut closure: &mut dyn FnMut(&[u8]) = &mut |input| {
            if std::mem::take(&mut first) {
                // libFuzzer has a handler by now, which would replace a side's exit status.
                last_words::go_first_at_exit();
            }
            // SAFETY: libFuzzer touches the map only between calls.
            each(input, unsafe { &mut *map });
        };
        CLOSURE.store((&raw mut closure).cast(), Relaxed);
        let mut words = Vec::from_iter(arguments.iter().map(|word| word.as_ptr()));
        // SAFETY: the type is that of FuzzerDriver.cpp.
        let driver: extern "C" fn(&mut c_int, &mut *mut *const c_char, Callback) -> c_int =
            unsafe { self.get(c"LLVMFuzzerRunDriver")? };
        driver(&mut (words.len() as c_int), &mut words.as_mut_ptr(), callback);
        Ok(())
    }

    fn drive_afl(&self, offset: usize, each: Each) -> io::Result<()> {
        // SAFETY: the types are those of afl-compiler-rt.o.c. afl-fuzz touches the input and the
        // map only while this process is stopped, and the slots from `offset` are reserved.
        unsafe {
            let next: extern "C" fn(u32) -> c_int = self.get(c"__afl_persistent_loop")?;
            let input = *self.get::<*const *const u8>(c"__afl_fuzz_ptr")?;
            let len = *self.get::<*const *const u32>(c"__afl_fuzz_len")?;
            let map = *self.get::<*const *mut u8>(c"__afl_area_ptr")?;
            while !input.is_null() && next(u32::MAX) != 0 {
                let input = std::slice::from_raw_parts(input, len.read_volatile() as usize);
                each(input, std::slice::from_raw_parts_mut(map.add(offset), map_len()));
            }
        }
        Ok(())
    }

    fn drive_honggfuzz(&self, each: Each) -> io::Result<()> {
        let map = self.register_map()?;
        // SAFETY: the types are those of libhfuzz. honggfuzz writes the input only while `next`
        // waits, and only `count` touches the map.
        unsafe {
            let next: extern "C" fn(&mut *const u8, &mut usize) = self.get(c"HF_ITER")?;
            // `HF_ITER` alone does not read 8-bit counters.
            let count: extern "C" fn() = self.get(c"instrument8BitCountersCount")?;
            let (mut input, mut len) = (std::ptr::null(), 0);
            loop {
                next(&mut input, &mut len);
                each(std::slice::from_raw_parts(input, len), &mut *map);
                count();
            }
        }
    }
}
