//! What the processes that this one has started are using, while they run.

use anyhow::Result;
use procfs::process::{Stat, all_processes};

pub struct Usage {
    /// With that of the descendants that have ended. It moves in clock ticks, usually of 10 ms.
    pub cpu_seconds: f64,
    /// A page that two processes share counts twice.
    pub resident_bytes: u64,
}

pub fn usage() -> Result<Usage> {
    let tree = descendants()?;
    let ticks = tree.iter().map(|it| (it.utime + it.stime) as f64 + (it.cutime + it.cstime) as f64);
    Ok(Usage {
        cpu_seconds: ticks.sum::<f64>() / procfs::ticks_per_second() as f64,
        resident_bytes: tree.iter().map(|it| it.rss).sum::<u64>() * procfs::page_size(),
    })
}

fn descendants() -> Result<Vec<Stat>> {
    // A process may end while the list is read.
    let mut others = Vec::from_iter(all_processes()?.filter_map(|it| it.ok()?.stat().ok()));
    let (mut tree, mut parents) = (Vec::new(), vec![i32::try_from(std::process::id())?]);
    while let Some(parent) = parents.pop() {
        for child in others.extract_if(.., |it| it.ppid == parent) {
            parents.push(child.pid);
            tree.push(child);
        }
    }
    Ok(tree)
}
