//! Reads and edits TOML files, keeping what people wrote in them.

use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, Table};

/// Changes a TOML file of the user's, keeping its comments, its line ends and any link to it.
pub fn edit_toml(path: &Path, edit: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
    let mut document = read_manifest(path)?;
    edit(&mut document).with_context(|| format!("cannot change {}", path.display()))?;
    let line_end = if fs_err::read_to_string(path)?.contains("\r\n") { "\r\n" } else { "\n" };
    let text = document.to_string().replace("\r\n", "\n").replace('\n', line_end);
    crate::store::write_atomically(&fs_err::canonicalize(path)?, text.as_bytes())
}

pub fn read_manifest(path: &Path) -> Result<DocumentMut> {
    fs_err::read_to_string(path)?.parse().with_context(|| format!("cannot read {}", path.display()))
}

/// The table at a path of keys, which is made if need be.
pub fn table_at<'a, 'b>(
    manifest: &'a mut DocumentMut,
    path: impl IntoIterator<Item = &'b str>,
) -> &'a mut Item {
    path.into_iter().fold(manifest.as_item_mut(), |item, key| {
        let mut new = Table::new();
        new.set_implicit(true);
        let new =
            if item.is_value() { toml_edit::value(new.into_inline_table()) } else { new.into() };
        item[key].or_insert(new)
    })
}
