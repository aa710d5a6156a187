//! The command as users run it, on real packages that are really built. One file for each feature.
//!
//! The ignored tests need Python, Node or what `scripts/install-engines` installs, and CI runs them.

#![cfg(target_os = "linux")]

mod against;
mod against_releases;
mod bad_input;
mod check;
mod conformance;
mod corpus;
mod durability;
mod engine;
mod export;
mod faults;
mod formats;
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
mod review;
mod run;
mod settings;
mod workers;
mod workspaces;
