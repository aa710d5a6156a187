//! What a supervisor and a worker say to each other.
//!
//! The worker first writes the line `dissent-protocol VERSION LIBRARY_VERSION`, whose form never
//! changes. After it come postcard messages, each behind its length as a little-endian `u64`.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use serde_bytes::ByteBuf as Blob;

use crate::engine::Fatal;
use crate::fixture::Fixture;
use crate::input::Form;
use crate::judge::Law;
use crate::judgement::Judgement;
use crate::program::Trouble;
use crate::rule::{Cause, Rule};
use crate::setting::Setting;
use crate::survey::Survey;

/// Goes up with any change to these messages, the board, or the flags of an instrumented build.
pub const VERSION: u32 = 4;
/// The start of the worker's first line.
pub const GREETING: &str = "dissent-protocol ";
/// The argument that makes an oracle's binary a worker. The board's path follows it, and then
/// the arguments of a guest.
pub const WORKER_FLAG: &str = "--dissent-worker";

/// In another engine's input, what follows this is a recipe for the oracle's generator.
pub const RECIPE_MARK: &[u8] = b"\xfe\xd1\x55";

/// The variable that gives a worker the path of an old build.
pub const PAST_VARIABLE: &str = "DISSENT_PAST";
/// What ends the name of a side of that build, and what is added to an address in it.
pub const OLD: &str = "@old";
pub const PAST_ADDRESSES: u64 = 1 << 31;

/// An oracle without its code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    pub form: Form,
    pub sides: Vec<String>,
    pub reference: Option<usize>,
    pub any_error_agrees: bool,
    pub tokens: Vec<Vec<u8>>,
    pub generates: bool,
    pub fixes_up: bool,
    pub mutations: u64,
    pub rules: Vec<Rule>,
    pub causes: Vec<Cause>,
    pub laws: Vec<Law>,
    /// The sides that are programs, each with a hash of its command line.
    pub programs: Vec<(usize, u64)>,
    /// Against an old build, half the sides: each in the first half has its twin in the second.
    pub twins: usize,
    /// Where the files of its own reader are, from the package's folder.
    pub fixtures: Option<String>,
    /// The settings that the worker's build has off.
    pub lacks: Vec<Setting>,
}

impl Description {
    pub(crate) fn new(form: Form) -> Self {
        let (sides, tokens, rules, lacks, laws, programs) = Default::default();
        Self {
            form,
            sides,
            reference: None,
            any_error_agrees: false,
            tokens,
            generates: false,
            fixes_up: false,
            mutations: 0,
            rules,
            causes: Vec::new(),
            laws,
            programs,
            twins: 0,
            fixtures: None,
            lacks,
        }
    }

    /// The sides that are programs, one bit each.
    pub fn program_set(&self) -> u64 {
        self.programs.iter().map(|(side, _)| 1 << side).sum()
    }

    pub fn is_program(&self, side: usize) -> bool {
        self.program_set() >> side & 1 == 1
    }
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Answered by `Judged`. The sides in the bit set `left_out` are not called.
    Judge { input: Blob, left_out: u64 },
    /// Runs this many steps of a fixed loop, as a measure of the machine. Answered by `Stopped`.
    Spin(u64),
    /// Answered by `Checked`.
    Check,
    /// Answered by `Fixtures`.
    Fixtures(PathBuf),
    /// Answered by `Swept`.
    Sweep { inputs: Vec<Blob>, sieve: Sieve },
    /// Forgets the coverage of earlier sweeps. Not answered.
    Forget,
    /// Answered by `Shrunk`, early if another request follows.
    Shrink { input: Blob, polish: bool },
    /// Answered by `Surveyed`, early if another request follows.
    Survey(Blob),
    /// Answered by `FixedUp`.
    FixUp(Blob),
    /// Answered by `Traced`.
    Trace(Blob),
    /// Answered by `Counted`.
    Census(Vec<Blob>),
    /// Answered by `Addresses`, one for each of these edges.
    Addresses(Vec<u32>),
    /// Answered by `Kept`, `Found`, `Another` and `Hits` until `Stopped`.
    Fuzz(Plan),
    /// While fuzzing: inputs that other workers kept.
    Share(Vec<Blob>),
    /// While fuzzing: replaces the plan's `avoid`.
    Avoid(Vec<Fatal>),
    /// While fuzzing: asks for `Hits`.
    Report,
    /// Ends fuzzing, shrinking or surveying.
    Stop,
}

/// Which inputs of a sweep count as novel.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sieve {
    /// None: coverage is not read.
    Off,
    /// Those that the engine would keep.
    Features,
    /// Those on which the sides agree and that reach a new edge, however often.
    AgreeingEdges,
}

/// What one worker is to fuzz.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Plan {
    pub seed: u64,
    pub max_len: usize,
    /// Stops after this many inputs. The clock then steers nothing, so the run repeats exactly.
    pub runs: Option<u64>,
    /// The user's seeds and cases.
    pub seeds: Vec<Blob>,
    /// What earlier runs kept.
    pub corpus: Vec<Blob>,
    pub literals: Literals,
    pub avoid: Vec<Fatal>,
    /// This worker's share of the opening inputs: the index of its next one, and the stride.
    pub opening: Option<(u64, u64)>,
}

/// The short string literals of the code under test.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Literals {
    /// In the order of the source, where the words of one table are neighbours.
    pub all: Vec<Blob>,
    /// Those that one release of a crate has and another lacks.
    pub changed: Vec<Blob>,
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    /// The first message. `counters` is zero unless the build is instrumented.
    Ready {
        description: Description,
        counters: usize,
    },
    /// The programs that cannot be run.
    Checked(Vec<(usize, Trouble)>),
    Fixtures(Result<Vec<Fixture>, String>),
    Judged(Judgement),
    Swept(Vec<Swept>),
    Shrunk(Blob, Vec<Stray>),
    Surveyed(Survey, Census, Vec<Stray>),
    FixedUp(Blob),
    /// The edges of each side.
    Traced(Vec<Vec<u32>>),
    Counted(Census),
    Addresses(Vec<u64>),
    /// An input that joined the corpus, perhaps in place of a longer one.
    Kept {
        input: Blob,
        replaces: Option<Blob>,
        /// The edges that it was the first to reach in this worker.
        edges: Vec<u32>,
    },
    /// The first input with its signature.
    Found {
        input: Blob,
        judgement: Judgement,
    },
    /// A later input with this signature that may have another cause.
    Another {
        input: Blob,
        signature: String,
    },
    Hits(Hits),
    Stopped,
    /// The worker cannot go on, and no side is to blame.
    Broken(String),
}

/// A failure of another kind that was met on the way.
pub type Stray = (Blob, Judgement);

/// Counts of inputs on which the sides agree: first those that all accept, then those that all reject.
#[derive(Default, Serialize, Deserialize)]
pub struct Census {
    pub inputs: [u32; 2],
    /// The same counts for each edge that any reached.
    pub edges: Vec<(u32, [u32; 2])>,
}

/// What has come up since the last such message.
#[derive(Serialize, Deserialize)]
pub struct Hits {
    /// Each signature, its latest input, and its count apart from the inputs that were sent.
    pub signatures: Vec<(String, Blob, u64)>,
    /// The count of each rule.
    pub rules: Vec<u64>,
}

/// The result for one input of a sweep.
#[derive(Serialize, Deserialize)]
pub struct Swept {
    /// `None` if the sides agree.
    pub judgement: Option<Judgement>,
    pub novel: bool,
    /// The group of each side that was compared.
    pub groups: Vec<Option<u8>>,
    /// The indices of the rules that applied.
    pub rules: Vec<usize>,
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut frame = vec![0; 8];
    postcard::to_extend(message, &mut frame).expect("messages serialize");
    let len = frame.len() as u64 - 8;
    frame[..8].copy_from_slice(&len.to_le_bytes());
    frame
}

pub(crate) fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    pipe.write_all(&encode(message))
}

pub fn receive<M: DeserializeOwned>(pipe: &mut impl Read) -> io::Result<M> {
    let mut len = [0; 8];
    pipe.read_exact(&mut len)?;
    let mut frame = Vec::new();
    pipe.take(u64::from_le_bytes(len)).read_to_end(&mut frame)?;
    postcard::from_bytes(&frame).map_err(io::Error::other)
}
