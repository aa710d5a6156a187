//! The memory that a worker shares with its supervisor. It holds the current input and the running
//! side, so that any death can be attributed, and counts that cost no system call to publish.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use memmap2::MmapRaw;

use crate::input::MAX_INPUT;
use crate::judge::MAX_SIDES;

/// Values of [`Header::running`] that are not a side's index.
pub(crate) const IDLE: u32 = u32::MAX;
pub(crate) const GENERATING: u32 = u32::MAX - 1;
pub(crate) const RULING: u32 = u32::MAX - 2;
/// The generator or the fix-up is making an input.
pub(crate) const MAKING: u32 = u32::MAX - 3;

pub(crate) const LAWS: u32 = u32::MAX - 4;

/// A candidate that takes this share of the time limit is taken for a hang.
pub(crate) const SHORT_TIMEOUT_SHARE: u32 = 25;
/// The limits where no supervisor sets them, and in replay: twice `run`'s default time, since tests
/// are not optimized, and its default memory.
pub(crate) const USUAL_TIMEOUT: Duration = Duration::from_secs(10);
pub(crate) const USUAL_MEMORY: u64 = 2 << 30;

/// What stands in for a side's name when one of those is to blame.
pub(crate) fn stage_name(stage: u32) -> &'static str {
    match stage {
        GENERATING => "(generator)",
        RULING => "(rules)",
        LAWS => "(laws)",
        _ => "(between inputs)",
    }
}

/// How much of a dying worker's call stack is kept.
pub(crate) const FRAMES: usize = 128;

const HEADER_LEN: usize = 4096;

#[repr(C)]
pub struct Header {
    /// How many requests the supervisor has sent.
    pub(crate) mail: AtomicU64,
    /// How many inputs have been started.
    pub(crate) started: AtomicU64,
    input_len: AtomicU64,
    pub(crate) running: AtomicU32,
    /// While fuzzing: inputs on which the sides ran and were judged.
    pub compared: AtomicU64,
    /// While fuzzing: the other inputs.
    pub inconclusive: AtomicU64,
    /// While fuzzing with programs: the inputs of the other sides, those of the programs, and the
    /// new ones that the programs are yet to get.
    pub explored: AtomicU64,
    pub referred: AtomicU64,
    pub unreferred: AtomicU64,
    /// The limits, in microseconds and bytes, and the sides that are known to hang, one bit each.
    pub(crate) timeout: AtomicU64,
    pub(crate) memory: AtomicU64,
    pub hanging: AtomicU64,
    /// The process groups of the worker's programs, among zeros.
    pub(crate) groups: [AtomicU32; MAX_SIDES],
    pub edges: AtomicU64,
    /// While fuzzing: the edges of each side.
    pub side_edges: [AtomicU32; MAX_SIDES],
    /// While fuzzing: the sides that have been compared with another, one bit each.
    pub sides: AtomicU64,
    /// In a sweep, the current input's index. While fuzzing, the next opening input's.
    pub cursor: AtomicU64,
    /// Of a worker that another engine started: its process id, and how it ended, as `wait` gives it.
    pub(crate) id: AtomicU32,
    pub(crate) status: AtomicU32,
    /// The call stack at its death, innermost first, as addresses in the binary. Zero ends it.
    pub(crate) frames: [AtomicU64; FRAMES],
}

impl Header {
    /// The time that a side has, which is short if it is known to hang.
    pub(crate) fn timeout(&self, side: u32) -> Duration {
        let hangs = self.hanging.load(Relaxed).checked_shr(side).is_some_and(|it| it & 1 == 1);
        Duration::from_micros(self.timeout.load(Relaxed))
            / if hangs { SHORT_TIMEOUT_SHARE } else { 1 }
    }

    pub(crate) fn set_limits(&self, timeout: Duration, memory: u64) {
        self.timeout.store(timeout.as_micros() as u64, Relaxed);
        self.memory.store(memory, Relaxed);
    }
}

/// What a process's programs have from its supervisor.
pub(crate) struct Watch {
    pub header: &'static Header,
    /// For temporary files.
    pub folder: Option<PathBuf>,
}

static WATCH: OnceLock<&Watch> = OnceLock::new();

pub(crate) fn watch(watch: &'static Watch) {
    WATCH.get_or_init(|| watch);
}

pub(crate) fn watching() -> &'static Watch {
    WATCH.get().copied().unwrap_or_else(unwatched)
}

/// One that no supervisor reads.
pub(crate) fn unwatched() -> &'static Watch {
    static UNWATCHED: OnceLock<Watch> = OnceLock::new();
    UNWATCHED.get_or_init(|| {
        // SAFETY: any bytes are valid atomics.
        let header: &Header = Box::leak(Box::new(unsafe { std::mem::zeroed() }));
        header.set_limits(USUAL_TIMEOUT, USUAL_MEMORY);
        Watch { header, folder: None }
    })
}

pub(crate) struct Board(MmapRaw);

/// Adds one without a locked instruction. Each count has a single writer.
#[inline]
pub(crate) fn bump(count: &AtomicU64) {
    count.store(count.load(Relaxed) + 1, Relaxed);
}

impl Board {
    /// Maps the file, which stays sparse beyond the largest input written to it.
    pub fn map(file: &File) -> io::Result<Self> {
        let len = (HEADER_LEN + MAX_INPUT) as u64;
        if file.metadata()?.len() != len {
            file.set_len(len)?;
        }
        MmapRaw::map_raw(file).map(Self)
    }

    /// A board that no supervisor reads.
    #[cfg(dissent_engine)]
    pub fn unshared() -> io::Result<Self> {
        memmap2::MmapMut::map_anon(HEADER_LEN + MAX_INPUT).map(|map| Self(map.into()))
    }

    #[inline]
    pub fn header(&self) -> &Header {
        const { assert!(size_of::<Header>() <= HEADER_LEN) };
        // SAFETY: the mapping is page-aligned and long enough, and any bytes are valid atomics.
        unsafe { &*self.0.as_ptr().cast() }
    }

    /// Publishes the input that is about to run.
    #[inline]
    pub fn begin(&self, input: &[u8]) {
        assert!(input.len() <= MAX_INPUT);
        // SAFETY: the length was just checked, and no reference to this part is ever made.
        unsafe { self.0.as_mut_ptr().add(HEADER_LEN).copy_from(input.as_ptr(), input.len()) };
        self.header().input_len.store(input.len() as u64, Relaxed);
        bump(&self.header().started);
    }

    /// The last input that was published. The supervisor may call it only once the worker is dead.
    pub fn input(&self) -> Vec<u8> {
        // A side's wild write can reach the header.
        let len = (self.header().input_len.load(Relaxed) as usize).min(MAX_INPUT);
        // SAFETY: the range lies within the mapping, and its only writer is gone or is the caller.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().add(HEADER_LEN), len) }.to_vec()
    }

    /// The same for a message.
    pub fn describe_input(&self) -> String {
        let input = self.input();
        let (shown, cut) = if input.len() > 200 { (&input[..200], "...") } else { (&*input, "") };
        format!("\"{}\"{cut}", shown.escape_ascii())
    }
}
