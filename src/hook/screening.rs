//! The guard's part in a hook call. Without a lock file it costs one `stat` for each root.

use std::path::{Path, PathBuf};

use super::report_fault;
use crate::digest;
use crate::error::Result;
use crate::guard::screen::{self, Screen, Withheld};
use crate::host::{Answer, Call, Event, Host, Passing};
use crate::process::Env;
use crate::report::advice::Commands;
use crate::root::Root;
use crate::store::log;
use crate::track::{LockedSession, session_key};

struct Screening<'a> {
    host: &'a Host,
    event: Event,
    session: String,
    skill: Option<String>,
    file: Option<PathBuf>,
    texts: Vec<String>,
    answer: Answer,
}

/// Tells the user of unreviewed subjects at session start, and keeps them from the model.
pub fn answer(env: &Env, host: &Host, event: Event, call: &Call, passing: Passing) -> Answer {
    if event != Event::SessionStart && passing == Passing::default() {
        return Answer::default();
    }
    let cwd = env.cwd.join(call.cwd.as_deref().unwrap_or(Path::new("")));
    let Passing { skill, file, texts } = passing;
    let (session, file) = (session_key(&call.session), file.map(|file| cwd.join(file)));
    let mut screening =
        Screening { host, event, session, skill, file, texts, answer: Answer::default() };
    let personal = env.personal_root();
    for root in Root::above(&cwd, personal.as_ref()).into_iter().chain(personal) {
        let commands = Commands::new(env, &root, &cwd);
        if let Err(error) = screening.screen(&root, &commands) {
            if screening.is_news(&root, &error.one_line()) {
                screening.answer.to_user.push(report_fault(
                    env,
                    Some(&root),
                    &screening.session,
                    &error,
                ));
            }
            if screening.loads_a_skill() && screen::fails_closed(&root) {
                screening.keep_out(format!(
                    "skillexam: the guard could not check this skill, so it is withheld. Go on without it, and ask the user to run `{}`.",
                    commands.line("doctor")
                ));
            }
        }
    }
    screening.answer
}

impl Screening<'_> {
    fn screen(&mut self, root: &Root, commands: &Commands) -> Result<()> {
        let Some(screen) = Screen::open(root)? else { return Ok(()) };
        if self.event.is_the_guards() {
            // Only `doctor` reads this.
            let _ = log::note_hook_ran(root, self.host.name, self.event.name());
        }
        if self.event == Event::SessionStart {
            let notice = screen.notice(commands)?.filter(|notice| self.is_news(root, notice));
            self.answer.to_user.extend(notice);
            return Ok(());
        }
        // A path is exact, where two subjects may share a name.
        let asked_for = match (&self.file, &self.skill) {
            (Some(file), _) => screen.file(file)?,
            (None, Some(name)) => screen.skill(name)?,
            (None, None) => return self.scrub(root, &screen.withheld()?, commands),
        };
        // Such a host lets the call run, and its result is rewritten.
        let comes_back = self.event == Event::BeforeSkill && self.host.hooks.rewrites();
        let Some(withheld) = asked_for.filter(|_| !comes_back) else { return Ok(()) };
        self.keep_out(withheld.denial(commands));
        self.record(root, &withheld, commands)
    }

    fn scrub(&mut self, root: &Root, withheld: &[Withheld], commands: &Commands) -> Result<()> {
        let mut removed = Vec::new();
        for text in &mut self.texts {
            if let Some(scrubbed) = screen::scrub(text, withheld)? {
                *text = scrubbed.text;
                removed.extend(scrubbed.removed);
            }
        }
        if !removed.is_empty() {
            self.answer.texts = Some(self.texts.clone());
        }
        removed.into_iter().try_for_each(|withheld| self.record(root, withheld, commands))
    }

    /// Denies a call, or takes the place of its result.
    fn keep_out(&mut self, denial: String) {
        if self.event == Event::BeforeSkill {
            self.answer.refusal = Some(denial);
        } else if !self.texts.is_empty() {
            self.texts.iter_mut().for_each(String::clear);
            self.texts[0] = denial;
            self.answer.texts = Some(self.texts.clone());
        }
    }

    fn loads_a_skill(&self) -> bool {
        self.skill.is_some() || self.file.as_ref().is_some_and(|file| file.ends_with("SKILL.md"))
    }

    /// Once a session for each way in, since a system prompt is screened at every request.
    fn record(&mut self, root: &Root, withheld: &Withheld, commands: &Commands) -> Result<()> {
        let how = format!("{} {}", self.host.name, self.event.name());
        if !self.is_news(root, &format!("{how} {} {}", withheld.subject, withheld.reason)) {
            return Ok(());
        }
        self.answer.to_user.push(
            crate::text::visible(&format!(
                "skillexam: {} was withheld from the model ({}). To review it, run `{}`.",
                withheld.subject,
                withheld.reason,
                commands.line("guard pin")
            ))
            .into_owned(),
        );
        screen::log(root, &self.session, &how, withheld)
    }

    /// Where that cannot be remembered, it is better said twice than never.
    fn is_news(&self, root: &Root, message: &str) -> bool {
        let remembered = LockedSession::open(root, &self.session).and_then(|mut locked| {
            let is_news = locked.session.told.insert(digest::of(message));
            locked.save().map(|()| is_news)
        });
        remembered.unwrap_or(true)
    }
}
