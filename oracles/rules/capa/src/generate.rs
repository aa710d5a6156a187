//! Writes a case from arbitrary bytes. Rules and listings share few words, so that they often match.

use std::fmt::Write;

use dissent::arbitrary::{Result, Unstructured};

/// A scope, the word of its lines in a listing, and the features that it adds to those of the scopes in it.
type Scope = (&'static str, &'static str, &'static [&'static str]);

/// Each feature is as a listing has it.
const STATIC: &[Scope] = &[
    (
        "instruction",
        "insn",
        &[
            "api(A)",
            "api(B)",
            "number(1)",
            "number(8)",
            "number(-1)",
            "number(0xFFFFFFFF)",
            "string(ab)",
            "string(xABy)",
            "bytes(90)",
            "bytes(90909090)",
            "bytes(9090909001)",
            "offset(4)",
            "mnemonic(mov)",
            "operand[0].number(1)",
            "operand[1].offset(4)",
            "characteristic(nzxor)",
            "class(C)",
            "namespace(N)",
            "property/read(C::P)",
            "property/write(C::P)",
            "string(00021401-0000-0000-C000-000000000046)",
        ],
    ),
    ("basic block", "bb", &["characteristic(tight loop)", "characteristic(stack string)"]),
    ("function", "func", &["characteristic(loop)", "characteristic(calls from)"]),
    FILE,
];
const DYNAMIC: &[Scope] = &[
    ("call", "call", &["api(A)", "api(B)", "number(1)", "number(8)", "string(ab)", "string(xABy)"]),
    ("span of calls", "", &[]),
    ("thread", "thread", &[]),
    ("process", "proc", &[]),
    FILE,
];
/// It has none of the other scopes' features.
const FILE: Scope = (
    "file",
    "file",
    &[
        "import(k.A)",
        "export(B)",
        "section(.text)",
        "function-name(f)",
        "string(ab)",
        "characteristic(embedded pe)",
    ],
);
const GLOBAL: &[&str] = &["os(windows)", "os(linux)", "os(any)", "arch(i386)", "format(pe)"];
/// What only a rule can say. Each is of the instruction's scope, and the first four are of all.
const PATTERNS: &[&str] = &[
    "string(/a.?b/)",
    "string(/^AB/i)",
    "substring(b)",
    "substring(ab)",
    "api(k.A)",
    "number(010)",
    "number(1 = one)",
    "property(C::P)",
    "com/class(ShellLink)",
];
const COUNTS: &[&str] = &["1", "2", "1 or more", "2 or more", "(1, 2)"];
/// capa takes these only beside something that must be there.
const COUNTS_FROM_ZERO: &[&str] = &["0", "1 or fewer", "(0, 2)"];
const NAMESPACES: &[&str] = &["n", "n/a", "n/b"];
const MAX_DEPTH: usize = 3;

struct Writer<'a, 'b> {
    choices: &'a mut Unstructured<'b>,
    text: String,
    scopes: &'static [Scope],
    /// What `match` can name: the earlier rules and their namespaces.
    earlier: Vec<String>,
    /// The features that the rules have named, which the listing favours.
    named: Vec<&'static str>,
    /// The last address or id.
    counter: u64,
}

pub fn case(choices: &mut Unstructured) -> Result<String> {
    let scopes = *choices.choose(&[STATIC, DYNAMIC])?;
    let text = "- name: generated\n  rules:\n".to_owned();
    let mut writer =
        Writer { choices, text, scopes, earlier: Vec::new(), named: Vec::new(), counter: 0 };
    while writer.earlier.is_empty() || writer.more()? {
        writer.rule()?;
    }
    if scopes == DYNAMIC && writer.more()? {
        _ = writeln!(
            writer.text,
            "  options:\n    span size: {}",
            writer.choices.int_in_range(1..=3)?
        );
    }
    writer.text += "  features: |\n";
    writer.node(scopes.len() - 2, 4)?;
    while writer.more()? {
        match writer.choices.int_in_range(0..=2)? {
            0 => writer.node(scopes.len() - 2, 4)?,
            1 => {
                _ = writeln!(writer.text, "    global: global: {}", writer.choices.choose(GLOBAL)?)
            }
            _ => writer.features(FILE, "    file: 0x1")?,
        }
    }
    Ok(writer.text)
}

impl Writer<'_, '_> {
    /// Spent bytes say no, so that shorter ones give a smaller case.
    fn more(&mut self) -> Result<bool> {
        Ok(self.text.len() < 2000 && self.choices.arbitrary()?)
    }

    fn line(&mut self, depth: usize, text: &str) {
        _ = writeln!(self.text, "{:1$}- {text}", "", 8 + depth * 2);
    }

    fn rule(&mut self) -> Result<()> {
        let (name, scope) =
            (format!("r{}", self.earlier.len()), self.choices.choose_index(self.scopes.len())?);
        let flavour = if self.scopes == STATIC { "static" } else { "dynamic" };
        // A namespace that a rule has named takes no more rules, since those could lead back to it.
        let is_open = !self.text.contains("match: n") && !self.text.contains("match(n");
        let namespace =
            (is_open && self.more()?).then(|| self.choices.choose(NAMESPACES)).transpose()?;
        _ = writeln!(
            self.text,
            "    - name: {name}\n      scopes: {{{flavour}: {}}}",
            self.scopes[scope].0
        );
        self.text.extend(namespace.map(|it| format!("      namespace: {it}\n")));
        self.text += "      features:\n";
        let earlier = self.earlier.clone();
        self.earlier.retain(|it| namespace.is_none() || it.starts_with('r'));
        self.statement(scope, 0, false)?;
        self.earlier = earlier;
        self.earlier.extend([name].into_iter().chain(namespace.map(|it| it.to_string())));
        Ok(())
    }

    fn feature(&mut self, scope: usize) -> Result<(&'static str, String)> {
        let is_file = self.scopes[scope] == FILE;
        let own = &self.scopes[if is_file { scope } else { 0 }..=scope];
        let own = Vec::from_iter(own.iter().flat_map(|it| it.2).copied());
        let patterns = &PATTERNS[..if is_file {
            4
        } else if self.scopes == DYNAMIC {
            7
        } else {
            9
        }];
        let feature = match self.choices.int_in_range(0..=7)? {
            7 => *self.choices.choose(GLOBAL)?,
            6 => *self.choices.choose(patterns)?,
            4 | 5 if !self.earlier.is_empty() => {
                return Ok(("match", self.choices.choose(&self.earlier)?.clone()));
            }
            _ => *self.choices.choose(&own)?,
        };
        self.named.push(feature);
        let (kind, value) = feature[..feature.len() - 1].split_once('(').expect("it has a value");
        Ok((kind, value.to_owned()))
    }

    /// One that `may_be_empty` can hold where no feature is.
    fn statement(&mut self, scope: usize, depth: usize, may_be_empty: bool) -> Result<()> {
        let last = if depth >= MAX_DEPTH {
            2
        } else if may_be_empty {
            10
        } else {
            7
        };
        let (head, inner) = match self.choices.int_in_range(0..=last)? {
            choice @ (2 | 8) => {
                let counted = match self.feature(scope)? {
                    ("com/class" | "property/read" | "property/write", _) => {
                        "basic blocks".to_owned()
                    }
                    _ if self.scopes[scope].0 == "function" && self.more()? => {
                        "basic blocks".to_owned()
                    }
                    (kind, value) => format!("{kind}({value})"),
                };
                let count =
                    self.choices.choose(if choice == 2 { COUNTS } else { COUNTS_FROM_ZERO })?;
                self.line(depth, &format!("count({counted}): {count}"));
                return Ok(());
            }
            3 | 4 => ("and", scope),
            5 => ("or", scope),
            6 => (*self.choices.choose(&["2 or more", "1 or more"])?, scope),
            7 if depth > 0 && scope > 0 => {
                let inner = self.choices.choose_index(scope)?;
                (self.scopes[inner].0, inner)
            }
            9 => ("not", scope),
            10 => ("optional", scope),
            _ => {
                let (kind, value) = self.feature(scope)?;
                let quote = if kind == "bytes" { "\"" } else { "" };
                self.line(depth, &format!("{kind}: {quote}{value}{quote}"));
                return Ok(());
            }
        };
        self.line(depth, &format!("{head}:"));
        self.statement(inner, depth + 1, false)?;
        while inner == scope && head != "not" && self.more()? {
            self.statement(scope, depth + 1, head == "and")?;
        }
        Ok(())
    }

    fn features(&mut self, scope: Scope, start: &str) -> Result<()> {
        let mut all =
            Vec::from_iter(self.named.iter().rev().copied().filter(|it| scope.2.contains(it)));
        all = [all.repeat(8), scope.2.to_vec()].concat();
        for _ in 0..if all.is_empty() { 0 } else { self.choices.int_in_range(0..=3)? } {
            _ = writeln!(self.text, "{start}: {}", self.choices.choose(&all)?);
        }
        Ok(())
    }

    fn node(&mut self, scope: usize, indent: usize) -> Result<()> {
        let (_, word, _) = self.scopes[scope];
        if word.is_empty() {
            return self.node(scope - 1, indent);
        }
        self.counter += 1;
        let start = match word {
            "proc" => format!("{:indent$}proc: a.exe (pid={})", "", self.counter),
            "thread" | "call" => format!("{:indent$}{word}: {}", "", self.counter),
            _ => format!("{:indent$}{word}: {:#x}", "", self.counter * 16),
        };
        _ = writeln!(self.text, "{start}{}", if word == "bb" { ": basic block" } else { "" });
        self.features(self.scopes[scope], &start)?;
        let mut is_first = true;
        while scope > 0 && (std::mem::take(&mut is_first) || self.more()?) {
            self.node(scope - 1, indent + 1)?;
        }
        Ok(())
    }
}
