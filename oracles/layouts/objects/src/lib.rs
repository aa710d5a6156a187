//! An object file as its readers are compared: tables of rows, each a name and some numbers.

use std::fmt;

use dissent::{Answers, Bytes, Oracle, Partial};

/// The name of a kind of row and of each of its numbers, with spaces between.
pub type Kind = &'static str;

#[derive(PartialEq)]
pub struct Row {
    kind: Kind,
    name: Option<Partial<Box<[u8]>>>,
    numbers: Box<[u64]>,
}

/// Unknown where the reader refuses this table.
pub type Table = Partial<Vec<Row>>;

#[derive(Debug, PartialEq)]
pub struct File {
    pub headers: Vec<Row>,
    pub sections: Table,
    pub symbols: Vec<Table>,
    pub relocations: Vec<Table>,
}

/// A row. Its name, if it has one, is an `Option` that is `None` where the reader refuses it.
#[macro_export]
macro_rules! row {
    ($kind:expr, $name:expr; $($number:expr),*) => {
        $crate::Row::new($kind, Some($name.as_ref().map(|it| it.as_ref())), &[$(i128::from($number) as u64),*])
    };
    ($kind:expr; $($number:expr),*) => { $crate::Row::new($kind, None, &[$(i128::from($number) as u64),*]) };
}

impl Row {
    pub fn new(kind: Kind, name: Option<Option<&[u8]>>, numbers: &[u64]) -> Self {
        Self { kind, name: name.map(|it| Partial(it.map(Box::from))), numbers: numbers.into() }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind == kind
    }

    pub fn get(&self, field: &str) -> Option<u64> {
        Some(self.numbers[self.kind.split(' ').skip(1).position(|it| it == field)?])
    }
}

/// A number whose width depends on the file.
pub fn word(word: impl Into<u64>) -> u64 {
    word.into()
}

/// Unknown if the rows or any one of them is.
pub fn table(rows: Option<impl IntoIterator<Item: Into<Option<Row>>>>) -> Table {
    Partial(rows.and_then(|rows| rows.into_iter().map(Into::into).collect()))
}

impl File {
    /// The rows of the sections, if they are known.
    pub fn sections(&self) -> &[Row] {
        self.sections.0.as_deref().unwrap_or_default()
    }

    /// The rows of one table of symbols, if it is there and known.
    pub fn symbols(&self, table: usize) -> Option<&[Row]> {
        self.symbols.get(table)?.0.as_deref()
    }
}

impl fmt::Debug for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words = self.kind.split(' ');
        let mut row = f.debug_struct(words.next().unwrap_or_default());
        if let Some(Partial(name)) = &self.name {
            row.field("name", &Partial(name.as_ref().map(|it| it.escape_ascii().to_string())));
        }
        words.zip(&self.numbers).for_each(|(field, number)| _ = row.field(field, number));
        row.finish()
    }
}

/// No format says which damage a reader must refuse, and each checks other things before it answers.
/// So a file counts only where it is read, and a sweep of sound ones must give these rules no hit.
pub fn allow_refusals(oracle: Oracle<Bytes, File>, sides: &[&'static str]) -> Oracle<Bytes, File> {
    sides.iter().fold(oracle.any_error_agrees(), |oracle, &side| {
        let refuses = move |_: &[u8], all: &Answers<File>| all.value(side).is_none();
        oracle.known_when(&format!("{side}_refuses"), "the file is damaged", side, refuses)
    })
}
