use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::Serialize;

use super::{Context, Exit, exam_file};
use crate::authoring::from_session::ScenarioDraft;
use crate::authoring::own_exam::OwnExam;
use crate::error::{Error, Result};
use crate::incident::{self, RecordedSession};
use crate::judge::Judge;
use crate::model::exam::{Answer, BLANK_PROMPT, Criterion, Scenario};
use crate::report::{Line, Tone};
use crate::text::{self, count};

/// Start an exam, or add a scenario made from a session that went wrong
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam new skills/review\n  \
    skillexam new review --from last --wrong \"It approved the change without running the tests.\"")]
pub struct Args {
    /// A skill, command, subagent or rule file, by its path or its name
    #[arg(value_name = "PATH")]
    target: String,
    /// A session file of Claude Code or Codex, a transcript of a run, or `last`
    #[arg(long, value_name = "TRANSCRIPT")]
    from: Option<PathBuf>,
    /// What went wrong. The judge model drafts criteria, and those that the session fails are kept
    #[arg(long, value_name = "TEXT", requires = "from", value_parser = super::context::reason)]
    wrong: Option<String>,
    /// What went wrong, noted without asking a model
    #[arg(long, value_name = "TEXT", requires = "from", conflicts_with = "wrong")]
    incident: Option<String>,
    /// Keep only these of the user's turns, such as 3 or 2-4
    #[arg(long, value_name = "N[-M]", requires = "from", value_parser = turns)]
    turns: Option<RangeInclusive<usize>>,
}

fn turns(written: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (first, last) = written.split_once('-').unwrap_or((written, written));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if 1 <= first && first <= last => Ok(first..=last),
        _ => Err("write a turn or a range of them, counting from 1, such as 3 or 2-4"),
    }
}

#[derive(Serialize)]
struct NewExamJson<'a> {
    subject: &'a str,
    exam: &'a str,
}

#[derive(Serialize)]
struct NewScenarioJson<'a> {
    subject: &'a str,
    exam: &'a str,
    scenario: &'a str,
    turns: usize,
    fixtures: Vec<String>,
    warnings: &'a [String],
    answers: usize,
    mcp: Vec<String>,
    criteria: Vec<String>,
    dropped: Vec<String>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (project, subject) = exam_file::subject_named(context, &args.target)?;
    let exam = OwnExam::open(&project, &subject)?;
    let session = match &args.from {
        None => return start(context, &exam),
        Some(from) if from.as_os_str() == "last" => {
            let (file, session) = incident::last(&context.env, &project.root, &subject)?;
            let file = project.root.relative(&file);
            context.ui.say(Line::headed(Tone::Faint, "Reading").plain(file));
            session
        }
        Some(file) => RecordedSession::read(&context.env.cwd.join(file))?,
    };
    add(args, context, &exam, session)
}

fn command(context: &Context, exam: &OwnExam, verb: &str) -> String {
    context.commands(&exam.project.root).on(verb, &[&exam.subject.path])
}

fn start(context: &Context, exam: &OwnExam) -> Result<Exit> {
    let (ui, subject) = (&context.ui, exam.subject);
    if !exam.is_new {
        let new = command(context, exam, "new");
        return Err(Error::new(format!("{} has an exam already: {}", subject.path, exam.path))
            .hint(format!("edit it, or add an incident with `{new} --from last`")));
    }
    exam_file::tell_saved(context, exam, &exam.save(&exam.starter())?);
    ui.next("\nFill in its prompt and criteria, then", command(context, exam, "run"));
    if subject.with_all_exams().exams.iter().any(|exam| exam.imported) {
        ui.next("Add the cases in its eval files", command(context, exam, "import"));
    }
    ui.object(&NewExamJson { subject: &subject.path, exam: &exam.path });
    Ok(Exit::Success)
}

fn add(
    args: &Args,
    context: &Context,
    exam: &OwnExam,
    mut session: RecordedSession,
) -> Result<Exit> {
    let (ui, project) = (&context.ui, exam.project);
    if let Some(turns) = &args.turns {
        session.keep_turns(turns)?;
    }
    let complaint = args.wrong.as_deref().or(args.incident.as_deref());
    let mut draft = ScenarioDraft::new(exam, session, complaint, &context.env)?;
    if args.wrong.is_some() {
        let judge = Judge::new(&project.config, &context.env)?;
        ui.progress(Line::headed(Tone::Faint, "Asking").plain(judge.title()));
        super::block_on(draft.add_criteria(&judge))?;
    }
    let saved = draft.save()?;

    let fixtures: Vec<_> =
        draft.fixture.iter().map(|(file, _)| project.root.relative(file)).collect();
    ui.say_all(fixtures.iter().map(|file| Line::headed(Tone::Good, "Created").plain(file)));
    exam_file::tell_saved(context, exam, &saved);
    draft.warnings.iter().for_each(|warning| ui.warn(warning));
    if let Some(Scenario { id, .. }) = exam.scenarios.iter().find(|it| it.prompt == BLANK_PROMPT) {
        ui.warn(format!("the scenario `{id}` is still blank: fill it in, or delete it"));
    }
    tell(context, &draft, &command(context, exam, "run"));
    let scenario = &draft.scenario;
    ui.object(&NewScenarioJson {
        subject: &exam.subject.path,
        exam: &exam.path,
        scenario: &scenario.id,
        turns: scenario.turns().count(),
        fixtures,
        warnings: &draft.warnings,
        answers: scenario.answers.len(),
        mcp: mocked_tools(scenario),
        criteria: scenario.criteria.iter().map(Criterion::describe).collect(),
        dropped: draft.dropped.iter().map(Criterion::describe).collect(),
    });
    Ok(Exit::failure_if(args.wrong.is_some() && scenario.criteria.is_empty()))
}

fn tell(context: &Context, draft: &ScenarioDraft, run: &str) {
    let (ui, ScenarioDraft { scenario, dropped, .. }) = (&context.ui, draft);
    let turns = count(scenario.turns().count(), "user turn");
    ui.say(format!("\nAdded the scenario `{}`, with {turns}.", scenario.id));
    for Answer { question, reply } in &scenario.answers {
        let asked =
            format!(" to a question that matches {}", question.as_deref().unwrap_or_default());
        let line =
            Line::headed(Tone::Good, "Answers").plain(format!("{:?}", text::brief(reply, 60)));
        ui.say(line.and(Tone::Faint, asked));
    }
    ui.say_all(mocked_tools(scenario).iter().map(|it| Line::headed(Tone::Good, "Mocks").plain(it)));
    if !scenario.mcp.is_empty() {
        ui.say("A session does not describe its tools: add a `description` and a `schema` where the subject does not.");
    }
    for criterion in &scenario.criteria {
        ui.say(
            Line::headed(Tone::Good, "Kept")
                .plain(criterion.describe())
                .and(Tone::Faint, " (the session fails it)"),
        );
    }
    for criterion in dropped {
        let line = Line::headed(Tone::Doubtful, "Dropped").plain(criterion.describe());
        ui.say(line.and(Tone::Faint, " (the session does not fail it)"));
    }
    ui.say("Secrets of known shapes were masked. Read it all before you commit it.");
    let run = format!("{run} --scenario {}", text::shell_word(&scenario.id));
    match scenario.criteria.as_slice() {
        [] => ui.next("It has no criteria yet. Write them, then", run),
        _ => ui.next("See it fail, and then fix the subject", run),
    }
}

/// Each as `server.tool`.
fn mocked_tools(scenario: &Scenario) -> Vec<String> {
    let servers = scenario.mcp.iter();
    servers
        .flat_map(|(server, tools)| tools.keys().map(move |tool| format!("{server}.{tool}")))
        .collect()
}
