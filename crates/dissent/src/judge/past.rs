//! Judges each side against its *twin*: the same side in an older build of the oracle.
//!
//! That build is a shared library with its own copy of every crate, this one and `std` included.
//! The command compiles both builds with one compiler and one source of this crate, so they lay out
//! our types and `std`'s alike. Neither frees the other's memory or catches its panics.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::fmt::{self, Write};
use std::io;
use std::sync::OnceLock;

use super::{Judge, MAX_SIDES, Row, Sides, Slot};
use crate::engine::{compares, counters};
use crate::outcome::Outcome;
use crate::panic::{self, Panic};
use crate::process::board::{self, Watch};
use crate::process::protocol::{Description, OLD};
use crate::process::{image, system};
use crate::program::Trouble;
use crate::side::{Class, Reply};
use crate::value::Value;

/// What the old build gives to today's. Each function runs in the old one.
pub struct Export {
    oracle: fn() -> Judge,
    build: fn(fn() -> Judge, &'static Watch) -> &'static mut Judge,
    catch: fn(&mut dyn FnMut()) -> Option<&'static Panic>,
    counters: &'static counters::Section,
    callbacks: compares::Callbacks,
    image: image::Image,
}

static LOADED: OnceLock<&Export> = OnceLock::new();

/// In the old build: what its `dissent_past` returns.
pub fn export(oracle: fn() -> Judge) -> &'static Export {
    Box::leak(Box::new(Export {
        oracle,
        build: |oracle, watch| {
            board::watch(watch);
            Box::leak(Box::new(oracle()))
        },
        catch: |code| panic::catch(code).err().map(keep_panic),
        counters: counters::own(),
        callbacks: compares::Callbacks::own(),
        image: image::own(),
    }))
}

/// Holds a panic until the next, by when today's build has copied it.
fn keep_panic(panic: Panic) -> &'static Panic {
    thread_local!(static KEPT: RefCell<Option<Panic>> = const { RefCell::new(None) });
    // SAFETY: the thread outlives every use, and the only caller copies it at once.
    KEPT.with_borrow_mut(|kept| unsafe { &*std::ptr::from_ref(kept.insert(panic)) })
}

/// Loads the old build, whose coverage and comparisons then count as this program's.
pub(crate) fn load(path: &OsStr) -> io::Result<()> {
    let entry = system::Library::open(path)?.address(c"dissent_past")?;
    // SAFETY: `main!` defines it so, and the module's terms hold.
    let entry: extern "C" fn() -> &'static Export = unsafe { std::mem::transmute(entry) };
    let export = LOADED.get_or_init(|| entry());
    counters::add_past(export.counters);
    export.callbacks.adopt();
    image::add_past(export.image);
    Ok(())
}

impl Export {
    /// Runs code that calls into the old build, and makes a panic of that build one of this.
    #[inline]
    fn call<R>(&self, code: impl FnOnce() -> R) -> R {
        let (mut code, mut result) = (Some(code), None);
        if let Some(panic) = (self.catch)(&mut || result = code.take().map(|code| code())) {
            panic::resume(panic.clone());
        }
        result.expect("it ran to its end")
    }
}

/// The judge with a twin for each side, if an old build is loaded.
pub(crate) fn with_twins(judge: Judge) -> Judge {
    let Some(&export) = LOADED.get() else { return judge };
    let Judge { description: mut all, sides: new, makers, .. } = judge;
    let past = export.call(|| (export.build)(export.oracle, board::watching()));
    assert!(past.description.sides == all.sides, "the old build has other sides than today's");
    // A program that cargo does not build is the same for both.
    let is_shared = |side: usize| {
        all.programs.iter().any(|it| it.0 == side && past.description.programs.contains(it))
    };
    let kept = Vec::from_iter((0..all.sides.len()).filter(|&side| !is_shared(side)));
    assert!(!kept.is_empty(), "every side is a program that is the same for both builds");
    assert!(kept.len() * 2 <= MAX_SIDES, "against an old build, at most 32 sides can be judged");
    let is_program = Vec::from_iter(kept.iter().map(|&side| all.is_program(side))).repeat(2);
    // Between several sides, rules are about their differences, and could hide a change.
    if all.sides.len() > 1 {
        all.rules.clear();
    }
    let names = kept.iter().map(|&side| &all.sides[side]);
    let description = Description {
        sides: names.clone().cloned().chain(names.map(|name| format!("{name}{OLD}"))).collect(),
        programs: (0..is_program.len()).filter(|&at| is_program[at]).map(|at| (at, 0)).collect(),
        twins: kept.len(),
        reference: None,
        causes: Vec::new(),
        laws: Vec::new(),
        ..all
    };
    let old = &mut *past.sides;
    let by_eq = is_of_std(new.value_type()) && new.value_type() == old.value_type();
    let texts = RefCell::new(vec![String::new(); kept.len() * 2]);
    let twins = Twins { new, old, export, kept, by_eq, texts };
    Judge::new(description, Box::new(twins), makers)
}

/// Whether a type is made of `std`'s alone, and so is the same type in both builds.
fn is_of_std(name: &str) -> bool {
    let mut paths = name.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
    paths.all(|path| match path.split_once("::") {
        Some((root, _)) => ["core", "alloc", "std"].contains(&root),
        None => !["dyn", "fn", "const", "mut"].contains(&path),
    })
}

/// Today's sides, and then their twins.
struct Twins {
    new: Box<dyn Sides>,
    old: &'static mut dyn Sides,
    export: &'static Export,
    /// The index that each of today's sides has in the oracle.
    kept: Vec<usize>,
    /// Whether `==` can compare values of the two builds. If not, their `Debug` text does.
    by_eq: bool,
    texts: RefCell<Vec<String>>,
}

impl Twins {
    fn render(&self, slot: Slot) {
        let text = &mut self.texts.borrow_mut()[slot.0];
        text.clear();
        let _as_far_as_it_got = self.write(slot, text);
    }

    #[inline]
    fn ask<'a, R>(&'a self, side: usize, code: impl FnOnce(&'a dyn Sides, usize) -> R) -> R {
        match side.checked_sub(self.kept.len()) {
            None => code(&*self.new, self.kept[side]),
            Some(twin) => self.export.call(|| code(&*self.old, self.kept[twin])),
        }
    }

    #[inline]
    fn tell<R>(&mut self, side: usize, code: impl FnOnce(&mut dyn Sides, usize) -> R) -> R {
        match side.checked_sub(self.kept.len()) {
            None => code(&mut *self.new, self.kept[side]),
            Some(twin) => self.export.call(|| code(&mut *self.old, self.kept[twin])),
        }
    }
}

impl Sides for Twins {
    fn decode(&mut self, bytes: &[u8]) -> Result<(), &'static str> {
        self.new.decode(bytes)?;
        self.export.call(|| self.old.decode(bytes))
    }

    fn problem(&self) -> &str {
        self.new.problem()
    }

    fn write_input(&self, bytes: &[u8], out: &mut dyn Write) -> fmt::Result {
        self.new.write_input(bytes, out)
    }

    fn call(&mut self, (side, call): Slot, bytes: &[u8]) -> Reply {
        self.export.callbacks.follow_gate();
        let reply = self.tell(side, |sides, side| sides.call((side, call), bytes));
        // Here and not in the comparison, so that twins take the same path.
        if !self.by_eq && reply.0 == Class::Value {
            self.render((side, call));
        }
        reply
    }

    fn values_equal(&self, new: Slot, old: Slot) -> bool {
        if self.by_eq {
            let other = self.ask(old.0, |sides, side| sides.value_address(side));
            // SAFETY: the type is of `std` alone.
            if unsafe { self.new.value_equals(self.kept[new.0], other) } {
                return true;
            }
            // It may hold a NaN.
            [new, old].into_iter().for_each(|slot| self.render(slot));
        }
        let texts = self.texts.borrow();
        let (new, old) = (&texts[new.0], &texts[old.0]);
        // A hash map prints in any order, but to the same length.
        new == old || new.len() == old.len() && Value::parse(new) == Value::parse(old)
    }

    fn write(&self, (side, call): Slot, out: &mut dyn Write) -> fmt::Result {
        self.ask(side, |sides, side| sides.write((side, call), out))
    }

    fn fault(&self, (side, call): Slot) -> Option<&Outcome> {
        self.ask(side, |sides, side| sides.fault((side, call)))
    }

    fn announce(&mut self, side: usize, bytes: &[u8]) {
        self.tell(side, |sides, side| sides.announce(side, bytes));
    }

    fn check(&mut self, side: usize) -> Result<(), Trouble> {
        // The message may be the old build's to free.
        let trouble = self.tell(side, |sides, side| sides.check(side));
        Result::clone(&std::mem::ManuallyDrop::new(trouble))
    }

    fn holds(&mut self, predicate: usize, bytes: &[u8]) -> Result<(), String> {
        self.new.holds(predicate, bytes)
    }

    fn repair(&mut self, repair: usize, bytes: &[u8]) -> bool {
        self.new.repair(repair, bytes) | self.export.call(|| self.old.repair(repair, bytes))
    }

    fn encode(&mut self, _: usize, _: usize) -> Result<bool, String> {
        unreachable!("no law is tried against an old build")
    }

    fn key(&mut self, bytes: &[u8]) -> Option<String> {
        self.new.key(bytes)
    }

    fn release(&mut self, side: usize) {
        self.tell(side, |sides, side| sides.release(side));
    }

    fn release_input(&mut self) {
        self.new.release_input();
        self.export.call(|| self.old.release_input());
    }

    fn value_type(&self) -> &'static str {
        self.new.value_type()
    }

    fn value_address(&self, side: usize) -> *const () {
        self.ask(side, |sides, side| sides.value_address(side))
    }

    unsafe fn value_equals(&self, side: usize, other: *const ()) -> bool {
        // SAFETY: the caller's promise.
        self.ask(side, |sides, side| unsafe { sides.value_equals(side, other) })
    }
}

impl Judge {
    /// Leaves only the first pair of twins that differs, or else makes them one group. How one side
    /// differs from another is no change.
    pub(super) fn single_out_a_change(&mut self) {
        let (twins, skipped) = (self.description.twins, self.skipped());
        for (side, twin) in (0..twins).flat_map(|it| [(it, it + twins), (it + twins, it)]) {
            let abstains = self.rows[side].class == Class::Abstained && skipped >> side & 1 == 0;
            if abstains && self.rows[twin].has_answer() {
                self.rows[side].class = Class::Silent;
            }
        }
        if twins == 1 {
            return;
        }
        let (rows, counts) =
            (&self.rows, |row: &Row| row.has_answer() || row.class == Class::Silent);
        let mut pairs = (0..twins).filter(|&it| counts(&rows[it]) && counts(&rows[it + twins]));
        let first = pairs.clone().next();
        let changed = pairs.find(|&it| rows[it + twins].group != it);
        // A twin's death leaves its side without a pair, and that answer is still wanted.
        let is_alone = rows.iter().any(|row| row.class == Class::Fault) || self.left_out != 0;
        let group = first.or(rows.iter().position(|row| row.has_answer())).unwrap_or(0);
        for (side, row) in self.rows.iter_mut().enumerate().filter(|(_, row)| counts(row)) {
            match changed {
                Some(changed) if side % twins == changed => {}
                None if first.is_some() || is_alone => row.group = group,
                _ => (row.class, row.variant, row.group) = (Class::Abstained, 0, side),
            }
        }
    }
}
