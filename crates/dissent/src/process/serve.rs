//! The worker: answers its supervisor's requests until the pipe closes.

use std::ffi::OsString;
use std::fs::File;
use std::hint::black_box;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;

use super::board::{self, Board, Watch};
use super::lab::{self, Lab};
use super::protocol::{
    self, Blob, Description, Event, GREETING, Plan, Request, Sieve, Swept, VERSION,
};
use super::system;
#[cfg(dissent_engine)]
use crate::engine::guest::Runtime;
use crate::engine::rng::Rng;
use crate::engine::{self, Coverage, counters};
use crate::judge::Judge;
#[cfg(dissent_engine)]
use crate::judge::past;
use crate::judgement::Verdict;
use crate::panic;
use crate::setting::Setting;

/// The sides' stack, the same when fuzzing and in replay. A main thread's usual size on Linux.
const STACK: usize = 8 << 20;

/// The worker's end of the connection.
pub(crate) struct Link {
    pub board: &'static Board,
    requests: BufReader<File>,
    events: BufWriter<File>,
    received: u64,
}

impl Link {
    /// Whether a request is on its way. It costs one load.
    #[inline]
    pub fn has_mail(&self) -> bool {
        self.board.header().mail.load(Relaxed) > self.received
    }

    pub fn receive(&mut self) -> io::Result<Request> {
        self.flush()?;
        self.received += 1;
        protocol::receive(&mut self.requests)
    }

    pub fn send(&mut self, event: &Event) -> io::Result<()> {
        protocol::send(&mut self.events, event)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.events.flush()
    }

    fn give_up(&mut self, message: String) -> io::Result<()> {
        self.send(&Event::Broken(message)).and_then(|()| self.flush())
    }
}

/// Fuzzes to a plan, with the built-in engine or as a guest.
type Fuzz<'a> = &'a dyn Fn(&mut Judge, &mut Link, Plan) -> io::Result<()>;

/// `guest` is another engine's name, runtime and arguments, if there is one.
pub(crate) fn serve(oracle: fn() -> Judge, board: PathBuf, guest: Vec<OsString>) -> ExitCode {
    system::become_worker();
    #[cfg(dissent_engine)]
    super::last_words::stand_aside();
    let thread = std::thread::Builder::new().name("oracle".to_owned()).stack_size(STACK);
    let thread = thread.spawn(move || {
        // Before another engine sizes its map.
        #[cfg(dissent_engine)]
        if let Some(Err(error)) =
            std::env::var_os(protocol::PAST_VARIABLE).map(|it| past::load(&it))
        {
            return connect(&board)?.give_up(format!("cannot load the old build: {error}"));
        }
        match &guest[..] {
            #[cfg(dissent_engine)]
            [name, runtime, arguments @ ..] => visit(
                oracle,
                &board,
                Runtime::is_host(name),
                Runtime::load(name, runtime, arguments),
            ),
            _ => work(oracle, connect(&board)?, &engine::fuzz),
        }
    });
    match thread.and_then(|thread| thread.join().expect("the thread catches its panics")) {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
            eprintln!("dissent worker: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

#[cfg(dissent_engine)]
fn visit(
    oracle: fn() -> Judge,
    board: &Path,
    has_host: bool,
    runtime: io::Result<Runtime>,
) -> io::Result<()> {
    // A fork does not inherit all of this.
    system::become_worker();
    if let Ok(runtime) = &runtime
        && runtime.only_logs()
    {
        return engine::guest::log_compares(build(oracle), runtime);
    }
    if has_host && call_supervisor(board).is_err() {
        // The engine started this process after a death. The board still says what caused that, and
        // the supervisor is about to end us all.
        loop {
            std::thread::park();
        }
    }
    let mut link = connect(board)?;
    let runtime = match &runtime {
        Ok(runtime) => runtime,
        Err(error) => return link.give_up(format!("cannot load the engine's runtime: {error}")),
    };
    work(oracle, link, &|judge, link, plan| {
        super::last_words::go_first_at_exit();
        engine::guest::fuzz(judge, link, plan, runtime)
    })
}

/// Gets the standard streams that a child of the supervisor would have. Only the first caller can.
#[cfg(dissent_engine)]
fn call_supervisor(board: &Path) -> io::Result<()> {
    let socket = board.with_extension("socket");
    system::connect_stream(&socket, 0)?;
    open_board(board)?.header().id.store(std::process::id(), Relaxed);
    system::connect_stream(&socket, 1).and_then(|()| system::connect_stream(&socket, 2))
}

fn build(oracle: fn() -> Judge) -> Judge {
    #[cfg(dissent_engine)]
    return past::with_twins(oracle());
    #[cfg(not(dissent_engine))]
    oracle()
}

fn open_board(path: &Path) -> io::Result<Board> {
    Board::map(&File::options().read(true).write(true).open(path)?)
}

fn connect(path: &Path) -> io::Result<Link> {
    let (requests, mut events) = system::take_pipes()?;
    writeln!(events, "\n{GREETING}{VERSION} {}", env!("CARGO_PKG_VERSION"))?;
    let board: &Board = Box::leak(Box::new(open_board(path)?));
    let folder = Some(path.with_extension("d"));
    board::watch(Box::leak(Box::new(Watch { header: board.header(), folder })));
    Ok(Link {
        board,
        requests: BufReader::new(requests),
        events: BufWriter::new(events),
        received: 0,
    })
}

fn work(oracle: fn() -> Judge, mut link: Link, fuzz: Fuzz) -> io::Result<()> {
    #[cfg(dissent_engine)]
    super::last_words::install(link.board.header());
    panic::install_hook();
    let mut doing = "building the oracle";
    let served = panic::catch(|| {
        let judge = build(oracle);
        doing = "dissent itself";
        answer(judge, &mut link, fuzz)
    });
    let message = match served {
        Ok(Err(error)) if error.kind() == io::ErrorKind::Other => error.to_string(),
        Ok(ended) => return ended,
        Err(panic) => format!("{doing} panicked at {}: {}", panic.place, panic.message),
    };
    link.give_up(message)
}

fn answer(mut judge: Judge, link: &mut Link, fuzz: Fuzz) -> io::Result<()> {
    let board = link.board;
    judge.header = board.header();
    let mut coverage = Coverage::new();
    let description = Description { lacks: Setting::lacking(), ..judge.description.clone() };
    link.send(&Event::Ready { description, counters: counters::len() })?;
    loop {
        let event = match link.receive()? {
            Request::Judge { input, left_out } => {
                board.begin(&input);
                panic::ECHO.store(true, Relaxed);
                judge.left_out = left_out;
                let judgement = judge.judge(&input);
                judge.left_out = 0;
                panic::ECHO.store(false, Relaxed);
                Event::Judged(judgement)
            }
            Request::Spin(steps) => {
                // Loads, stores and branches that depend on each other, as a parser has.
                let (mut rng, mut table) = (Rng::new(0), [0_u8; 4096]);
                for _ in 0..steps {
                    let at = rng.below(table.len());
                    table[at] =
                        if table[at] & 1 == 0 { black_box(table[at / 2]) } else { at as u8 } ^ 1;
                }
                Event::Stopped
            }
            Request::Check => Event::Checked(judge.troubles()),
            Request::Fixtures(file) => Event::Fixtures(judge.read_fixtures(&file)),
            Request::Sweep { inputs, sieve } => {
                Event::Swept(sweep(&mut judge, board, &mut coverage, &inputs, sieve))
            }
            Request::Shrink { input, polish } => {
                Lab::new(&mut judge, link, &input).shrink(&input, polish)?
            }
            Request::Survey(input) => Lab::new(&mut judge, link, &input).survey(&input)?,
            Request::FixUp(mut input) => {
                judge.fix_up(board, &mut input)?;
                Event::FixedUp(input)
            }
            Request::Trace(input) => Event::Traced(lab::trace(&mut judge, link, &input)),
            Request::Census(inputs) => Event::Counted(lab::census(&mut judge, link, &inputs)),
            Request::Addresses(edges) => {
                Event::Addresses(edges.into_iter().map(counters::address).collect())
            }
            Request::Fuzz(plan) => {
                fuzz(&mut judge, link, plan)?;
                judge.set_quick(false);
                Event::Stopped
            }
            Request::Forget => {
                coverage = Coverage::new();
                continue;
            }
            // These crossed the answer in the pipes.
            Request::Share(_) | Request::Avoid(_) | Request::Report | Request::Stop => continue,
        };
        link.send(&event)?;
    }
}

fn sweep(
    judge: &mut Judge,
    board: &Board,
    coverage: &mut Coverage,
    inputs: &[Blob],
    sieve: Sieve,
) -> Vec<Swept> {
    let at = |(index, _): &(usize, &Blob)| board.header().cursor.store(*index as u64, Relaxed);
    judge.announce(board, inputs.iter().enumerate().inspect(at).map(|(_, input)| &input[..]));
    counters::clear();
    let one = |(index, input): (usize, &Blob)| {
        at(&(index, input));
        board.begin(input);
        let verdict = judge.run(input, false);
        let agree = verdict == Verdict::Agree;
        let novel = sieve != Sieve::Off && coverage.collect(verdict, judge.variety()).novel;
        let novel = novel && (sieve == Sieve::Features || agree && coverage.fresh_edge());
        Swept {
            judgement: (!agree).then(|| judge.judgement()),
            novel,
            groups: judge.groups(),
            rules: judge.applied_rules().to_vec(),
        }
    };
    inputs.iter().enumerate().map(one).collect()
}
