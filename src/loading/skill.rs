//! What a host makes of one SKILL.md that its search has found.

use std::path::Path;

use serde_json::Value;

use super::search::{SkillFile, name_of};
use super::{LoadEntry, LoadState, McpServer, Places};
use crate::formats::frontmatter::Frontmatter;
use crate::formats::settings;
use crate::host::loading::{LoadRules, LongDescription, OPENAI_YAML, Strictness};
use crate::host::switches::{Effect, Switches};
use crate::root;
use crate::subject::Kind;
use crate::text::{self, MIB};

pub fn assess(
    found: &SkillFile,
    rules: &LoadRules,
    switches: &Switches,
    places: &Places,
) -> LoadEntry {
    let folder = found.file.parent().unwrap_or(&found.file);
    let text = text::read(&found.file, 8 * MIB);
    let frontmatter = Frontmatter::of(text.as_deref().unwrap_or_default());
    let declared = frontmatter.text("name").filter(|_| !rules.named_by_folder);
    let name = declared.unwrap_or_else(|| name_of(folder));
    let mut entry = LoadEntry::new(places.shown(folder), Kind::Skill, name, &found.file);
    let direct = folder.parent().map(|parent| root::real(parent).join(name_of(folder)));
    if folder.is_symlink() || found.file.is_symlink() {
        let target = entry.real.parent().filter(|real| Some(*real) != direct.as_deref());
        entry.notes.push(format!("linked to {}", places.shown(target.unwrap_or(&entry.real))));
    }

    let switch = switches.deciding(&entry.name, &found.file);
    let set_by = |effect| switch.filter(|one| one.effect == effect).map(|one| &one.source);
    let refusal = (found.missed.clone())
        .or_else(|| text.err().map(|error| error.message))
        .or_else(|| refusal(&frontmatter, rules))
        .or_else(|| set_by(Effect::Off).map(|source| format!("it is turned off by {source}")));
    if let Some(why) = refusal {
        entry.leave_out(why);
        return entry;
    }
    if let Some(outer) = &found.inside {
        let outer = places.shown(outer);
        entry
            .notes
            .push(format!("it lies inside {outer}; if it is a fixture, rename its SKILL.md"));
    }

    let is_set = |field: &&&str| frontmatter.text(field).is_some_and(|value| value == "true");
    let mut hidden_by = rules.hiding_fields.iter().find(is_set).map(|field| format!("`{field}`"));
    if rules.reads_openai_yaml && !read_openai_yaml(folder, &mut entry) {
        hidden_by = Some(format!("`allow_implicit_invocation` in {OPENAI_YAML}"));
    }
    if let Some(cause) = hidden_by.as_ref().or(set_by(Effect::NamedOnly)) {
        entry.state = LoadState::NamedOnly;
        entry.reason = Some(format!("{cause} keeps it from the model until a user names it"));
    } else if let Some(source) = set_by(Effect::NoDescription) {
        entry.notes.push(format!("its description is omitted by {source}"));
    } else if !switches.omits_descriptions {
        describe(&frontmatter, rules, &mut entry);
    }
    entry
}

fn refusal(frontmatter: &Frontmatter, rules: &LoadRules) -> Option<String> {
    let length = frontmatter.text("description").map_or(0, |text| text.chars().count());
    let missing = rules.required_fields.iter().find(|field| frontmatter.text(field).is_none());
    match (&frontmatter.invalid, missing, &rules.long_description) {
        _ if !frontmatter.present && rules.frontmatter >= Strictness::Present => {
            Some("it has no frontmatter".to_owned())
        }
        (Some(why), ..) if rules.frontmatter == Strictness::ValidYaml => {
            Some(format!("its frontmatter is not strict YAML: {why}"))
        }
        (_, Some(field), _) => Some(format!("its frontmatter has no `{field}`")),
        (.., LongDescription::Refused(most)) if length > *most => {
            Some(format!("its description has {length} characters, and the limit is {most}"))
        }
        _ => None,
    }
}

fn describe(frontmatter: &Frontmatter, rules: &LoadRules, entry: &mut LoadEntry) {
    let Some(mut description) = frontmatter.text("description") else {
        return entry.notes.push("it has no description to be chosen by".to_owned());
    };
    let length = description.chars().count();
    if let LongDescription::Cut(most) = rules.long_description
        && length > most
    {
        description = description.chars().take(most).collect();
        entry.notes.push(format!("its description is cut from {length} characters to {most}"));
    }
    entry.description = Some(description);
}

/// Notes the MCP servers that it asks for, and returns whether the model may pick the skill.
fn read_openai_yaml(folder: &Path, entry: &mut LoadEntry) -> bool {
    let metadata = settings::read(&folder.join(OPENAI_YAML)).unwrap_or_else(|error| {
        entry.notes.push(error.message);
        Value::Null
    });
    let tools = metadata["dependencies"]["tools"].as_array().into_iter().flatten();
    let is_mcp =
        |tool: &&Value| tool["type"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("mcp"));
    entry.mcp_servers.extend(tools.filter(is_mcp).map(|tool| McpServer {
        name: tool["value"].as_str().unwrap_or("unnamed").to_owned(),
        source: tool["url"].as_str().or(tool["command"].as_str()).map(str::to_owned),
    }));
    metadata["policy"]["allow_implicit_invocation"] != false
}
