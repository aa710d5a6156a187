//! `cargo dissent`: builds, fuzzes and triages a workspace's oracles.

mod against;
mod bout;
mod build;
mod bundle;
mod campaign;
mod cli;
mod commands;
mod config;
mod engines;
mod exchange;
mod exit;
mod gates;
mod git;
mod imports;
mod interrupt;
mod manifest;
mod report;
mod seeds;
mod sieve;
mod sources;
mod store;
mod triage;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::Cargo;
use crate::report::Reporter;

fn main() -> ExitCode {
    if let Some(code) = build::wrapper::run_if_asked() {
        return code;
    }
    let Cargo::Dissent(cli) = match Cargo::try_parse_from(cli::arguments()) {
        Ok(cargo) => cargo,
        Err(error) if error.use_stderr() && cli::arguments().iter().any(|it| it == "--json") => {
            let message = error.to_string();
            let error = anyhow::anyhow!("{}", message.trim_start_matches("error: ").trim_end());
            return Reporter::new(true).finish(Err(error));
        }
        Err(error) => error.exit(),
    };
    let mut reporter = Reporter::new(cli.json);
    let result = commands::dispatch(&cli, &mut reporter);
    reporter.finish(result)
}
