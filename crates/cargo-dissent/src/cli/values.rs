//! Reads the values of flags, which the settings file writes in the same way.

use std::num::NonZeroUsize;
use std::time::Duration;

use bytesize::ByteSize;
use dissent::internal::MAX_INPUT;

/// A bare number is seconds, as for every other fuzzer.
pub fn duration(text: &str) -> Result<Duration, String> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    let parsed = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text));
    match parsed {
        Ok(duration) if !duration.is_zero() && duration <= YEAR => Ok(duration),
        Ok(_) => Err("it must be more than zero and at most a year".to_owned()),
        Err(error) => Err(format!("{error}; write it like 90s, 10m or 2h")),
    }
}

pub fn memory(text: &str) -> Result<u64, String> {
    match text.parse::<ByteSize>() {
        Ok(size) if size >= ByteSize::mib(32) => Ok(size.as_u64()),
        Ok(_) => Err("a worker needs at least 32MiB; write it like 512MiB or 2GiB".to_owned()),
        Err(error) => Err(format!("{error}; write it like 512MiB or 2GiB")),
    }
}

pub fn choice(text: &str) -> Result<(String, Option<String>), String> {
    let (id, rest) = text.split_once('=').map_or((text, None), |(id, rest)| (id, Some(rest)));
    Ok((id.to_owned(), rest.map(str::to_owned)))
}

pub fn jobs(text: &str) -> Result<NonZeroUsize, String> {
    let jobs = text.parse().ok().filter(|jobs: &NonZeroUsize| jobs.get() <= 1024);
    jobs.ok_or_else(|| "it must be a number from 1 to 1024".to_owned())
}

pub fn max_len(text: &str) -> Result<u64, String> {
    let len = text.parse().ok().filter(|len| (1..=MAX_INPUT as u64).contains(len));
    len.ok_or_else(|| format!("it must be a number from 1 to {MAX_INPUT}"))
}
