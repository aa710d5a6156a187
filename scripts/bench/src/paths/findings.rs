//! Lists and shows findings from a store that holds very many.

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::Value;

use super::{Rows, Timing, repeated};
use crate::checkout;
use crate::contest::Contest;
use crate::engine::dissent::Dissent;
use crate::labelled::Labelled;
use crate::report::figure::hundredths;
use crate::rig::Rig;
use crate::subject::{Subject, chosen};

const SIZES: [usize; 2] = [1_000, 10_000];

pub(super) const TIMING: Timing = Timing {
    heading: "Wall seconds to read findings",
    titles: &["findings", "`findings`", "`show`"],
    notes: &["The findings are copies, under new ids, of those that the labelled inputs give."],
    rows,
};

/// A pair that is quick to build and has findings at hand.
pub fn subjects() -> Result<Vec<Subject>> {
    chosen(&["json".into()], Subject::load_all(Contest::Labelled)?)
}

fn rows(rig: &Rig) -> Result<Rows> {
    rig.time(rig.command(&["check"]).arg(Labelled::load(rig.subject)?.write(&rig.scratch)?))?;
    let folder = Dissent.store(rig.subject).join("findings");
    let mut files = checkout::entries(&folder)?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    let read = |file| Ok(serde_json::from_slice(&fs_err::read(file)?)?);
    let real: Vec<Value> = files.iter().map(read).collect::<Result<_>>()?;
    ensure!(!real.is_empty(), "`check` left no finding in {}", folder.display());

    let mut rows = Rows::new();
    for size in SIZES {
        checkout::empty_folder(folder.clone())?;
        let (mut rng, mut id) = (Rng::with_seed(1), String::new());
        for mut finding in real.iter().cycle().take(size).cloned() {
            id = format!("{:016x}", rng.u64(..));
            finding["id"] = id.clone().into();
            fs_err::write(folder.join(format!("{id}.json")), serde_json::to_vec_pretty(&finding)?)?;
        }
        let list = repeated(|| Ok(rig.time(&mut rig.command(&["findings"]))?.wall_seconds))?;
        let show =
            repeated(|| Ok(rig.time(Dissent.tool(rig.subject).args(["show", &id]))?.wall_seconds))?;
        rows.push(vec![size.to_string(), list.format(hundredths), show.format(hundredths)]);
    }
    Ok(rows)
}
