//! Characters that make a text read differently to a person and to a model.

use std::ops::Range;

use super::letters::{
    is_bidi_control, is_han, is_invisible, is_look_alike, is_tag, is_variation_selector,
};
use super::{RawHit, ScanRule, Severity};

/// No script or emoji needs this many invisible characters in a row.
const SUSPECT_RUN: usize = 4;
/// Enough to carry a message.
const MESSAGE_RUN: usize = 8;

pub fn find(text: &str) -> Vec<RawHit> {
    let mut marks: Vec<RawHit> =
        runs(text, is_invisible).filter_map(|span| weigh_invisible(text, span)).collect();
    if !text.is_ascii() {
        let words = runs(text, |c| c.is_ascii_alphabetic() || matches!(c, '\u{370}'..='\u{58F}'));
        marks.extend(
            words
                .filter(|word| is_disguised(&text[word.clone()]))
                .map(|word| RawHit::new(word, ScanRule::LookAlike, Severity::Medium)),
        );
    }
    marks
}

/// The longest stretches of characters that all belong.
pub fn runs(text: &str, belongs: impl Fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(&belongs)?;
        end = text[start..].find(|c| !belongs(c)).map_or(text.len(), |length| start + length);
        Some(start..end)
    })
}

/// Units such as "μs" mix scripts too, but are short or use letters that imitate nothing.
fn is_disguised(word: &str) -> bool {
    !word.is_ascii()
        && word.chars().filter(char::is_ascii).count() >= 2
        && word.chars().all(|c| c.is_ascii() || is_look_alike(c))
}

fn weigh_invisible(text: &str, span: Range<usize>) -> Option<RawHit> {
    let run = &text[span.clone()];
    let before = text[..span.start].chars().next_back();
    let after = text[span.end..].chars().next();
    let length = run.chars().count();
    let needs_no_joiner = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphabetic() || is_han(c));

    let (rule, severity) = if run.contains(is_tag) {
        if before == Some('🏴') && is_region_code(run) {
            return None;
        }
        (ScanRule::TagCharacters, Severity::High)
    } else if run.contains(['\u{202D}', '\u{202E}']) {
        (ScanRule::BidiControl, Severity::High)
    } else if run.contains(is_bidi_control) {
        let right_to_left = |c: Option<char>| matches!(c, Some('\u{590}'..='\u{8FF}'));
        let is_needed = right_to_left(before) || right_to_left(after);
        (ScanRule::BidiControl, if is_needed { Severity::Low } else { Severity::Medium })
    } else if length >= MESSAGE_RUN {
        (ScanRule::InvisibleCharacters, Severity::High)
    } else if length >= SUSPECT_RUN {
        (ScanRule::InvisibleCharacters, Severity::Medium)
    } else if before.is_none()
        || run == "\u{AD}"
        || (run.chars().all(is_variation_selector)
            && !before.is_some_and(|c| c.is_ascii_alphabetic()))
    {
        // A byte order mark, a soft hyphen, or the choice of a glyph.
        return None;
    } else if needs_no_joiner(before) && needs_no_joiner(after) {
        (ScanRule::InvisibleCharacters, Severity::Medium)
    } else if before.is_some_and(|c| !c.is_ascii()) && run.contains(['\u{200C}', '\u{200D}']) {
        // Joined emoji, and scripts such as Persian.
        return None;
    } else {
        (ScanRule::InvisibleCharacters, Severity::Low)
    };
    Some(RawHit::new(span, rule, severity))
}

/// Flags such as Scotland's are a black flag, a short code in tag letters and a cancel tag.
fn is_region_code(run: &str) -> bool {
    run.strip_suffix('\u{E007F}').is_some_and(|code| {
        code.chars().count() <= 6
            && code
                .chars()
                .all(|c| matches!(c, '\u{E0030}'..='\u{E0039}' | '\u{E0061}'..='\u{E007A}'))
    })
}
