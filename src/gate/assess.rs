//! The gate's answer for one subject. The stop hook and every form of `gate` get it here.

use super::{Scope, unseen};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::root::Root;
use crate::rules::standing::{self, Objection, Requirements, Standing};
use crate::store::ledger::Ledger;

pub struct Assessment {
    /// Empty for a subject that cannot be read.
    pub standing: Standing,
    /// At most one of the subject's own, then an [`Objection::Unseen`] for each failure that the
    /// ledger may hide.
    pub objections: Vec<Objection>,
}

/// Searches nothing and runs no git, so a hook can afford it. `ledger` holds at least the records
/// of `subject`.
///
/// A subject that cannot be read is an objection, unless the fault is git's or the machine's. That
/// is the only error.
pub fn assess(
    scope: &Scope,
    root: &Root,
    config: &Config,
    subject: &str,
    requirements: Result<&Requirements, &Error>,
    ledger: &Ledger,
) -> Result<Assessment> {
    let (standing, objection) = match requirements {
        Ok(requirements) => {
            let standing =
                standing::assess(requirements, ledger.of(subject), &scope.policy(config));
            let objection = standing.objection(subject, scope.require(config));
            (standing, objection)
        }
        Err(error) if error.outage => return Err(error.clone()),
        Err(error) => (Standing::default(), Some(Objection::broken(subject, error))),
    };
    let objections = objection.into_iter().chain(unseen::hidden_failures(root, ledger)).collect();
    Ok(Assessment { standing, objections })
}
