//! The working corpus: the union of immutable packs, `corpus/HASH.pack`, each of many inputs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use dissent::internal::files_if_any;
use dissent::internal::protocol::Blob;

use super::{Store, content_name, pack, remove_if_present, write_atomically};

/// The working corpus as it was at one moment.
pub struct Snapshot {
    /// Distinct, and shortest first.
    pub inputs: Vec<Vec<u8>>,
    pub packs: Vec<PathBuf>,
}

impl Store {
    pub fn corpus(&self) -> Result<Snapshot> {
        let _lock = self.dir.exists().then(|| self.lock()).transpose()?;
        let mut packs = files_if_any(&self.dir.join("corpus"))?;
        packs.retain(|file| file.extension().is_some_and(|extension| extension == "pack"));
        let mut inputs = BTreeSet::new();
        for pack in &packs {
            let context =
                || format!("cannot open {}; move it away to go on without it", pack.display());
            inputs.extend(read(pack).with_context(context)?.into_iter().map(|it| (it.len(), it)));
        }
        Ok(Snapshot { inputs: inputs.into_iter().map(|(_, it)| it.into_vec()).collect(), packs })
    }

    /// Adds a pack of these inputs and then removes the packs that it stands for.
    pub fn add_pack<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a Vec<u8>>,
        replaces: &[PathBuf],
    ) -> Result<PathBuf> {
        let inputs: Vec<Blob> = inputs.into_iter().map(|input| input.clone().into()).collect();
        let content = pack::encode(&inputs)?;
        let path = self.dir.join("corpus").join(content_name(&content)).with_extension("pack");
        let _lock = self.lock()?;
        write_atomically(&path, &content)?;
        if !replaces.is_empty() {
            // Or a power cut could leave neither the old packs nor the new one.
            fs_err::File::open(&path)?.sync_all()?;
        }
        replaces.iter().filter(|old| **old != path).try_for_each(|old| remove_if_present(old))?;
        Ok(path)
    }
}

fn read(path: &Path) -> Result<Vec<Blob>> {
    let content = fs_err::read(path)?;
    ensure!(path.file_stem() == Some(content_name(&content).as_ref()), "it is damaged");
    pack::decode(&content)
}
