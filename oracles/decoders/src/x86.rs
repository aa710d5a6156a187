//! x86 in Intel's order of operands.

use crate::Token::{self, Mark, Number, Word};
use crate::{Dialect, Draft};

const TABLE: &str = include_str!("../tables/x86.txt");

pub fn dialect(bits: u32) -> Dialect {
    match bits {
        16 => Dialect::new(TABLE, tidy::<16>),
        32 => Dialect::new(TABLE, tidy::<32>),
        _ => Dialect::new(TABLE, tidy::<64>),
    }
}

/// The legacy and REX prefixes, and what follows them.
pub fn prefixes(input: &[u8], bits: u32) -> (&[u8], &[u8]) {
    let is_prefix = |byte: &u8| match byte {
        0x40..=0x4f => bits == 64,
        _ => matches!(byte, 0x26 | 0x2e | 0x36 | 0x3e | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3),
    };
    input.split_at(input.iter().take_while(|it| is_prefix(it)).count())
}

/// The step for a line of NASM's.
pub fn from_nasm(draft: &mut Draft) {
    if draft.mnemonic() == "xchg"
        && matches!(draft.operands[..], [Word(a @ ("ax" | "eax" | "rax")), _, Word(b)] if a == b)
        && draft.input.last() == Some(&0x90)
    {
        draft.rename("nop");
    }
    // It may leave out those that are usual, or name those that are implied.
    draft.has_operands = !draft.operands.is_empty() && !draft.is("written otherwise");
    for (at, token) in draft.operands.clone().into_iter().enumerate().rev() {
        match (token, draft.operands.get(at + 1)) {
            (Word(word), _) => {
                if let &[b's', b't', digit @ b'0'..=b'7'] = word.as_bytes() {
                    draft.operands.splice(at..=at, [Word("st"), Number((digit - b'0').into())]);
                }
            }
            // Its `$` is the start of the instruction.
            (Mark(b'$'), Some(&Number(offset))) => {
                draft.operands[at + 1] = Number(offset.wrapping_sub(draft.length as i64))
            }
            _ => {}
        }
    }
}

/// The bits of a general register or a size keyword.
pub fn width(word: &str) -> Option<u32> {
    Some(match word.as_bytes() {
        b"byte" | [b'r', b'0'..=b'9', .., b'b'] | [b'a'..=b'd', b'l' | b'h'] => 8,
        b"sil" | b"dil" | b"spl" | b"bpl" => 8,
        b"word" | [b'r', b'0'..=b'9', .., b'w'] | [b'a'..=b'd', b'x'] => 16,
        b"si" | b"di" | b"sp" | b"bp" => 16,
        b"dword" | [b'r', b'0'..=b'9', .., b'd'] | [b'e', _, _] => 32,
        b"qword" | [b'r', b'0'..=b'9', ..] | [b'r', _, b'x' | b'i' | b'p'] => 64,
        _ => return None,
    })
}

fn signed(number: i64, bits: u32) -> i64 {
    number << (64 - bits) >> (64 - bits)
}

fn unsigned(number: i64, bits: u32) -> i64 {
    (number as u64 & u64::MAX >> (64 - bits)) as i64
}

/// Only a negative immediate is wrapped, so one that was not sign-extended still differs.
fn tidy<const BITS: u32>(draft: &mut Draft) {
    let prefixes = prefixes(draft.input, BITS).0;
    let toggled = |prefix: u8, to: u32| if prefixes.contains(&prefix) { to } else { BITS };
    let address = toggled(0x67, if BITS == 32 { 16 } else { 32 });
    let is_wide = BITS == 64 && prefixes.last().is_some_and(|it| it & 0xf8 == 0x48);
    let stack = if is_wide { 64 } else { toggled(0x66, if BITS == 16 { 32 } else { 16 }) };
    let first = if let Some(Word(word)) = draft.operands.first() { width(word) } else { None };
    let (is_branch, mnemonic) = (draft.is("branch"), draft.mnemonic());
    let mut immediate = match mnemonic {
        "push" => stack,
        "enter" | "ret" | "retf" => 16,
        _ if is_branch => {
            if BITS == 64 {
                64
            } else {
                stack
            }
        }
        _ if draft.is("extended") => first.unwrap_or(BITS),
        _ => 8,
    };
    let (mut tokens, mut last, mut is_inside) = (Vec::with_capacity(24), Vec::new(), false);
    let mut rest = &draft.operands[..];
    while let [token, ..] = *rest {
        let mut taken = 1;
        match *rest {
            [Word("byte" | "word" | "dword" | "qword"), ..] => {}
            // The libraries differ in when they name a segment that is the default or is ignored.
            [Word("es" | "cs" | "ss" | "ds"), Mark(b':'), ..] | [Mark(b'*'), Number(1), ..] => {
                taken = 2
            }
            [Word("riz" | "eiz"), Mark(b'*'), Number(_), ..] => taken = 3,
            [Word("riz" | "eiz"), ..] => {}
            [Mark(b']'), ..] if tokens.last() == Some(&Mark(b'[')) => {
                tokens.extend([Number(0), token]);
                is_inside = false;
            }
            [Word("st"), Number(index), ..] => {
                tokens.extend((index != 0).then_some([token, Number(index)]).into_iter().flatten());
                taken = 2;
            }
            [Word("rn" | "rd" | "ru" | "rz" | "sae"), ..] => last.push(token),
            [Mark(b'-'), ..] => {}
            [Mark(b':'), Number(_), ..] => tokens.push(Mark(b',')),
            [Mark(b'*'), scale, ..] => {
                tokens.extend([token, scale]);
                taken = 2;
            }
            [Mark(b'$'), Number(offset), ..] => {
                tokens.push(Number(unsigned(offset.wrapping_add(draft.length as i64), immediate)));
                taken = 2;
            }
            [Number(offset), ..] if is_inside => {
                let offset = signed(offset, address);
                tokens.extend(
                    (offset != 0 || tokens.last() == Some(&Mark(b'['))).then_some(Number(offset)),
                );
            }
            [Number(number), ..] => {
                tokens.push(Number(if number < 0 || is_branch {
                    unsigned(number, immediate)
                } else {
                    number
                }));
                immediate = if mnemonic == "enter" { 8 } else { immediate };
            }
            _ => {
                is_inside = token == Mark(b'[') || is_inside && token != Mark(b']');
                tokens.push(token);
            }
        }
        rest = &rest[taken..];
    }
    match tokens[..] {
        [.., Mark(b','), Word("xmm0")]
            if draft.is("with xmm0")
                && tokens.iter().filter(|it| **it == Mark(b',')).count() == 2 =>
        {
            _ = tokens.pop()
        }
        [.., Mark(b']')] if draft.is("shift") => tokens.extend([Mark(b','), Number(1)]),
        // The other register is named for the bits that count, or for the operand size.
        [Word("es" | "cs" | "ss" | "ds" | "fs" | "gs"), Mark(b','), Word(_)] => tokens.truncate(1),
        [Word(_), Mark(b','), Word("es" | "cs" | "ss" | "ds" | "fs" | "gs")] => {
            _ = tokens.remove(0)
        }
        _ => {}
    }
    if let Some(comma) =
        tokens.iter().position(|it| *it == Mark(b',')).filter(|_| draft.is("commutative"))
        && tokens[..comma] > tokens[comma + 1..]
    {
        tokens = [&tokens[comma + 1..], &[Mark(b',')], &tokens[..comma]].concat();
    }
    draft.operands = tokens;
    draft.operands.extend(last.into_iter().flat_map(|it: Token| [Mark(b','), it]));
}
