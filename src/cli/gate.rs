use std::path::PathBuf;

use serde_json::json;

use super::{Context, Exit};
use crate::error::Result;
use crate::formats::BESIDE;
use crate::model::record::Change;
use crate::project::{Difference, Entry, Likeness, Past, Project};
use crate::report::{Line, Tone};
use crate::rules::standing::{self, Freshness, Objection, Policy, Require, State};
use crate::store::ledger::Ledger;
use crate::subject::{Problem, is_in_a_hosts_folder};
use crate::text::count;

/// Give the gate's answer to a shell or to CI: exit 0 if it is open, 1 if it is shut
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillexam gate\n  skillexam gate --since origin/main\n  skillexam gate --staged"
)]
pub struct Args {
    /// Require a pass or a waiver for every exam
    #[arg(long, group = "scope")]
    all: bool,
    /// Require one for what has changed since this commit or branch, and hold the ratchet from there
    #[arg(long, value_name = "REF", group = "scope")]
    since: Option<String>,
    /// Require one for what is staged, as it is staged
    #[arg(long, group = "scope")]
    staged: bool,
    /// Count only the runs whose receipts are in this folder
    #[arg(long, value_name = "DIR")]
    receipts: Option<PathBuf>,
}

/// What the gate is asked.
#[derive(Default)]
struct Question<'a> {
    entries: Vec<Entry<'a>>,
    /// For the ratchet.
    changes: Vec<Change>,
    /// What the answer depends on, and cannot be read.
    unseen: Vec<Problem>,
    /// Skills with exams that are not gated, and that nothing suggests should be.
    ungated: Vec<Problem>,
    /// Why the command in a refusal will not be enough.
    notes: Vec<String>,
}

impl Question<'_> {
    /// A skill outside the roots shuts the gate if hosts load it, or if a gated one may have moved there.
    fn weigh(&mut self, beyond: Vec<Problem>, past: Option<&Past>, differences: &[Difference]) {
        let one_left = differences.iter().any(|difference| difference.now.is_none());
        let is_new =
            |path| past.is_some_and(|past| !past.tree.contains_key(&format!("{path}/{BESIDE}")));
        for problem in beyond {
            let shuts =
                is_in_a_hosts_folder(&problem.path) || (one_left && is_new(problem.path.clone()));
            if shuts { &mut self.unseen } else { &mut self.ungated }.push(problem);
        }
    }
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (mut project, ui) = (context.project()?, &context.ui);
    project.runs_apart = args.receipts.as_ref().map(|dir| context.env.cwd.join(dir));
    let ledger = context.ledger(&project);
    let for_ci = Policy {
        agents: project.config.agent.names.clone(),
        confirmed_waivers: true,
        ..project.policy()
    };
    let staged =
        args.staged.then(|| project.past(project.require_git("--staged")?, None)).transpose()?;
    let Question { entries, changes, mut unseen, ungated, mut notes } = match (&args.since, &staged)
    {
        (Some(name), _) => since(&project, &ledger, &for_ci, name)?,
        (None, Some(staged)) => in_index(&project, &ledger, staged)?,
        (None, None) if args.all => in_working_tree(&project, &ledger, &for_ci, true)?,
        (None, None) => in_working_tree(
            &project,
            &ledger,
            &Policy { tags: project.config.gate.tags.clone(), ..project.policy() },
            false,
        )?,
    };
    let strict = args.all || args.staged || args.since.is_some();
    let require = if strict { Require::Pass } else { project.config.gate.require };
    let mut objections: Vec<_> =
        entries.iter().filter_map(|entry| entry.objection(require)).collect();
    let orphans =
        staged.as_ref().map_or(&project.inventory, |staged| &staged.inventory).orphans.iter();
    objections.extend(orphans.map(|orphan| Objection::Broken {
        subject: orphan.path.clone(),
        error: orphan.error.one_line(),
    }));
    unseen.extend(project.hidden_failures(&ledger));
    objections.extend(unseen.into_iter().map(|problem| Objection::Unseen {
        error: problem.error.one_line(),
        subject: problem.path,
    }));
    objections.extend(changes.into_iter().filter(|change| change.loosens).map(Objection::Loosened));

    let commands = context.commands(&project.root).since(args.since.as_deref());
    ungated.iter().for_each(|problem| ui.warn(problem.error.one_line()));
    for entry in &entries {
        match (entry.state(), require) {
            (State::Failed | State::Flaky, Require::Run) => ui.warn(format!(
                "{} is red ({}). The gate lets that through, as `require` is \"run\". See `{}`.",
                entry.subject.path,
                entry.state(),
                commands.on("status", &[&entry.subject.path])
            )),
            (State::Waived, _) => ui.warn(format!(
                "{} is waived, not passed. See `{}`.",
                entry.subject.path,
                commands.line("audit")
            )),
            _ => {}
        }
    }
    if objections.is_empty() {
        let asked = if entries.is_empty() {
            "nothing is pending".to_owned()
        } else {
            format!("{} checked", count(entries.len(), "subject"))
        };
        ui.say(Line::of(Tone::Good, "The gate is open: ").plain(asked + "."));
    } else {
        ui.say(Line::of(Tone::Bad, "The gate is shut."));
        ui.say_all(commands.objections(&objections, false).into_iter().map(Line::from));
        if project.config.gate.freshness == Freshness::Time && !args.staged {
            notes.extend(entries.iter().filter_map(ahead_of_the_clock));
        }
        ui.say_all(notes.iter().map(|note| Line::from(note.clone())));
    }
    let subjects: Vec<_> = entries
        .iter()
        .map(|entry| json!({ "path": entry.subject.path, "state": entry.state() }))
        .collect();
    ui.object(
        &json!({ "open": objections.is_empty(), "subjects": subjects, "objections": objections, "notes": notes }),
    );
    let broken = objections
        .iter()
        .any(|objection| matches!(objection, Objection::Broken { .. } | Objection::Unseen { .. }));
    Ok(if broken { Exit::Usage } else { Exit::failure_if(!objections.is_empty()) })
}

fn in_working_tree<'a>(
    project: &'a Project,
    ledger: &Ledger,
    policy: &Policy,
    all: bool,
) -> Result<Question<'a>> {
    let (head, differences) = project.uncommitted()?;
    let mut entries = project.survey(ledger, policy, &differences);
    // Whether one that cannot be read has changed, nobody can tell.
    entries.retain(|entry| {
        entry.requirements.as_ref().is_some_and(|it| all || entry.changed || it.is_err())
    });
    let changes = project.outstanding_changes(head.as_ref(), &differences, ledger)?;
    let mut unseen = project.inventory.blind_spots.clone();
    unseen.extend(project.damaged_state(!all));
    if all {
        unseen.extend(project.not_checked_out(project.config.gate.imported)?);
    }
    let mut question = Question { entries, changes, unseen, ..Question::default() };
    question.weigh(project.beyond_the_roots()?, head.as_ref(), &differences);
    Ok(question)
}

fn since<'a>(
    project: &'a Project,
    ledger: &Ledger,
    policy: &Policy,
    name: &str,
) -> Result<Question<'a>> {
    let git = project.require_git("--since")?;
    let (past, differences) = project.differences(git, Some(&git.fork_point(name)?))?;
    let mut question = Question::default();
    if let Some(past) = &past {
        question.changes = project.changes_since(past, &differences, None, ledger)?;
    }
    question.unseen = project.not_checked_out(project.config.gate.imported)?;
    question.unseen.extend(project.inventory.blind_spots.iter().cloned());
    question.weigh(project.beyond_the_roots()?, past.as_ref(), &differences);
    question.entries = assessed(&project.inventory, differences, ledger, policy);
    Ok(question)
}

fn in_index<'a>(project: &Project, ledger: &Ledger, staged: &'a Past) -> Result<Question<'a>> {
    let git = project.require_git("--staged")?;
    let head = git.head()?.map(|head| project.past(git, Some(&head))).transpose()?;
    let differences = staged.staged_differences(head.as_ref())?;
    let mut question = Question::default();
    if let Some(head) = &head {
        question.changes = project.changes_since(head, &differences, Some(staged), ledger)?;
    }
    question.unseen = project.unseen_in_index(staged, head.as_ref())?;
    let beyond = staged.inventory.passed_over(&staged.root, &staged.config, staged.tree.keys())?;
    question.weigh(beyond, head.as_ref(), &differences);
    // The index keeps no modification time that a run could be compared with.
    let policy = Policy { freshness: Freshness::Content, ..project.policy() };
    question.entries = assessed(&staged.inventory, differences, ledger, &policy);
    for entry in &mut question.entries {
        let path = &entry.subject.path;
        if !matches!(entry.requirements, Some(Ok(_))) || entry.objection(Require::Pass).is_none() {
            continue;
        }
        match project.likeness(staged, entry.subject)? {
            Likeness::Same(requirements) => {
                entry.standing = standing::assess(&requirements, ledger.of(path), &policy)
            }
            Likeness::Differs(files) => question.notes.push(not_as_staged(path, &files)),
        }
    }
    Ok(question)
}

fn not_as_staged(subject: &str, files: &[String]) -> String {
    const MOST_NAMED: usize = 8;
    let named: String = files.iter().take(MOST_NAMED).map(|file| format!("\n  {file}")).collect();
    let more = files.len().saturating_sub(MOST_NAMED);
    let more = if more > 0 { format!("\n  and {more} more") } else { String::new() };
    format!(
        "A run examines the working tree, where {subject} is not as it is staged. \
         Make the two agree first:{named}{more}"
    )
}

/// As on a network drive whose server's clock is fast.
fn ahead_of_the_clock(entry: &Entry) -> Option<String> {
    let modified = entry.requirements.as_ref()?.as_ref().ok()?.modified;
    (modified > jiff::Timestamp::now()).then(|| {
        format!(
            "A file of {} is dated {modified:.0}, and no run before then counts. \
             Set the clocks right, and `touch` it.",
            entry.subject.path
        )
    })
}

fn assessed<'a>(
    inventory: &'a crate::subject::Inventory,
    differences: Vec<Difference>,
    ledger: &Ledger,
    policy: &Policy,
) -> Vec<Entry<'a>> {
    let entry = |difference: Difference| {
        let requirements = difference.now?.map(|reading| reading.requirements);
        let standing = requirements
            .as_ref()
            .map(|requirements| standing::assess(requirements, ledger.of(&difference.path), policy))
            .unwrap_or_default();
        Some(Entry {
            subject: inventory.get(&difference.path)?,
            requirements: Some(requirements),
            standing,
            changed: true,
        })
    };
    differences.into_iter().filter_map(entry).collect()
}
