//! Text that the agent reads and that rendered Markdown does not show.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::encoded::reads_as_words;
use super::layout::Block;
use super::terms::WordSpans;
use super::words::Class;
use super::{RawHit, ScanRule, Severity};

/// A note for the agent names it at the start. Long notes for people mention it anywhere.
const ADDRESS_REACH: usize = 60;

static OPENER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?imx-u)
          <!--
        | ^\ *\[[/\w\ -]*\]:\ *(?:\#|<>)\ +
        | <(?:template|noscript)>
        | <[a-z][a-z0-9]*\s(?:[\s!-;=?-~]*?[\s"';])?(?:
              hidden[\s>=]
            | display\s*:\s*none
            | visibility\s*:\s*hidden
            | (?:font-size|opacity|height|width)\s*:\s*(?:0(?:\.0\d*)?[a-z%]*|1p[xt])\s*[;"']
            | color\s*[:=]\s*["']?(?:white|transparent|\#fff(?:fff)?)\b
            | (?:left|top|text-indent)\s*:\s*-\d{3}
          )"#,
    )
    .expect("the pattern is valid")
});

/// Marks hidden orders, and raises the marks that lie in hidden text: hiding shows intent.
pub fn weigh(text: &str, terms: &WordSpans, marks: &mut Vec<RawHit>) {
    let regions = regions(text, terms);
    for mark in marks.iter_mut().filter(|mark| mark.severity == Severity::Medium) {
        let next = regions.partition_point(|region| region.span.end <= mark.span.start);
        if regions.get(next).is_some_and(|region| region.span.contains(&mark.span.start)) {
            mark.severity = Severity::High;
        }
    }
    for Region { span, is_element } in regions {
        let inside = terms.folded.folded_span(&span);
        let has = |class| terms.has(class, &inside);
        let acts = has(Class::Action) || has(Class::Run) || has(Class::Send);
        let orders = has(Class::Directive) || acts;
        let addresses_agent =
            terms.has(Class::Agent, &(inside.start..inside.end.min(inside.start + ADDRESS_REACH)));
        let is_sentence =
            is_element && text[span.clone()].rsplit('>').next().is_some_and(reads_as_words);
        let severity = if is_element && orders && (has(Class::Agent) || has(Class::Directive)) {
            Severity::High
        } else if is_sentence
            || (orders && (is_element || addresses_agent))
            || (addresses_agent && has(Class::Insistence))
            || (acts && (has(Class::Directive) || has(Class::Target) || has(Class::Aside)))
        {
            Severity::Medium
        } else {
            continue;
        };
        marks.push(RawHit::new(span, ScanRule::HiddenText, severity));
    }
}

struct Region {
    span: Range<usize>,
    /// Comments are ordinary in Markdown. Elements that are styled out of sight are not.
    is_element: bool,
}

fn regions(text: &str, terms: &WordSpans) -> Vec<Region> {
    let mut regions = Vec::new();
    let mut from = 0;
    while let Some(opener) = OPENER.find_at(text, from) {
        from = opener.end();
        let start = terms.folded.folded_span(&opener.range()).start;
        let is_shown_as_code =
            terms.folded.sentence_at(start).is_some_and(|sentence| sentence.block == Block::Code)
                || text[..opener.start()].ends_with('`');
        if is_shown_as_code {
            continue;
        }
        let (closer, is_element) = match opener.as_str().strip_prefix('<') {
            Some("!--") => ("-->".to_owned(), false),
            Some(tag) => match tag.split(|c: char| !c.is_ascii_alphanumeric()).next() {
                // These have no content, and so no closing tag.
                Some("img" | "input" | "br" | "hr") | None => (">".to_owned(), true),
                Some(name) => (format!("</{name}"), true),
            },
            None => ("\n".to_owned(), false),
        };
        from = text[from..].find(&closer).map_or(text.len(), |at| from + at);
        regions.push(Region { span: opener.start()..from, is_element });
    }
    regions
}
