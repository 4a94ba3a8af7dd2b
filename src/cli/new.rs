use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde_json::json;

use super::exam_file::{self, OwnExam};
use super::{Context, Exit};
use crate::error::{Error, Result};
use crate::formats::{self, ids, write};
use crate::incident::draft::{self, Drafted};
use crate::incident::{self, Fixtures, Mask, RecordedDialogue, RecordedMocks, RecordedSession};
use crate::judge::{Judge, WithheldText};
use crate::model::exam::{Answer, BLANK_PROMPT, Criterion, Scenario};
use crate::model::transcript::{Role, Step};
use crate::project::Project;
use crate::report::{Line, Tone};
use crate::subject::Subject;
use crate::subject::plugin::Plugin;
use crate::text::{self, count};
use crate::{runner, store};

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

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (project, subject) = exam_file::subject_named(context, &args.target)?;
    let exam = OwnExam::open(&project, &subject)?;
    let task = Task { args, context, project: &project, subject: &subject, exam };
    match &args.from {
        None => task.start(),
        Some(from) if from.as_os_str() == "last" => {
            let (file, session) = incident::last(&context.env, &project.root, &subject)?;
            context
                .ui
                .say(Line::headed(Tone::Faint, "Reading").plain(project.root.relative(&file)));
            task.add(session)
        }
        Some(file) => task.add(RecordedSession::read(&context.env.cwd.join(file))?),
    }
}

struct Task<'a> {
    args: &'a Args,
    context: &'a Context,
    project: &'a Project,
    subject: &'a Subject,
    exam: OwnExam<'a>,
}

impl Task<'_> {
    fn command(&self, verb: &str) -> String {
        self.context.commands(&self.project.root).on(verb, &[&self.subject.path])
    }

    fn start(&self) -> Result<Exit> {
        let (ui, exam) = (&self.context.ui, &self.exam);
        if !exam.is_new {
            return Err(Error::new(format!(
                "{} has an exam already: {}",
                self.subject.path, exam.path
            ))
            .hint(format!(
                "edit it, or add an incident with `{} --from last`",
                self.command("new")
            )));
        }
        let starter = include_str!("starter.toml").replace("{prompt}", BLANK_PROMPT);
        exam.save(format!("{}\n{starter}", exam.text).trim_start(), self.context)?;
        ui.next("\nFill in its prompt and criteria, then", self.command("run"));
        if self.subject.with_all_exams().exams.iter().any(|exam| exam.imported) {
            ui.next("Add the cases in its eval files", self.command("import"));
        }
        ui.object(&json!({ "subject": self.subject.path, "exam": exam.path }));
        Ok(Exit::Success)
    }

    fn add(&self, mut session: RecordedSession) -> Result<Exit> {
        let (args, ui, exam) = (self.args, &self.context.ui, &self.exam);
        if let Some(turns) = &args.turns {
            session.keep_turns(turns)?;
        }
        let fixtures = Fixtures::of(&session, &self.project.root, self.subject);
        let mask = self.mask(&session, &fixtures);
        let told = args.wrong.as_ref().or(args.incident.as_ref()).map(|told| mask.text(told));
        let plugin = Plugin::of(&self.project.root, self.subject)?.map(|plugin| plugin.name);
        let mocks = RecordedMocks::of(&session.transcript, plugin.as_deref(), &mask);
        let remarks = [&fixtures.remarks[..], &mocks.remarks].concat();
        let mut scenario =
            Scenario { mcp: mocks.tools, ..self.scenario(&session, &mask, told.clone()) };
        let mut dropped = Vec::new();
        if let Some(complaint) = told.filter(|_| args.wrong.is_some()) {
            Drafted { kept: scenario.criteria, dropped } =
                self.draft(&complaint, &session, &mask)?;
        }
        let shelf = exam.folder().join(if exam.lies_in_skill() { "exam" } else { "fixtures" });
        let folder = exam_file::unused(&scenario.id, |name| shelf.join(name));
        scenario.fixture =
            (!fixtures.files.is_empty()).then(|| formats::route(&exam.folder(), &folder));
        let text = write::append(&exam.path, &exam.text, std::slice::from_ref(&scenario))?;

        let mut files = Vec::new();
        for (path, content) in &fixtures.files {
            let file = folder.join(&**path);
            store::save(&file, mask.text(content).as_bytes())?;
            files.push(self.project.root.relative(&file));
        }
        ui.say_all(files.iter().map(|file| Line::headed(Tone::Good, "Created").plain(file)));
        exam.save(&text, self.context)?;
        remarks.iter().for_each(|remark| ui.warn(remark));
        if let Some(blank) = exam.scenarios.iter().find(|it| it.prompt == BLANK_PROMPT) {
            ui.warn(format!(
                "the scenario `{}` is still blank: fill it in, or delete it",
                blank.id
            ));
        }
        self.tell(&scenario, &dropped);
        let described =
            |criteria: &[Criterion]| criteria.iter().map(Criterion::describe).collect::<Vec<_>>();
        ui.object(&json!({
            "subject": self.subject.path, "exam": exam.path, "scenario": scenario.id,
            "turns": scenario.turns().count(), "fixtures": files, "warnings": remarks,
            "answers": scenario.answers.len(), "mcp": mocked_tools(&scenario),
            "criteria": described(&scenario.criteria), "dropped": described(&dropped),
        }));
        Ok(Exit::failure_if(args.wrong.is_some() && scenario.criteria.is_empty()))
    }

    fn mask(&self, session: &RecordedSession, fixtures: &Fixtures) -> Mask {
        let env = &self.context.env;
        let seen = session.transcript.steps.iter().map(|step| match step {
            Step::User { text, .. } | Step::Message { text } | Step::Skill { name: text } => text,
            Step::Tool(call) => &call.output,
        });
        let sent = session.transcript.calls().filter(|call| call.role == Role::Mcp);
        let sent: Vec<_> = sent.map(|call| call.input_text()).collect();
        let texts = seen
            .chain(&sent)
            .chain(fixtures.files.values())
            .chain(&self.args.wrong)
            .chain(&self.args.incident);
        let redactor = runner::redactor(&self.project.config, env);
        Mask::new(redactor, texts.map(String::as_str), session.cwd.as_deref(), env.home.as_deref())
    }

    fn scenario(&self, session: &RecordedSession, mask: &Mask, told: Option<String>) -> Scenario {
        let RecordedDialogue { turns, answers } =
            RecordedDialogue::of(&session.transcript, self.subject, mask);
        let mut turns = turns.into_iter();
        let prompt = turns.next().unwrap_or_default();
        let id = self.exam.ids().claim(&ids::slug(told.as_ref().unwrap_or(&prompt)));
        let incident = told.unwrap_or_else(|| {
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

    fn draft(&self, complaint: &str, session: &RecordedSession, mask: &Mask) -> Result<Drafted> {
        let judge = Judge::new(&self.project.config, &self.context.env)?;
        self.context.ui.progress(Line::headed(Tone::Faint, "Asking").plain(judge.title()));
        let bare = Subject { exams: Vec::new(), ..self.subject.clone() };
        let withheld = WithheldText::new(&self.project.snapshot(&bare)?.files, bare.file_name());
        super::block_on(draft::draft(
            &judge,
            complaint,
            &mask.transcript(&session.transcript),
            &withheld,
        ))
    }

    fn tell(&self, scenario: &Scenario, dropped: &[Criterion]) {
        let ui = &self.context.ui;
        let turns = count(scenario.turns().count(), "user turn");
        ui.say(format!("\nAdded the scenario `{}`, with {turns}.", scenario.id));
        for Answer { question, reply } in &scenario.answers {
            let asked =
                format!(" to a question that matches {}", question.as_deref().unwrap_or_default());
            let line =
                Line::headed(Tone::Good, "Answers").plain(format!("{:?}", text::brief(reply, 60)));
            ui.say(line.and(Tone::Faint, asked));
        }
        ui.say_all(
            mocked_tools(scenario).iter().map(|it| Line::headed(Tone::Good, "Mocks").plain(it)),
        );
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
        let run = format!("{} --scenario {}", self.command("run"), text::shell_word(&scenario.id));
        match scenario.criteria.as_slice() {
            [] => ui.next("It has no criteria yet. Write them, then", run),
            _ => ui.next("See it fail, and then fix the subject", run),
        }
    }
}

/// Each as `server.tool`.
fn mocked_tools(scenario: &Scenario) -> Vec<String> {
    let servers = scenario.mcp.iter();
    servers
        .flat_map(|(server, tools)| tools.keys().map(move |tool| format!("{server}.{tool}")))
        .collect()
}
