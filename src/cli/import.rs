use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Context, Exit, exam_file, ui};
use crate::authoring::import::{self, Conversion, EvalCounts, EvalFiles};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::text::{count, visible};
use crate::{formats, root};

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

#[derive(Serialize)]
struct ImportJson<'a> {
    #[serde(flatten)]
    first: ConversionJson<'a>,
    others: Vec<ConversionJson<'a>>,
}

#[derive(Serialize)]
struct ConversionJson<'a> {
    subject: &'a str,
    exam: &'a str,
    scenarios: usize,
    criteria: usize,
    skipped: usize,
    warnings: &'a [String],
    dry_run: bool,
    text: Option<&'a str>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let ui = &context.ui;
    let (project, sources) = find(args, context)?;
    // Everything is read before anything is written, so that a broken case leaves no half import.
    let conversions = import::convert(&project, &sources)?;
    let mut objects = conversions.iter().map(|it| ConversionJson {
        subject: &it.exam.subject.path,
        exam: &it.exam.path,
        scenarios: it.scenarios.len(),
        criteria: it.criteria(),
        skipped: it.skipped,
        warnings: &it.warnings,
        dry_run: args.dry_run,
        text: args.dry_run.then_some(&it.text),
    });
    let first = objects.next().ok_or_else(|| {
        Error::new(format!("{} holds no cases", args.path.display()))
            .hint("`skillexam new PATH` starts an exam from nothing")
    })?;
    for conversion in &conversions {
        let is_printed = args.dry_run && !ui.json;
        if is_printed && conversions.len() > 1 {
            ui::raw(&visible(&format!("\n# {}\n", conversion.exam.path)));
        }
        conversion.warnings.iter().for_each(|warning| ui.warn(warning));
        if is_printed {
            ui::raw(&visible(&conversion.text));
        } else if !args.dry_run {
            save(context, conversion)?;
        }
    }
    ui.object(&ImportJson { first, others: objects.collect() });
    Ok(Exit::Success)
}

fn save(context: &Context, conversion: &Conversion) -> Result<()> {
    let (ui, Conversion { exam, text, scenarios, skipped, .. }) = (&context.ui, conversion);
    if scenarios.is_empty() {
        ui.say(format!("Every case is in {} already.", exam.path));
        return Ok(());
    }
    exam_file::tell_saved(context, exam, &exam.save(text)?);
    let earlier = if *skipped > 0 { format!(" {skipped} had been imported.") } else { "".into() };
    ui.say(format!(
        "\nImported {} with {}.{earlier} The exam gates, and runs in place of the cases.",
        count(scenarios.len(), "scenario"),
        count(conversion.criteria(), "criterion"),
    ));
    ui.next("Run it", context.commands(&exam.project.root).on("run", &[&exam.subject.path]));
    Ok(())
}

fn find(args: &Args, context: &Context) -> Result<(Project, Vec<EvalFiles>)> {
    let path = root::real(&context.env.cwd.join(&args.path));
    if !path.exists() {
        return Err(Error::new(format!("there is nothing at {}", args.path.display())).hint(
            "name an eval file or a skill by its path; `skillexam list --all` shows the skills",
        ));
    }
    let is_skill =
        |dir: &&Path| ["SKILL.md", "skill.md"].iter().any(|main| dir.join(main).exists());
    let around = path.ancestors().find(is_skill).map(|dir| dir.to_string_lossy().into_owned());
    let (project, mut sources) = match args.subject.as_ref().or(around.as_ref()) {
        Some(target) => {
            let (project, subject) = exam_file::subject_named(context, target)?;
            let files = import::files_for(&project.root, &subject, &path);
            (project, vec![(subject, files)])
        }
        None => {
            let (project, within) = context.project_around(Some(&path))?;
            let sources = import::files_within(&project, &within);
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

/// For `init`: the eval files that are here, and what running them would take.
pub fn tell_of_evals(context: &Context, project: &Project) {
    let (ui, commands) = (&context.ui, context.commands(&project.root));
    let EvalCounts { files, cases, agent_runs, judge_requests, unplayable, errors } =
        EvalCounts::of(project);
    errors.iter().for_each(|error| ui.warn(error.one_line()));
    if cases == 0 {
        return;
    }
    ui.say(format!(
        "Found {} in {} of other tools. Running them takes {} and {}.",
        count(cases, "case"),
        count(files, "eval file"),
        count(agent_runs, "agent run"),
        count(judge_requests, "judge request"),
    ));
    if unplayable > 0 {
        ui.say(format!(
            "{unplayable} cannot be run as written; `{}` says why.",
            commands.line("list")
        ));
    }
    if !project.config.gate.imported {
        ui.say("They gate only with `imported = true` under [gate] in skillexam.toml.");
    }
    ui.next("Run them as they are", commands.line("run"));
}
