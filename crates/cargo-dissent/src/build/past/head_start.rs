//! Gives the old build's target folder what today's has compiled of other people's crates.
//!
//! Cargo still decides what is fresh. Where it lays its folders out otherwise, nothing is copied.

use std::path::Path;

use anyhow::Result;

use super::tree::copy_with_times;
use crate::build::Compiled;

/// `parent` is the old build's as [`Order`](crate::build::Order) has it.
pub fn give(today: &Compiled, parent: &Path) -> Result<()> {
    let (is_foreign, library) =
        (|id: &str| !id.starts_with("path+"), today.library()?.join("Cargo.toml"));
    let artifacts = today
        .artifacts
        .iter()
        .filter(|it| is_foreign(&it.package_id.repr) || it.manifest_path == library);
    let scripts = today.scripts.iter().filter(|it| is_foreign(&it.package_id.repr));
    let outputs = artifacts.flat_map(|it| &it.filenames).chain(scripts.map(|it| &it.out_dir));
    let outs = outputs
        .filter_map(|it| it.as_std_path().ancestors().take(2).find(|it| it.ends_with("out")));
    // The profile's folder is FLAGS/TARGET/PROFILE.
    let Some(top) = today.profile_folder().ancestors().nth(3) else { return Ok(()) };
    for from in outs.filter_map(Path::parent) {
        let to = parent.join(from.strip_prefix(top)?);
        if to.join("fingerprint").exists() {
            continue;
        }
        // The fingerprint last, since it says that the rest is whole.
        for part in ["out", "run", "fingerprint"].into_iter().filter(|it| from.join(it).exists()) {
            copy_with_times(&from.join(part), &to.join(part))?;
        }
    }
    Ok(())
}
