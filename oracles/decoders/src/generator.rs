//! Makes x86 instructions from a table in the format of NASM's `insns.xda`.
//!
//! A line of it is `MNEMONIC OPERANDS [ENCODING] FLAGS`. The assembler chooses the encoding, and
//! says which modes allow it.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::assembler::{self, VEX};

pub const MODES: [u32; 3] = [16, 32, 64];

const CONDITIONS: &str =
    "o no b c nae ae nb nc e z ne nz be na a nbe s ns p pe np po l nge ge nl le ng g nle";

/// Each mnemonic's templates.
pub struct Table(pub BTreeMap<String, Vec<Template>>);

#[derive(Clone, PartialEq)]
pub struct Template {
    operands: String,
    /// Its VEX form came after the EVEX one, and has to be asked for.
    is_late_vex: bool,
    /// Few assemblers have it.
    is_apx: bool,
    /// It is another way to write some other template.
    is_variant: bool,
}

/// A family of conditions, or the name itself.
fn members(name: &str) -> Vec<String> {
    let conditions = CONDITIONS.split(' ');
    let (mark, conditions) = match name {
        // These take true and false in place of parity.
        _ if name.contains("scc") => {
            ("scc", conditions.filter(|it| !it.contains('p')).chain(["t", "f"]).collect())
        }
        _ if name.contains("cc") => ("cc", conditions.collect()),
        _ => (name, vec![name]),
    };
    Vec::from_iter(conditions.iter().map(|it| name.replace(mark, it).to_lowercase()))
}

impl Table {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut all = BTreeMap::<_, Vec<Template>>::new();
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            match Vec::from_iter(line.split(';').next().unwrap_or_default().split_whitespace())[..]
            {
                [] => {}
                [.., flags] if flags.split(',').any(|it| it == "PSEUDO") => {}
                [name, operands, .., flags] => {
                    let [is_late_vex, is_apx, is_variant] =
                        ["LATEVEX", "APX", "ND"].map(|flag| flags.split(',').any(|it| it == flag));
                    let template =
                        Template { operands: operands.to_owned(), is_late_vex, is_apx, is_variant };
                    for name in members(name) {
                        let templates = all.entry(name).or_default();
                        templates
                            .extend((!templates.contains(&template)).then(|| template.clone()));
                    }
                }
                _ => {
                    return Err(format!(
                        "line {number} is not `MNEMONIC OPERANDS [ENCODING] FLAGS`"
                    ));
                }
            }
        }
        if all.is_empty() { Err("it has no instruction".to_owned()) } else { Ok(Self(all)) }
    }

    /// Lines for one mnemonic, which depend on nothing but its own templates and the arguments.
    pub fn lines(
        &self,
        mnemonic: &str,
        seed: u64,
        templates: usize,
        instances: usize,
    ) -> Vec<String> {
        let mut rng = Rng::with_seed(
            mnemonic.bytes().fold(seed, |seed, it| Rng::with_seed(seed ^ u64::from(it)).u64(..)),
        );
        let mut supported =
            Vec::from_iter(self.0[mnemonic].iter().filter(|it| unsupported(it).next().is_none()));
        rng.shuffle(&mut supported);
        supported.sort_by_key(|it| (it.is_apx, it.is_variant));
        let mut lines = Vec::new();
        for (template, index) in supported
            .into_iter()
            .take(templates)
            .flat_map(|it| (0..instances).map(move |index| (it, index)))
        {
            let seed = rng.u64(..);
            for line in MODES
                .into_iter()
                .filter_map(|bits| instance(mnemonic, template, bits, index % 2 == 1, seed))
            {
                lines.extend((!lines.contains(&line)).then_some(line));
            }
        }
        lines
    }
}

/// The operands of a template that no instance can be made of.
pub fn unsupported(template: &Template) -> impl Iterator<Item = &str> {
    template.operands.split(',').filter(|it| {
        Maker { bits: 64, is_decorated: true, rng: Rng::with_seed(0) }.operand(it).is_none()
    })
}

/// A line `BITS INSTRUCTION`. Where an operand leaves a choice, it is one that the mode has. One that
/// `is_decorated` has the masks, broadcasts and roundings that it can.
pub fn instance(
    mnemonic: &str,
    template: &Template,
    bits: u32,
    is_decorated: bool,
    seed: u64,
) -> Option<String> {
    let mut maker = Maker { bits, is_decorated, rng: Rng::with_seed(seed) };
    let prefix = if template.is_late_vex { VEX } else { "" };
    let is_target = |it: &str| {
        assembler::is_branch(mnemonic) && it.starts_with("imm") && !it.contains([':', '|'])
    };
    let operands = template
        .operands
        .split(',')
        .map(|it| maker.operand(if is_target(it) { "imm|short" } else { it }));
    let operands: Option<Vec<_>> = operands.collect();
    let operands = Vec::from_iter(operands?.into_iter().filter(|it| !it.is_empty())).join(", ");
    Some(format!("{bits} {prefix}{mnemonic} {operands}").trim_end().to_owned())
}

struct Maker {
    bits: u32,
    is_decorated: bool,
    rng: Rng,
}

fn keyword(size: &str) -> Option<&'static str> {
    Some(match size {
        "" => "",
        "8" => "byte ",
        "16" => "word ",
        "32" => "dword ",
        "64" => "qword ",
        "80" => "tword ",
        "128" => "oword ",
        "256" => "yword ",
        "512" => "zword ",
        _ => return None,
    })
}

impl Maker {
    fn pick<'a>(&mut self, words: &'a str) -> &'a str {
        self.rng.choice(Vec::from_iter(words.split(' '))).expect("there is one")
    }

    fn general(&mut self, size: &str) -> Option<String> {
        let number = self.rng.u32(..if self.bits == 64 { 16 } else { 8 });
        let name = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"][number as usize % 8];
        Some(match (size, number) {
            ("8", 8..) => format!("r{number}b"),
            ("16", 8..) => format!("r{number}w"),
            ("32", 8..) => format!("r{number}d"),
            ("64", 8..) => format!("r{number}"),
            ("8", 4..) if self.bits == 64 => format!("{name}l"),
            ("8", _) => {
                ["al", "cl", "dl", "bl", "ah", "ch", "dh", "bh"][number as usize].to_owned()
            }
            ("16", _) => name.to_owned(),
            ("32", _) => format!("e{name}"),
            ("64", _) => format!("r{name}"),
            _ => return None,
        })
    }

    fn vector(&mut self, kind: &str) -> String {
        format!("{kind}{}", self.rng.u32(..if self.bits == 64 { 16 } else { 8 }))
    }

    /// With a vector's name as `vectors`, that is the index.
    fn address(&mut self, vectors: Option<&str>) -> String {
        // Each side of the limit of one byte, with and without a scaled one.
        let offset = self.pick("+0x0 +0x1 +0x7f +0x80 -0x80 -0x81 +0x40 +0x2000 -0x1234");
        if self.bits == 16 && vectors.is_none() && self.rng.u8(..4) > 0 {
            return format!("[{}{offset}]", self.pick("bx bp si di bx+si bx+di bp+si bp+di"));
        }
        let size = if self.bits == 64 && self.rng.u8(..8) > 0 { "64" } else { "32" };
        let [base, index] = [(); 2].map(|()| self.general(size).expect("it is a size"));
        let index = vectors.map_or(index.replace("sp", "si"), |kind| self.vector(kind));
        match self.rng.u8(if vectors.is_some() { 2..4 } else { 0..6 }) {
            0 => format!("[{base}]"),
            1 => format!("[{base}{offset}]"),
            2 => format!("[{base}+{index}*{}]", self.pick("1 2 4 8")),
            3 => format!("[{base}+{index}*{}{offset}]", self.pick("1 2 4 8")),
            // A smaller scale would be split into a base and an index.
            4 => format!("[{index}*{}{offset}]", self.pick("4 8")),
            _ => "[0x1234]".to_owned(),
        }
    }

    fn memory(&mut self, size: &str) -> Option<String> {
        Some(format!("{}{}", keyword(size)?, self.address(None)))
    }

    fn register(&mut self, kind: &str) -> Option<String> {
        Some(match kind {
            "xmm" | "ymm" | "zmm" => self.vector(kind),
            "mmx" => format!("mm{}", self.rng.u8(..8)),
            "k" | "tmm" => format!("{kind}{}", self.rng.u8(..8)),
            "bnd" => format!("bnd{}", self.rng.u8(..4)),
            "fpu" => format!("st{}", self.rng.u8(1..8)),
            _ => return None,
        })
    }

    fn plain(&mut self, token: &str) -> Option<String> {
        let (name, size) =
            token.split_at(token.find(|it: char| it.is_ascii_digit()).unwrap_or(token.len()));
        let edges = |size: &str| match size {
            "" | "8" => Some("0x0 0x1 0x5 0x7f"),
            "16" => Some("0x80 0xff 0x100 0x7fff"),
            "32" => Some("0x80 0x8000 0x10000 0x7fffffff"),
            "64" => Some("0x100000000 0x123456789abcdef0"),
            _ => None,
        };
        Some(match name {
            "void" => String::new(),
            "unity" => "1".to_owned(),
            "fpu" => "st0".to_owned(),
            "xmm" => token.to_owned(),
            "reg" => self
                .general(size.trim_end_matches("na"))?
                .replace("eax", if size == "32na" { "ecx" } else { "eax" }),
            "reg_sreg" => self.pick("es ss ds fs gs").to_owned(),
            "reg_creg" => self.pick("cr0 cr2 cr3 cr4").to_owned(),
            "reg_dreg" => self.pick("dr0 dr1 dr6 dr7").to_owned(),
            "reg_treg" => self.pick("tr3 tr6 tr7").to_owned(),
            "mem_offs" => "[0x1234]".to_owned(),
            "mem" if self.is_decorated => self.memory(size)?,
            "mem" => self.address(None),
            "xmem" | "ymem" | "zmem" => self.address(Some(&format!("{}mm", &name[..1]))),
            "rm_sel" => self.plain("rm16")?,
            "rm" if self.rng.bool() => self.general(size)?,
            "rm" => self.memory(size)?,
            "imm" | "imm_known" => self.pick(edges(size)?).to_owned(),
            "sbyteword" | "sbytedword" => self.pick("0x7f -0x1 -0x80").to_owned(),
            "sdword" => self.pick("0x80 0x7fffffff -0x81 -0x80000000").to_owned(),
            "udword" => "0x80000000".to_owned(),
            _ => {
                match (name.strip_prefix("reg_"), name.strip_suffix("reg"), name.strip_suffix("rm"))
                {
                    (Some(register), ..) => register.to_owned(),
                    (_, Some(kind), _) => self.register(kind)?,
                    (.., Some(kind)) if self.rng.bool() => self.register(kind)?,
                    (.., Some(_)) => self.plain(&format!("mem{size}"))?,
                    _ => return None,
                }
            }
        })
    }

    /// Empty for one that is left out.
    fn operand(&mut self, token: &str) -> Option<String> {
        // A `?` marks a destination that only APX has, and a `*` a source that may be left out.
        if token.ends_with('?') {
            return Some(String::new());
        }
        let mut parts = token.trim_end_matches('*').split('|');
        let (first, marks) = (parts.next()?, Vec::from_iter(parts));
        let has = |mark: &str| marks.contains(&mark);
        if let Some((left, right)) = first.split_once(':') {
            return Some(format!("{}:{}", self.plain(left)?, self.plain(right)?));
        }
        if first.contains("imm") && (has("near") || has("short")) && !has("abs") {
            return Some(
                self.pick(if has("short") { "$+0x10 $-0x70" } else { "$+0x200 $-0x1000" })
                    .to_owned(),
            );
        }
        let mut text = self.plain(first)?;
        let (is_memory, is_decorated) = (text.contains('['), self.is_decorated);
        for &mark in &marks {
            match mark {
                "far" | "to" => text.insert_str(0, &format!("{mark} ")),
                // A gather needs its mask.
                "mask" if is_decorated || !has("z") => {
                    text += &format!("{{k{}}}", self.rng.u8(1..8))
                }
                "z" if is_decorated && !is_memory => text += "{z}",
                "er" if is_decorated && !is_memory => {
                    text += &format!(", {{{}-sae}}", self.pick("rn rd ru rz"))
                }
                "sae" if is_decorated && !is_memory => text += ", {sae}",
                "b16" | "b32" | "b64" if is_decorated && is_memory => {
                    let whole: u32 = first.trim_start_matches(char::is_alphabetic).parse().ok()?;
                    let count = whole / mark[1..].parse::<u32>().ok()?;
                    text = format!("{}{}{{1to{count}}}", keyword(&mark[1..])?, self.address(None));
                }
                "rs2" | "rs4" => text = format!("{}4", text.trim_end_matches(char::is_numeric)),
                "mask" | "z" | "er" | "sae" | "b16" | "b32" | "b64" | "near" => {}
                _ => return None,
            }
        }
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assembler::Line;

    const OWN: &str = include_str!("../tables/insns.xda");

    #[test]
    fn a_mnemonics_lines_depend_on_no_other_and_are_in_every_mode() {
        let (whole, alone) = (
            Table::parse(OWN).unwrap(),
            Vec::from_iter(OWN.lines().filter(|it| it.starts_with("IMUL "))),
        );
        let lines = whole.lines("imul", 7, 4, 2);
        assert_eq!(lines, Table::parse(&alone.join("\r\n")).unwrap().lines("imul", 7, 4, 2));
        assert_ne!(lines, whole.lines("imul", 8, 4, 2));
        for mnemonic in whole.0.keys() {
            let lines = whole.lines(mnemonic, 0, 9, 3);
            let modes =
                Vec::from_iter(lines.iter().map(|it| Line::parse(it.as_bytes()).unwrap().bits));
            assert!(MODES.iter().all(|it| modes.contains(it)), "{mnemonic}");
            assert!(
                lines
                    .iter()
                    .all(|it| it.starts_with("64") || !it.contains("r8d") && !it.contains("mm9"))
            );
        }
    }

    #[test]
    fn families_are_expanded_and_mistakes_are_named() {
        let table =
            Table::parse("SETccZU reg8 [m: 0f] APX\nCCMPscc spec4,rm8,imm|odd [m: 80] APX ; why")
                .unwrap();
        assert_eq!(
            ["setpezu", "ccmpt", "ccmpp"].map(|it| table.0.contains_key(it)),
            [true, true, false]
        );
        assert_eq!(Vec::from_iter(unsupported(&table.0["ccmpt"][0])), ["spec4", "imm|odd"]);
        assert!(Table::parse("\nNOP").is_err_and(|it| it.contains("line 2")));
    }
}
