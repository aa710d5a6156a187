//! Many instructions in one run of nasm or yasm.

use std::fmt::Write;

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

/// Words that would reach other lines of a batch, or files, or take long.
const DIRECTIVES: &str = "absolute align alignb at bits common cpu db dd debug default do dq dt dup dw dy dz ddq \
    dollarhex endstruc equ extern float gprefix global gpostfix gsuffix iend incbin istruc list lpostfix lprefix lsuffix \
    org osabi postfix pragma prefix required sectalign section segment static struc suffix times use16 use32 use64 warning";

pub fn is_branch(mnemonic: &str) -> bool {
    ["j", "loop", "call", "xbegin"].iter().any(|it| mnemonic.starts_with(it))
}

/// Whether its bytes do not depend on its place in a batch.
fn is_anywhere_the_same(mnemonic: &str, text: &str) -> bool {
    let target = text.split([' ', ',']).filter(|it| !it.is_empty()).nth(1).unwrap_or_default();
    let offset = target.strip_prefix("$+0x").or(target.strip_prefix("$-0x"));
    match offset {
        _ if !is_branch(mnemonic) => !text.contains('$'),
        Some(offset) => u16::from_str_radix(offset, 16).is_ok() && text.matches('$').count() == 1,
        None => {
            !text.contains('$')
                && (text.contains(['[', ':'])
                    || text.split(' ').all(|it| it.starts_with(char::is_alphabetic)))
        }
    }
}

impl<'a> Line<'a> {
    /// `None` unless it can be nothing but one instruction.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let (bits, text) = str::from_utf8(line).ok()?.split_once(' ')?;
        let is_plain = |it: u8| {
            it.is_ascii_lowercase() || it.is_ascii_digit() || b" ,+-*[]{}:$_".contains(&it)
        };
        let is_directive = |word: &str| {
            word.starts_with("res")
                || word.starts_with('_')
                || DIRECTIVES.split(' ').any(|it| it == word)
        };
        let mnemonic = text.strip_prefix(VEX).unwrap_or(text).split(' ').next()?;
        let mut words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        // The assemblers differ in what other forms of number they take.
        let is_number = |word: &str| match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).is_ok(),
            None => word.trim_start_matches("1to").parse::<u64>().is_ok(),
        };
        let is_one = text.len() <= 120
            && text.bytes().all(is_plain)
            && is_anywhere_the_same(mnemonic, text)
            && words.clone().all(|it| !it.starts_with(char::is_numeric) || is_number(it))
            && mnemonic.starts_with(|it: char| it.is_ascii_lowercase())
            && mnemonic.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
            && !words.any(is_directive);
        let bits = ["16", "32", "64"].contains(&bits).then(|| bits.parse().ok())??;
        is_one.then_some(Self { bits, text, mnemonic })
    }
}

/// What the assembler makes of each line. `run` takes a source. An error stops an assembler, so it runs again without those lines.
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
        assert!(Line::parse(b"16 mov ax, [es:bx+si-0x10]").is_some());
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
            "64 resb 9",
            "64 jmp S0",
        ] {
            assert!(Line::parse(line.as_bytes()).is_none(), "{line}");
        }
    }
}
