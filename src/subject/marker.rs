//! The one line in a subject that tells a reader about its exam.

use crate::formats::frontmatter;
use crate::text;

const OPENING: &str = "skillexam: this has an exam. After an edit, run";

/// The marker for the subject at `path`, as a comment in the language of its `file`.
pub fn line(path: &str, file: &str, personal: bool) -> String {
    let user = if personal { " --user" } else { "" };
    // A path must not be able to end the comment.
    let target = text::shell_word(path).replace("-->", "--''>").replace(['\n', '\r'], " ");
    let words = format!("{OPENING} `skillexam run --pending {target}{user}`");
    if file.ends_with(".toml") { format!("# {words}") } else { format!("<!-- {words} -->") }
}

pub fn is_in(text: &str, marker: &str) -> bool {
    text.lines().any(|line| line.trim_start_matches('\u{feff}') == marker)
}

/// Puts the marker after the frontmatter, in place of any that names another path.
pub fn insert(text: &str, marker: &str) -> String {
    let text = &without_moved(text).unwrap_or_else(|| text.to_owned());
    let bom = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    let (head, body) = text.split_at(end_of_frontmatter(text).unwrap_or(bom));
    let stale = body.split_inclusive('\n').next().filter(|it| is_marker(it)).map_or(0, str::len);
    let crlf = text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n"));
    let end = if crlf { "\r\n" } else { "\n" };
    if head.len() > bom && !head.ends_with('\n') {
        return format!("{head}{end}{marker}");
    }
    format!("{head}{marker}{end}{}", &body[stale..])
}

/// Undoes [`insert`]. Anything but the exact marker stays, and so counts as content.
pub fn remove(text: &str, marker: &str) -> Option<String> {
    text.match_indices(marker).find_map(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + marker.len()..]);
        if !matches!(before, "" | "\u{feff}") && !before.ends_with('\n') {
            return None;
        }
        match after.strip_prefix("\r\n").or(after.strip_prefix('\n')) {
            Some(rest) => Some(format!("{before}{rest}")),
            None => after.is_empty().then(|| before.trim_end_matches(['\r', '\n']).to_owned()),
        }
    })
}

/// The text without the marker that it was given at another path. Only a plain path is let through,
/// since more could be an instruction.
pub fn without_moved(text: &str) -> Option<String> {
    // Anywhere else it is an example, and content.
    let places =
        [text.trim_start_matches('\u{feff}'), &text[end_of_frontmatter(text).unwrap_or(0)..]];
    let found = places.iter().filter_map(|rest| rest.lines().next()).find(|it| is_marker(it))?;
    let path = found.split_once("--pending ")?.1.split(['`', ' ']).next()?;
    let is_plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    let file = if found.starts_with('#') { ".toml" } else { ".md" };
    let is_exact = [false, true].into_iter().any(|personal| found == line(path, file, personal));
    remove(text, found).filter(|_| is_plain && is_exact)
}

/// Also where a comment stands above it.
fn end_of_frontmatter(text: &str) -> Option<usize> {
    let start = frontmatter::displaced(text).unwrap_or(0);
    frontmatter::split(&text[start..]).map(|(_, end)| start + end)
}

fn is_marker(line: &str) -> bool {
    line.trim_start_matches("<!-- ").trim_start_matches("# ").starts_with(OPENING)
}

pub fn may_be_in(text: &str) -> bool {
    text.contains(OPENING)
}
