//! The command as users run it, on real packages that are really built. One file for each feature.
//!
//! The ignored tests need the network or what `scripts/` installs, and CI runs them.

#![cfg(target_os = "linux")]

mod against;
mod against_releases;
mod bad_input;
mod campaigns;
mod check;
mod conformance;
mod corpus;
mod durability;
mod engine;
mod export;
mod faults;
mod formats;
mod gates;
mod goldens;
mod grouping;
mod honesty;
mod inputs;
mod known;
mod laws;
mod native;
mod new;
mod programs;
mod project;
mod recipes;
mod replay;
mod reports;
mod review;
mod run;
mod settings;
mod stores;
mod workers;
mod workspaces;
