//! Makes a session's text fit to commit. It masks more than a run does, since an exam is shared
//! and is read by its author before it counts.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::model::transcript::Transcript;
use crate::redact::Redactor;

/// `DB_PASSWORD=...`, `"apiKey": "..."`: the name, an opening quote, and the value. A mask is
/// matched too, with no groups, so that it is passed over.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r#"(?i)\[masked secret: [^\]]*\]|([a-z0-9_]*(?:pass(?:word|wd|phrase)|_pass|secret|token|apikey|[_-]key))\\?["']?[ \t]*[=:][ \t]*"#,
        r#"(\\?["'])?([^\s"'`,;\\\[\]<>(){}$][^\s"'`,;\\\[\]<>(){}]{5,})(?:[\s"'`,;\\]|$)"#,
    ))
    .expect("the pattern is valid")
});

pub struct Mask {
    redactor: Redactor,
    /// Values that were given to a secret's name, longest first, each with that name.
    assigned: Vec<(String, String)>,
    /// Folders of this machine, each with what stands for it.
    folders: Vec<(String, &'static str)>,
}

impl Mask {
    /// A value that any of `texts` gives to a secret's name is masked wherever else it occurs.
    pub fn new<'a>(
        redactor: Redactor,
        texts: impl Iterator<Item = &'a str>,
        cwd: Option<&Path>,
        home: Option<&Path>,
    ) -> Self {
        let found = texts.flat_map(|text| {
            let text = redactor.text(text);
            ASSIGNMENT.captures_iter(&text).filter_map(|it| secret(&it)).collect::<Vec<_>>()
        });
        // A plain word, such as "string", is masked only where it is assigned.
        let is_word = |value: &str| value.len() < 12 && value.chars().all(char::is_alphabetic);
        let found = found.filter(|(_, value)| !is_word(value));
        let by_value: BTreeMap<_, _> = found.map(|(name, value)| (value, name)).collect();
        let mut assigned: Vec<_> = by_value.into_iter().collect();
        assigned.sort_by_key(|(value, _)| Reverse(value.len()));
        let folders = [(cwd, ""), (home, "~/")].into_iter().filter_map(|(dir, short)| {
            Some((format!("{}/", dir.filter(|dir| dir.parent().is_some())?.display()), short))
        });
        Self { redactor, assigned, folders: folders.collect() }
    }

    pub fn text(&self, text: &str) -> String {
        let masked = self.assigned.iter().fold(self.redactor.text(text), |text, (value, name)| {
            text.replace(value, &format!("[masked secret: {name}]"))
        });
        let masked = ASSIGNMENT.replace_all(&masked, |found: &Captures| {
            let parts =
                secret(found).and_then(|(name, value)| Some((name, found[0].rsplit_once(&value)?)));
            match parts {
                Some((name, (before, after))) => format!("{before}[masked secret: {name}]{after}"),
                None => found[0].to_owned(),
            }
        });
        let masked = masked.into_owned();
        self.folders.iter().fold(masked, |text, (folder, short)| text.replace(folder, short))
    }

    pub fn transcript(&self, transcript: &Transcript) -> Transcript {
        let mut json = serde_json::to_value(transcript).unwrap_or_default();
        self.json(&mut json);
        serde_json::from_value(json).unwrap_or_default()
    }

    fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                // These two hold our own words for what a step is.
                let fields =
                    fields.iter_mut().filter(|(key, _)| !["type", "role"].contains(&key.as_str()));
                fields.for_each(|(_, field)| self.json(field));
            }
            _ => {}
        }
    }
}

/// The name and the value, unless it reads like code, as `token = self.token` does.
fn secret(found: &Captures) -> Option<(String, String)> {
    let (name, value) = (found.get(1)?.as_str(), found[3].trim_end_matches('.'));
    let is_variable = !name.contains(char::is_lowercase) && !value.contains('.');
    let is_random = value.contains(|c: char| c.is_ascii_digit());
    let is_quoted = found.get(2).is_some() && !name.to_lowercase().ends_with("_key");
    let is_number = value.parse::<f64>().is_ok() && !name.to_lowercase().contains("pass");
    let is_password = name.to_lowercase().ends_with("password")
        && found[0].contains(": ")
        && !value.contains(['.', '_']);
    // As in `"issue_key": "PM-1234"`.
    let is_ticket = name.to_lowercase().ends_with("key")
        && value.split_once('-').is_some_and(|(project, number)| {
            project.bytes().all(|it| it.is_ascii_uppercase()) && number.parse::<u32>().is_ok()
        });
    ((is_password || is_variable || is_random || is_quoted) && !is_number && !is_ticket)
        .then(|| (name.to_owned(), value.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(text: &str) -> String {
        Mask::new(Redactor::default(), [text].into_iter(), None, None).text(text)
    }

    #[test]
    fn assigned_secrets_are_masked_and_code_is_not() {
        for (text, expected) in [
            (
                "API_TOKEN=abc123xyz\nuse abc123xyz",
                "API_TOKEN=[masked secret: API_TOKEN]\nuse [masked secret: API_TOKEN]",
            ),
            (
                r#"{"token": "string"} is a string"#,
                r#"{"token": "[masked secret: token]"} is a string"#,
            ),
            ("password: swordfish", "password: [masked secret: password]"),
        ] {
            assert_eq!(masked(text), expected);
        }
        for code in
            ["token = self.token", "token = read(path)", "max_token = 100000", "SECRET=$OTHER_ONE"]
        {
            assert_eq!(masked(code), code);
        }
    }
}
