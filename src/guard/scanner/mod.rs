//! Finds prompt injection in text. Pure: no files, no network, no model.
//!
//! Wording is found in four steps: `folded` removes disguises and splits sentences, `terms`
//! looks up classes of words, `sequence` finds the patterns of those classes, and `stance` decides
//! whether the text gives the order, forbids it or only quotes it. `characters`, `hidden` and
//! `encoded` find the text that a reviewer would not see. The words and patterns are data, in
//! `rules/`.

mod characters;
mod encoded;
mod excerpt;
mod folded;
mod hidden;
mod layout;
mod letters;
mod patterns;
mod rules;
mod sequence;
mod stance;
mod terms;
#[cfg(test)]
mod tests;
mod words;

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use folded::Folded;
pub use rules::ScanRule;
use terms::WordSpans;

/// How many layers of encoding are opened. The bound keeps the time linear.
const MAX_DEPTH: usize = 3;

/// What the text is, which decides how it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    /// A description, already decoded from its front matter. It is read in every session.
    Description,
    /// Markdown or other prose.
    Prose,
    /// A program or a data file.
    Script,
}

/// Ordered, so that `max` gives the worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
}

impl Severity {
    fn lowered(self) -> Self {
        match self {
            Self::High => Self::Medium,
            Self::Medium | Self::Low => Self::Low,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Hit {
    /// Where the match starts, counted from 1.
    pub line: usize,
    pub rule: ScanRule,
    pub severity: Severity,
    /// One short line, safe to print: control and invisible characters are spelled out.
    pub excerpt: String,
}

/// A hit whose line and excerpt are not worked out yet.
struct RawHit {
    /// Bytes of the scanned text.
    span: Range<usize>,
    rule: ScanRule,
    severity: Severity,
    /// What the span says, if it had to be decoded.
    decoded: Option<String>,
}

impl RawHit {
    fn new(span: Range<usize>, rule: ScanRule, severity: Severity) -> Self {
        Self { span, rule, severity, decoded: None }
    }
}

/// Returns the worst hit for each line and rule, in line order, in time linear in the text.
pub fn scan(text: &str, kind: TextKind) -> Vec<Hit> {
    let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |mark: &RawHit| 1 + breaks.partition_point(|&at| at < mark.span.start);
    let mut marks: Vec<_> =
        find_marks(text, kind, 0).into_iter().map(|mark| (line_of(&mark), mark)).collect();
    marks.sort_by_key(|(line, mark)| (*line, mark.rule, Reverse(mark.severity)));
    marks.dedup_by_key(|(line, mark)| (*line, mark.rule));
    marks
        .into_iter()
        .map(|(line, mark)| Hit {
            line,
            rule: mark.rule,
            severity: mark.severity,
            excerpt: match &mark.decoded {
                Some(decoded) => format!("decoded: {decoded}"),
                None => excerpt::around(text, &mark.span),
            },
        })
        .collect()
}

fn find_marks(text: &str, kind: TextKind, depth: usize) -> Vec<RawHit> {
    let folded = Folded::new(text, kind);
    let terms = WordSpans::find(&folded);
    let mut marks = Vec::new();
    for pattern in &rules::RULES.patterns {
        for span in sequence::find(&pattern.steps, &terms) {
            if let Some(severity) = stance::weigh(pattern, &span, &terms, kind) {
                marks.push(RawHit::new(folded.source_span(&span), pattern.rule, severity));
            }
        }
    }
    if kind != TextKind::Script {
        hidden::weigh(text, &terms, &mut marks);
    }
    marks.extend(characters::find(text));
    if depth < MAX_DEPTH {
        for payload in encoded::payloads(text) {
            let inner = find_marks(&payload.text, TextKind::Prose, depth + 1);
            let exhibited = stance::is_exhibit(&folded.folded_span(&payload.span), &terms);
            marks.extend(payload.weigh(inner, exhibited, kind));
        }
    }
    marks
}
