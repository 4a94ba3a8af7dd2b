use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::exam_file::{self, OwnExam};
use super::{Context, Exit, ui};
use crate::error::{Error, Result};
use crate::formats::{self, ExamFile, write};
use crate::model::exam::{Scenario, Trials};
use crate::project::Project;
use crate::root::{self, Root};
use crate::subject::{Kind, Subject};
use crate::text::count;

/// Convert evals.json, a trigger set or `claude plugin eval` cases to exam.toml
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam import skills/review/evals/evals.json\n  \
    skillexam import skills/review --dry-run\n  skillexam import evals/greeting --for skills/greet")]
pub struct Args {
    /// An eval file, a case's folder, a folder of them, a skill, or a plugin
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// The subject that the cases examine. The default is the one that `list` shows them under
    #[arg(long = "for", value_name = "SUBJECT")]
    subject: Option<String>,
    /// Print the exam, and write nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Default)]
struct Converted {
    scenarios: Vec<Scenario>,
    /// The most that any case asks for.
    trials: Option<Trials>,
    /// Cases that an earlier import brought in.
    skipped: usize,
    warnings: Vec<String>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (project, sources) = find(args, context)?;
    // Everything is read before anything is written, so that a broken case leaves no half import.
    let mut imports = Vec::new();
    for (subject, files) in &sources {
        let exam = OwnExam::open(&project, subject)?;
        let converted = convert(&project, subject, files, &exam)?;
        if !converted.scenarios.is_empty() || converted.skipped > 0 {
            imports.push((subject, exam, converted));
        }
    }
    let mut reports = Vec::new();
    let is_one = imports.len() == 1;
    for (subject, exam, converted) in imports {
        if args.dry_run && !is_one && !context.ui.json {
            ui::raw(&crate::text::visible(&format!("\n# {}\n", exam.path)));
        }
        reports.push(import(args, context, (&project, subject), exam, converted)?);
    }
    let Some((first, others)) = reports.split_first_mut() else {
        return Err(Error::new(format!("{} holds no cases", args.path.display()))
            .hint("`skillexam new PATH` starts an exam from nothing"));
    };
    first["others"] = json!(others);
    context.ui.object(first);
    Ok(Exit::Success)
}

/// Adds one subject's cases to its exam, and returns what `--json` says of that.
fn import(
    args: &Args,
    context: &Context,
    (project, subject): (&Project, &Subject),
    mut exam: OwnExam,
    Converted { scenarios, trials, skipped, mut warnings }: Converted,
) -> Result<Value> {
    let ui = &context.ui;
    match trials.map(Trials::get) {
        Some(trials) if exam.is_new => exam.text += &format!("trials = {trials}\n"),
        Some(trials) => warnings.push(format!(
            "the cases ask for {}, and `trials` in {} was left as it is",
            count(trials, "run"),
            exam.path
        )),
        None => {}
    }
    let text = write::append(&exam.path, &exam.text, &scenarios)?;
    let criteria: usize = scenarios.iter().map(Scenario::criteria_count).sum();
    warnings.iter().for_each(|warning| ui.warn(warning));
    if args.dry_run {
        if !ui.json {
            ui::raw(&crate::text::visible(&text));
        }
    } else if scenarios.is_empty() {
        ui.say(format!("Every case is in {} already.", exam.path));
    } else {
        exam.save(&text, context)?;
        let earlier =
            if skipped > 0 { format!(" {skipped} had been imported.") } else { "".into() };
        ui.say(format!(
            "\nImported {} with {}.{earlier} The exam gates, and runs in place of the cases.",
            count(scenarios.len(), "scenario"),
            count(criteria, "criterion"),
        ));
        ui.next("Run it", context.commands(&project.root).on("run", &[&subject.path]));
    }
    Ok(json!({
        "subject": subject.path, "exam": exam.path, "scenarios": scenarios.len(),
        "criteria": criteria, "skipped": skipped, "warnings": warnings,
        "dry_run": args.dry_run, "text": args.dry_run.then_some(text),
    }))
}

/// A subject, and the eval files to take its cases from.
type Source = (Subject, Vec<ExamFile>);

fn find(args: &Args, context: &Context) -> Result<(Project, Vec<Source>)> {
    let path = root::real(&context.env.cwd.join(&args.path));
    if !path.exists() {
        return Err(Error::new(format!("there is nothing at {}", args.path.display()))
            .hint("name an eval file or a skill by its path; `skillexam list` shows the skills"));
    }
    let is_skill =
        |dir: &&Path| ["SKILL.md", "skill.md"].iter().any(|main| dir.join(main).exists());
    let around = path.ancestors().find(is_skill).map(|dir| dir.to_string_lossy().into_owned());
    let (project, mut sources) = match args.subject.as_ref().or(around.as_ref()) {
        Some(target) => {
            let (project, subject) = exam_file::subject_named(context, target)?;
            let files = files_for(&project.root, &subject, &path);
            (project, vec![(subject, files)])
        }
        None => {
            let (project, within) = context.project_around(Some(&path))?;
            let sources = project.inventory.subjects.iter().map(|subject| {
                let mut files = subject.with_all_exams().exams;
                files.retain(|file| file.imported && root::within(&file.path, &within));
                (subject.clone(), files)
            });
            let sources = sources.collect();
            for stray in
                project.inventory.strays.iter().filter(|it| root::within(&it.path, &within))
            {
                context.ui.warn(format!("{}: {}", stray.path, stray.error.one_line()));
            }
            (project, sources)
        }
    };
    sources.retain(|(_, files)| !files.is_empty());
    if !sources.is_empty() {
        Ok((project, sources))
    } else if formats::under(&project.root, &path).is_empty() {
        Err(Error::new(format!("there are no evals at {}", args.path.display()))
            .hint("name a .json file, or a case with a prompt.md or case.yaml"))
    } else {
        Err(Error::new("these cases lie in no skill, and name none")
            .hint("say what they examine: `--for SUBJECT`"))
    }
}

/// All of the subject's eval files if `path` is the subject, and otherwise those at `path`.
fn files_for(root: &Root, subject: &Subject, path: &Path) -> Vec<ExamFile> {
    let home = root::real(&root.path(&subject.path));
    if home == path {
        return subject.with_all_exams().exams.into_iter().filter(|exam| exam.imported).collect();
    }
    let is_its_own = subject.kind == Kind::Skill && path.starts_with(&home);
    let files = formats::under(root, path).into_iter();
    files.map(|file| if is_its_own { file } else { subject.claim(root, file) }).collect()
}

fn convert(
    project: &Project,
    subject: &Subject,
    files: &[ExamFile],
    exam: &OwnExam,
) -> Result<Converted> {
    let root = &project.root;
    let done: HashSet<_> = exam.scenarios.iter().filter_map(|it| it.from.as_ref()).collect();
    let (mut ids, home, mut converted) = (exam.ids(), exam.folder(), Converted::default());
    for file in files {
        let mut loaded = file.load(root)?;
        let (folder, cases) = (loaded.folder(root), loaded.exam.scenarios.len());
        loaded.exam.scenarios.retain(|case| !done.contains(&subject.origin(file, &case.id)));
        converted.skipped += cases - loaded.exam.scenarios.len();
        converted.warnings.extend(loaded.warnings(root));
        if !loaded.exam.scenarios.is_empty() {
            converted.trials = converted.trials.max(loaded.exam.trials);
        }
        let from_home = |path: &str| formats::route(&home, &root::tidy(&folder.join(path)));
        for mut scenario in loaded.exam.scenarios {
            scenario.from = Some(subject.origin(file, &scenario.id));
            scenario.id = ids.claim(&scenario.id);
            scenario.attach.values_mut().for_each(|source| *source = from_home(source));
            scenario.fixture = scenario.fixture.as_deref().map(from_home);
            scenario.setup = scenario.setup.and_then(|argv| {
                let moved = argv.iter().map(|word| match word.strip_prefix("{exam}/") {
                    Some(script) => format!("{{exam}}/{}", from_home(script)),
                    None => word.clone(),
                });
                moved.collect::<Vec<_>>().try_into().ok()
            });
            converted.scenarios.push(scenario);
        }
    }
    Ok(converted)
}

/// For `init`: the eval files that are here, and what running them would take.
pub fn tell_of_evals(context: &Context, project: &Project) {
    let (ui, commands) = (&context.ui, context.commands(&project.root));
    let (mut files, mut cases, mut runs, mut judged, mut stuck) = (0, 0, 0, 0, 0);
    for subject in project.inventory.subjects.iter().map(Subject::with_all_exams) {
        let own = subject.exams.iter().filter(|exam| !exam.imported).count();
        for loaded in subject.load_exams(&project.root).into_iter().skip(own) {
            let Ok(loaded) = loaded.map_err(|error| ui.warn(error.one_line())) else { continue };
            let trials = loaded.exam.trials.unwrap_or(project.config.run.trials).get();
            files += usize::from(!loaded.exam.scenarios.is_empty());
            for case in &loaded.exam.scenarios {
                cases += 1;
                if loaded.is_playable(&project.root, case) {
                    runs += trials;
                    judged += if case.needs_judge() { trials } else { 0 };
                } else {
                    stuck += 1;
                }
            }
        }
    }
    if cases == 0 {
        return;
    }
    ui.say(format!(
        "Found {} in {} of other tools. Running them takes {} and {}.",
        count(cases, "case"),
        count(files, "eval file"),
        count(runs, "agent run"),
        count(judged, "judge request"),
    ));
    if stuck > 0 {
        ui.say(format!("{stuck} cannot be run as written; `{}` says why.", commands.line("list")));
    }
    if !project.config.gate.imported {
        ui.say("They gate only with `imported = true` under [gate] in skillexam.toml.");
    }
    ui.next("Run them as they are", commands.line("run"));
}
