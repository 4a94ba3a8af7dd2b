//! The Agent Skills specification, and what makes hosts read one file in different ways.

use std::ops::Range;

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::{LintFinding, LintedFile, TOP, links, rules};
use crate::formats::frontmatter::{self, Frontmatter};
use crate::root::{self, Root};
use crate::subject::plugin::Plugin;
use crate::subject::{Kind, SKILL_FILE, Subject, marker};
use crate::text::{self, MIB};

const NAME_LIMIT: usize = 64;
const FIELD_LIMITS: [(&str, usize); 2] = [("description", 1024), ("compatibility", 500)];
const LINE_ADVICE: usize = 500;

pub fn check(root: &Root, subject: &Subject, findings: &mut Vec<LintFinding>) {
    if subject.kind == Kind::Plugin {
        let fault = Plugin::at(root, &root.path(&subject.path)).err();
        return findings
            .extend(fault.map(|it| LintFinding::of_error(rules::UNREADABLE, &subject.main, &it)));
    }
    let text = match subject.read(root) {
        Ok(text) => text,
        Err(error) => {
            return findings.push(LintFinding::of_error(rules::UNREADABLE, &subject.main, &error));
        }
    };
    let page = &mut LintedFile::new(&subject.main, &text, findings);
    let frontmatter = Frontmatter::of(&text);
    check_header(root, subject, &text, &frontmatter, page);
    let marker = marker::line(&subject.path, subject.file_name(), root.is_personal());
    if subject.has_exam() && !marker::is_in(&text, &marker) {
        let fix = format!("run `skillexam mark {}`", text::shell_word(&subject.path));
        page.report(rules::MISSING_MARKER, TOP, "it does not say that it has an exam", fix);
    }
    if subject.kind != Kind::Skill {
        return;
    }
    check_file(root, subject, &text, page);
    if frontmatter.present {
        check_name(subject, &text, &frontmatter, page);
        check_fields(&text, &frontmatter, page);
    }
    links::check(root, subject, &text, page);
}

fn check_header(
    root: &Root,
    subject: &Subject,
    text: &str,
    frontmatter: &Frontmatter,
    page: &mut LintedFile,
) {
    let is_skill = subject.kind == Kind::Skill;
    if let Some(start) = frontmatter::displaced(text).filter(|_| !frontmatter.present) {
        page.report(
            rules::FRONTMATTER_NOT_FIRST,
            &(start..start),
            "something comes before the frontmatter, so hosts do not read it",
            "make `---` the first line, and move what is above it below the frontmatter",
        );
    } else if is_skill && !frontmatter.present {
        let fix = "start the file with `name` and `description` between two `---` lines";
        page.report(
            rules::NO_FRONTMATTER,
            TOP,
            "it has no frontmatter, so some hosts skip it",
            fix,
        );
    }
    // Cursor's own rule files are not YAML, and need not be.
    if let Some(why) = frontmatter.invalid.as_ref().filter(|_| !subject.path.ends_with(".mdc")) {
        let is_plain_text = |key: &&String| {
            let line = text[span_of_key(text, key).start..].lines().next().unwrap_or_default();
            Frontmatter::of(&format!("---\n{line}\n---")).invalid.is_some()
        };
        let key = frontmatter.fields.keys().take(50).find(is_plain_text).map_or("", String::as_str);
        page.report(
            if is_skill { rules::INVALID_YAML } else { rules::LENIENT_YAML },
            &span_of_key(text, key),
            format!("hosts differ on frontmatter that is not strict YAML: {why}"),
            "put the value in double quotes, or in a `>-` block",
        );
    }
    let bytes = text::read_bytes(&root.path(&subject.main), 8 * MIB).unwrap_or_default();
    if frontmatter.present && encoding_rs::Encoding::for_bom(&bytes).is_some() {
        let message =
            "it starts with a byte order mark, which hides its frontmatter from some hosts";
        page.report(rules::BYTE_ORDER_MARK, TOP, message, "save it as UTF-8 without a BOM");
    }
}

fn check_file(root: &Root, subject: &Subject, text: &str, page: &mut LintedFile) {
    if subject.file_name() != SKILL_FILE {
        let message = format!("on Linux, hosts load only the spelling {SKILL_FILE}");
        page.report(rules::FILE_NAME_CASE, TOP, message, format!("rename it to {SKILL_FILE}"));
    }
    if root.path(&subject.main).is_symlink() {
        let message = format!("Codex does not load a {SKILL_FILE} that is a link");
        page.report(rules::LINKED_SKILL_FILE, TOP, message, "link the skill's folder instead");
    }
    let lines = text.lines().count();
    if lines > LINE_ADVICE {
        let message =
            format!("it has {lines} lines, and the specification advises {LINE_ADVICE} at most");
        page.report(rules::LONG_SKILL, TOP, message, "move detail into files under references/");
    }
}

fn check_name(subject: &Subject, text: &str, frontmatter: &Frontmatter, page: &mut LintedFile) {
    let folder: String = subject.name.nfkc().collect();
    let Some(name) = frontmatter.text("name") else {
        return page.report(
            rules::MISSING_NAME,
            TOP,
            "it has no `name`",
            format!("add `name: {folder}`"),
        );
    };
    let (name, at) = (name.nfkc().collect::<String>(), &span_of_key(text, "name"));
    let is_part = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase())
    };
    let shown = text::brief(&name, 80);
    // The search may have come by a link of another name.
    let is_the_folders = name == folder || root::file_name(&subject.path).nfkc().eq(name.chars());
    if name.chars().count() > NAME_LIMIT || !name.split('-').all(is_part) {
        page.report(
            rules::INVALID_NAME,
            at,
            format!("the specification does not allow the name `{shown}`"),
            format!("use up to {NAME_LIMIT} lower-case letters and digits, with single hyphens between them"),
        );
    // A repository that is one skill is cloned under any name.
    } else if !is_the_folders && subject.path != "." {
        let message = format!("the name `{shown}` is not the folder's, `{folder}`");
        page.report(
            rules::NAME_MISMATCH,
            at,
            message,
            "rename one of them: hosts differ on which they use",
        );
    }
}

fn check_fields(text: &str, frontmatter: &Frontmatter, page: &mut LintedFile) {
    if frontmatter.text("description").is_none() {
        let fix = "add `description`: what the skill does, and when to use it";
        page.report(
            rules::MISSING_DESCRIPTION,
            TOP,
            "it has no description, so no agent picks it",
            fix,
        );
    }
    let mut refuse = |key: &str, problem: String, fix: &str| {
        page.report(
            rules::INVALID_FIELD,
            &span_of_key(text, key),
            format!("`{key}` {problem}"),
            fix,
        );
    };
    for (key, limit) in FIELD_LIMITS {
        match frontmatter.fields.get(key) {
            Some(Value::String(value)) if value.trim().chars().count() > limit => {
                let length = value.trim().chars().count();
                refuse(key, format!("has {length} characters, and may have {limit}"), "shorten it");
            }
            None | Some(Value::String(_) | Value::Null) => {}
            Some(_) => {
                refuse(key, "is not a text".to_owned(), "write it as one text in double quotes")
            }
        }
    }
    if frontmatter.fields.get("metadata").is_some_and(|it| !it.is_object() && !it.is_null()) {
        refuse(
            "metadata",
            "is not a mapping".to_owned(),
            "write indented `key: value` lines under it",
        );
    }
}

fn span_of_key(text: &str, key: &str) -> Range<usize> {
    let header = &text[..frontmatter::split(text).map_or(0, |(_, end)| end)];
    header.find(&format!("\n{key}:")).map_or(0..0, |at| at + 1..at + 1)
}
