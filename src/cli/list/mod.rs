mod host;

use std::path::PathBuf;

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::{Context, Exit};
use crate::error::{Error, Result};
use crate::loading::overview::{ListedSubject, Overview};
use crate::report::folded::Folded;
use crate::report::{Line, Tone};
use crate::text::count;

/// The JSON has them all.
const MOST_NAMES: usize = 5;

/// Show every skill, command, subagent and rule file, with its exam
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillexam list --all\n  skillexam list ../other-project --json\n  skillexam list --host codex"
)]
pub struct Args {
    /// Show only what lies in this folder; with --host, the folder where the host starts
    path: Option<PathBuf>,
    /// Show what this host would load, and why it leaves out the rest
    #[arg(long, value_name = "HOST")]
    host: Option<String>,
    /// Give each subject with no exam a line of its own
    #[arg(long, conflicts_with = "host")]
    all: bool,
}

#[derive(Serialize)]
struct ListOutput {
    subjects: Vec<ListedSubject>,
    warnings: Vec<String>,
    errors: Vec<String>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    if let Some(host) = &args.host {
        return host::run(host, args.path.as_deref(), context);
    }
    let ui = &context.ui;
    let (project, within) = context.project_around(args.path.as_deref())?;
    let Overview { subjects, warnings, errors } = Overview::of(&project, &within);

    let plain = subjects.iter().filter(|it| it.exam.is_none() && it.warnings.is_empty());
    let folded = Folded::of(plain.map(|it| it.path.as_str()), args.all || args.path.is_some());
    let shown = || subjects.iter().filter(|subject| !folded.has(&subject.path));
    let widths = shown().map(|subject| subject.path.width());
    let width = widths.filter(|width| *width <= 70).max().unwrap_or_default();
    ui.say_all(shown().flat_map(|subject| lines(subject, width)));
    ui.say_all(folded.line(Line::default().column(Tone::Faint, "no exam", 8)));
    warnings.iter().for_each(|warning| ui.warn(warning));
    errors.iter().for_each(|error| ui.error(error));
    let examined = subjects.iter().filter(|subject| subject.exam.is_some()).count();
    ui.say(format!("\n{}, {examined} with an exam.", count(subjects.len(), "subject")));
    match (subjects.len(), examined) {
        (0, _) => ui.say(
            "If your skills are in a folder of their own, add it to `roots` in skillexam.toml.",
        ),
        (_, 0) => ui.next("Give one an exam", context.commands(&project.root).line("new PATH")),
        _ => ui.next("See where they stand", context.commands(&project.root).line("status")),
    }
    ui.object(&ListOutput {
        subjects,
        warnings,
        errors: errors.iter().map(Error::one_line).collect(),
    });
    Ok(if errors.is_empty() { Exit::Success } else { Exit::Usage })
}

fn lines(subject: &ListedSubject, width: usize) -> Vec<Line> {
    let head = Line::default().column(Tone::Faint, &subject.kind.to_string(), 8);
    let head = head.column(Tone::Plain, &subject.path, width);
    let size = [count(subject.scenarios, "scenario"), count(subject.criteria, "criterion")];
    let mut lines = vec![match (&subject.exam, subject.unplayable) {
        (None, _) => head.and(Tone::Faint, "no exam"),
        (Some(_), 0) => head.and(Tone::Good, size.join(", ")),
        (Some(_), stuck) => head
            .and(Tone::Good, size.join(", "))
            .and(Tone::Doubtful, format!("; {stuck} cannot be played")),
    }];
    if !subject.names.is_empty() {
        let (shown, rest) = subject.names.split_at(subject.names.len().min(MOST_NAMES));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        lines.push(Line::of(Tone::Faint, format!("          names {}{more}", shown.join(", "))));
    }
    let warning = |warning| Line::of(Tone::Doubtful, "          warning: ").plain(warning);
    lines.extend(subject.warnings.iter().map(warning));
    lines
}
