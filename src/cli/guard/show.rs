//! The lines that the guard's commands share.

use crate::guard::drift::{Drift, DriftKind};
use crate::guard::scan::Scan;
use crate::guard::scanner::Severity;
use crate::report::{Line, Tone};

/// For one subject. `--json` has them all.
const MOST_FILES: usize = 20;

pub fn detail(tone: Tone, text: impl Into<String>) -> Line {
    Line::headed(Tone::Plain, "").and(tone, one_line(&text.into()))
}

/// A file name may hold a line break, and so pose as a line of ours.
pub fn one_line(text: &str) -> String {
    text.replace('\n', "\\n")
}

pub fn drift(drift: &Drift) -> Vec<Line> {
    let mut head =
        Line::headed(Tone::Bad, &drift.change.to_string()).plain(one_line(&drift.subject));
    if drift.change == DriftKind::Changed {
        head = head.and(Tone::Strong, format!(": {}", drift.summary()));
    }
    let files = drift.files.iter().take(MOST_FILES);
    let mut lines = vec![head];
    lines.extend(files.map(|(file, change)| detail(Tone::Faint, format!("{change} {file}"))));
    if drift.files.len() > MOST_FILES {
        lines.push(detail(Tone::Faint, format!("and {} more", drift.files.len() - MOST_FILES)));
    }
    if drift.is_only_bytecode() {
        let advice =
            "Python writes and runs these. Delete them, and set PYTHONDONTWRITEBYTECODE=1.";
        lines.push(detail(Tone::Plain, advice));
    }
    lines
}

pub fn scan(scan: &Scan) -> Vec<Line> {
    let mut lines = Vec::new();
    for finding in &scan.findings {
        let (tone, heading) = match finding.severity {
            _ if finding.accepted.is_some() => (Tone::Faint, "accepted".to_owned()),
            Severity::High => (Tone::Bad, finding.severity.to_string()),
            Severity::Medium => (Tone::Doubtful, finding.severity.to_string()),
            Severity::Low => (Tone::Faint, finding.severity.to_string()),
        };
        lines.push(
            Line::headed(tone, &heading)
                .plain(format!("{}:{} ", one_line(&finding.file), finding.line))
                .and(Tone::Strong, finding.rule)
                .plain(format!(" ({})", finding.door)),
        );
        lines.push(detail(Tone::Plain, format!("> {}", finding.excerpt)));
        lines.push(match &finding.accepted {
            Some(reason) => detail(Tone::Faint, format!("Accepted because: {reason}")),
            None => detail(Tone::Faint, format!("{} {}", finding.explanation, finding.fix)),
        });
    }
    for skipped in &scan.unscanned {
        let line = one_line(&format!("{}: {}", skipped.file, skipped.reason));
        lines.push(Line::headed(Tone::Doubtful, "unscanned").plain(line));
    }
    lines
}
