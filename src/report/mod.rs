//! Turns events, records and the gate's answers into words. Nothing here prints.

pub mod advice;
pub mod audit;
mod comparison;
pub mod coverage;
pub mod folded;
pub mod html;
pub mod json;
pub mod junit;
mod line;
pub mod markdown;
mod matrix;
pub mod price;
mod results;
pub mod saved;
pub mod show;
mod steps;
pub mod terminal;

use jiff::Timestamp;

pub use self::line::{Line, Tone};

/// "2026-03-01 14:05 UTC".
pub fn moment(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// The largest unit only: "3 days", "40 minutes".
pub fn length_of_time(seconds: i64) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| seconds >= *size).unwrap_or((1, "second"));
    crate::text::count((seconds / size).max(0) as usize, unit)
}

/// Text that stays text in Markdown, in a table's cell too.
pub fn markdown_text(text: &str) -> String {
    let mut escaped = String::new();
    for c in crate::text::visible(&crate::text::squeeze(text)).chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '!' | '$' | '@' => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
    }
    // A bare address would become a link.
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}
