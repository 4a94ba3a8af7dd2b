//! The stop hook: asks the gate in each of the session's roots, and puts its answer into words.

use super::{Delivered, Visit};
use crate::gate::SessionCheck;
use crate::gate::close_out::{self, Notice};
use crate::host::{Background, Event};
use crate::report::advice::{self, Commands};
use crate::root::Root;
use crate::rules::standing::Ruling;
use crate::track::{LockedSession, Trail};

pub fn answer(
    visit: &mut Visit,
    trail: &Trail,
    background: Background,
    is_planning: bool,
    delivered: &Delivered,
) {
    let mut checks = check(visit, trail, Some(delivered));
    let mut decision = close_out::decide(&checks, visit.host, background, is_planning);
    if decision.ruling == Ruling::Wait {
        for (root, error) in close_out::wait(checks, visit.host) {
            visit.report(Some(&root), &error);
        }
        checks = check(visit, trail, None);
        decision = close_out::decide(&checks, visit.host, background, is_planning);
    }
    let mut reasons = Vec::new();
    for mut check in checks {
        let (root, mut notices) = (check.locked.root.clone(), Vec::new());
        let recorded = check.carry_out(decision, &mut notices);
        let commands = visit.commands(&root).with_prices(check.prices());
        let refusals: Vec<_> =
            notices.into_iter().filter_map(|it| tell(visit, &root, &commands, it)).collect();
        // A refusal that could not be counted might never end, so it is not made.
        let counted = recorded.and_then(|()| visit.close(check.locked));
        reasons.extend(visit.or_report(&root, counted).map(|()| refusals).unwrap_or_default());
    }
    visit.answer.refusal = (!reasons.is_empty()).then(|| reasons.join("\n\n"));
}

/// A root where this event has been answered already is left out.
fn check(visit: &mut Visit, trail: &Trail, delivered: Option<&Delivered>) -> Vec<SessionCheck> {
    let mut checks = Vec::new();
    for root in &trail.roots {
        let check = LockedSession::open(root, &visit.session).and_then(|mut locked| {
            if delivered.is_some_and(|delivered| locked.session.is_repeat(delivered)) {
                return locked.save().map(|()| None);
            }
            locked.look_in_turn(trail)?;
            SessionCheck::new(locked).map(Some)
        });
        checks.extend(visit.or_report(root, check).flatten());
    }
    checks
}

/// Tells the user, or returns the words of a refusal.
fn tell(visit: &mut Visit, root: &Root, commands: &Commands, notice: Notice) -> Option<String> {
    let news = match notice {
        Notice::Refused { objections, ignored, drafting } => {
            return Some(commands.refusal(&objections, &ignored, drafting));
        }
        Notice::StillRunning(subjects) => return Some(commands.still_running(&subjects)),
        Notice::AwaitingBackground(subjects) => commands.awaiting_background(&subjects),
        Notice::Deferred { objections, reason } => commands.deferred(&objections, &reason),
        Notice::Drafts { subjects, reason } => commands.drafts(&subjects, reason.as_deref()),
        // By the time that it was passed on, it might no longer be true.
        Notice::Passed { .. } if !visit.host.hooks.reaches_user(Some(Event::Stop)) => return None,
        Notice::Passed { subjects, receipts } => advice::passed(&subjects, &receipts),
        Notice::AutoReleased { objections, refusals } => {
            commands.auto_released(&objections, refusals)
        }
        Notice::ReleasedOnRed { subject, outcome } => commands.released_on_red(&subject, outcome),
        Notice::Waived { subject, signature } => commands.waived(&subject, &signature),
        Notice::Unloaded(subject) => format!("skillexam: {}", advice::unloaded(&subject)),
        Notice::IgnoredRecord(record) => commands.ignored(&record),
        Notice::ExamsChanged(changes) => commands.exam_changed(&changes)?,
        Notice::FailedCriterionChanged { subject, scenario, criterion } => {
            commands.failed_criterion_changed(&subject, &scenario, &criterion)
        }
        Notice::Trouble(error) => {
            super::report_fault(visit.env, Some(root), &visit.session, &error)
        }
    };
    visit.answer.to_user.push(news);
    None
}
