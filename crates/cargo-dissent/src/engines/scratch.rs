//! The temporary folder of an engine that reads and writes files. Nothing is read back from it:
//! the worker sends what is worth keeping.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use dissent::internal::protocol::{Description, Plan, RECIPE_MARK};
use tempfile::TempDir;

use crate::store::content_name;

/// What all three engines take in a dictionary.
const MAX_WORDS: usize = 1000;
const MAX_WORD_LEN: usize = 64;
/// AFL++ does not start without a seed, nor libFuzzer with an empty dictionary.
const PLACEHOLDER: &[u8] = b"\n";
/// The lengths of the random recipes that start an engine on the oracle's generator.
const RECIPE_LENS: [usize; 6] = [8, 16, 32, 64, 128, 256];

pub struct Scratch {
    dir: TempDir,
    recipes: Vec<Vec<u8>>,
    /// The names of the files among the seeds.
    written: HashSet<String>,
}

impl Scratch {
    pub fn new(description: &Description, plan: &Plan) -> Result<Self> {
        let dir = TempDir::with_prefix("dissent-").context("cannot create a temporary folder")?;
        let mut rng = fastrand::Rng::with_seed(plan.seed);
        let recipes = RECIPE_LENS.into_iter().filter(|_| description.generates);
        let recipes = recipes
            .map(|len| RECIPE_MARK.iter().copied().chain((0..len).map(|_| rng.u8(..))).collect());
        let this = Self { dir, recipes: recipes.collect(), written: HashSet::new() };
        let literals = plan.literals.changed.iter().chain(&plan.literals.all).map(|it| &it[..]);
        let words = description.tokens.iter().map(Vec::as_slice).chain(literals);
        let words = words.filter(|word| (1..=MAX_WORD_LEN).contains(&word.len()));
        let line = |word: &[u8]| {
            format!("\"{}\"\n", String::from_iter(word.iter().map(|byte| format!("\\x{byte:02x}"))))
        };
        let lines: String = words.take(MAX_WORDS).chain([PLACEHOLDER]).map(line).collect();
        fs_err::write(this.dictionary(), lines)?;
        fs_err::create_dir(this.seeds())?;
        fs_err::create_dir(this.output())?;
        Ok(this)
    }

    /// Makes the seeds those of the plan, and clears what the last start left.
    pub fn fill(&mut self, plan: &Plan) -> Result<()> {
        let inputs = plan.seeds.iter().chain(&plan.corpus).map(|input| &input[..]);
        let inputs = inputs.chain(self.recipes.iter().map(Vec::as_slice)).chain([PLACEHOLDER]);
        let mut wanted = HashSet::new();
        for input in inputs.filter(|input| !input.is_empty()) {
            let name = content_name(input);
            if wanted.insert(name.clone()) && !self.written.contains(&name) {
                fs_err::write(self.seeds().join(name), input)?;
            }
        }
        for name in self.written.difference(&wanted) {
            fs_err::remove_file(self.seeds().join(name))?;
        }
        self.written = wanted;
        fs_err::remove_dir_all(self.output())?;
        Ok(fs_err::create_dir(self.output())?)
    }

    pub fn seeds(&self) -> PathBuf {
        self.dir.path().join("seeds")
    }

    pub fn output(&self) -> PathBuf {
        self.dir.path().join("output")
    }

    pub fn dictionary(&self) -> PathBuf {
        self.dir.path().join("dictionary")
    }

    pub fn log(&self) -> PathBuf {
        self.dir.path().join("log")
    }
}
