//! User code runs in worker processes. `serve` is the worker's end, `worker` and `session` are
//! the supervisor's, and they talk through `protocol` and `board`.

pub(crate) mod board;
pub mod protocol;
pub(crate) mod serve;
pub(crate) mod system;

#[cfg(not(dissent_engine))]
pub(crate) mod session;
#[cfg(not(dissent_engine))]
pub(crate) mod worker;
