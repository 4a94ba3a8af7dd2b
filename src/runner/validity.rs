//! Whether a trial can say anything about its subject.

use crate::agent::Loadable;
use crate::checks::{Obstacle, tells_of_a_full_disk};
use crate::model::exam::{Check, Invoke};
use crate::model::record::{Cause, Outcome};
use crate::model::transcript::{Ending, Hindrance, Role, Step, Transcript};
use crate::subject::{Case, Kind, Snapshot, Subject};
use crate::text;

/// Shorter lines of an exam, such as `[[scenario]]`, are in every exam.
const DISTINCTIVE: usize = 16;

pub fn check(
    snapshot: &Snapshot,
    main_text: &str,
    case: &Case,
    transcript: &Transcript,
) -> Result<(), Obstacle> {
    let invalid = |cause, why: &str| Err((cause, why.to_owned()));
    match &transcript.ending {
        Ending::Error(fault) => return invalid(Cause::AgentError, &fault.message),
        Ending::TimedOut => return invalid(Cause::Timeout, "the agent did not finish in time"),
        Ending::Interrupted => return invalid(Cause::NotRun, "the run was stopped"),
        Ending::Hindered(hindrance) => return Err(explain(hindrance)),
        Ending::Completed | Ending::Picked | Ending::OutOfTurns => {}
    }
    if saw_exam(snapshot, case, transcript) {
        return invalid(Cause::SawExam, &format!("the agent read {}", case.exam.path));
    }
    let always_loaded = transcript.replies_only || snapshot.subject.kind == Kind::Rule;
    match case.scenario.invoke {
        _ if transcript.staged.is_empty() => Ok(()),
        Invoke::Named if !was_loaded(snapshot, main_text, transcript) => invalid(
            Cause::SubjectNotLoaded,
            &format!("`{}` never came into play", snapshot.subject.name),
        ),
        Invoke::Never | Invoke::Auto
            if always_loaded
                && (case.scenario.invoke == Invoke::Never || case.scenario.criteria.is_empty()) =>
        {
            invalid(
                Cause::NothingRan,
                "a rule file, or any subject of a plain-text agent, always counts as loaded, so there is no choice to test",
            )
        }
        _ => Ok(()),
    }
}

pub fn explain(hindrance: &Hindrance) -> Obstacle {
    match hindrance {
        Hindrance::Unanswered { question } => {
            let question = text::cut_middle(question, 400);
            (Cause::Unanswered, format!("nothing answers the agent's question: \"{question}\""))
        }
        Hindrance::UserDown(fault) => {
            (Cause::UserError, format!("the simulated user failed: {}", fault.message))
        }
        Hindrance::DeniedWrite { path } => {
            (Cause::Denied, format!("it failed after a write to {path} was denied"))
        }
        Hindrance::DiskFull { complaint } => {
            (Cause::SetupError, format!("it failed after the disk filled up: {complaint}"))
        }
        Hindrance::NotLoaded(fault) => (Cause::SetupError, fault.message.clone()),
        Hindrance::Unsupported { why } => (Cause::Unsupported, why.clone()),
    }
}

/// A tool's complaint of a full disk, unless the scenario itself supplied those words.
pub fn full_disk(case: &Case, transcript: &Transcript) -> Option<Hindrance> {
    let outputs = transcript.calls().filter(|call| matches!(call.role, Role::Shell | Role::Write));
    let complaint =
        outputs.flat_map(|call| call.output.lines()).find(|it| tells_of_a_full_disk(it))?;
    let files = case.workspace().0.into_values();
    let mut given = files.map(|blob| String::from_utf8_lossy(&blob.bytes).into_owned());
    let is_staged =
        tells_of_a_full_disk(&case.exam.text) || given.any(|it| tells_of_a_full_disk(&it));
    (!is_staged).then(|| Hindrance::DiskFull { complaint: complaint.to_owned() })
}

/// An answer's pattern may be found in a plain statement, and the extra turn changes the final reply.
pub fn answered_a_statement(case: &Case, transcript: &Transcript) -> Option<String> {
    transcript.steps.windows(2).find_map(|pair| match pair {
        [Step::Message { text: said }, Step::User { text, simulated: false }]
            if !said.contains(['?', '？']) && case.scenario.answers.iter().any(|it| it.reply == *text) =>
        {
            Some(format!(
                "the answer \"{}\" was sent to words with no question mark; if they were no question, narrow its pattern",
                text::brief(text, 60)
            ))
        }
        _ => None,
    })
}

/// A failure, unless the trial itself stood in the agent's way.
pub fn failure(transcript: &Transcript) -> Result<Outcome, Obstacle> {
    transcript.hindrances.first().map_or(Ok(Outcome::Fail), |hindrance| Err(explain(hindrance)))
}

/// Whether the agent ran out of turns in a scenario that asks for more than the pick.
pub fn ran_out(case: &Case, transcript: &Transcript) -> bool {
    transcript.ending == Ending::OutOfTurns && !case.scenario.only_asks_for_the_pick()
}

/// `main_text` is that of the version which was staged.
pub fn was_loaded(snapshot: &Snapshot, main_text: &str, transcript: &Transcript) -> bool {
    let Subject { kind, path, name, .. } = &snapshot.subject;
    if *kind == Kind::Plugin {
        let is_it = |step: &Step| matches!(step, Step::Skill { name: loaded } if loaded == name);
        return !transcript.others_loaded.is_empty() || transcript.steps.get(1).is_some_and(is_it);
    }
    let plugin = snapshot.plugin.as_ref().map(|plugin| plugin.name.as_str());
    let subject = Loadable::new(*kind, path, name, &transcript.staged, main_text, plugin);
    subject.loaded_at(transcript).is_some()
}

/// The first other skill that came into play.
pub fn rival(transcript: &Transcript) -> Option<String> {
    let sibling = transcript.others_loaded.first().and_then(|path| path.rsplit('/').next());
    let any = || {
        transcript.calls().find(|call| call.role == Role::Skill && !call.failed)?.brings_in().pop()
    };
    sibling.map(|name| name.trim_end_matches(".md").to_owned()).or_else(any)
}

fn saw_exam(snapshot: &Snapshot, case: &Case, transcript: &Transcript) -> bool {
    let file_name = case.exam.path.rsplit('/').next().unwrap_or_default();
    let path = case.exam.folder.join(file_name).to_string_lossy().into_owned();
    let opened = transcript.calls().any(|call| {
        let input = call.input_text();
        let named =
            input.contains(&path) || (call.role == Role::Read && input.contains(&case.exam.path));
        named
            && !call.failed
            && call.role != Role::Write
            && (call.role == Role::Read || !call.output.is_empty())
    });
    let quoted_id = format!("\"{}\"", case.demand.id);
    let judged = case.scenario.criteria.iter().filter_map(|criterion| match &criterion.check {
        Check::Judge { text, .. } => Some(text.as_str()),
        _ => None,
    });
    let hints: Vec<_> = judged.chain([quoted_id.as_str()]).collect();
    let outputs =
        transcript.calls().filter(|call| call.role != Role::Write).map(|call| call.output.as_str());
    let mut suspects = outputs
        .chain(transcript.messages())
        .filter(|text| hints.iter().any(|hint| text.contains(hint)));
    opened || suspects.any(|text| shows_exam(snapshot, case, text))
}

/// Two lines of the exam file that the agent was given nowhere else.
fn shows_exam(snapshot: &Snapshot, case: &Case, text: &str) -> bool {
    let workspace = case.workspace();
    let blobs = [&workspace, &snapshot.files, &snapshot.covered, &snapshot.named.files]
        .into_iter()
        .flat_map(|files| files.0.values());
    let given: Vec<_> = blobs
        .map(|blob| String::from_utf8_lossy(&blob.bytes))
        .chain(case.scenario.turns().map(Into::into))
        .collect();
    let lines = case
        .exam
        .text
        .lines()
        .map(str::trim)
        .filter(|line| line.len() >= DISTINCTIVE && line.contains(['"', '\'']));
    lines
        .filter(|line| text.contains(line) && !given.iter().any(|given| given.contains(line)))
        .nth(1)
        .is_some()
}
