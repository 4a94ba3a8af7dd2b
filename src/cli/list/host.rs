//! `list --host`.

use std::path::Path;

use crate::cli::{Context, Exit};
use crate::error::Result;
use crate::loading::{self, LoadEntry, LoadReport, LoadState};
use crate::report::{Line, Tone};
use crate::root;

pub fn run(host: &str, path: Option<&Path>, context: &Context) -> Result<Exit> {
    let (project, _) = context.project_around(path)?;
    let here = root::real(&context.env.cwd.join(path.unwrap_or(Path::new("."))));
    let is_usable = here.is_dir() && here.starts_with(&project.root.base);
    let start = if is_usable && !project.root.is_personal() { &here } else { &project.root.base };
    let report = loading::report(host, start, &project, &context.env)?;
    context.ui.say_all(lines(&report));
    report.warnings.iter().for_each(|warning| context.ui.warn(warning));
    let commands = context.commands(&project.root);
    context.ui.next("Have it sit the exams", commands.line(&format!("run --agent {host}")));
    context.ui.object(&report);
    Ok(Exit::Success)
}

fn lines(report: &LoadReport) -> Vec<Line> {
    let mut lines = vec![Line::of(Tone::Strong, format!("{} looks for skills in", report.title))];
    lines.extend(report.roots.iter().map(|root| match root.exists {
        true => Line::from(format!("  {}", root.path)),
        false => Line::of(Tone::Faint, format!("  {} (not there)", root.path)),
    }));
    let mut counts = Vec::new();
    for (state, tone, heading) in [
        (LoadState::Loaded, Tone::Good, "Loaded"),
        (LoadState::NamedOnly, Tone::Doubtful, "Loaded only when named"),
        (LoadState::LeftOut, Tone::Bad, "Left out"),
    ] {
        let entries: Vec<_> = report.subjects.iter().filter(|entry| entry.state == state).collect();
        counts.push(format!("{} {}", entries.len(), heading.to_lowercase()));
        if !entries.is_empty() {
            lines.extend([Line::default(), Line::of(tone, heading)]);
            lines.extend(entries.into_iter().flat_map(entry));
        }
    }
    lines.extend([Line::default(), format!("{}.", counts.join(", ")).into()]);
    lines
}

fn entry(entry: &LoadEntry) -> Vec<Line> {
    let mut head =
        Line::from("  ").column(Tone::Faint, &entry.kind.to_string(), 8).plain(&entry.path);
    if !entry.path.contains(&entry.name) {
        head = head.and(Tone::Faint, format!(" (as {})", crate::text::brief(&entry.name, 80)));
    }
    let servers = entry.mcp_servers.iter().map(|server| {
        let source = server.source.as_ref().map(|source| format!(": {source}")).unwrap_or_default();
        format!("it asks to install the MCP server `{}`{source}", server.name)
    });
    let details = entry.reason.iter().chain(&entry.notes).cloned().chain(servers);
    let detail = |text: String| Line::from(format!("{:14}{}", "", crate::text::squeeze(&text)));
    std::iter::once(head).chain(details.map(detail)).collect()
}
