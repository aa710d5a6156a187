//! An instruction as it is compared, and how a library's text becomes one.

use std::fmt::{self, Display, Write};

use crate::table::{Entry, IMPLICIT, PREFIX, SILENT, Table};
use crate::token::{self, Token};

/// How one architecture is written.
#[derive(Clone, Copy)]
pub struct Dialect {
    table: &'static Table,
    /// Evens out what no table can, such as the sign of a number.
    tidy: fn(&mut Draft),
}

/// An instruction whose text has been split and respelled.
pub struct Draft<'a> {
    pub input: &'a [u8],
    pub length: usize,
    pub operands: Vec<Token<'a>>,
    /// Whether the library has said what the operands are.
    pub has_operands: bool,
    mnemonic: &'static Entry,
    table: &'static Table,
}

pub struct Instruction {
    pub length: usize,
    mnemonic: &'static Entry,
    operands: Option<String>,
    table: &'static Table,
}

pub type Decode = Box<dyn FnMut(&[u8]) -> Result<Instruction, &'static str>>;

/// One side's buffer.
pub struct Reader {
    dialect: Dialect,
    text: String,
}

/// The first four bytes, little-endian.
pub fn word(input: &[u8]) -> Result<u32, &'static str> {
    input.first_chunk().map(|it| u32::from_le_bytes(*it)).ok_or("too short")
}

impl Dialect {
    pub fn new(table: &'static str, tidy: fn(&mut Draft)) -> Self {
        Self { table: Box::leak(Box::new(Table::parse(table))), tidy }
    }

    /// Whether this list of the table has the name of a library's enum variant, in lower case.
    pub fn lists(self, list: &str, variant: impl fmt::Debug) -> bool {
        self.table.entry(&format!("{variant:?}")).lists & self.table.list(list) != 0
    }

    pub fn reader(self) -> Reader {
        Reader { dialect: self, text: String::new() }
    }

    /// capstone as a side, at address 0.
    pub fn capstone(self, capstone: capstone::CsResult<capstone::Capstone>) -> Decode {
        let (capstone, mut reader) = (capstone.expect("it has the architecture"), self.reader());
        Box::new(move |input| {
            let mut all = capstone.disasm_iter(input, 0).expect("there is memory");
            let first = all.next().ok_or("invalid")?;
            let [mnemonic, operands] =
                [first.mnemonic(), first.op_str()].map(Option::unwrap_or_default);
            reader.text.clear();
            reader.text.extend([mnemonic, " ", operands]);
            Ok(self.read(input, first.len(), &reader.text, |_| {}))
        })
    }

    pub fn read(
        self,
        input: &[u8],
        length: usize,
        text: &str,
        adjust: fn(&mut Draft),
    ) -> Instruction {
        let (Self { table, tidy }, mut operands) = (self, Vec::with_capacity(24));
        token::split(text, &mut operands);
        let mut mnemonic = None;
        operands.retain_mut(|token| {
            let Token::Word(word) = token else { return mnemonic.is_some() };
            let entry = table.entry(word);
            *word = entry.word;
            let is_operand = mnemonic.is_some();
            mnemonic = mnemonic.or((entry.lists & (SILENT | PREFIX) == 0).then_some(entry));
            is_operand && entry.lists & SILENT == 0
        });
        let mnemonic = mnemonic.unwrap_or_else(|| table.entry(""));
        let mut draft = Draft { input, length, operands, has_operands: true, mnemonic, table };
        adjust(&mut draft);
        tidy(&mut draft);
        let is_compared = draft.has_operands && draft.mnemonic.lists & IMPLICIT == 0;
        let operands = is_compared.then(|| token::join(&draft.operands));
        Instruction { length, mnemonic: draft.mnemonic, operands, table }
    }
}

impl Reader {
    pub fn read(&mut self, input: &[u8], length: usize, text: &dyn Display) -> Instruction {
        self.read_with(input, length, text, |_| {})
    }

    /// The same, with a step for what this library alone does.
    pub fn read_with(
        &mut self,
        input: &[u8],
        length: usize,
        text: &dyn Display,
        adjust: fn(&mut Draft),
    ) -> Instruction {
        self.text.clear();
        write!(self.text, "{text}").expect("the library cannot print what it has decoded");
        self.dialect.read(input, length, &self.text, adjust)
    }
}

impl Draft<'_> {
    pub fn mnemonic(&self) -> &'static str {
        self.mnemonic.word
    }

    pub fn rename(&mut self, mnemonic: &str) {
        self.mnemonic = self.table.entry(mnemonic);
    }

    /// Whether this list of the table has its mnemonic.
    pub fn is(&self, list: &str) -> bool {
        self.mnemonic.lists != 0 && self.mnemonic.lists & self.table.list(list) != 0
    }

    /// Drops each run of tokens that is this one, but for its first `kept`.
    pub fn drop_all(&mut self, run: &[Token], kept: usize) {
        while let Some(at) = self.operands.windows(run.len()).position(|it| it == run) {
            self.operands.drain(at + kept..at + run.len());
        }
    }

    pub fn numbers(&mut self) -> impl DoubleEndedIterator<Item = &mut i64> {
        self.operands
            .iter_mut()
            .filter_map(|it| if let Token::Number(it) = it { Some(it) } else { None })
    }
}

impl Instruction {
    pub fn mnemonic(&self) -> &'static str {
        self.mnemonic.word
    }

    /// Whether they are the same but for their lengths.
    pub fn means(&self, other: &Self) -> bool {
        let operands = self.operands.as_ref().zip(other.operands.as_ref());
        match self.mnemonic.word == other.mnemonic.word {
            true => operands.is_none_or(|(ours, theirs)| ours == theirs),
            false => self.mnemonic.aliases.contains(&other.mnemonic.word),
        }
    }

    /// `mnemonics` has spaces between them.
    pub fn is_one_of(&self, mnemonics: &str) -> bool {
        mnemonics.split(' ').any(|it| it == self.mnemonic.word)
    }

    pub fn has_operands(&self) -> bool {
        self.operands.is_some()
    }

    /// Empty where they are not compared.
    pub fn operands(&self) -> &str {
        self.operands.as_deref().unwrap_or_default()
    }

    /// Whether this list of the table has its mnemonic.
    pub fn is(&self, list: &str) -> bool {
        self.mnemonic.lists & self.table.list(list) != 0
    }
}

/// Not transitive, since an alias and a side without operands each equal many.
impl PartialEq for Instruction {
    fn eq(&self, other: &Self) -> bool {
        self.length == other.length && self.means(other)
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operands = self.operands.as_deref().unwrap_or("..");
        write!(f, "{}{}{operands}", self.mnemonic.word, if operands.is_empty() { "" } else { " " })
    }
}

impl fmt::Debug for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Instruction {{ length: {}, text: \"{self}\" }}", self.length)
    }
}
