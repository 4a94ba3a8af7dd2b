use std::path::PathBuf;

use serde::Serialize;

use super::{Context, Exit};
use crate::error::Result;
use crate::lint::{self, LintFinding, LintReport, LintSeverity};
use crate::report::{Line, Tone};
use crate::text::count;

/// Check exams and subjects for faults, without a model
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam lint\n  skillexam lint skills/review --strict")]
pub struct Args {
    /// Check only what lies in this folder, or this one subject
    path: Option<PathBuf>,
    /// Exit with 1 for warnings too
    #[arg(long)]
    strict: bool,
}

#[derive(Serialize)]
struct LintJson {
    subjects: usize,
    errors: usize,
    warnings: usize,
    allowed: usize,
    findings: Vec<LintFinding>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let ui = &context.ui;
    let (project, within) = match args.path.as_deref() {
        Some(name) if !context.env.cwd.join(name).exists() => {
            let project = context.project()?;
            let path = project.resolve_one(&name.to_string_lossy(), &context.env.cwd)?.path.clone();
            (project, path)
        }
        path => context.project_around(path)?,
    };
    let LintReport { subjects, findings, allowed } = lint::lint(&project, &within)?;

    findings.iter().for_each(|finding| ui.say_all(lines(finding)));
    let errors = findings.iter().filter(|finding| finding.severity == LintSeverity::Error).count();
    let warnings = findings.len() - errors;
    ui.say(format!(
        "Checked {}: {}, {}{}.",
        count(subjects, "subject"),
        count(errors, "error"),
        count(warnings, "warning"),
        if allowed > 0 { format!(", {allowed} allowed") } else { String::new() },
    ));
    if !findings.is_empty() {
        ui.say("To allow a rule, name it in `allow` under [lint] in skillexam.toml.");
    }
    ui.object(&LintJson { subjects, errors, warnings, allowed, findings });
    Ok(Exit::failure_if(errors > 0 || (args.strict && warnings > 0)))
}

fn lines(finding: &LintFinding) -> [Line; 4] {
    let tone = match finding.severity {
        LintSeverity::Error => Tone::Bad,
        LintSeverity::Warning => Tone::Doubtful,
    };
    [
        Line::of(tone, format!("{}[{}]: ", finding.severity, finding.rule))
            .and(Tone::Strong, &finding.message),
        Line::from(format!("  --> {}:{}", finding.file, finding.line)),
        Line::of(Tone::Command, "  fix: ").plain(&finding.fix),
        Line::default(),
    ]
}
