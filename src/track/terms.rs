//! Which changes to the ratchet's terms were made by hand, where git has brought others.

use super::comparison::Comparison;
use super::edit::Edit;
use super::repository::{OUTERMOST, Repository};
use super::rework::{self, TermChanges};
use super::view::View;
use crate::error::Result;
use crate::model::key::Key;
use crate::root::Root;
use crate::rules::ratchet::Terms;
use crate::store::state::State;
use crate::{formats, host, protected};

pub struct TermHistory<'a> {
    state: &'a State,
    subject: &'a Comparison,
    repository: Option<&'a Repository>,
}

impl<'a> TermHistory<'a> {
    pub fn new(state: &'a State, subject: &'a Comparison, views: &[View<'a>]) -> Self {
        let repository =
            views.iter().filter_map(|view| view.repository).find(|it| it.dir == OUTERMOST);
        Self { state, subject, repository }
    }

    /// `sources` are the other commits that changes came from.
    pub fn by_hand(
        &self,
        is_first_look: bool,
        is_mixed: bool,
        sources: &[String],
    ) -> Result<TermChanges> {
        let activity = self.repository.map(|repository| &repository.activity);
        let old_head = activity.and_then(|activity| activity.old_head.as_ref());
        let before = match &self.subject.old {
            Some(old) if old.terms == self.subject.now.terms && !is_mixed => None,
            Some(old) => self.state.terms(old),
            None if is_first_look => self.at(old_head)?,
            None => Some(Terms::new()),
        };
        let Some((mut before, now)) = before.zip(self.state.terms(&self.subject.now)) else {
            return Ok(TermChanges::new());
        };
        let Some(activity) = activity.filter(|_| is_mixed) else {
            return Ok(rework::between(&before, &now));
        };
        let mut start = activity.head.as_ref();
        while let Some(new) = activity.commits.iter().find(|new| Some(&new.commit.id) == start) {
            start = new.base();
        }
        let arrived = self.at(start)?;
        if let Some((old, new)) = self.at(old_head)?.or(Some(Terms::new())).zip(arrived.as_ref()) {
            for (key, (_, term)) in rework::between(&old, new) {
                before.remove(&key);
                before.extend(term.map(|term| (key, term)));
            }
        }
        let mut changes = rework::between(&before, &now);
        let others = sources.iter().filter_map(|source| self.at(Some(source)).transpose());
        for terms in others.chain(arrived.map(Ok)) {
            let terms = terms?;
            changes.retain(|key, (_, left)| terms.get(key) != left.as_ref());
        }
        Ok(changes)
    }

    /// The loosenings that came with `edits` in commits which HEAD has since left behind.
    pub fn loosened_in_commits(&self, edits: &[Edit]) -> Result<TermChanges> {
        let mut loosened = TermChanges::new();
        let Some(activity) = self.repository.map(|it| &it.activity) else { return Ok(loosened) };
        let known = self.subject.old.as_ref().and_then(|old| self.state.terms(old));
        for new in activity.commits.iter().filter(|new| activity.moved || !new.is_here) {
            let has = |edit: &Edit| edit.commits().contains(&new.commit.id);
            let may_loosen =
                new.files.iter().any(|it| may_hold_terms(&it.path) && self.subject.holds(&it.path));
            if new.is_by_hand()
                && may_loosen
                && edits.iter().any(has)
                && let Some((before, after)) =
                    self.at(new.base())?.zip(self.left_by(&new.commit.id)?)
            {
                loosened.extend(rework::loosenings_among(&rework::between(&before, &after)));
            }
        }
        loosened
            .retain(|key, (_, left)| known.as_ref().is_none_or(|it| it.get(key) != left.as_ref()));
        Ok(loosened)
    }

    /// A commit that keeps a subject and deletes its exam leaves no terms.
    fn left_by(&self, commit: &String) -> Result<Option<Terms>> {
        let Some(repository) = self.repository else { return Ok(None) };
        let past = repository.past(commit)?;
        let is_bare = past.inventory.get(&self.subject.path).is_some_and(|it| !it.has_exam());
        if is_bare { Ok(Some(Terms::new())) } else { self.at(Some(commit)) }
    }

    /// `None` where the commit has no such subject, or one that cannot be read.
    fn at(&self, commit: Option<&String>) -> Result<Option<Terms>> {
        let Some((repository, commit)) = self.repository.zip(commit) else { return Ok(None) };
        let Comparison { path, names, .. } = self.subject;
        let past = repository.past(commit)?;
        if *path == protected::settings_path(&past.root) {
            return Ok(past.config.source.is_some().then(|| past.config.terms()));
        }
        if let Some((host, file)) = host::hook_files(false).find(|(_, file)| file.path == path) {
            return Ok(Some(protected::hook_terms(&past.root, host, file)));
        }
        let readings = names.iter().filter_map(|name| past.reading(name).transpose());
        Ok(readings.take(1).next().transpose()?.and_then(Result::ok).map(|reading| reading.terms))
    }
}

pub fn may_hold_terms(file: &str) -> bool {
    !file.ends_with(".md") || formats::may_be_in_an_exam(file)
}

/// The records that are gone, apart from those that git took away with a branch or a stash. A record
/// is no less protected for being the session's own, so new ones are not noted.
pub fn records_removed(
    root: &Root,
    (before, now): (&Terms, &Terms),
    repository: Option<&Repository>,
) -> Result<TermChanges> {
    let mut removed = rework::between(before, now);
    removed.retain(|_, (_, left)| left.is_none());
    let has_moved = |it: &&Repository| it.activity.moved || it.activity.was_reset();
    if let Some(repository) = repository.filter(has_moved).filter(|_| !removed.is_empty()) {
        let folder = [protected::records_path(root)];
        let head = repository.activity.head.as_ref();
        let files = head
            .map(|head| repository.git.files_at(head, &folder))
            .transpose()?
            .unwrap_or_default();
        removed.retain(|key, _| matches!(key, Key::Record(path) if files.contains_key(path)));
    }
    Ok(removed)
}
