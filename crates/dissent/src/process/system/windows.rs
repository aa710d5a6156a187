//! Processes on Windows, where only replay runs.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, IntoRawHandle, RawHandle};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub fn take_pipes() -> io::Result<(File, File)> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetStdHandle(which: u32, handle: RawHandle) -> i32;
    }
    const STD_INPUT_HANDLE: u32 = -10_i32 as u32;
    const STD_OUTPUT_HANDLE: u32 = -11_i32 as u32;
    let input = io::stdin().as_handle().try_clone_to_owned()?;
    let output = io::stdout().as_handle().try_clone_to_owned()?;
    let null = File::open("NUL")?.into_raw_handle();
    // SAFETY: both handles stay open for the life of the process.
    let failed = unsafe {
        SetStdHandle(STD_INPUT_HANDLE, null) == 0
            || SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle()) == 0
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok((input.into(), output.into())) }
}

pub fn become_worker() {}

pub fn fix_addresses() {}

pub fn thread_time() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

pub use child::{Door, Stranger};

pub mod child {
    use std::process::{Child, Command, ExitStatus};

    pub use {isolate as end_with_thread, kill as stop, kill as terminate};

    /// No other engine runs here.
    pub enum Door {}

    impl Door {
        pub fn open(_: &std::path::Path) -> std::io::Result<Self> {
            Err(std::io::ErrorKind::Unsupported.into())
        }

        pub fn admit(&self) -> Option<std::fs::File> {
            None
        }
    }

    pub struct Stranger {
        pub id: u32,
    }

    impl Stranger {
        pub fn new(id: u32) -> Self {
            Self { id }
        }

        pub fn stop(&self) {}

        pub fn kill(&self) {}

        pub fn status(_: Option<u32>) -> ExitStatus {
            ExitStatus::default()
        }
    }

    /// The temporary folder is the user's own.
    pub fn private(options: &mut std::fs::OpenOptions) -> &mut std::fs::OpenOptions {
        options
    }

    pub fn private_folder() -> std::fs::DirBuilder {
        std::fs::DirBuilder::new()
    }

    pub fn os_string(bytes: &[u8]) -> Option<std::ffi::OsString> {
        str::from_utf8(bytes).ok().map(Into::into)
    }

    pub fn kill_group(_: u32) {}

    pub fn isolate(_: &mut Command) {}

    pub fn kill(child: &mut Child) {
        let _already_dead = child.kill();
    }

    pub fn has_ended(child: &mut Child) -> bool {
        !matches!(child.try_wait(), Ok(None))
    }

    pub fn resident(_: u32) -> Option<u64> {
        None
    }

    pub fn signal(_: ExitStatus) -> Option<String> {
        None
    }
}
