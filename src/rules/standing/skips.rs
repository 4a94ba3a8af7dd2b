//! A scenario with `skip` is left out of an exam only once a person has accepted that.
//!
//! The ratchet alone would not hold that: it lets a new scenario in as it is, and forgets what was
//! committed.

use crate::model::event::SkippedScenario;
use crate::model::key::{Key, ScenarioPart};
use crate::model::record::{Body, Change, Record};
use crate::rules::history::Demand;

#[derive(Debug, Clone)]
pub struct Skip {
    pub scenario: String,
    /// As the ratchet reports it.
    pub change: Change,
    pub is_accepted: bool,
}

impl Skip {
    /// `records` are the subject's own.
    pub fn of(subject: &str, demand: &Demand, records: &[Record]) -> Option<Self> {
        let change = Change {
            subject: subject.to_owned(),
            key: Key::in_scenario(&demand.id, ScenarioPart::Skip),
            what: format!("{}, {}", Key::scenario(&demand.id), ScenarioPart::Skip),
            before: None,
            after: Some(demand.skip.clone()?),
            loosens: true,
            is_exact: false,
        };
        let mut accepted = records.iter().flat_map(accepted_in);
        let is_accepted = accepted.any(|it| it.key == change.key && it.after == change.after);
        Some(Self { scenario: demand.id.clone(), change, is_accepted })
    }

    pub fn report(&self) -> SkippedScenario {
        SkippedScenario {
            subject: self.change.subject.clone(),
            id: self.scenario.clone(),
            reason: self.change.after.clone().unwrap_or_default(),
            accepted: self.is_accepted,
        }
    }
}

/// The skips that a record accepts.
pub fn accepted_in(record: &Record) -> impl Iterator<Item = &Change> {
    let loosenings = match &record.body {
        Body::Acceptance { loosenings, .. } => loosenings.as_slice(),
        _ => &[],
    };
    loosenings.iter().filter(|it| matches!(it.key, Key::InScenario(_, ScenarioPart::Skip)))
}
