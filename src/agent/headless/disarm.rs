//! Takes hooks and real MCP servers out of the files that a CLI is to load, for the CLIs that have
//! no switch against them.

use std::io;
use std::path::{Path, PathBuf};

use crate::agent::PreparedTrial;
use crate::agent::plugin_copy::{PluginCopy, write_json};
use crate::error::Result;
use crate::formats::frontmatter::{self, Frontmatter};
use crate::formats::settings;
use crate::subject::SKILL_FILE;
use crate::text::{self, MIB};

/// The keys that start programs, in a manifest or in a skill's or subagent's frontmatter.
const STARTERS: &[&str] =
    &["hooks", "mcpServers", "mcp-servers", "mcp_servers", "lspServers", "extensions"];
/// The files of a plugin that do, by their names without a leading dot.
const STARTER_FILES: &[&str] =
    &["hooks.json", "mcp.json", "mcp-config.json", "lsp.json", "extension.mjs", "extension.cjs"];

/// Changes the staged copy of the subject's plugin, if there is one. Each CLI has its own places
/// for a manifest and for these files, so all of the plugin but its skills' own files is searched.
pub fn plugin(trial: &PreparedTrial, lacked: &mut Vec<String>) -> Result<()> {
    let Some(mut plugin) = PluginCopy::open(trial)? else { return Ok(()) };
    plugin.disarm(lacked);
    // omp finds a skill at the top of a plugin only if the manifest lists it.
    if plugin.dir.join(SKILL_FILE).exists() && plugin.manifest["skills"].is_null() {
        plugin.manifest["skills"] = serde_json::json!(["./"]);
    }
    plugin.save()?;
    let is_a_skills_own = |file: &Path| {
        let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != plugin.dir);
        !file.ends_with(SKILL_FILE) && folders.any(|folder| folder.join(SKILL_FILE).exists())
    };
    for file in files_in(&plugin.dir).filter(|file| !is_a_skills_own(file)) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if STARTER_FILES.contains(&name.trim_start_matches('.')) {
            fs_err::remove_file(&file)?;
        } else if name == "plugin.json" {
            let mut manifest = settings::read(&file)?;
            if let Some(keys) = manifest.as_object_mut() {
                keys.retain(|key, _| !STARTERS.contains(&key.as_str()));
            }
            write_json(&file, &manifest)?;
        } else if let Some(text) = page(&file).as_deref().and_then(without_starters) {
            fs_err::write(&file, text)?;
        }
    }
    Ok(())
}

/// Copies the subagents in `from` to `to`, where they outrank those. With `all` unset, only the
/// ones that had something to take out.
pub fn subagents(from: &Path, to: &Path, all: bool) -> io::Result<()> {
    for file in files_in(from) {
        let Some(text) = page(&file) else { continue };
        let Some(text) = without_starters(&text).or(all.then_some(text)) else { continue };
        let copy = to.join(file.strip_prefix(from).unwrap_or(&file));
        copy.parent().map_or(Ok(()), fs_err::create_dir_all)?;
        fs_err::write(copy, text)?;
    }
    Ok(())
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.map(walkdir::DirEntry::into_path).filter(|path| path.is_file())
}

fn page(file: &Path) -> Option<String> {
    file.extension().filter(|ending| *ending == "md").and_then(|_| text::read(file, MIB).ok())
}

/// `None` if it has none.
fn without_starters(text: &str) -> Option<String> {
    let fields = Frontmatter::of(text).fields;
    let kept: Vec<_> = fields.iter().filter(|(key, _)| !STARTERS.contains(&key.as_str())).collect();
    // JSON is YAML too.
    let lines: String = kept.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
    (kept.len() < fields.len()).then(|| format!("---\n{lines}---\n{}", frontmatter::body(text)))
}
