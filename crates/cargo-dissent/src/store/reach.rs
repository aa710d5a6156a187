//! How many edges the corpus is known to reach. A build that reaches far fewer is probably broken,
//! and minimizing with it would throw away what the mended one needs.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Store, read_json, write_json};

const FILE: &str = "reach.json";
/// The share of the mark that a build must reach to minimize, and that a campaign leaves of a mark
/// that it missed, so that code which has really shrunk is minimized again in time. In per cent.
const ENOUGH: u64 = 90;

#[derive(Serialize, Deserialize)]
struct Reach {
    edges: u64,
}

impl Store {
    pub fn reach(&self) -> Result<u64> {
        let path = self.file(FILE);
        Ok(path.exists().then(|| read_json::<Reach>(&path)).transpose()?.map_or(0, |it| it.edges))
    }

    pub fn set_reach(&self, edges: u64) -> Result<()> {
        let _lock = self.lock()?;
        write_json(&self.file(FILE), Reach { edges })
    }

    /// The fewest edges with which a build may minimize the corpus.
    pub fn least_reach(&self) -> Result<u64> {
        Ok(self.reach()?.saturating_mul(ENOUGH) / 100)
    }
}
