//! Joins changes that a reader takes for one. No verdict is made here, and no loosening is lost.
//!
//! An acceptance stores the changes as its reader saw them: "this criterion became that one" does
//! not accept its becoming any other. So changes are joined before acceptances are applied.

use std::collections::BTreeMap;

use super::{Rule, Terms, stands_for};
use crate::model::key::{Key, Threshold};
use crate::model::record::Change;

/// `changes` are those between `before` and `after`, one for each key.
pub fn join(changes: Vec<Change>, before: &Terms, after: &Terms) -> Vec<Change> {
    let mut changes = join_replacements(changes);
    for change in &mut changes {
        change.before = change.before.take().or_else(|| stand_in(&change.what, before, after));
        change.after = change.after.take().or_else(|| stand_in(&change.what, after, before));
    }
    Threshold::ALL.into_iter().fold(changes, |changes, it| join_alike(changes, it, before, after))
}

/// A term that goes and one of the same label that comes are shown as one replacing the other.
fn join_replacements(changes: Vec<Change>) -> Vec<Change> {
    let (added, mut changes): (Vec<_>, Vec<_>) =
        changes.into_iter().partition(|change| change.before.is_none());
    let mut unpaired = BTreeMap::<String, Vec<Change>>::new();
    for change in added {
        unpaired.entry(change.what.clone()).or_default().push(change);
    }
    for removal in changes.iter_mut().filter(|change| change.after.is_none()) {
        let candidates = unpaired.get_mut(&removal.what);
        if let Some(new) =
            candidates.and_then(|it| it.pop_if(|new| removal.loosens || !new.loosens))
        {
            removal.after = new.after;
            removal.is_exact |= new.loosens;
        }
    }
    changes.extend(unpaired.into_values().flatten());
    changes
}

/// The value of a term of this label that is in force on one side, and a shadow on the other. It has
/// no change of its own, but a reader sees it replace, or give way to, the term that held its job.
fn stand_in(label: &str, side: &Terms, other: &Terms) -> Option<String> {
    let is_shadow = |terms: &Terms, key| terms.get(key).is_some_and(|it| it.rule == Rule::Shadow);
    let mut namesakes = side.iter().filter(|(_, term)| term.label == label);
    let found = namesakes.find(|(key, _)| !is_shadow(side, *key) && is_shadow(other, *key));
    found.map(|(_, term)| term.value.clone())
}

/// A threshold that moved alike in every scenario is one change, of the exam's.
fn join_alike(
    mut changes: Vec<Change>,
    threshold: Threshold,
    before: &Terms,
    after: &Terms,
) -> Vec<Change> {
    let exams = Key::Threshold(threshold);
    let scenarios = before.keys().filter(|key| stands_for(&exams, key) && after.contains_key(*key));
    let moved: Vec<_> = changes.iter().filter(|change| stands_for(&exams, &change.key)).collect();
    let Some(first) = moved.first() else { return changes };
    let is_alike = |other: &&Change| (&other.before, &other.after) == (&first.before, &first.after);
    if moved.len() == scenarios.count() && moved.iter().all(is_alike) {
        let joined = Change {
            key: exams.clone(),
            what: <&str>::from(threshold).to_owned(),
            ..(*first).clone()
        };
        changes.retain(|change| !stands_for(&exams, &change.key));
        changes.insert(0, joined);
    }
    changes
}
