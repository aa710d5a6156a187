//! Many instructions in one run of nasm or yasm.

use std::fmt::Write;
use std::sync::LazyLock;

use regex_lite::Regex;

/// A line `BITS INSTRUCTION`, such as `64 add eax, 1`.
pub struct Line<'a> {
    pub bits: u32,
    pub text: &'a str,
    pub mnemonic: &'a str,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assembled {
    pub bytes: Vec<u8>,
    pub warnings: Vec<String>,
}

/// An assembler's messages, and its object if it made one.
pub type Ran = (String, Option<Vec<u8>>);

pub const VEX: &str = "{vex} ";
pub const SOURCE: &str = "in.asm";
pub const OBJECT: &str = "out.bin";
pub const ARGUMENTS: [&str; 4] = ["-f", "bin", "-o", OBJECT];

/// Starts an error that is the assembler's own.
pub const PANIC: &str = "internal error: ";

/// Directives, which would reach other lines of a batch or files, and prefixes.
const NO_MNEMONICS: &str = "\
    absolute align alignb at bits common cpu db dd debug default do dq dt dw dy dz ddq dollarhex \
    endstruc equ extern float gprefix global gpostfix gsuffix iend incbin istruc list lpostfix \
    lprefix lsuffix org osabi postfix pragma prefix required sectalign section segment static \
    struc suffix times use16 use32 use64 warning a16 a32 a64 asp o16 o32 o64 osp lock rep repe \
    repz repne repnz bnd nobnd xacquire xrelease cs ds es fs gs ss";

/// The plain syntax that the generator writes. Beyond it, each assembler has its own.
static SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
    let (name, number) = ("[a-z][a-z0-9]{1,5}", "(?:0x[0-9a-f]{1,16}|[0-9])");
    let term = format!(r"(?:{name}(?:\*[1248])?|{number})");
    let memory = format!(r"(?:far )?(?:(?:byte|[dqtoyz]?word) )?\[{term}(?:[+-]{term}){{0,2}}\]");
    let value = format!(r"(?:to |far )?(?:{name}(?::{name})?|-?{number}(?::{number})?)");
    let decoration = r"\{[a-z0-9-]{1,6}\}";
    let operand = format!(
        r"(?:{memory}|{value}|\$[+-]0x[0-9a-f]{{1,4}}|{decoration})(?:{decoration}){{0,2}}"
    );
    let line = format!(
        r"^(16|32|64) ((?:\{{vex\}} )?([a-z][a-z0-9_]{{1,23}})(?: ({operand})(?:, {operand}){{0,5}})?)$"
    );
    Regex::new(&line).expect("it is a pattern")
});

pub fn is_branch(mnemonic: &str) -> bool {
    ["j", "loop", "call", "xbegin"].iter().any(|it| mnemonic.starts_with(it))
}

impl<'a> Line<'a> {
    /// `None` unless it is one instruction, whose bytes do not depend on its place in a batch.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let parts = SYNTAX.captures(str::from_utf8(line).ok()?)?;
        let [bits, text, mnemonic, first] =
            [1, 2, 3, 4].map(|at| parts.get(at).map_or("", |it| it.as_str()));
        let is_absolute =
            first.rsplit(' ').next()?.starts_with(|it: char| it == '-' || it.is_numeric())
                && !first.contains(':');
        let is_placed = match is_branch(mnemonic) {
            true => is_absolute || text.matches('$').count() > usize::from(first.starts_with('$')),
            false => text.contains('$'),
        };
        let is_other =
            mnemonic.starts_with("res") || NO_MNEMONICS.split(' ').any(|it| it == mnemonic);
        (!is_placed && !is_other).then_some(Self { bits: bits.parse().ok()?, text, mnemonic })
    }
}

/// What the assembler makes of each line. `run` takes a source. An error stops an assembler,
/// so it runs again without those lines.
pub fn assemble(
    lines: &[Line],
    run: &mut dyn FnMut(&str) -> Option<Ran>,
) -> Option<Vec<Result<Assembled, String>>> {
    let mut answers = vec![Ok(Assembled::default()); lines.len()];
    loop {
        let left = Vec::from_iter((0..lines.len()).filter(|&at| answers[at].is_ok()));
        if left.is_empty() {
            return Some(answers);
        }
        // Each is preceded by its length. No line can name these labels, which are in upper case.
        let mut source = String::new();
        for &at in &left {
            let Line { bits, text, .. } = lines[at];
            _ = writeln!(source, "[bits {bits}]\ndb E{at}-S{at}\nS{at}: {text}\nE{at}:");
        }
        let (messages, object) = run(&source)?;
        let (mut warnings, mut has_failed) = (vec![Vec::new(); left.len()], false);
        // nasm puts these two levels before the place.
        let messages =
            String::from_iter(messages.lines().map(|line| match line.split_once(": ") {
                Some(("panic" | "fatal", rest)) => {
                    rest.replacen(": ", &format!(": error: {PANIC}"), 1) + "\n"
                }
                _ => format!("{line}\n"),
            }));
        for message in messages.lines().filter_map(|it| it.strip_prefix(SOURCE)?.strip_prefix(':'))
        {
            let Some((Ok(line @ 1..), rest)) =
                message.split_once(": ").map(|it| (it.0.parse::<usize>(), it.1))
            else {
                continue;
            };
            match rest.split_once(": ") {
                Some(("warning", text)) => warnings[(line - 1) / 4].push(text.to_owned()),
                Some(("error", text)) if answers[left[(line - 1) / 4]].is_ok() => {
                    (answers[left[(line - 1) / 4]], has_failed) = (Err(text.to_owned()), true);
                }
                _ => {}
            }
        }
        if has_failed {
            continue;
        }
        let mut rest = object
            .as_deref()
            .unwrap_or_else(|| panic!("the assembler failed on no line: {messages}"));
        for (at, warnings) in left.into_iter().zip(warnings) {
            let bytes;
            (bytes, rest) = rest[1..].split_at(rest[0].into());
            answers[at] = Ok(Assembled { bytes: bytes.to_vec(), warnings });
        }
        return Some(answers);
    }
}

/// Whether an error says that the assembler has no such mnemonic.
pub fn is_unknown(error: &str) -> bool {
    error.contains("instruction expected")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_instruction_is_a_line() {
        assert!(Line::parse(b"16 mov ax, [bx+si-0x10]").is_some());
        for line in [
            "8 nop",
            "64 times 9 nop",
            "64 rep incbin x",
            "64 x: nop",
            "64 %rep 9",
            "64 nop\nnop",
            "64 jmp $$",
            "64 jmp near 5",
            "64 push $",
            "64 push 0x",
            "64 o64",
            "64 add al, 0,",
            "64 resb 9",
            "64 jmp S0",
        ] {
            assert!(Line::parse(line.as_bytes()).is_none(), "{line}");
        }
    }
}
