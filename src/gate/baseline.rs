//! Gathers changes for the ratchet: since a commit, and by sessions.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::Config;
use crate::digest;
use crate::error::{Error, Result};
use crate::host;
use crate::model::key::{Key, ScenarioPart, Threshold};
use crate::model::record::{Change, Record};
use crate::past::{Past, SnapshotSummary};
use crate::project::{Difference, Project};
use crate::protected;
use crate::root::{self, Root};
use crate::rules::ratchet::{self, Rule, Term, Terms};
use crate::store::ledger::{Ledger, RECORD_LIMIT};
use crate::store::state::State;
use crate::track::rework::{changes_of, heir, still_there};

/// The terms of the settings, the records and each hook file at one time, by path.
type ProtectedTerms = Vec<(String, Terms)>;

/// Every change since `past`, less the loosenings that were accepted since then. `staged`
/// stands in for the working tree.
pub(super) fn changes_since(
    project: &Project,
    past: &Past,
    differences: &[Difference],
    staged: Option<&Past>,
    ledger: &Ledger,
) -> Result<Vec<Change>> {
    let mut changes = exam_changes(project, past, differences, staged);
    changes.extend(protected_changes(project, past, staged, ledger)?);
    let is_new = |record: &&Record| {
        ledger
            .files
            .get(&record.id)
            .is_none_or(|file| !past.tree.contains_key(&project.root.relative(file)))
    };
    let records = ledger.records.values().flatten();
    ratchet::drop_accepted(&mut changes, records.filter(is_new));
    Ok(changes)
}

fn exam_changes(
    project: &Project,
    past: &Past,
    differences: &[Difference],
    staged: Option<&Past>,
) -> Vec<Change> {
    let config = staged.map_or(&project.config, |staged| &staged.config);
    let terms = |side: &Option<Result<SnapshotSummary>>| match side {
        Some(reading) => reading.as_ref().ok().map(|reading| reading.terms.clone()),
        None => Some(Terms::new()),
    };
    let exists = |path: &str| match staged {
        Some(staged) => staged.tree.keys().any(|file| root::within(file, path)),
        None => still_there(&project.root, path),
    };
    // What follows from a change to the settings is reported once, as that change.
    let is_left_out = |path: &str| {
        let exams = past.inventory.get(path).map_or(&[][..], |subject| &subject.exams);
        search_settings(&past.config) != search_settings(config)
            && exams.iter().all(|exam| exists(&exam.path))
    };
    let default_trials =
        [&past.config, config].map(|config| Some(config.run.trials.get().to_string()));
    let follows_settings = |change: &Change| match &change.key {
        Key::Threshold(Threshold::Trials)
        | Key::InScenario(_, ScenarioPart::Threshold(Threshold::Trials)) => {
            [change.before.clone(), change.after.clone()] == default_trials
        }
        Key::InScenario(_, ScenarioPart::AtTheStop) => past.config.gate.tags != config.gate.tags,
        _ => false,
    };

    let (mut baselines, mut incomparable) = (BTreeMap::new(), Vec::new());
    let root = staged.map_or(&project.root, |staged| &staged.root);
    for Difference { path, before, now } in differences {
        if let Some(Err(why)) = before
            && (now.is_some() || exists(path))
            && past.has_other_exam(path, root)
        {
            let changes = terms(now).map(|now| unchecked_change(path, why, past, &now));
            incomparable.extend(changes.into_iter().flatten());
        }
        let Some(before) = terms(before) else { continue };
        if now.is_some() || (exists(path) && !is_left_out(path)) {
            baselines.entry(path).or_insert(before);
        } else if !exists(path) {
            let newcomers = differences.iter().filter(|new| new.before.is_none());
            let renamed =
                heir(&before, newcomers.filter_map(|new| Some((&new.path, terms(&new.now)?))));
            baselines.extend(renamed.map(|(path, _)| (path, before)));
        }
    }
    let compared = differences.iter().filter_map(|Difference { path, now, .. }| {
        Some(ratchet::compare(path, baselines.get(path)?, &terms(now)?))
    });
    compared.flatten().filter(|change| !follows_settings(change)).chain(incomparable).collect()
}

/// The changes to the settings, the hooks and the records that must stay.
fn protected_changes(
    project: &Project,
    past: &Past,
    staged: Option<&Past>,
    ledger: &Ledger,
) -> Result<Vec<Change>> {
    // There is no standard to fall short of before the settings were first committed.
    if !past.tree.contains_key(&protected::settings_path(&project.root)) {
        return Ok(Vec::new());
    }
    let now = match staged {
        Some(staged) => protected_in(staged),
        None => {
            let mut records = protected::record_terms(&project.root);
            // Spoiling a record removes it as surely as deleting it does.
            for (file, _) in &ledger.rejected {
                let path = project.root.relative(file);
                past.fetch(vec![path.clone()])?;
                let bytes =
                    |file: &std::path::Path| crate::text::read_bytes(file, RECORD_LIMIT).ok();
                if bytes(&past.root.path(&path)) != bytes(file) {
                    records.remove(&Key::Record(path));
                }
            }
            protected_terms(&project.root, &Config::load(&project.root)?, records)
        }
    };
    // What a sparse checkout leaves out has not been deleted.
    let absent = if staged.is_some() { &[][..] } else { &project.checkout()?.absent_files };
    let mut changes = Vec::new();
    for ((path, before), (_, now)) in protected_in(past).into_iter().zip(now) {
        // New records, and a machine's own hook files, are no news.
        let is_settings = path == protected::settings_path(&project.root);
        if is_settings && past.config.source.is_none() {
            continue;
        }
        let found = ratchet::compare(&path, &before, &now).into_iter();
        let found =
            found.filter(|it| !absent.contains(&path) && !absent.contains(&it.key.to_string()));
        changes
            .extend(found.filter(|change| is_settings || (change.loosens && !before.is_empty())));
    }
    Ok(changes)
}

/// What has changed since `past`, and the sessions' loosenings that are not among that.
pub(super) fn outstanding_changes(
    project: &Project,
    past: Option<&Past>,
    differences: &[Difference],
    ledger: &Ledger,
) -> Result<Vec<Change>> {
    let since = past.map(|past| changes_since(project, past, differences, None, ledger));
    let mut changes = since.transpose()?.unwrap_or_default();
    let name = |change: &Change| (change.subject.clone(), change.key.clone());
    let mut known: BTreeSet<_> = changes.iter().filter(|it| it.loosens).map(name).collect();
    let by_sessions = session_loosenings(project, ledger)?.into_iter();
    changes.extend(by_sessions.filter(|loosening| known.insert(name(loosening))));
    Ok(changes)
}

/// The loosenings that sessions made, committed or not, and that still stand unaccepted.
pub(super) fn session_loosenings(project: &Project, ledger: &Ledger) -> Result<Vec<Change>> {
    let protected = protected_terms(
        &project.root,
        &Config::load(&project.root)?,
        protected::record_terms(&project.root),
    );
    let mut loosenings = Vec::new();
    for rework in State::peek(&project.root).reworks() {
        // With that known, a snapshot fails only for a fault that the gate objects to anyway.
        project.ignored()?;
        let guarded = protected
            .iter()
            .find(|(path, _)| *path == rework.subject)
            .map(|(_, terms)| terms.clone());
        let now = guarded.or_else(|| match project.inventory.get(&rework.subject) {
            Some(subject) => project.snapshot(subject).ok().map(|snapshot| snapshot.terms()),
            None => still_there(&project.root, &rework.subject).then(Terms::new),
        });
        let changes = now.map(|now| changes_of(&rework, &now, ledger.of(&rework.subject)));
        loosenings.extend(changes.into_iter().flatten().filter(|change| change.loosens));
    }
    Ok(loosenings)
}

/// An exam was changed, and its old version cannot be read. That may hide any loosening, so it
/// counts as one.
fn unchecked_change(subject: &str, why: &Error, past: &Past, now: &Terms) -> Vec<Change> {
    let why = why.message.replace(&format!("{}/", past.root.base.display()), "");
    let term = |value: String| {
        let what = "the exam, which cannot be compared with its earlier version";
        Terms::from([(Key::EarlierExam, Term::new(what, value, Rule::Keep))])
    };
    let now = format!("version {}", digest::short(&digest::of_json(now)));
    ratchet::compare(subject, &term(why), &term(now))
}

/// The settings that decide which exams the gate asks for.
fn search_settings(config: &Config) -> (Vec<&str>, &[String], bool) {
    (config.roots(), &config.exclude, config.gate.imported)
}

fn protected_in(past: &Past) -> ProtectedTerms {
    protected_terms(
        &past.root,
        &past.config,
        protected::terms_for_records(&past.root, past.tree.keys().cloned()),
    )
}

fn protected_terms(root: &Root, config: &Config, records: Terms) -> ProtectedTerms {
    let hooks = host::hook_files(root.is_personal())
        .map(|(host, file)| (file.path.to_owned(), protected::hook_terms(root, host, file)));
    [(protected::settings_path(root), config.terms()), (protected::records_path(root), records)]
        .into_iter()
        .chain(hooks)
        .collect()
}
