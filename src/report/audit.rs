//! The audit as text and as Markdown, from the same tables.

use unicode_width::UnicodeWidthStr;

use super::{Line, Tone, advice, length_of_time, markdown_text, moment};
use crate::rules::audit::{Audit, Debt, Note, Resolution};
use crate::text::{self, count};

pub struct AuditTable {
    pub title: &'static str,
    pub columns: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

pub fn headline(audit: &Audit) -> String {
    let refused = match audit.blocked {
        Some(blocked) => count(blocked, "refused close-out"),
        None => "refused close-outs unknown (no local log)".to_owned(),
    };
    format!("Since {}: {refused}, {}.", moment(audit.since), count(audit.open_debts, "open debt"))
}

/// The tables that have rows.
pub fn tables(audit: &Audit) -> Vec<AuditTable> {
    let refusals = audit.refusals.iter().map(|refusal| {
        vec![moment(refusal.at), ending(refusal.ended), refusal.subjects.join(", ")]
    });
    let waivers = audit.waivers.iter().map(|debt| {
        let by = match (&debt.agent_shell, debt.confirmed) {
            (Some(host), Some(true)) => format!("an agent in {host}, for {} (confirmed)", debt.by),
            (Some(host), _) => format!("an agent in {host}, for {} (not confirmed)", debt.by),
            (None, _) => debt.by.clone(),
        };
        vec![
            moment(debt.at),
            debt.subject.clone(),
            by,
            if debt.run_since { "yes" } else { "no" }.into(),
            state(debt),
            debt.reason.clone(),
        ]
    });
    let debts = |title, debts: &[Debt]| AuditTable {
        title,
        columns: &["when", "subject", "state", "why"],
        rows: debts
            .iter()
            .map(|debt| {
                vec![moment(debt.at), debt.subject.clone(), state(debt), debt.reason.clone()]
            })
            .collect(),
    };
    let note = |note: &Note| {
        let subject = note.subject.as_ref().map(|subject| format!("{subject}: "));
        vec![moment(note.at), subject.unwrap_or_default() + &note.message]
    };
    let notes = |title, notes: &[Note]| AuditTable {
        title,
        columns: &["when", "what"],
        rows: notes.iter().map(note).collect(),
    };
    let loosenings = audit.loosenings.iter().map(|accepted| {
        vec![
            moment(accepted.at),
            accepted.signature.by.clone(),
            advice::summary(&accepted.change),
            accepted.signature.reason.clone(),
        ]
    });
    let mut tables = vec![
        AuditTable {
            title: "Refused close-outs",
            columns: &["when", "how it ended", "subjects"],
            rows: refusals.collect(),
        },
        AuditTable {
            title: "Waivers",
            columns: &["when", "subject", "by", "run since", "state", "why"],
            rows: waivers.collect(),
        },
        debts("Auto-releases", &audit.auto_releases),
        debts("Releases on red", &audit.red_releases),
        debts("Deferrals", &audit.deferrals),
        debts("Skipped scenarios", &audit.skips),
        AuditTable {
            title: "Accepted loosenings",
            columns: &["when", "by", "what", "why"],
            rows: loosenings.collect(),
        },
        notes("Red runs set aside", &audit.set_aside),
        notes("New criteria changed after failing", &audit.changed_criteria),
        notes("Hook faults", &audit.faults),
    ];
    tables.retain(|table| !table.rows.is_empty());
    tables
}

fn ending(how: Resolution) -> String {
    if how == Resolution::AutoReleased {
        how.to_string()
    } else {
        how.to_string().replace('-', " ")
    }
}

fn state(debt: &Debt) -> String {
    format!(
        "{} {}",
        if debt.open { "open for" } else { "closed after" },
        length_of_time(debt.open_seconds)
    )
}

pub fn text(audit: &Audit) -> Vec<Line> {
    let mut lines = vec![Line::of(Tone::Strong, headline(audit))];
    for table in tables(audit) {
        lines.extend([
            Line::default(),
            Line::of(Tone::Strong, format!("{} ({})", table.title, table.rows.len())),
        ]);
        let header = table.columns.iter().map(ToString::to_string).collect();
        let rows: Vec<Vec<_>> = std::iter::once(header)
            .chain(table.rows)
            .map(|row: Vec<String>| row.iter().map(|cell| text::squeeze(cell)).collect())
            .collect();
        let widths: Vec<_> = (0..table.columns.len())
            .map(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or_default())
            .collect();
        for (number, row) in rows.iter().enumerate() {
            let tone = if number == 0 { Tone::Faint } else { Tone::Plain };
            lines.push(
                row.iter()
                    .zip(&widths)
                    .fold(Line::from("  "), |line, (cell, width)| line.column(tone, cell, *width)),
            );
        }
    }
    lines
}

pub fn markdown(audit: &Audit) -> String {
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut page = format!("## skillexam audit\n\n{}\n", headline(audit));
    for table in tables(audit) {
        page += &format!("\n### {} ({})\n\n", table.title, table.rows.len());
        page += &row(table.columns.iter().map(ToString::to_string).collect());
        page += &row(vec!["---".to_owned(); table.columns.len()]);
        page.extend(
            table
                .rows
                .iter()
                .map(|cells| row(cells.iter().map(|cell| markdown_text(cell)).collect())),
        );
    }
    page
}
