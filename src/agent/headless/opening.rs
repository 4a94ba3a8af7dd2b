//! The first message, made to put a named subject in play.

use crate::agent::{PreparedTrial, Staged};
use crate::formats::frontmatter::{self, Frontmatter};
use crate::subject::{Kind, SKILL_FILE};

/// Most headless CLIs pass a slash name on to the model as plain text, so the model is asked.
pub fn ask_for_skill(staged: &Staged, prompt: &str) -> String {
    if Frontmatter::of(&staged.text).text("disable-model-invocation").as_deref() == Some("true") {
        return ask_to_read(staged, prompt);
    }
    // With no path given, a skill that the CLI refuses to load does not get in another way.
    let (name, prompt) = (skill_name(staged), staged.arguments(prompt));
    format!("Use the `{name}` skill. Load it before anything else.\n\n{prompt}")
}

pub fn ask_to_read(staged: &Staged, prompt: &str) -> String {
    let (folder, prompt) = (&staged.place, staged.arguments(prompt));
    format!("Read {folder}/{SKILL_FILE} before anything else, and follow it.\n\n{prompt}")
}

pub fn skill_name(staged: &Staged) -> String {
    staged.declared_name()
}

/// A named command or subagent is put into the message, as a host does with a slash command.
pub fn inline(trial: &PreparedTrial, staged: &Staged) -> Option<String> {
    let body = instructions(staged)?;
    let prompt = staged.arguments(&trial.scenario.prompt);
    let slot = ["$ARGUMENTS", "{{args}}"].into_iter().find(|slot| body.contains(slot));
    Some(match slot.filter(|_| staged.subject.kind == Kind::Command) {
        Some(slot) => body.replace(slot, prompt),
        None => format!("{body}\n\n{prompt}"),
    })
}

/// Gemini CLI's commands and Codex's subagents are TOML files.
fn instructions(staged: &Staged) -> Option<String> {
    let body = if staged.subject.main.ends_with(".toml") {
        let table: toml::Table = staged.text.parse().ok()?;
        let text = table.get("prompt").or(table.get("developer_instructions"))?;
        text.as_str()?.trim().to_owned()
    } else {
        frontmatter::body(&staged.text).trim().to_owned()
    };
    Some(body).filter(|body| !body.is_empty())
}
