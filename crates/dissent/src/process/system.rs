//! All that differs between operating systems.

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io;
    use std::os::fd::{AsFd, AsRawFd};
    use std::time::Duration;

    /// Takes standard input and output for the protocol. Sides then read nothing, and what they
    /// print goes to standard error.
    pub fn take_pipes() -> io::Result<(File, File)> {
        let input = io::stdin().as_fd().try_clone_to_owned()?;
        let output = io::stdout().as_fd().try_clone_to_owned()?;
        let null = File::open("/dev/null")?;
        // SAFETY: all four descriptors are open, and 0 and 1 stay so.
        if unsafe { libc::dup2(null.as_raw_fd(), 0) < 0 || libc::dup2(2, 1) < 0 } {
            return Err(io::Error::last_os_error());
        }
        Ok((input.into(), output.into()))
    }

    /// Settles the process in as a worker.
    pub fn become_worker() {
        // SAFETY: these calls take plain values and change only settings of this process.
        unsafe {
            // Crashes are routine here, and each core file would take seconds.
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            // A hung worker reads no pipe, so it would outlive a killed supervisor.
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            // Handing memory back between inputs costs more in page faults than the sides do.
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            {
                libc::mallopt(libc::M_ARENA_MAX, 1);
                libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
                libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
            }
        }
    }

    /// Has the processes that this thread starts laid out in memory alike each time, where the
    /// system allows it. Sides compare addresses too, and the engine follows what they compare.
    #[cfg(not(dissent_engine))]
    pub fn fix_addresses() {
        // SAFETY: takes a plain value.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::personality(libc::ADDR_NO_RANDOMIZE as libc::c_ulong);
        }
    }

    /// The processor time of this thread, which other load on the machine does not change.
    pub fn thread_time() -> Duration {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the pointer is to a live `timespec`.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }

    #[cfg(not(dissent_engine))]
    pub mod child {
        use std::os::unix::process::{CommandExt, ExitStatusExt};
        use std::process::{Child, Command, ExitStatus};

        /// Makes a file that is shared with the child unreadable to other users.
        pub fn private(options: &mut std::fs::OpenOptions) -> &mut std::fs::OpenOptions {
            std::os::unix::fs::OpenOptionsExt::mode(options, 0o600)
        }

        /// Gives the child a process group of its own, out of Ctrl-C's reach.
        pub fn isolate(command: &mut Command) {
            command.process_group(0);
        }

        /// Kills the child and whatever it started. It must not have been reaped yet, or its
        /// id might be another process's.
        pub fn kill(child: &mut Child) {
            // SAFETY: takes plain values.
            unsafe { libc::kill(-(child.id() as libc::pid_t), libc::SIGKILL) };
        }

        /// Ends the child in a way that lets it say where it was.
        pub fn stop(child: &mut Child) {
            // SAFETY: takes plain values.
            unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGXCPU) };
        }

        /// Whether the child has ended, without reaping it.
        pub fn has_ended(child: &mut Child) -> bool {
            let flags = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
            // SAFETY: all zeros is a valid `siginfo_t`, and the pointer is to a live one.
            unsafe {
                let mut info: libc::siginfo_t = std::mem::zeroed();
                libc::waitid(libc::P_PID, child.id(), &mut info, flags) != 0 || info.si_signo != 0
            }
        }

        /// The child's resident memory in bytes, where the system has Linux's `/proc`.
        pub fn resident(child: &Child) -> Option<u64> {
            let statm = std::fs::read_to_string(format!("/proc/{}/statm", child.id())).ok()?;
            let pages: u64 = statm.split(' ').nth(1)?.parse().ok()?;
            // SAFETY: takes a plain value.
            Some(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64)
        }

        /// The name of the signal that ended a process, if one did.
        pub fn signal(status: ExitStatus) -> Option<String> {
            let name = match status.signal()? {
                libc::SIGABRT => "abort",
                libc::SIGSEGV => "segmentation fault",
                libc::SIGBUS => "bus error",
                libc::SIGILL => "illegal instruction",
                libc::SIGFPE => "arithmetic exception",
                libc::SIGKILL | libc::SIGTERM => "killed",
                other => return Some(format!("signal {other}")),
            };
            Some(name.to_owned())
        }
    }
}

#[cfg(windows)]
mod windows {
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

    #[cfg(not(dissent_engine))]
    pub mod child {
        use std::process::{Child, Command, ExitStatus};

        pub use kill as stop;

        /// The temporary folder is the user's own.
        pub fn private(options: &mut std::fs::OpenOptions) -> &mut std::fs::OpenOptions {
            options
        }

        pub fn isolate(_: &mut Command) {}

        pub fn kill(child: &mut Child) {
            let _already_dead = child.kill();
        }

        pub fn has_ended(child: &mut Child) -> bool {
            !matches!(child.try_wait(), Ok(None))
        }

        pub fn resident(_: &Child) -> Option<u64> {
            None
        }

        pub fn signal(_: ExitStatus) -> Option<String> {
            None
        }
    }
}
