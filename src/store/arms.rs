//! Trials of other versions of a subject, to be used again. They are never receipts or history.
//!
//! An arm is a list of reports. Their transcripts lie in saved runs, and a trial goes with its run.

use std::path::PathBuf;

use super::state::State;
use crate::error::Result;
use crate::model::event::TrialReport;
use crate::root::Root;

const ARMS: &str = "arms";

pub fn read(root: &Root, key: &str) -> Vec<TrialReport> {
    let mut trials: Vec<TrialReport> = super::read_lines(&file(root, key)).unwrap_or_default();
    trials.retain(|trial| trial.transcript.as_ref().is_some_and(|path| root.path(path).is_file()));
    trials
}

pub fn write(root: &Root, key: &str, trials: &[TrialReport]) -> Result<()> {
    let lines = trials.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
    super::replace(&file(root, key), lines.join("\n").as_bytes())
}

/// To an arm that has been written.
pub fn add(root: &Root, key: &str, trial: &TrialReport) -> Result<()> {
    super::append_line(&file(root, key), trial)
}

pub fn forget_unused(root: &Root) {
    State::peek(root).forget(ARMS, |_| false);
}

fn file(root: &Root, key: &str) -> PathBuf {
    root.state().join(ARMS).join(format!("{key}.jsonl"))
}
