//! An exam's earlier runs, from its receipts.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use jiff::Timestamp;

use crate::model::record::{Outcome, Receipt, Record, Version};
use crate::report::moment;
use crate::report::results::past;
use crate::root::Root;
use crate::rules::history;
use crate::store::ledger::Ledger;

const MOST_MARKS: usize = 30;

/// A run or a waiver.
pub struct HistoryEntry {
    pub class: String,
    pub label: String,
    /// What was edited since the mark before it: "edit" or "exam edit".
    pub edit: Option<&'static str>,
    pub is_this_run: bool,
}

/// The committed records, with those that a run wrote apart from them.
pub fn ledger(root: &Root, apart: Option<&Path>) -> Ledger {
    let mut ledger = Ledger::read_all(&root.receipts());
    for (subject, records) in apart.map(Ledger::read_all).unwrap_or_default().records {
        let all = ledger.records.entry(subject).or_default();
        all.extend(records);
        all.sort_by(|a, b| (a.at, &a.id).cmp(&(b.at, &b.id)));
        all.dedup_by(|a, b| a.id == b.id);
    }
    ledger
}

/// The latest marks up to the run that `started` and had `outcome`, oldest first. A run's agents
/// share one mark.
pub fn strip(records: &[Record], started: Timestamp, outcome: Outcome) -> Vec<HistoryEntry> {
    let set_aside = history::set_aside(records);
    let mut moments = BTreeMap::<Timestamp, Vec<&Record>>::new();
    for record in records {
        let at = record.receipt().map(|receipt| receipt.started);
        if let Some(at) = at.or(record.waiver().map(|_| record.at)).filter(|at| *at <= started) {
            moments.entry(at).or_default().push(record);
        }
    }
    let mut previous: Option<&Version> = None;
    let marks = moments.into_iter().map(|(at, records)| {
        let about = &records[0].about;
        let edit = previous.replace(about).and_then(|previous| {
            let subject = (previous.content != about.content).then_some("edit");
            subject.or((previous != about).then_some("exam edit"))
        });
        let (class, what) = describe(&records, &set_aside);
        HistoryEntry {
            class,
            label: format!("{}: {what}", moment(at)),
            edit,
            is_this_run: at == started,
        }
    });
    let mut marks: Vec<_> = marks.collect();
    // A scenario that was never played is in no receipt, and neither is a run with no valid trial.
    if outcome == Outcome::Invalid {
        let edit = marks.pop_if(|mark| mark.is_this_run).and_then(|mark| mark.edit);
        let label = format!("{}: {}", moment(started), past(outcome));
        marks.push(HistoryEntry { class: outcome.to_string(), label, edit, is_this_run: true });
    }
    marks.split_off(marks.len().saturating_sub(MOST_MARKS))
}

/// The class and the words for a waiver, or for one run's receipts.
fn describe(records: &[&Record], set_aside: &HashSet<&str>) -> (String, String) {
    let standing = records.iter().filter(|record| !set_aside.contains(&*record.id));
    let receipts: Vec<_> = standing.filter_map(|record| record.receipt()).collect();
    let Some(worst) = receipts.iter().map(|receipt| outcome_of(receipt)).max() else {
        let (class, what) = match records[0].waiver() {
            Some(_) => ("waived", "waived"),
            None => ("aside", "set aside"),
        };
        return (class.to_owned(), what.to_owned());
    };
    let results = receipts.iter().map(|receipt| {
        let part = if receipt.outcome.is_none() { " (part of the exam)" } else { "" };
        format!("{} with {}{part}", past(outcome_of(receipt)), receipt.agent)
    });
    let is_partial = worst == Outcome::Pass && receipts.iter().all(|it| it.outcome.is_none());
    let class = if is_partial { "partial".to_owned() } else { worst.to_string() };
    (class, results.collect::<Vec<_>>().join(", "))
}

/// A receipt's own `outcome` is the whole exam's, with every agent.
fn outcome_of(receipt: &Receipt) -> Outcome {
    match receipt.outcome {
        Some(Outcome::Flaky) => Outcome::Flaky,
        whole if whole != Some(Outcome::Pass) && receipt.has_failure() => Outcome::Fail,
        _ if receipt.trials().any(|trial| trial.outcome == Outcome::Invalid) => Outcome::Invalid,
        _ => Outcome::Pass,
    }
}

/// The last pass before the run that `started`. A shard's receipt has no outcome of its own, and an
/// agent's was written before the next agent's, so a pass counts only if nothing was red beside it.
pub fn last_pass(records: &[Record], started: Timestamp) -> Option<&Record> {
    let receipts = records.iter().filter_map(|record| Some((record, record.receipt()?)));
    let earlier: Vec<_> = receipts.filter(|(_, receipt)| receipt.started < started).collect();
    let red = || earlier.iter().filter(|(_, receipt)| outcome_of(receipt).is_red());
    let red_runs: HashSet<_> = red().map(|(_, receipt)| receipt.started).collect();
    let red_contents: HashSet<_> = red().map(|(record, _)| &record.about.content).collect();
    let passed = |(record, receipt): &&(&Record, &Receipt)| match receipt.outcome {
        Some(outcome) => outcome == Outcome::Pass && !red_runs.contains(&receipt.started),
        None => {
            outcome_of(receipt) == Outcome::Pass && !red_contents.contains(&record.about.content)
        }
    };
    earlier.iter().rfind(passed).map(|(record, _)| *record)
}
