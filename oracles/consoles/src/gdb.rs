//! A visit of gdb to a machine under QEMU.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

#[derive(Clone, Default)]
#[must_use]
pub struct Gdb {
    settings: Vec<String>,
    commands: Vec<String>,
}

impl Gdb {
    pub const PROGRAM: &str = "gdb-multiarch";
    /// QEMU's arguments for it. The socket is a file in the machine's own folder.
    pub const QEMU: [&str; 4] =
        ["-chardev", "socket,id=gdb,path=gdb.socket,server=on,wait=off", "-gdb", "chardev:gdb"];

    pub fn new() -> Self {
        Self::default()
    }

    /// A command for before it attaches, such as `set endian little`.
    pub fn setting(mut self, command: &str) -> Self {
        self.settings.push(command.to_owned());
        self
    }

    /// A command for the stopped machine, such as `info registers pc`.
    pub fn command(mut self, command: &str) -> Self {
        self.commands.push(command.to_owned());
        self
    }

    /// It joins the machine's process group, so as to end with that.
    pub(crate) fn start(
        &self,
        (machine, folder): (u32, &Path),
        output: std::fs::File,
    ) -> io::Result<Child> {
        let (attach, detach) = ("target remote gdb.socket".to_owned(), "detach".to_owned());
        let all = self.settings.iter().chain([&attach]).chain(&self.commands).chain([&detach]);
        Command::new(Self::PROGRAM)
            .args(["-batch", "-nx"])
            .args(all.flat_map(|it| ["-ex", it]))
            .env_remove("DEBUGINFOD_URLS")
            .current_dir(folder)
            .process_group(machine as i32)
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()
    }
}
