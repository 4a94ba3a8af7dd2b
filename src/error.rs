//! The one error type: what went wrong, where, and what to do next.

use std::ops::Range;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone)]
pub struct Error {
    pub message: String,
    pub place: Option<Box<Place>>,
    pub hints: Vec<String>,
    /// Nothing the user wrote is wrong: the machine or a service could not do the work.
    pub outage: bool,
}

/// A spot in a file that a user wrote.
#[derive(Debug, Clone)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// The text of the line, and the bytes of it that are meant.
    pub text: String,
    pub span: Range<usize>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, hints: Vec::new(), outage: false }
    }

    pub fn outage(message: impl Into<String>) -> Self {
        Self { outage: true, ..Self::new(message) }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Hints at the choice that `word` is closest to, or else at all of them.
    pub fn suggest(self, word: &str, choices: &[&str]) -> Self {
        match closest(word, choices.iter().copied()) {
            Some(meant) => self.hint(format!("did you mean `{meant}`?")),
            None => self.hint(format!("choose from {}", choices.join(", "))),
        }
    }

    /// Points at the byte range `span` of `source`, the text of `file`.
    pub fn at(mut self, file: &str, source: &str, span: Range<usize>) -> Self {
        let start = source.floor_char_boundary(span.start);
        let line_start = source[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = source[start..].find('\n').map_or(source.len(), |at| start + at);
        let end = source.floor_char_boundary(span.end).clamp(start, line_end);
        self.place = Some(Box::new(Place {
            file: file.to_owned(),
            line: source[..start].matches('\n').count() + 1,
            column: source[line_start..start].chars().count() + 1,
            text: source[line_start..line_end].to_owned(),
            span: start - line_start..end - line_start,
        }));
        self
    }

    /// The place, the message and the hints on one line, for lists and for agents.
    pub fn one_line(&self) -> String {
        let place = self.place.as_ref().map(|place| format!("{}:{}: ", place.file, place.line));
        let hints: String = self.hints.iter().map(|hint| format!(" ({hint})")).collect();
        let parts = format!("{}{}{hints}", place.unwrap_or_default(), self.message);
        parts.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// The candidate that a misspelt word most likely meant.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.chars().take(100).collect::<String>().to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&word, &candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness > 0.78)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(error.to_string())
    }
}
