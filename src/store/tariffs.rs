//! Each subject's [`Tariff`], worked out ahead for the hook after a file tool, which has no time to
//! read an exam or a receipt. Only a reminder's words rest on one, so no fault here is reported.

use std::path::PathBuf;

use super::ledger::Ledger;
use crate::config::Config;
use crate::root::Root;
use crate::rules::estimate::Tariff;
use crate::rules::standing::Requirements;

pub fn read(root: &Root, subject: &str) -> Option<Tariff> {
    serde_json::from_str(&super::read_text(&file(root, subject)).ok()?).ok()
}

pub fn update(root: &Root, config: &Config, exam: &Requirements) {
    let subject = &exam.version.subject;
    let ledger = Ledger::read_whole(&root.receipts(), subject);
    let tariff = config.estimator().tariff(exam, ledger.of(subject));
    let _ = serde_json::to_vec(&tariff).map(|json| super::replace(&file(root, subject), &json));
}

fn file(root: &Root, subject: &str) -> PathBuf {
    root.state().join("tariffs").join(super::slug(subject) + ".json")
}
