//! The command as users run it, on real packages that are really built. One file for each feature.
//!
//! The ignored tests need what `scripts/install-engines` installs, and CI runs them.

#![cfg(target_os = "linux")]

mod bad_input;
mod check;
mod conformance;
mod corpus;
mod durability;
mod engine;
mod export;
mod faults;
mod formats;
mod grouping;
mod honesty;
mod inputs;
mod known;
mod native;
mod new;
mod project;
mod replay;
mod review;
mod run;
mod settings;
mod workspaces;
