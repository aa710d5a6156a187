//! Gives the old build's target folder what today's has compiled of other people's crates.
//!
//! Cargo still decides what is fresh. Where it lays its folders out otherwise, nothing is copied.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::tree::copy_with_times;
use crate::build::Compiled;

/// The hash with which cargo ends the name of each file and folder of one unit.
fn unit(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?.split('.').next()?;
    Some(name.rsplit_once('-')?.1).filter(|hash| hash.len() == 16)
}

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
    let units =
        outputs.filter_map(|output| output.as_std_path().ancestors().take(2).find_map(unit));
    let units: HashSet<&str> = units.collect();

    // The program is FLAGS/TARGET/PROFILE/deps/NAME, and what runs at build time has no TARGET.
    let [_, _, profile, _, flags, top, ..] = Vec::from_iter(today.program.ancestors())[..] else {
        return Ok(());
    };
    for from in [profile.to_owned(), flags.join("dissent")] {
        let to = parent.join(from.strip_prefix(top)?);
        let entries = |dir: &Path| {
            Vec::from_iter(
                std::fs::read_dir(dir).into_iter().flatten().flatten().map(|it| it.path()),
            )
        };
        let had = entries(&to.join(".fingerprint"));
        let had: HashSet<&str> = had.iter().filter_map(|it| unit(it)).collect();
        // The fingerprints last, since they say that the rest is whole.
        for entry in
            ["deps", "build", ".fingerprint"].into_iter().flat_map(|it| entries(&from.join(it)))
        {
            if unit(&entry).is_some_and(|unit| units.contains(unit) && !had.contains(unit)) {
                copy_with_times(&entry, &to.join(entry.strip_prefix(&from)?))?;
            }
        }
    }
    Ok(())
}
