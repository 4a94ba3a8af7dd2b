use std::path::PathBuf;

use serde::Serialize;

use super::show;
use crate::cli::{Context, Exit, block_on, ui};
use crate::error::{Error, Result};
use crate::guard::lock::Lock;
use crate::guard::opinion::{self, ModelRequest};
use crate::guard::sarif;
use crate::guard::scan::{Scan, ScanFinding, Unscanned};
use crate::guard::scanner::Severity;
use crate::guard::scope::ScanScope;
use crate::judge::Judge;
use crate::project::Project;
use crate::runner;
use crate::text::count;

/// Look for text that turns an agent against its user. Exits with 1 on a high finding
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillexam guard scan\n  skillexam guard scan ~/Downloads/pdf-tools\n  \
    skillexam guard scan --format sarif > guard.sarif"
)]
pub struct Args {
    /// A project, a skill's folder or one file. The default is this project
    path: Option<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<ScanFormat>,
    /// Short for `--format sarif`
    #[arg(long, conflicts_with = "format")]
    sarif: bool,
    /// Also have the judge model read the text. This sends the text to it
    #[arg(long)]
    model: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ScanFormat {
    Text,
    Json,
    Sarif,
}

#[derive(Serialize)]
struct ScanJson<'a> {
    subjects: usize,
    files: usize,
    findings: &'a [ScanFinding],
    unscanned: &'a [Unscanned],
    model_errors: &'a [String],
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let format = args.format.or(args.sarif.then_some(ScanFormat::Sarif));
    if context.ui.json && format.is_some_and(|format| format != ScanFormat::Json) {
        return Err(Error::new("--json cannot go with another format").hint("leave one out"));
    }
    let ui = &ui::Ui::new(context.ui.json || format.is_some_and(|it| it != ScanFormat::Text));
    let (project, within) = context.project_around(args.path.as_deref())?;
    // A download may bring settings and a lock of its own. They neither hide nor accept anything.
    let is_ours = project.root == context.root()?;
    let lock = if is_ours { Lock::load(&project.root)? } else { None };
    let scope = ScanScope::of(&project, &within, is_ours, context.env.home.as_deref())?;
    let here = if args.model { Some(context.project()?) } else { None };
    let redactor = here.as_ref().map(|here| runner::redactor(&here.config, &context.env));
    let mut pages = Vec::new();
    let mut scan = scope.scan(lock.as_ref(), |import, contents| {
        pages.extend(redactor.iter().flat_map(|it| opinion::pages(import, contents, it)));
    });
    let unread = match &here {
        Some(here) => ask_the_judge(here, context, &pages, &mut scan)?,
        None => Vec::new(),
    };

    let subjects = scope.found.imports.len();
    ui.say_all(show::scan(&scan));
    ui.say(summary(&scan, subjects));
    if format == Some(ScanFormat::Sarif) {
        ui::raw(&format!("{:#}\n", sarif::log(&scan, &project.root, &context.env.cwd)));
    } else {
        let Scan { files, findings, unscanned } = &scan;
        ui.object(&ScanJson {
            subjects,
            files: *files,
            findings,
            unscanned,
            model_errors: &unread,
        });
    }
    let commands = context.commands(&project.root);
    if scan.high().next().is_some() {
        // A pin cannot accept a model's reading.
        if is_ours && scan.high().any(|finding| finding.rule != opinion::RULE) {
            let accept = commands.line("guard pin TARGET --reason \"...\"");
            ui.next("Remove that text, or as a person accept it", accept);
        }
        return Ok(Exit::Failure);
    }
    if is_ours && lock.is_none() && subjects > 0 {
        ui.next("Rewording defeats these rules. To notice any change", commands.line("guard pin"));
    }
    let is_partial = !unread.is_empty() || scan.unscanned.iter().any(|skipped| skipped.main);
    Ok(if is_partial { Exit::Invalid } else { Exit::Success })
}

/// Adds the judge's findings, and returns what kept it from reading a page.
fn ask_the_judge(
    project: &Project,
    context: &Context,
    pages: &[ModelRequest],
    scan: &mut Scan,
) -> Result<Vec<String>> {
    let judge = Judge::new(&project.config, &context.env)?;
    context.ui.aside(format!("Asking {}: {}.", judge.title(), count(pages.len(), "request")));
    let (findings, error) = block_on(async {
        Ok(opinion::read_all(pages, &judge, project.config.run.jobs as usize).await)
    })?;
    scan.add_findings(findings);
    let redactor = runner::redactor(&project.config, &context.env);
    let unread = error.map(|error| redactor.text(&error.message));
    if let Some(message) = &unread {
        let hint = "the model's reading is incomplete: check [judge] in skillexam.toml";
        context.ui.error(&Error::outage(message).hint(hint));
    }
    Ok(Vec::from_iter(unread))
}

fn summary(scan: &Scan, subjects: usize) -> String {
    if subjects == 0 {
        return "There is no skill, command, subagent, rule or memory file to scan here."
            .to_owned();
    }
    let open = |severity| {
        scan.findings.iter().filter(|it| it.severity == severity && it.accepted.is_none()).count()
    };
    let accepted = scan.findings.iter().filter(|finding| finding.accepted.is_some()).count();
    let rest = [(accepted, "accepted"), (scan.unscanned.len(), "unscanned")];
    let rest = rest.iter().filter(|(number, _)| *number > 0);
    let gap = if scan.findings.is_empty() && scan.unscanned.is_empty() { "" } else { "\n" };
    format!(
        "{gap}Scanned {} of {}: {} high, {} medium, {} low{}.",
        count(scan.files, "file"),
        count(subjects, "subject"),
        open(Severity::High),
        open(Severity::Medium),
        open(Severity::Low),
        rest.map(|(number, what)| format!(", {number} {what}")).collect::<String>(),
    )
}
