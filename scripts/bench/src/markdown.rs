//! Lays out a table with its notes as Markdown.

/// Each row starts with its subject, which has no entry in `titles`.
pub fn table(titles: &[&str], rows: &[Vec<String>], notes: &[impl AsRef<str>]) -> String {
    let mut text = format!("| subject | {} |\n", titles.join(" | "));
    text += &format!("|---|{}\n", "--:|".repeat(titles.len()));
    text.extend(rows.iter().map(|row| format!("| {} |\n", row.join(" | "))));
    text += "\n";
    text.extend(notes.iter().map(|note| format!("- {}\n", note.as_ref())));
    text
}

/// A table under a heading, ready for another to follow.
pub fn section(
    heading: &str,
    titles: &[&str],
    rows: &[Vec<String>],
    notes: &[impl AsRef<str>],
) -> String {
    format!("### {heading}\n\n{}\n\n", table(titles, rows, notes).trim_end())
}
