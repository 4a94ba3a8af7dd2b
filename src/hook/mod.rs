//! Answers hosts. A hook calls no model, starts no runtime, and runs nothing that the repository
//! names. One that cannot do its work says so and lets the host go on.

mod edit;
pub mod mailbox;
pub mod screening;
mod shell;
mod stop;

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::error::{Error, Result};
use crate::gate::deferral;
use crate::host::{Action, Answer, Call, Event, Host};
use crate::process::Env;
use crate::report::advice::Commands;
use crate::root::Root;
use crate::rules::audit::{self, Logged};
use crate::rules::estimate::{Tariff, Work};
use crate::store::ledger::{self, AUDITS, RELEASES, REVIEWS, WAIVERS};
use crate::store::{log, tariffs};
pub use crate::track::Delivered;
use crate::track::{LockedSession, Trail, session_key};

/// One call of a hook.
pub struct Visit<'a> {
    env: &'a Env,
    host: &'a Host,
    /// The session's key.
    session: String,
    cwd: PathBuf,
    answer: Answer,
}

pub fn answer(env: &Env, host: &Host, event: Event, call: Call, delivered: &Delivered) -> Answer {
    let cwd = call.cwd.map_or_else(|| env.cwd.clone(), |cwd| env.cwd.join(cwd));
    let mut visit =
        Visit { env, host, session: session_key(&call.session), cwd, answer: Answer::default() };
    let mut trail = Trail::recall(env, &visit.session, visit.root_above(&visit.cwd));
    let roots = match &call.action {
        Action::Nothing => Vec::new(),
        Action::Edited(paths) => edit::note(&mut visit, &mut trail, paths),
        Action::Stop(background) => {
            stop::answer(&mut visit, &trail, *background, call.is_planning, delivered);
            trail.roots.clone()
        }
        Action::Shell => {
            shell::look_after(&mut visit, &mut trail, &call.command);
            trail.roots.clone()
        }
        action => {
            visit.look_around(&mut trail, action, delivered);
            trail.roots.clone()
        }
    };
    for root in &roots {
        // Whatever stops this has stopped the hook's real work too, and has been reported.
        let _ = log::note_hook_ran(root, visit.host.name, event.name());
    }
    let first = trail.roots.first().cloned();
    for error in trail.save(visit.root_above(&visit.cwd)) {
        visit.report(first.as_ref(), &error);
    }
    visit.answer
}

/// The answer of a hook that could not even read its call.
pub fn fault(env: &Env, error: &Error) -> Answer {
    let root = Root::above(&env.cwd, env.personal_root().as_ref());
    Answer { to_user: vec![report_fault(env, root.as_ref(), "", error)], ..Answer::default() }
}

fn report_fault(env: &Env, root: Option<&Root>, session: &str, error: &Error) -> String {
    let message = crate::text::brief(&error.one_line(), 600);
    // The log may be the very thing that cannot be written. The user is told either way.
    let _ = root.map(|root| log::append(root, session, Logged::Fault { message: message.clone() }));
    let message = crate::text::visible(&message);
    format!(
        "skillexam: a hook could not do all its work: {message}. Run `{} doctor`.",
        env.program()
    )
}

impl Visit<'_> {
    /// The start of a session or a turn, or the end of a session.
    fn look_around(&mut self, trail: &mut Trail, action: &Action, delivered: &Delivered) {
        for root in trail.roots.clone() {
            let looked = self.look_at(&root, trail, action, delivered);
            self.or_report(&root, looked);
        }
        if matches!(action, Action::TurnStart) {
            trail.start_turn();
        }
    }

    fn look_at(
        &mut self,
        root: &Root,
        trail: &Trail,
        action: &Action,
        delivered: &Delivered,
    ) -> Result<()> {
        let mut locked = LockedSession::open(root, &self.session)?;
        locked.look_between_turns(trail)?;
        // A session that has ended may be resumed.
        locked.session.has_ended &= matches!(action, Action::SessionEnd);
        match action {
            Action::SessionStart if !locked.session.is_repeat(delivered) => {
                locked.tidy()?;
                trail.tidy();
                self.mention_audit(root);
                let left;
                (locked, left) = deferral::left_behind(locked)?;
                self.answer.to_user.extend(self.commands(root).left_behind(&left));
            }
            Action::TurnStart => self.go_on_with_turn(&mut locked),
            Action::SessionEnd => locked = deferral::end_session(locked)?,
            _ => {}
        }
        self.close(locked)
    }

    fn go_on_with_turn(&mut self, locked: &mut LockedSession) {
        locked.session.turn_open = true;
        self.remind(locked, locked.edited(), |tariff| Some([tariff.now; 2]));
    }

    fn close(&mut self, mut locked: LockedSession) -> Result<()> {
        for damage in locked.take_damage() {
            let error = Error::new(format!("{damage}, so an edit may be missed"));
            self.report(Some(&locked.root), &error);
        }
        locked.save()
    }

    /// Once for each subject. `price` picks the least and the most that its run may take.
    fn remind(
        &mut self,
        locked: &LockedSession,
        mut subjects: Vec<String>,
        price: impl Fn(Tariff) -> Option<[Work; 2]>,
    ) {
        subjects.retain(|subject| locked.note_reminder(subject));
        if !subjects.is_empty() {
            let prices = subjects.iter().map(|it| price(tariffs::read(&locked.root, it)?));
            let prices = prices.collect::<Option<Vec<_>>>().unwrap_or_default();
            let price = [0, 1].map(|bound| prices.iter().map(|it| it[bound]).sum());
            let commands = self.commands(&locked.root);
            self.answer.to_agent.push(commands.reminder(&subjects, locked.session.when(), price));
        }
    }

    /// Reads only the records' names, and the local log.
    fn mention_audit(&mut self, root: &Root) {
        let times =
            |folder: &str| ledger::times_in(&root.receipts().join(folder)).collect::<Vec<_>>();
        let logged = log::read(root).unwrap_or_default().into_iter().map(|entry| entry.at);
        let happenings = [WAIVERS, RELEASES, REVIEWS].into_iter().flat_map(times).chain(logged);
        // A name has whole seconds, so a reading covers all of its own second.
        let read =
            times(AUDITS).into_iter().max().map(|at| at + jiff::SignedDuration::from_secs(1));
        if audit::is_overdue(happenings, read, Timestamp::now()) {
            let command = self.commands(root).line("audit --record");
            self.answer
                .to_user
                .push(format!("skillexam: the weekly audit is overdue. Read it with `{command}`."));
        }
    }

    fn commands(&self, root: &Root) -> Commands {
        Commands::new(self.env, root, &self.cwd)
    }

    fn or_report<T>(&mut self, root: &Root, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.report(Some(root), &error)).ok()
    }

    fn report(&mut self, root: Option<&Root>, error: &Error) {
        self.answer.to_user.push(report_fault(self.env, root, &self.session, error));
    }

    fn root_above(&self, path: &Path) -> Option<Root> {
        Root::above(path, self.env.personal_root().as_ref())
    }
}
