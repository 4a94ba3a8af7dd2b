use std::collections::BTreeSet;
use std::io::IsTerminal;

use serde::Serialize;

use super::pinnable;
use super::show::{self, detail};
use crate::cli::{Context, Exit, context};
use crate::error::Result;
use crate::guard::drift::{Drift, DriftKind};
use crate::guard::lock::{LOCK, Lock, Pin};
use crate::guard::pin::Proposal;
use crate::guard::pin_plan::{PinPlan, PinRequest};
use crate::guard::scan::{ScanFinding, Unscanned};
use crate::report::{Line, Tone};
use crate::text::{self, count};

const MOST_DIFF_LINES: usize = 60;

/// Review what is new or changed, and record it in skillexam.lock
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam guard pin\n  \
    skillexam guard pin red-team --reason \"it quotes attacks in order to teach them\"")]
pub struct Args {
    /// Subjects' names or paths. The default is everything that a host would load
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Why the high findings are acceptable. It is recorded, and holds for this content only
    #[arg(long, value_parser = context::reason)]
    reason: Option<String>,
    /// Where the targets came from, such as a repository's address
    #[arg(long, requires = "targets")]
    source: Option<String>,
    /// The commit that the targets were taken from
    #[arg(long, requires = "targets")]
    commit: Option<String>,
    /// Show the review, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask before writing. Without a terminal, nothing is asked anyway
    #[arg(long, short)]
    yes: bool,
}

#[derive(Serialize)]
struct PinJson<'a> {
    written: bool,
    subjects: Vec<&'a String>,
    dropped: Vec<&'a String>,
    changes: Vec<&'a Drift>,
    findings: Vec<&'a ScanFinding>,
    unscanned: Vec<&'a Unscanned>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (project, ui) = (context.project()?, &context.ui);
    let commands = context.commands(&project.root);
    let existing = Lock::load(&project.root)?;
    let is_first = existing.is_none();
    let mut lock = existing.unwrap_or_default();
    let found = pinnable(context, &project, &lock)?;
    let request = PinRequest {
        targets: &args.targets,
        cwd: &context.env.cwd,
        source: args.source.as_deref(),
        commit: args.commit.as_deref(),
        signature: context.signature(&project, args.reason.as_deref().unwrap_or_default())?,
    };
    let plan = PinPlan::make(request, &project, &found, &lock)?;
    for (path, proposal) in &plan.proposals {
        review(path, proposal, lock.pins.get(path)).into_iter().for_each(|line| ui.progress(line));
    }
    for dropped in &plan.dropped {
        let why = if dropped.change == DriftKind::Gone { "gone" } else { "own" };
        ui.progress(Line::headed(Tone::Doubtful, why).plain(show::one_line(&dropped.subject)));
    }
    let answer = |written: bool, exit: Exit| {
        ui.object(&PinJson::of(&plan, written));
        Ok(exit)
    };
    if plan.proposals.is_empty() && plan.dropped.is_empty() && !is_first {
        ui.say(format!("Nothing to review: {LOCK} is up to date."));
        return answer(false, Exit::Success);
    }
    plan.ensure_readable()?;
    let (high, rest) = plan.with_and_without_high_findings();
    let origin = args.origin_flags();
    let accept = format!("{}{origin} --reason \"...\"", commands.on("guard pin", &high));
    if !high.is_empty() && args.reason.is_none() {
        ui.say(format!("\nNothing was pinned: high findings in {}.", count(high.len(), "subject")));
        ui.next("Remove that text, or as a person accept it", accept);
        if !rest.is_empty() {
            ui.next("To pin only the others", commands.on("guard pin", &rest) + &origin);
        }
        return answer(false, Exit::Failure);
    }
    let again =
        if high.is_empty() { commands.on("guard pin", &args.targets) + &origin } else { accept };
    if args.dry_run {
        ui.next("\nNothing was written. To pin", again);
        return answer(false, Exit::Success);
    }
    if plan.needs_a_person(project.config.guard.mode, is_first) && !context.require_person(&again) {
        return Ok(Exit::Failure);
    }
    if !args.yes && !confirmed(context)? {
        ui.say("Nothing was pinned.");
        return answer(false, Exit::Failure);
    }
    plan.apply(&mut lock);
    lock.save(&project.root)?;
    let file = project.root.relative(&Lock::path(&project.root));
    let dropped = match plan.dropped.len() {
        0 => String::new(),
        number => format!(", and dropped {}", count(number, "pin")),
    };
    let pinned = count(plan.proposals.len(), "subject");
    ui.say(Line::of(Tone::Good, "\nPinned ").plain(format!("{pinned} in {file}{dropped}.")));
    if !lock.pinned_by_agents().is_empty() {
        let purpose = "An agent's pin is marked as such. Tell the user, who can confirm it with";
        ui.next(purpose, commands.line("guard pin"));
    }
    let purpose = if project.root.is_personal() { "To check" } else { "Commit it, and run in CI" };
    ui.next(purpose, commands.line("guard check"));
    answer(true, Exit::Success)
}

impl Args {
    /// `--source` and `--commit`, for a command that carries on from this one.
    fn origin_flags(&self) -> String {
        let flag = |name: &str, value: &Option<String>| {
            value.as_ref().map(|value| format!(" --{name} {}", text::shell_word(value)))
        };
        flag("source", &self.source).into_iter().chain(flag("commit", &self.commit)).collect()
    }
}

impl<'a> PinJson<'a> {
    fn of(plan: &'a PinPlan, written: bool) -> Self {
        let all = || plan.proposals.values();
        Self {
            written,
            subjects: plan.proposals.keys().collect(),
            dropped: plan.dropped.iter().map(|drift| &drift.subject).collect(),
            changes: all().filter_map(|it| it.drift.as_ref()).collect(),
            findings: all().flat_map(|it| &it.scan.findings).collect(),
            unscanned: all().flat_map(|it| &it.scan.unscanned).collect(),
        }
    }
}

fn review(path: &str, proposal: &Proposal, old: Option<&Pin>) -> Vec<Line> {
    let mut lines = match &proposal.drift {
        Some(drift) => show::drift(drift),
        None => vec![Line::headed(Tone::Doubtful, "unchanged").plain(show::one_line(path))],
    };
    if let Some(source) = &proposal.pin.source {
        let commit = proposal.pin.commit.iter().map(|commit| format!(" at {commit}"));
        lines.push(detail(Tone::Faint, format!("from {source}{}", commit.collect::<String>())));
    }
    let seen = old.filter(|old| old.agent_shell.is_none());
    let had: BTreeSet<_> = seen.iter().flat_map(|old| old.powers.all()).collect();
    for (sort, power) in proposal.pin.powers.all().into_iter().filter(|it| !had.contains(it)) {
        let verb = if seen.is_some() { "gains" } else { "has" };
        lines.push(detail(Tone::Plain, format!("{verb} the {sort} {power}")));
    }
    for (file, diff) in &proposal.diffs {
        lines.push(detail(Tone::Strong, file));
        lines.extend(diff.lines().take(MOST_DIFF_LINES).map(|line| {
            let tone = if line.starts_with(['+', '-']) { Tone::Plain } else { Tone::Faint };
            detail(tone, text::cut_middle(line, 2000))
        }));
        if diff.lines().count() > MOST_DIFF_LINES {
            let command = format!("git diff HEAD -- {}", text::shell_word(file));
            lines.push(detail(Tone::Command, format!("… and more: {command}")));
        }
    }
    lines.extend(show::scan(&proposal.scan));
    lines
}

fn confirmed(context: &Context) -> Result<bool> {
    if context.ui.json || !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return Ok(true);
    }
    context.ui.aside(Line::of(Tone::Strong, "\nRecord this as reviewed? [y/N]"));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
