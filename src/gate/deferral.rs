//! Exams that are put off: for one stop, until a commit, or past the end of their session.

use super::close_out::Notice;
use super::session::SessionCheck;
use crate::error::Result;
use crate::process::Env;
use crate::root::Root;
use crate::rules::audit::{Logged, Resolution};
use crate::store::log;
use crate::track::{self, Later, LockedSession, Trail};

/// What stays pending after `later`.
#[derive(Default)]
pub struct Deferral {
    /// These wait for a commit.
    pub drafts: Vec<String>,
    /// These are asked about at a stop.
    pub due: Vec<String>,
    /// A commit could end the wait: the session is known, and works in a repository.
    pub is_drafting: bool,
}

/// Lets the session's next stop pass, if nothing is edited before it. With `until_commit` it makes
/// the session's uncommitted edits drafts instead, those to come included.
pub fn defer(
    env: &Env,
    root: &Root,
    session: Option<&str>,
    reason: &str,
    until_commit: bool,
) -> Result<Deferral> {
    let mut deferral = Deferral::default();
    let Some(key) = track::session_that_owes(root, session) else { return Ok(deferral) };
    let trail = Trail::recall(env, &key, Some(root.clone()));
    for root in &trail.roots {
        let mut locked = LockedSession::open(root, &key)?;
        locked.look_between_turns(&trail)?;
        if until_commit && locked.is_in_git() {
            locked.session.until_commit = Some(reason.to_owned());
            deferral.is_drafting = true;
        }
        let mut check = SessionCheck::new(locked)?;
        if !until_commit {
            let later = Later { reason: reason.to_owned(), objections: check.keys() };
            check.locked.session.later = (!later.objections.is_empty()).then_some(later);
        }
        deferral.due.extend(check.subjects());
        deferral.drafts.append(&mut check.report.drafts);
        check.locked.save()?;
    }
    Ok(deferral)
}

/// What the session leaves pending becomes a debt.
pub fn end_session(mut locked: LockedSession) -> Result<LockedSession> {
    if locked.session.has_ended {
        return Ok(locked);
    }
    locked.session.end();
    let (key, mut check) = (locked.key.clone(), SessionCheck::unasked(locked));
    let pending = check.left_pending_by(&key)?;
    log_end(&check.locked.root, &key, pending)?;
    Ok(check.locked)
}

/// The subjects that ended sessions left pending, if this session has yet to be told of them.
pub fn left_behind(locked: LockedSession) -> Result<(LockedSession, Vec<String>)> {
    let ended = locked.ended_sessions()?;
    let (mut check, mut subjects) = (SessionCheck::unasked(locked), Vec::new());
    for (key, is_news) in ended {
        let pending = check.left_pending_by(&key)?;
        subjects.extend(pending.clone());
        if is_news {
            log_end(&check.locked.root, &key, pending)?;
        }
    }
    subjects.sort();
    subjects.retain(|subject| check.locked.session.is_news(&("left behind", subject)));
    Ok((check.locked, subjects))
}

fn log_end(root: &Root, session: &str, subjects: Vec<String>) -> Result<()> {
    if subjects.is_empty() {
        return Ok(());
    }
    let reason = "the session ended first".to_owned();
    log::append(root, session, Logged::Deferred { subjects, reason })
}

impl SessionCheck {
    /// Whether `later` was run with each of these objections standing.
    pub(super) fn is_deferred(&self) -> bool {
        let later = self.locked.session.later.as_ref();
        later.is_some_and(|later| later.objections.is_superset(&self.keys()))
    }

    /// The user is told of a draft once, and again only after it has ceased to be one.
    pub(super) fn mention_drafts(&mut self, notices: &mut Vec<Notice>) -> Result<Resolution> {
        let (session, drafts) = (&mut self.locked.session, &self.report.drafts);
        let known = std::mem::replace(&mut session.drafts, drafts.iter().cloned().collect());
        let subjects = Vec::from_iter(session.drafts.difference(&known).cloned());
        if !subjects.is_empty() {
            let reason = session.until_commit.clone();
            if let Some(reason) = reason.clone() {
                self.log(Logged::Deferred { subjects: subjects.clone(), reason })?;
            }
            notices.push(Notice::Drafts { subjects, reason });
        }
        Ok(if drafts.is_empty() { Resolution::Undone } else { Resolution::Deferred })
    }
}
