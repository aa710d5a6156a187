//! A shared library that the command built: another engine's runtime, or an old build.

use std::ffi::{CStr, CString, OsStr, c_void};
use std::io;
use std::os::unix::ffi::OsStrExt;

/// It is never closed.
pub struct Library(*mut c_void);

impl Library {
    pub fn open(path: &OsStr) -> io::Result<Self> {
        // SAFETY: the path is a C string, and the library was built to be loaded.
        let handle =
            unsafe { libc::dlopen(CString::new(path.as_bytes())?.as_ptr(), libc::RTLD_LAZY) };
        // SAFETY: after a failure there is a message.
        let failure =
            || io::Error::other(unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy());
        (!handle.is_null()).then_some(Self(handle)).ok_or_else(failure)
    }

    pub fn address(&self, name: &CStr) -> io::Result<*mut c_void> {
        // SAFETY: the library is open, and the name is a C string.
        let address = unsafe { libc::dlsym(self.0, name.as_ptr()) };
        let missing = || io::Error::other(format!("the library has no {name:?}"));
        (!address.is_null()).then_some(address).ok_or_else(missing)
    }
}
