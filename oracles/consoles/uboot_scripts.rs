//! Fixed scripts for U-Boot on six machines. The input is a script's name, so it is only replayed.

#[allow(dead_code)]
mod machines;

use std::time::Duration;

use farm_consoles::{Gdb, Script};
use machines::{Machine, PROMPT};

/// What the disk starts with, and its size.
const LABEL: &str = "dissent's disk";
const SECTORS: usize = 2048;

/// An address in its memory that U-Boot leaves free.
fn free(machine: &Machine) -> u32 {
    match machine.name {
        "x86_64" | "x86_32" => 0x0200_0000,
        "aarch64" | "arm32" => 0x4200_0000,
        _ => 0x8200_0000,
    }
}

fn script(machine: &Machine, name: &str) -> Option<Script> {
    let (script, at) = (Script::new().within(Duration::from_secs(4)), free(machine));
    let ask = |script: Script, line: &str, name: &str, pattern: &str| {
        script.line(line).expect(name, &format!("\n.*?{pattern}.*?{PROMPT}"))
    };
    let fill = |script| ask(script, &format!("mw.l {at:x} 0x12345678 4"), "", "");
    Some(match name {
        "smoke" => {
            let script = ask(script, "version", "banner", r"(U-Boot) 20\d\d");
            let script = ask(script, "setenv j 7; printenv j", "variable", r"j=(\w+)");
            let script =
                ask(fill(script), &format!("md.b {at:x} 4"), "memory", r": ((?:\w\w ){4})");
            ask(script, &format!("crc32 {at:x} 10"), "checksum", r"==> (\w+)")
        }
        "gdb" => {
            let gdb = match machine.name {
                "mips32" => {
                    Gdb::new().setting("set architecture mips:isa32r2").setting("set endian little")
                }
                _ => Gdb::new(),
            };
            let gdb = gdb
                .command(&format!("printf \"word %x\\n\", *(unsigned *){at:#x}"))
                .command("printf \"stack %d\\n\", $sp != 0 && ((long)$sp & 3) == 0 && $pc != 0")
                .command(&format!("set *(unsigned *){at:#x} = 0xfeedface"));
            let script = fill(script).debug(gdb).expect("read", r"word (\w+)\n");
            let script = script.expect("registers", r"stack (\d)\n").expect("", "detached");
            ask(script, &format!("md.l {at:x} 1"), "written", r"\w+: (\w+)")
        }
        // Malta's U-Boot has no virtio.
        "disk" if machine.name != "mips32" => {
            let script = ask(script, "virtio scan; virtio device 0", "sectors", r"\((\d+) x 512\)");
            let script =
                ask(script, &format!("virtio read {at:x} 0 1"), "read", r"(\d+) blocks read: OK");
            ask(
                script,
                &format!("md.b {at:x} {:x}", LABEL.len()),
                "label",
                r": (?:\w\w )+ +([^\n]+)",
            )
        }
        "reset" => ask(script, "reset", "", "U-Boot 20"),
        _ => return None,
    })
}

dissent::main!(machines::oracle(
    |machine, console| {
        let disk = console(match machine.name {
            "mips32" => &[],
            "riscv64" => &[
                "-drive",
                "file=disk,format=raw,if=none,id=disk",
                "-device",
                "virtio-blk-device,drive=disk",
            ],
            _ => &["-drive", "file=disk,format=raw,if=virtio"],
        });
        disk.prepare(|folder| {
            std::fs::write(
                folder.join("disk"),
                format!("{LABEL:\0<0$}", SECTORS * 512 / 32).repeat(32),
            )
        })
    },
    script
));
