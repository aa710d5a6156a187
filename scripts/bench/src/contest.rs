//! The contests, and the conditions that each sets for every engine.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Contest {
    /// Both sides run and nothing is compared.
    Rate,
    /// The sides disagree often, and the engine must keep going.
    Noisy,
    /// An old and a fixed release, until the first difference or panic.
    Bugs,
    /// The sides disagree on inputs that are model-labelled with their causes.
    Labelled,
}

impl Contest {
    pub const ALL: [Self; 4] = [Self::Rate, Self::Noisy, Self::Bugs, Self::Labelled];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rate => "rate",
            Self::Noisy => "noisy",
            Self::Bugs => "bugs",
            Self::Labelled => "labelled",
        }
    }

    pub fn default_seconds(self) -> u32 {
        match self {
            Self::Rate => 8,
            Self::Noisy | Self::Labelled => 20,
            Self::Bugs => 30,
        }
    }

    /// Rates are comparable only at one input size. Elsewhere each engine has its default.
    pub fn max_len(self) -> Option<usize> {
        matches!(self, Self::Rate | Self::Noisy).then_some(64)
    }
}
