//! User code runs in worker processes. `serve` and `lab` are the worker's end, `launch`, `host`,
//! `worker`, `session` and `inquiry` are the supervisor's, and they talk through `protocol` and
//! `board`.

pub(crate) mod board;
#[cfg(dissent_engine)]
pub(crate) mod image;
mod lab;
#[cfg(dissent_engine)]
pub(crate) mod last_words;
pub mod protocol;
pub(crate) mod serve;
pub(crate) mod system;
pub(crate) mod tail;

#[cfg(not(dissent_engine))]
pub(crate) mod death;
#[cfg(not(dissent_engine))]
mod equipment;
#[cfg(not(dissent_engine))]
pub(crate) mod host;
#[cfg(not(dissent_engine))]
pub(crate) mod inquiry;
#[cfg(not(dissent_engine))]
pub(crate) mod launch;
#[cfg(not(dissent_engine))]
pub(crate) mod sanitizer;
#[cfg(not(dissent_engine))]
pub(crate) mod session;
#[cfg(not(dissent_engine))]
pub(crate) mod worker;
