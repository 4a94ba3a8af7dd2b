mod host;

use std::path::PathBuf;

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::{Context, Exit};
use crate::error::{Error, Result};
use crate::formats::frontmatter::Frontmatter;
use crate::project::Project;
use crate::report::{Line, Tone};
use crate::root;
use crate::subject::plugin::Plugin;
use crate::subject::{Kind, SKILL_FILE, Subject};
use crate::text::count;

/// The JSON has them all.
const MOST_NAMES: usize = 5;

/// Show every skill, command, subagent and rule file, with its exam
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillexam list\n  skillexam list ../other-project --json\n  skillexam list --host codex"
)]
pub struct Args {
    /// Show only what lies in this folder; with --host, the folder where the host starts
    path: Option<PathBuf>,
    /// Show what this host would load, and why it leaves out the rest
    #[arg(long, value_name = "HOST")]
    host: Option<String>,
}

#[derive(Serialize)]
struct Listed {
    path: String,
    kind: Kind,
    name: String,
    description: Option<String>,
    /// The first of `exams`.
    exam: Option<String>,
    exams: Vec<String>,
    scenarios: usize,
    /// How many of those cannot be played as they are written. The warnings say why.
    unplayable: usize,
    criteria: usize,
    /// The name of the plugin that brings it.
    plugin: Option<String>,
    /// The files outside it that it names. They are staged, hashed and gated with it.
    names: Vec<String>,
    warnings: Vec<String>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    if let Some(host) = &args.host {
        return host::run(host, args.path.as_deref(), context);
    }
    let ui = &context.ui;
    let (project, within) = context.project_around(args.path.as_deref())?;
    let inventory = &project.inventory;
    let wanted =
        |path: &str| root::within(path, &within) || (path != "." && root::within(&within, path));
    let mut errors: Vec<_> = inventory
        .orphans
        .iter()
        .filter(|orphan| wanted(&orphan.path))
        .map(|orphan| orphan.error.clone())
        .collect();
    let has_evals_there = |subject: &Subject| {
        subject.exams.iter().chain(&subject.ungated).any(|exam| root::within(&exam.path, &within))
    };
    let subjects = inventory.subjects.iter().filter(|it| wanted(&it.path) || has_evals_there(it));
    let listed: Vec<_> = subjects
        .map(|subject| describe(&project, &subject.with_all_exams(), &mut errors))
        .collect();

    let width = listed
        .iter()
        .map(|subject| subject.path.width())
        .filter(|width| *width <= 70)
        .max()
        .unwrap_or_default();
    for subject in &listed {
        let line = Line::default().column(Tone::Faint, &subject.kind.to_string(), 8).column(
            Tone::Plain,
            &subject.path,
            width,
        );
        ui.say(match &subject.exam {
            Some(_) => line
                .and(
                    Tone::Good,
                    format!(
                        "{}, {}",
                        count(subject.scenarios, "scenario"),
                        count(subject.criteria, "criterion")
                    ),
                )
                .and(
                    Tone::Doubtful,
                    match subject.unplayable {
                        0 => String::new(),
                        stuck => format!("; {stuck} cannot be played"),
                    },
                ),
            None => line.and(Tone::Faint, "no exam"),
        });
        if !subject.names.is_empty() {
            let (shown, rest) = subject.names.split_at(subject.names.len().min(MOST_NAMES));
            let more =
                if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            ui.say(Line::of(Tone::Faint, format!("          names {}{more}", shown.join(", "))));
        }
        ui.say_all(
            subject
                .warnings
                .iter()
                .map(|warning| Line::of(Tone::Doubtful, "          warning: ").plain(warning)),
        );
    }
    let strays = inventory.strays.iter().filter(|stray| wanted(&stray.path));
    let unreadable: Vec<_> = inventory
        .unreadable
        .iter()
        .chain(strays)
        .map(|problem| format!("{}: {}", problem.path, problem.error.one_line()))
        .collect();
    let beyond = crate::gate::unseen::beyond_the_roots(&project).unwrap_or_default().into_iter();
    let beyond = beyond.filter(|it| wanted(&it.path)).map(|it| it.error.one_line());
    let unreadable: Vec<_> = unreadable.into_iter().chain(beyond).collect();
    unreadable.iter().for_each(|warning| ui.warn(warning));
    errors.iter().for_each(|error| ui.error(error));
    let examined = listed.iter().filter(|subject| subject.exam.is_some()).count();
    ui.say(format!("\n{}, {examined} with an exam.", count(listed.len(), "subject")));
    match (listed.len(), examined) {
        (0, _) => ui.say(
            "If your skills are in a folder of their own, add it to `roots` in skillexam.toml.",
        ),
        (_, 0) => ui.next("Give one an exam", context.commands(&project.root).line("new PATH")),
        _ => ui.next("See where they stand", context.commands(&project.root).line("status")),
    }
    let problems: Vec<_> = errors.iter().map(Error::one_line).collect();
    ui.object(
        &serde_json::json!({ "subjects": listed, "warnings": unreadable, "errors": problems }),
    );
    Ok(if errors.is_empty() { Exit::Success } else { Exit::Usage })
}

fn describe(project: &Project, subject: &Subject, errors: &mut Vec<Error>) -> Listed {
    let mut warnings = Vec::new();
    let text = subject.read(&project.root).map_err(|error| warnings.push(error.one_line())).ok();
    let frontmatter = Frontmatter::of(text.as_deref().unwrap_or_default());
    if subject.kind == Kind::Skill && text.is_some() {
        if !frontmatter.present {
            warnings.push("it has no frontmatter, so some hosts skip it".to_owned());
        }
        if subject.file_name() != SKILL_FILE {
            warnings.push(format!("on Linux, hosts load only the spelling {SKILL_FILE}"));
        }
    }
    // Cursor's own rule files are not YAML, and need not be.
    if let Some(why) = frontmatter.invalid.as_ref().filter(|_| !subject.path.ends_with(".mdc")) {
        warnings.push(format!("hosts differ on frontmatter that is not strict YAML: {why}"));
    }
    let mut description = frontmatter.text("description");
    if subject.kind == Kind::Plugin {
        match Plugin::at(&project.root, &project.root.path(&subject.path)) {
            Ok(plugin) => {
                description =
                    plugin.and_then(|it| Some(it.manifest["description"].as_str()?.into()));
            }
            Err(error) => errors.push(error),
        }
    }
    let (mut scenarios, mut unplayable, mut criteria) = (0, 0, 0);
    for loaded in subject.load_exams(&project.root) {
        match loaded {
            Ok(loaded) => {
                warnings.extend(loaded.warnings(&project.root));
                scenarios += loaded.exam.scenarios.len();
                let all = loaded.exam.scenarios.iter();
                unplayable += all.filter(|it| !loaded.is_playable(&project.root, it)).count();
                criteria += loaded
                    .exam
                    .scenarios
                    .iter()
                    .map(|scenario| scenario.criteria_count())
                    .sum::<usize>();
            }
            Err(error) => {
                warnings.push(error.one_line());
                errors.push(error);
            }
        }
    }
    // A broken exam has been reported, and does not hide what the subject names.
    let bare = || project.snapshot(&Subject { exams: Vec::new(), ..subject.clone() });
    let (plugin, named) = match project.snapshot(subject).or_else(|_| bare()) {
        Ok(snapshot) => (snapshot.plugin.map(|plugin| plugin.name), snapshot.named),
        Err(error) => {
            warnings.extend(Some(error.one_line()).filter(|why| !warnings.contains(why)));
            Default::default()
        }
    };
    warnings.extend(named.warnings);
    let exams: Vec<_> = subject.exams.iter().map(|exam| exam.path.clone()).collect();
    let declared =
        frontmatter.text("name").filter(|_| matches!(subject.kind, Kind::Skill | Kind::Subagent));
    Listed {
        path: subject.path.clone(),
        kind: subject.kind,
        name: declared.unwrap_or_else(|| subject.name.replace('/', ":")),
        description,
        exam: exams.first().cloned(),
        exams,
        scenarios,
        unplayable,
        criteria,
        plugin,
        names: named.files.0.into_keys().collect(),
        warnings,
    }
}
