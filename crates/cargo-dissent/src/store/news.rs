//! What is new about a finding since the last campaign's report.

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Finding, Status, Store};

/// In the order of a report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum News {
    New,
    Back,
    Open,
    Fixed,
    Known,
}

/// A finding as the last campaign that ended left it, and as the one before did.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Reported {
    campaign: String,
    status: Status,
    before: Option<Status>,
}

impl News {
    pub const ALL: [Self; 5] = [Self::New, Self::Back, Self::Open, Self::Fixed, Self::Known];
}

impl fmt::Display for News {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["new", "back again", "still open", "fixed", "known"][*self as usize])
    }
}

impl Finding {
    /// Its status when the campaign before this one ended.
    fn status_before(&self, campaign: &str) -> Option<&Status> {
        let reported = self.reported.as_ref()?;
        if reported.campaign == campaign {
            reported.before.as_ref()
        } else {
            Some(&reported.status)
        }
    }

    /// Makes it as it is what the next campaign is compared with. Returns whether that changed it.
    pub fn mark_reported(&mut self, campaign: &str) -> bool {
        let (before, status) = (self.status_before(campaign).cloned(), self.status.clone());
        // One that stays as it was need not be written every night.
        let changes = before.as_ref() != Some(&status)
            || self.reported.as_ref().is_some_and(|it| it.status != status);
        if changes {
            self.reported = Some(Reported { campaign: campaign.to_owned(), status, before });
        }
        changes
    }

    /// `None` for one that is fixed, and was not open last time.
    pub fn news(&self, campaign: &str) -> Option<News> {
        Some(match (self.status_before(campaign), &self.status) {
            (_, Status::Known(_)) => News::Known,
            (None, Status::Open) => News::New,
            (Some(Status::Open), Status::Open) => News::Open,
            (Some(Status::Fixed | Status::Known(_)), Status::Open) => News::Back,
            (Some(Status::Open | Status::Known(_)), Status::Fixed) => News::Fixed,
            (None | Some(Status::Fixed), Status::Fixed) => return None,
        })
    }
}

impl Store {
    pub fn mark_reported(&self, campaign: &str) -> Result<()> {
        for mut finding in self.findings()? {
            if finding.mark_reported(campaign) {
                self.save(&mut finding, 0)?;
            }
        }
        Ok(())
    }
}
