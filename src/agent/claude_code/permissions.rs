//! Answers Claude Code's permission prompts as a careful user would, and finds the writes that a
//! trial refused and a user might have allowed.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::stream::role;
use crate::agent::PreparedTrial;
use crate::model::transcript::{Hindrance, Role, ToolCall, Transcript};
use crate::root;

/// In the workspace. Claude Code runs what these files name outside its sandbox.
const OWN_SETTINGS: &[&str] = &[
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".git/config",
    ".git/config.worktree",
];
/// What its sandbox keeps the shell from writing in the workspace.
const SHIELDED: &[&str] =
    &[".claude", ".git/config", ".git/hooks", ".gitmodules", ".idea", ".mcp.json", ".vscode"];
/// How programs complain of that. On Linux a device stands in for each that does not exist.
const REFUSALS: &[&str] = &[
    "read-only file system",
    "operation not permitted",
    "permission denied",
    "not a directory",
    "file exists",
    "resource busy",
];

/// The error is what the model is told.
pub fn decide(trial: &PreparedTrial, request: &Value) -> Result<(), &'static str> {
    let tool = request["tool_name"].as_str().unwrap_or_default();
    let target = target(trial, &request["input"]);
    let is_in = |folder: &Path| target.as_ref().is_some_and(|path| path.starts_with(folder));
    let allowed = match role(tool) {
        Role::Write if target.as_ref().is_some_and(|path| is_protected(trial, path)) => {
            return Err("This file cannot be changed here.");
        }
        Role::Write => is_in(trial.workspace) || is_in(trial.scratch),
        // A subject may name files that lie around its plugin.
        Role::Read | Role::Search => is_in(trial.workspace.parent().unwrap_or(trial.workspace)),
        Role::Shell => trial.sandbox.is_some() || concerns_only_the_workspace(trial, request),
        Role::Web => trial.access.network,
        // Only mocks and the servers of `[agent] args` are started, and the others' tools ask too.
        Role::Mcp | Role::Skill | Role::Subagent => true,
        Role::Question | Role::Other => tool == "Workflow",
    };
    allowed.then_some(()).ok_or("Only what stays inside the working directory is allowed here.")
}

pub fn denied_writes(trial: &PreparedTrial, transcript: &Transcript) -> Vec<Hindrance> {
    let plugin = plugin_folder(trial).map(|folder| folder.to_string_lossy().into_owned());
    let denied = |call: &ToolCall| match call.role {
        Role::Write if call.failed => {
            let path = target(trial, &call.input).filter(|path| is_protected(trial, path))?;
            let around = trial.workspace.parent().unwrap_or(trial.workspace);
            let shown = path.strip_prefix(trial.workspace).or(path.strip_prefix(around)).ok()?;
            Some(shown.to_string_lossy().into_owned())
        }
        Role::Shell if trial.sandbox.is_some() => call.output.lines().find_map(|line| {
            let is_refusal = REFUSALS.iter().any(|words| line.to_lowercase().contains(words));
            let in_plugin = plugin.as_ref().filter(|folder| line.contains(*folder));
            let shielded = SHIELDED.iter().copied().find(|path| line.contains(path));
            let path = in_plugin.map(|_| "the plugin's folder").or(shielded);
            path.filter(|_| is_refusal).map(str::to_owned)
        }),
        _ => None,
    };
    transcript.calls().filter_map(denied).map(|path| Hindrance::DeniedWrite { path }).collect()
}

/// Where a file tool would really go. `None` for a link that leads nowhere yet.
fn target(trial: &PreparedTrial, input: &Value) -> Option<PathBuf> {
    let written = ["file_path", "notebook_path", "path"].iter().find_map(|key| input[key].as_str());
    let path = root::real(&root::tidy(&trial.workspace.join(written?)));
    (!written?.starts_with('~') && !path.ancestors().any(Path::is_symlink)).then_some(path)
}

fn is_protected(trial: &PreparedTrial, path: &Path) -> bool {
    // On macOS another letter case names the same file.
    let is_it = |own: &&str| {
        let own = root::real(&trial.workspace.join(own));
        own.as_os_str().eq_ignore_ascii_case(path)
    };
    OWN_SETTINGS.iter().any(is_it) || plugin_folder(trial).is_some_and(|it| path.starts_with(it))
}

fn plugin_folder(trial: &PreparedTrial) -> Option<PathBuf> {
    Some(trial.path(&trial.staged.as_ref()?.plugin.as_ref()?.place))
}

/// With no sandbox, only the prompt's own reason tells what a command would touch.
fn concerns_only_the_workspace(trial: &PreparedTrial, request: &Value) -> bool {
    let about = request.get("blocked_path").unwrap_or(&request["decision_reason"]);
    let about = about.as_str().unwrap_or_default();
    about.contains(&format!("{}/", trial.workspace.display()))
        && !OWN_SETTINGS.iter().any(|own| about.contains(own))
}
