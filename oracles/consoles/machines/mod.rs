//! Debian's U-Boot on six of QEMU's machines, none with a network.

use std::path::{Path, PathBuf};

use dissent::{Command, Oracle, Text};
use farm_consoles::{Checks, Console, Gdb, Script};

/// Where `scripts/install-farm` unpacks the packages.
const ROOT: &str = "../../target/tools/qemu";
pub const PROMPT: &str = "(?:=>|maltael #) $";

pub struct Machine {
    pub name: &'static str,
    pub bits: u32,
    qemu: &'static str,
    arguments: &'static str,
    /// The argument that takes the image, and its file.
    image: (&'static str, &'static str),
}

pub static MACHINES: [Machine; 6] = [
    Machine {
        name: "x86_64",
        bits: 64,
        qemu: "x86_64",
        arguments: "-vga none",
        image: ("-bios", "qemu-x86_64/u-boot.rom"),
    },
    Machine {
        name: "x86_32",
        bits: 32,
        qemu: "x86_64",
        arguments: "-vga none",
        image: ("-bios", "qemu-x86/u-boot.rom"),
    },
    Machine {
        name: "aarch64",
        bits: 64,
        qemu: "aarch64",
        arguments: "-M virt -cpu cortex-a57",
        image: ("-bios", "qemu_arm64/u-boot.bin"),
    },
    Machine {
        name: "arm32",
        bits: 32,
        qemu: "arm",
        arguments: "-M virt",
        image: ("-bios", "qemu_arm/u-boot.bin"),
    },
    Machine {
        name: "riscv64",
        bits: 64,
        qemu: "riscv64",
        arguments: "-M virt",
        image: ("-bios", "qemu-riscv64/u-boot.bin"),
    },
    Machine {
        name: "mips32",
        bits: 32,
        qemu: "mipsel",
        arguments: "-M malta -vga none",
        image: ("-bios", "maltael/u-boot.bin"),
    },
];

fn installed(path: &str) -> PathBuf {
    std::path::absolute(Path::new(ROOT).join(path)).expect("there is a current folder")
}

impl Machine {
    /// It stops at its prompt. A reset ends QEMU, and so is a crash.
    fn console(&'static self, more: &[&str]) -> Console {
        let qemu = Command::new(installed(&format!("usr/bin/qemu-system-{}", self.qemu)))
            .install("scripts/install-farm")
            .args([
                "-m",
                "256",
                "-no-reboot",
                "-nic",
                "none",
                "-display",
                "none",
                "-monitor",
                "none",
            ])
            .args(["-chardev", "stdio,id=console,signal=off", "-serial", "chardev:console"])
            .args(self.arguments.split(' ').chain(Gdb::QEMU).chain(more.iter().copied()))
            .args([self.image.0, "image"]);
        let boot =
            Script::new().expect("", "Hit any key|maltael #").send(" \n").line("echo ready$?");
        Console::new(qemu)
            .forbid("(?i)unhandled exception|synchronous abort|data abort|### ERROR ###")
            .prepare(|folder| {
                let mut image =
                    std::fs::read(installed(&format!("usr/lib/u-boot/{}", self.image.1)))?;
                // Malta reads its flash as big-endian words.
                if self.name == "mips32" {
                    image.chunks_mut(4).for_each(<[u8]>::reverse);
                }
                std::fs::write(folder.join("image"), image)
            })
            .boot(boot.expect("", &format!(r"\nready\d\n{PROMPT}")))
    }
}

/// Each machine is a side. `equip` gives it more arguments, and finishes its console.
pub fn oracle(
    equip: impl Fn(&Machine, &dyn Fn(&[&str]) -> Console) -> Console,
    script: fn(&Machine, &str) -> Option<Script>,
) -> Oracle<Text, Checks> {
    MACHINES.iter().fold(Oracle::text(), |oracle, machine| {
        let side =
            equip(machine, &|more| machine.console(more)).side(move |input| script(machine, input));
        oracle.program(machine.name, side.needs(Gdb::PROGRAM))
    })
}
