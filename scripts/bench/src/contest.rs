//! The contests, and the conditions that each sets for every engine.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Contest {
    /// Both sides run and nothing is compared.
    Pairs,
    /// The sides disagree often, and the engine must keep going.
    Noisy,
    /// An old and a fixed release, until the first difference.
    Bugs,
    /// The sides disagree on inputs that are model-labelled with their causes.
    Labelled,
}

impl Contest {
    pub const ALL: [Self; 4] = [Self::Pairs, Self::Noisy, Self::Bugs, Self::Labelled];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pairs => "pairs",
            Self::Noisy => "noisy",
            Self::Bugs => "bugs",
            Self::Labelled => "labelled",
        }
    }

    pub fn default_seconds(self) -> u32 {
        match self {
            Self::Pairs => 60,
            Self::Noisy | Self::Labelled => 20,
            Self::Bugs => 30,
        }
    }
}
