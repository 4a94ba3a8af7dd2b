//! The YAML at the top of a subject's file.

use serde_json::{Map, Value};

/// Real frontmatter is a few hundred bytes.
const LIMIT: usize = 256 * 1024;

#[derive(Debug, Default)]
pub struct Frontmatter {
    pub fields: Map<String, Value>,
    pub present: bool,
    /// Why strict YAML refuses it. The fields were then read line by line, as lenient hosts do.
    pub invalid: Option<String>,
}

/// The frontmatter's YAML, and the offset of what follows its closing line.
pub fn split(text: &str) -> Option<(&str, usize)> {
    let mut lines = text.split_inclusive('\n');
    let first =
        lines.next().filter(|line| line.trim_start_matches('\u{feff}').trim_end() == "---")?;
    let mut end = first.len();
    for line in lines {
        if line.trim_end() == "---" {
            return Some((&text[first.len()..end], end + line.len()));
        }
        end += line.len();
    }
    None
}

/// Where frontmatter starts that has only comments and blank lines above it.
pub fn displaced(text: &str) -> Option<usize> {
    let mut rest = text.trim_start_matches('\u{feff}').trim_start();
    while let Some(comment) = rest.strip_prefix("<!--") {
        rest = comment.split_once("-->")?.1.trim_start();
    }
    let fields = Frontmatter::of(rest).fields;
    ["name", "description"]
        .iter()
        .any(|key| fields.contains_key(*key))
        .then(|| text.len() - rest.len())
}

pub fn body(text: &str) -> &str {
    split(text).map_or(text, |(_, end)| &text[end..])
}

impl Frontmatter {
    pub fn of(text: &str) -> Self {
        let Some((yaml, _)) = split(text) else { return Self::default() };
        let parsed = match yaml.len() {
            // The blank line stands for `---`, so that an error has the file's line numbers.
            0..=LIMIT => super::from_yaml(&format!("\n{yaml}")),
            _ => Err("it is over the limit of 256 KiB".to_owned()),
        };
        let (fields, invalid) = match parsed {
            Ok(Value::Object(fields)) => (fields, None),
            Ok(Value::Null) => (Map::new(), None),
            Ok(_) => (by_line(yaml), Some("it is not a list of `key: value` lines".to_owned())),
            Err(error) => (
                by_line(yaml),
                error.trim_start_matches("error: ").lines().next().map(str::to_owned),
            ),
        };
        Self { fields, present: true, invalid }
    }

    pub fn text(&self, key: &str) -> Option<String> {
        match self.fields.get(key)? {
            Value::Null => None,
            Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
            other => Some(other.to_string()),
        }
    }
}

/// Reads each top-level entry by itself, and takes the ones that are not YAML as plain text.
fn by_line(yaml: &str) -> Map<String, Value> {
    let mut entries: Vec<String> = Vec::new();
    for line in yaml[..yaml.floor_char_boundary(LIMIT)].lines() {
        match entries.last_mut() {
            Some(entry) if line.is_empty() || line.starts_with([' ', '\t', '-']) => {
                entry.extend(["\n", line]);
            }
            _ => entries.push(line.to_owned()),
        }
    }
    let mut fields = Map::new();
    for entry in entries.iter().filter(|entry| !entry.starts_with('#')) {
        if let Ok(Value::Object(field)) = super::from_yaml(entry) {
            fields.extend(field);
        } else if let Some((key, value)) = entry.split_once(':') {
            fields.insert(key.trim().to_owned(), crate::text::squeeze(value).into());
        }
    }
    fields
}
