//! Parses SQLite statements and prints them again.

use sqlite3_parser::{Bump, FallibleIterator};
use sqlparser::dialect::SQLiteDialect;

pub fn sqlparser(input: &str) -> Option<Vec<String>> {
    let statements = sqlparser::parser::Parser::parse_sql(&SQLiteDialect {}, input).ok()?;
    Some(statements.iter().map(ToString::to_string).collect())
}

pub fn sqlite3_parser(input: &str) -> Option<Vec<String>> {
    let arena = Bump::new();
    let parser = sqlite3_parser::lexer::sql::Parser::new(&arena, input.as_bytes());
    parser.map(|command| Ok(command.to_string())).collect().ok()
}
