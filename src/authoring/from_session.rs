//! Makes a scenario of a session that went wrong, with its secrets masked.

use std::path::PathBuf;

use super::own_exam::{OwnExam, SavedExam, unused};
use crate::error::Result;
use crate::formats::{self, ids, write};
use crate::incident::draft::{self, Drafted};
use crate::incident::{Fixtures, Mask, RecordedDialogue, RecordedMocks, RecordedSession};
use crate::judge::{Judge, WithheldText};
use crate::model::exam::{Criterion, Scenario};
use crate::model::transcript::{Role, Step, Transcript};
use crate::process::Env;
use crate::subject::Subject;
use crate::subject::plugin::Plugin;
use crate::{runner, store, text};

pub struct ScenarioDraft<'a> {
    exam: &'a OwnExam<'a>,
    session: RecordedSession,
    mask: Mask,
    /// Where each file of its fixture goes, and its masked text.
    pub fixture: Vec<(PathBuf, String)>,
    pub scenario: Scenario,
    /// Criteria that the judge drafted, and that the session does not fail.
    pub dropped: Vec<Criterion>,
    pub warnings: Vec<String>,
}

impl<'a> ScenarioDraft<'a> {
    /// `complaint` is what the user says went wrong.
    pub fn new(
        exam: &'a OwnExam,
        session: RecordedSession,
        complaint: Option<&str>,
        env: &Env,
    ) -> Result<Self> {
        let (project, subject) = (exam.project, exam.subject);
        let fixtures = Fixtures::of(&session, &project.root, subject);
        let texts = fixtures.files.values().map(String::as_str).chain(complaint);
        let mask = mask(exam, &session, texts, env);
        let mut scenario = scenario(exam, &session, &mask, complaint.map(|it| mask.text(it)));
        let mut warnings = Vec::new();
        match played_in(exam, &session.transcript) {
            Ok(Some(played)) => {
                let scenario = played_again(played, scenario, session.is_excerpt);
                let (fixture, dropped) = (Vec::new(), Vec::new());
                return Ok(Self { exam, session, mask, fixture, scenario, dropped, warnings });
            }
            Ok(None) => {}
            Err(why) => {
                warnings.push(format!("{why}, so only the files that the agent read are kept"))
            }
        }
        let plugin = Plugin::of(&project.root, subject)?.map(|plugin| plugin.name);
        let mocks = RecordedMocks::of(&session.transcript, plugin.as_deref(), &mask);
        scenario.mcp = mocks.tools;

        let parent = exam.folder().join(if exam.lies_in_skill() { "exam" } else { "fixtures" });
        let folder = unused(&scenario.id, |name| parent.join(name));
        scenario.fixture =
            (!fixtures.files.is_empty()).then(|| formats::route(&exam.folder(), &folder));
        let files = fixtures.files.iter();
        let fixture = files.map(|(path, text)| (folder.join(&**path), mask.text(text))).collect();
        warnings.extend([fixtures.remarks, mocks.remarks].concat());
        Ok(Self { exam, session, mask, fixture, scenario, dropped: Vec::new(), warnings })
    }

    /// Has the judge draft criteria for the incident, and keeps those that the session fails.
    pub async fn add_criteria(&mut self, judge: &Judge) -> Result<()> {
        let bare = Subject { exams: Vec::new(), ..self.exam.subject.clone() };
        let withheld =
            WithheldText::new(&self.exam.project.snapshot(&bare)?.files, bare.file_name());
        let complaint = self.scenario.incident.as_deref().unwrap_or_default();
        let transcript = self.mask.transcript(&self.session.transcript);
        Drafted { kept: self.scenario.criteria, dropped: self.dropped } =
            draft::draft(judge, complaint, &transcript, &withheld).await?;
        Ok(())
    }

    pub fn save(&self) -> Result<SavedExam> {
        let exam = self.exam;
        let text = write::append(&exam.path, &exam.text, std::slice::from_ref(&self.scenario))?;
        for (file, content) in &self.fixture {
            store::save(file, content.as_bytes())?;
        }
        exam.save(&text)
    }
}

/// The scenario of which `transcript` is a trial, with paths that start at `exam`. `None` for a
/// session that was no trial.
fn played_in(exam: &OwnExam, transcript: &Transcript) -> Result<Option<Scenario>, String> {
    let Transcript { subject, scenario: id, .. } = transcript;
    if id.is_empty() {
        return Ok(None);
    }
    let gone = || format!("the trial's scenario `{id}` is no longer in an exam of {subject}");
    let subject = exam.project.inventory.get(subject).ok_or_else(gone)?;
    let snapshot = exam.project.snapshot(&subject.with_all_exams());
    let snapshot = snapshot.map_err(|error| error.one_line())?;
    let case = snapshot.cases.iter().find(|case| case.demand.id == *id).ok_or_else(gone)?;
    let mut scenario = case.scenario.clone();
    if case.exam.folder != exam.folder() {
        exam.adopt(&mut scenario, &case.exam.folder);
    }
    Ok(Some(scenario))
}

/// A trial shows only what its agent used. A repaired subject may need any of the files, mocks and
/// answers that its scenario had, so they are all kept.
fn played_again(played: Scenario, recorded: Scenario, is_excerpt: bool) -> Scenario {
    let Scenario { id, incident, prompt, follow_ups, .. } = recorded;
    let (prompt, follow_ups) =
        if is_excerpt { (prompt, follow_ups) } else { (played.prompt, played.follow_ups) };
    let (from, note, skip, former, criteria) = Default::default();
    Scenario { id, incident, prompt, follow_ups, from, note, skip, former, criteria, ..played }
}

/// Learns the secrets in the session, and in the `others` texts that will be written.
fn mask<'a>(
    exam: &OwnExam,
    session: &RecordedSession,
    others: impl Iterator<Item = &'a str>,
    env: &Env,
) -> Mask {
    let seen = session.transcript.steps.iter().map(|step| match step {
        Step::User { text, .. } | Step::Message { text } | Step::Skill { name: text } => text,
        Step::Tool(call) => &call.output,
    });
    let sent = session.transcript.calls().filter(|call| call.role == Role::Mcp);
    let sent: Vec<_> = sent.map(|call| call.input_text()).collect();
    let mut texts: Vec<_> = seen.chain(&sent).map(String::as_str).collect();
    others.for_each(|text| texts.push(text));
    let redactor = runner::redactor(&exam.project.config, env);
    Mask::new(redactor, texts.into_iter(), session.cwd.as_deref(), env.home.as_deref())
}

fn scenario(
    exam: &OwnExam,
    session: &RecordedSession,
    mask: &Mask,
    complaint: Option<String>,
) -> Scenario {
    let RecordedDialogue { turns, answers } =
        RecordedDialogue::of(&session.transcript, exam.subject, mask);
    let mut turns = turns.into_iter();
    let prompt = turns.next().unwrap_or_default();
    let id = exam.ids().claim(&ids::slug(complaint.as_ref().unwrap_or(&prompt)));
    let incident = complaint.unwrap_or_else(|| {
        let reply = text::brief(&mask.text(&session.transcript.final_reply()), 160);
        format!("A session with {} went wrong. It ended: {reply}", session.transcript.agent)
    });
    Scenario {
        id,
        incident: Some(incident),
        prompt,
        follow_ups: turns.collect(),
        answers,
        ..Scenario::default()
    }
}
