//! Reads what dissent prints with `--json`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::sample::Sample;

#[derive(Deserialize)]
struct Report {
    oracles: [OracleReport; 1],
}

#[derive(Deserialize)]
pub struct OracleReport {
    #[serde(default)]
    pub shrink_seconds: f64,
    pub compared: u64,
    pub findings: Vec<Finding>,
    first_finding_seconds: Option<f64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    pub kind: String,
    /// The smallest reproducer.
    #[serde(with = "hex")]
    pub input: Vec<u8>,
    /// Only from `check`.
    #[serde(default)]
    pub files: Vec<PathBuf>,
}

impl Finding {
    pub fn holds(&self, file_name: &str) -> bool {
        self.files.iter().any(|file| file.ends_with(file_name))
    }
}

pub fn parse(json: &str) -> Result<OracleReport> {
    let Report { oracles: [oracle] } =
        serde_json::from_str(json).context("cannot parse dissent's report")?;
    ensure!(oracle.compared > 0, "dissent compared nothing");
    Ok(oracle)
}

pub fn read_report(json: &str, timing: Sample) -> Result<Sample> {
    let oracle = parse(json)?;
    let is_bug = |finding: &Finding| matches!(&*finding.kind, "mismatch" | "panic");
    Ok(Sample {
        inputs: oracle.compared,
        reports: oracle.findings.len() as u64,
        found: oracle.findings.iter().any(is_bug),
        first_finding_seconds: oracle.first_finding_seconds,
        ..timing
    })
}

/// The size of the corpus after a `corpus` command.
pub fn inputs_left(json: &str) -> Result<usize> {
    let report: serde_json::Value = serde_json::from_str(json)?;
    let inputs = report["oracles"][0]["inputs"].as_u64();
    Ok(inputs.context("dissent's report has no count of inputs")?.try_into()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(kind: &str) -> Sample {
        let report = serde_json::json!({"format": 1, "oracles": [{
            "name": "base64", "compared": 812, "first_finding_seconds": 0.25,
            "findings": [{"id": "7c1e09d2a4b6f358", "kind": kind, "open": true, "input": "41"}],
        }]});
        read_report(&report.to_string(), Sample::default()).unwrap()
    }

    #[test]
    fn reads_a_report() {
        let sample = sample("mismatch");
        assert_eq!((sample.inputs, sample.reports, sample.found), (812, 1, true));
        assert_eq!(sample.first_finding_seconds, Some(0.25));
    }

    #[test]
    fn a_timeout_is_not_the_bug() {
        assert!(!sample("timeout").found);
    }
}
