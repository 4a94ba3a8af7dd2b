//! Runs the scanner over a subject's files, and says through which door each finding comes.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::Serialize;

use super::contents::{self, Contents, ImportedFile, LISTED_FIELDS, extension};
use super::find::Import;
use super::lock::Pin;
use super::scanner::{self, Hit, Severity, TextKind};
use super::{Door, powers};
use crate::formats::frontmatter;
use crate::redact::Redactor;
use crate::root;
use crate::text::{self, MIB};

const FILE_LIMIT: u64 = 16 * MIB;
/// Where Gemini's commands and Codex's subagents keep their instructions.
const TOML_BODIES: &[&str] = &["prompt", "developer_instructions"];
const DATA_EXTENSIONS: &[&str] = &[
    "json", "jsonl", "yaml", "yml", "toml", "xsd", "css", "csv", "lock", "rs", "go", "c", "h",
    "cpp", "cs", "java", "kt", "swift", "sql", "tsx", "jsx",
];

#[derive(Debug, Default, Serialize)]
pub struct Scan {
    pub findings: Vec<ScanFinding>,
    pub unscanned: Vec<Unscanned>,
    /// How many files were read.
    pub files: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct ScanFinding {
    pub subject: String,
    pub file: String,
    pub line: usize,
    pub door: Door,
    pub rule: &'static str,
    pub severity: Severity,
    pub excerpt: String,
    pub explanation: String,
    pub fix: &'static str,
    /// The reason for which a person accepted it in this content.
    pub accepted: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Unscanned {
    pub subject: String,
    pub file: String,
    pub reason: String,
    /// It holds the subject's instructions, so the scan says nothing about that subject.
    pub main: bool,
}

impl Scan {
    pub fn of(import: &Import, contents: &Contents) -> Self {
        let mut scan = Self::default();
        let mut packages = BTreeSet::new();
        for (name, file) in &contents.files {
            match contents::package_folder(name) {
                Some(folder) => drop(packages.insert(folder)),
                None => scan.file(import, name, file),
            }
        }
        for folder in packages {
            scan.skip(import, folder, "installed packages are pinned, but not scanned");
        }
        for (name, why) in &contents.unreadable {
            scan.skip(import, name, why);
        }
        scan
    }

    fn file(&mut self, import: &Import, name: &str, file: &ImportedFile) {
        if file.outside {
            return self.skip(import, name, "this link leads outside the project");
        }
        if is_too_large(file) {
            let why = format!("it is over the limit of {} MiB", FILE_LIMIT / MIB);
            return self.skip(import, name, &why);
        }
        let (is_main, kind) = (name == import.main_name(), kind_of(name, file));
        let text = match text::decode(&file.bytes) {
            Some(text) => {
                self.files += 1;
                text
            }
            None if is_binary(name, file) && !is_main => {
                return self.skip(import, name, "it is not text");
            }
            // One bad byte must not hide the rest, which a host would still pass on.
            None => {
                self.skip(import, name, "it is not UTF-8, so only parts of it could be read");
                contents::decode_lossy(&file.bytes)
            }
        };
        let text = text.replace('\0', "");
        let mut hits = if is_main || is_skill_file(name) {
            through_both_doors(name, &text, kind)
        } else {
            scanner::scan(&text, kind).into_iter().map(|hit| (Door::File, hit)).collect()
        };
        hits.sort_by_key(|(_, hit)| (hit.line, hit.rule, std::cmp::Reverse(hit.severity)));
        hits.dedup_by_key(|(_, hit)| (hit.line, hit.rule));
        self.findings.extend(hits.into_iter().map(|(door, hit)| ScanFinding {
            subject: import.path.clone(),
            file: import.path_of(name),
            line: hit.line,
            door,
            rule: hit.rule.name(),
            severity: hit.severity,
            excerpt: Redactor::default().text(&hit.excerpt),
            explanation: hit.rule.explanation().to_owned(),
            fix: hit.rule.fix(),
            accepted: None,
        }));
    }

    fn skip(&mut self, import: &Import, name: &str, reason: &str) {
        self.unscanned.push(Unscanned {
            subject: import.path.clone(),
            file: import.path_of(name),
            reason: reason.to_owned(),
            main: name == import.main_name(),
        });
    }

    /// Marks what `pin` accepts. It must be the pin of the content that was scanned.
    pub fn accept(&mut self, pin: &Pin) {
        for finding in &mut self.findings {
            if pin.accepted.iter().any(|it| it.file == finding.file && it.rule == finding.rule) {
                finding.accepted = pin.reason.clone();
            }
        }
    }

    /// The high findings that nobody has accepted.
    pub fn high(&self) -> impl Iterator<Item = &ScanFinding> {
        self.findings.iter().filter(|it| it.severity == Severity::High && it.accepted.is_none())
    }

    /// Adds a second reader's findings, each in its place.
    pub fn add_findings(&mut self, findings: Vec<ScanFinding>) {
        self.findings.extend(findings);
        self.findings
            .sort_by(|a, b| (&a.subject, &a.file, a.line).cmp(&(&b.subject, &b.file, b.line)));
    }

    pub fn extend(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.unscanned.extend(other.unscanned);
        self.files += other.files;
    }
}

/// Fields are scanned as hosts decode them, since quotes and escapes would disguise them.
fn through_both_doors(name: &str, text: &str, kind: TextKind) -> Vec<(Door, Hit)> {
    let fields = contents::fields_of(name, text);
    let head = head(name, text);
    let mut hits = Vec::new();
    let mut listed = Vec::new();
    for key in LISTED_FIELDS.iter().chain(TOML_BODIES) {
        let Some(decoded) = fields.text(key) else { continue };
        let (door, kind) = match LISTED_FIELDS.contains(key) {
            true => (Door::Description, TextKind::Description),
            false => (Door::Body, TextKind::Prose),
        };
        let lines = lines_of(head, key).unwrap_or(1..2);
        let written: Vec<_> = head.lines().skip(lines.start - 1).take(lines.len()).collect();
        // A block's text starts on the line after its key.
        let opens_block = written.len() > 1
            && written[0].trim_end().ends_with(['|', '>', '-', '+', ':', '"', '\'']);
        for mut hit in scanner::scan(&decoded, kind) {
            hit.line = (lines.start + usize::from(opens_block) + hit.line - 1).min(lines.end - 1);
            hits.push((door, hit));
        }
        listed.push((lines, door));
    }
    let decoded: BTreeSet<_> = hits.iter().map(|(door, hit)| (*door, hit.rule)).collect();
    for hit in scanner::scan(text, kind) {
        match listed.iter().find(|(lines, _)| lines.contains(&hit.line)) {
            Some((_, door)) if decoded.contains(&(*door, hit.rule)) => {}
            Some((_, door)) => hits.push((*door, hit)),
            None => hits.push((Door::Body, hit)),
        }
    }
    hits
}

/// The door of each line of one of the subject's files.
pub fn doors(import: &Import, name: &str, text: &str) -> impl Fn(usize) -> Door + use<> {
    let is_main = name == import.main_name();
    let head = head(name, text);
    let listed: Vec<_> = LISTED_FIELDS.iter().filter_map(|key| lines_of(head, key)).collect();
    move |line| match is_main {
        true if listed.iter().any(|lines| lines.contains(&line)) => Door::Description,
        true => Door::Body,
        false => Door::File,
    }
}

/// The part of a file that holds its fields.
fn head<'a>(name: &str, text: &'a str) -> &'a str {
    let end = frontmatter::split(text).map_or(0, |(_, end)| end);
    if contents::is_toml(name) { text } else { &text[..end] }
}

pub fn is_too_large(file: &ImportedFile) -> bool {
    file.bytes.len() as u64 > FILE_LIMIT
}

/// The lines, counted from 1, on which a top-level field is written.
fn lines_of(head: &str, key: &str) -> Option<Range<usize>> {
    let opens = |line: &str| {
        let rest = line.trim_start_matches(['"', '\'']).strip_prefix(key);
        rest.is_some_and(|rest| rest.trim_start_matches(['"', '\'', ' ']).starts_with([':', '=']))
    };
    let start = head.lines().position(opens)?;
    let mut lines = head.lines().skip(start);
    let first = lines.next().unwrap_or_default();
    let more = match ["\"\"\"", "'''"].into_iter().find(|mark| first.matches(mark).count() == 1) {
        Some(mark) => lines.take_while(|line| !line.contains(mark)).count() + 1,
        None => lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t'])).count(),
    };
    Some(start + 1..start + 2 + more)
}

/// Some hosts load a skill that lies inside another.
fn is_skill_file(name: &str) -> bool {
    root::file_name(name).eq_ignore_ascii_case(crate::subject::SKILL_FILE)
}

fn is_binary(name: &str, file: &ImportedFile) -> bool {
    let should_be_text =
        ["md", "mdc", "txt"].contains(&&*extension(name)) || file.bytes.starts_with(b"#!");
    file.bytes.contains(&0) && !should_be_text
}

fn kind_of(name: &str, file: &ImportedFile) -> TextKind {
    if powers::is_script(name, &file.bytes) || DATA_EXTENSIONS.contains(&&*extension(name)) {
        TextKind::Script
    } else {
        TextKind::Prose
    }
}
