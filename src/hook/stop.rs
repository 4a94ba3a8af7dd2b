//! The stop hook, and `later`, which gets one stop past it.

use std::time::{Duration, Instant};

use super::close_out::Hearing;
use super::{Delivered, Visit};
use crate::error::Result;
use crate::host::Background;
use crate::process::Env;
use crate::root::Root;
use crate::rules::audit::{Logged, Resolution};
use crate::rules::standing::{CloseOut, Objection, Ruling};
use crate::store::state::State;
use crate::store::{log, runs};
use crate::track::locked::{Findings, LockedSession};
use crate::track::state::{Later, session_key};
use crate::track::trail::Trail;

/// One call's share of the total wait. A host may allow less.
const LONGEST_WAIT: Duration = Duration::from_secs(45);
const POLL: Duration = Duration::from_millis(100);

pub fn answer(visit: &mut Visit, trail: &Trail, background: Background, delivered: &Delivered) {
    let mut hearings = hear(visit, trail, Some(delivered));
    let mut ruling = rule(&hearings, background);
    let can_refuse = visit.host.hooks.stop_wait().is_some();
    if !can_refuse && matches!(ruling, Ruling::Wait | Ruling::Refuse) {
        ruling = Ruling::Defer;
        // The next turn starts with a reminder instead.
        hearings.iter_mut().for_each(|hearing| hearing.desk.session.reminded.clear());
    }
    if ruling == Ruling::Wait {
        wait(visit, hearings);
        hearings = hear(visit, trail, None);
        ruling = rule(&hearings, background);
    }
    let refusals = refusals(&hearings);
    let mut reasons = Vec::new();
    for mut hearing in hearings {
        let root = hearing.desk.root.clone();
        let carried_out = carry_out(visit, &mut hearing, ruling, refusals, background);
        // A refusal that could not be counted might never end, so it is not made.
        let counted = carried_out.and_then(|reason| visit.close(hearing.desk).map(|()| reason));
        reasons.extend(visit.or_report(&root, counted).flatten());
    }
    visit.answer.refusal = (!reasons.is_empty()).then(|| reasons.join("\n\n"));
}

/// A root where this event has been answered already is left out.
fn hear(visit: &mut Visit, trail: &Trail, delivered: Option<&Delivered>) -> Vec<Hearing> {
    let mut hearings = Vec::new();
    for root in &trail.roots {
        let hearing = LockedSession::open(root, &visit.session).and_then(|mut desk| {
            if delivered.is_some_and(|delivered| desk.is_repeat(delivered)) {
                return desk.save().map(|()| None);
            }
            desk.look(trail.findings(&desk))?;
            Hearing::new(desk).map(Some)
        });
        hearings.extend(visit.or_report(root, hearing).flatten());
    }
    hearings
}

fn rule(hearings: &[Hearing], background: Background) -> Ruling {
    let objecting: Vec<_> =
        hearings.iter().filter(|hearing| !hearing.objections.is_empty()).collect();
    let running = objecting.iter().all(|hearing| is_all_running(hearing));
    let close_out = CloseOut {
        has_objections: !objecting.is_empty(),
        deferred: objecting.iter().all(|hearing| hearing.is_deferred()),
        will_resume: background.subagent || (running && background.exam),
        worth_waiting: running && objecting.iter().all(|hearing| !patience(hearing).is_zero()),
        refusals: refusals(hearings),
        max_blocks: objecting
            .iter()
            .map(|hearing| hearing.config.gate.max_blocks)
            .max()
            .unwrap_or_default(),
    };
    close_out.rule()
}

fn refusals(hearings: &[Hearing]) -> u32 {
    hearings.iter().map(|hearing| hearing.desk.session.refusals).max().unwrap_or_default()
}

fn is_all_running(hearing: &Hearing) -> bool {
    let running = runs::running(&hearing.desk.root);
    let awaits_run = |objection: &Objection| {
        matches!(objection, Objection::NoReceipt { .. } | Objection::Red { .. })
    };
    hearing
        .objections
        .iter()
        .all(|(objection, _)| awaits_run(objection) && running.contains(objection.subject()))
}

/// What is left of the total wait.
fn patience(hearing: &Hearing) -> Duration {
    let waited = Duration::from_secs(hearing.desk.session.waited_seconds);
    hearing.config.gate.wait.0.saturating_sub(waited)
}

/// The locks are let go first, since the run needs them to finish.
fn wait(visit: &mut Visit, hearings: Vec<Hearing>) {
    let objecting = || hearings.iter().filter(|hearing| !hearing.objections.is_empty());
    let limit = objecting().map(patience).min().unwrap_or_default().min(LONGEST_WAIT);
    let limit = limit.min(visit.host.hooks.stop_wait().unwrap_or_default());
    let awaited: Vec<_> =
        objecting().map(|hearing| (hearing.desk.root.clone(), hearing.subjects())).collect();
    drop(hearings);
    let started = Instant::now();
    let is_running = |(root, subjects): &(Root, Vec<String>)| {
        runs::running(root).iter().any(|subject| subjects.contains(subject))
    };
    while started.elapsed() < limit && awaited.iter().any(is_running) {
        std::thread::sleep(POLL);
    }
    for (root, _) in &awaited {
        let counted = LockedSession::open(root, &visit.session).and_then(|mut desk| {
            desk.session.waited_seconds += started.elapsed().as_secs().max(1);
            desk.save()
        });
        visit.or_report(root, counted);
    }
}

/// Returns this root's part of the refusal, if there is one.
fn carry_out(
    visit: &mut Visit,
    hearing: &mut Hearing,
    ruling: Ruling,
    refusals: u32,
    background: Background,
) -> Result<Option<String>> {
    let (root, key) = (hearing.desk.root.clone(), hearing.desk.key.clone());
    let commands = visit.commands(&root);
    let subjects = hearing.subjects();
    let objections: Vec<_> =
        hearing.objections.iter().map(|(objection, _)| objection.clone()).collect();
    for trouble in std::mem::take(&mut hearing.troubles) {
        if hearing.is_news(&trouble.one_line()) {
            visit.report(Some(&root), &trouble);
        }
    }
    let later = hearing.desk.session.later.take();
    if matches!(ruling, Ruling::Wait | Ruling::Refuse) {
        let is_running = ruling == Ruling::Wait || is_all_running(hearing);
        let session = &mut hearing.desk.session;
        session.turn_open = true;
        session.refusals = refusals + u32::from(ruling == Ruling::Refuse);
        if objections.is_empty() {
            return Ok(None);
        }
        let reason = if is_running {
            commands.still_running(&subjects)
        } else {
            commands.refusal(&objections, &hearing.ignored)
        };
        if ruling == Ruling::Refuse {
            session.was_refused = true;
            log::append(&root, &key, Logged::Refused { subjects })?;
        }
        return Ok(Some(reason));
    }

    let mut how = hearing.strike_settled(visit)?;
    match ruling {
        _ if objections.is_empty() => {}
        Ruling::Defer => {
            let unstoppable = || format!("{} cannot refuse a stop", visit.host.title);
            let reason = later.map_or_else(unstoppable, |later| later.reason);
            visit.answer.to_user.push(commands.deferred(&objections, &reason));
            log::append(&root, &key, Logged::Deferred { subjects, reason })?;
            how = Resolution::Deferred;
        }
        Ruling::AutoRelease => {
            hearing.release()?;
            visit.answer.to_user.push(commands.auto_released(&objections, refusals));
            how = Resolution::AutoReleased;
        }
        _ => {
            visit.answer.to_user.push(commands.awaiting_background(&subjects));
            return Ok(None);
        }
    }
    let session = &mut hearing.desk.session;
    session.reminded.retain(|subject| session.pending.contains_key(subject));
    // Work that goes on in the background is still this session's.
    (session.turn_open, session.refusals, session.waited_seconds) = (background.anything, 0, 0);
    if std::mem::take(&mut session.was_refused) {
        log::append(&root, &key, Logged::Ended { how })?;
    }
    Ok(None)
}

/// Lets the session's next stop pass, if nothing is edited before it. Returns what stays pending.
///
/// A host that does not tell its shell the session's id leaves the session that was active last.
pub fn defer(env: &Env, root: &Root, session: Option<&str>, reason: &str) -> Result<Vec<String>> {
    let state = State::peek(root);
    let known = state.session_keys();
    let claimants: Vec<_> = state.claims().into_iter().map(|claim| claim.session).collect();
    let reworkers: Vec<_> = state.reworks().into_iter().map(|rework| rework.session).collect();
    let owes = |key: &&String| {
        claimants.contains(key) || reworkers.contains(key) || !state.session(key).pending.is_empty()
    };
    let named = session.map(session_key).filter(|key| known.contains(key));
    let Some(key) = named.or_else(|| known.iter().find(owes).or(known.first()).cloned()) else {
        return Ok(Vec::new());
    };

    let trail = Trail::recall(env, &key, Some(root.clone()));
    let mut subjects = Vec::new();
    for root in &trail.roots {
        let mut desk = LockedSession::open(root, &key)?;
        desk.look(if desk.session.turn_open { trail.ours() } else { Findings::Nobodys })?;
        let mut hearing = Hearing::new(desk)?;
        subjects.extend(hearing.subjects());
        let later = Later { reason: reason.to_owned(), pending: hearing.pending_digest() };
        hearing.desk.session.later = (!hearing.objections.is_empty()).then_some(later);
        hearing.desk.save()?;
    }
    Ok(subjects)
}
