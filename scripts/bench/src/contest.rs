//! The three contests, and the conditions that each sets for every engine.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Contest {
    /// Both sides run and nothing is compared.
    Rate,
    /// The sides disagree often, and the engine must keep going.
    Noisy,
    /// An old and a fixed release, until the first difference or panic.
    Bugs,
}

impl Contest {
    pub const ALL: [Self; 3] = [Self::Rate, Self::Noisy, Self::Bugs];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rate => "rate",
            Self::Noisy => "noisy",
            Self::Bugs => "bugs",
        }
    }

    pub fn default_seconds(self) -> u32 {
        match self {
            Self::Rate => 8,
            Self::Noisy => 20,
            Self::Bugs => 30,
        }
    }

    /// Rates are comparable only at one input size. A bug hunt leaves each engine its default.
    pub fn max_len(self) -> Option<usize> {
        (self != Self::Bugs).then_some(64)
    }
}
