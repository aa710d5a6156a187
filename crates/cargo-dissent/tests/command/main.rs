//! The command as users run it, on real packages that are really built. One file for each feature.

#![cfg(target_os = "linux")]

mod bad_input;
mod check;
mod corpus;
mod durability;
mod engine;
mod faults;
mod formats;
mod grouping;
mod honesty;
mod inputs;
mod known;
mod new;
mod project;
mod replay;
mod review;
mod run;
