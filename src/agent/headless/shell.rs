//! The variables for an agent's tools, set by its shell as that starts. The CLI itself must not have
//! them: one from a scenario's `env` could send its login to another server.

use std::io;
use std::path::{Path, PathBuf};

use super::Turn;
use crate::process::Variables;

/// For a CLI that runs each command with `bash -c`.
pub fn set_through_bash(turn: &Turn, variables: &mut Variables) -> io::Result<()> {
    // A script that starts the CLI, such as a version manager's, has no `c` among its options.
    // Once unset, it does not undo what a command sets for its children.
    let around = |exports| format!("case $- in *c*)\nunset BASH_ENV\n{exports}esac\n");
    if let Some(script) = write_script(turn, around)? {
        variables.insert("BASH_ENV".into(), script.to_string_lossy().into_owned());
    }
    Ok(())
}

/// Words to put before each command of a shell that lasts for the whole turn.
pub fn prefix(turn: &Turn) -> io::Result<Option<String>> {
    // Such a shell may have programs built in, which a profile cannot turn off for it.
    let mocks = turn.trial.mocks_first().unwrap_or_default();
    let once =
        |exports| format!("[ -n \"${{_env_set-}}\" ] || {{\n_env_set=1\n{exports}{mocks}}}\n");
    let source = |script: &Path| format!(". {};", quoted(&script.to_string_lossy()));
    Ok(write_script(turn, once)?.as_deref().map(source))
}

fn write_script(turn: &Turn, around: impl Fn(String) -> String) -> io::Result<Option<PathBuf>> {
    let env = &turn.trial.tool_variables;
    if env.is_empty() && turn.trial.scenario.mocks.is_empty() {
        return Ok(None);
    }
    let exports = env.iter().map(|(name, value)| format!("export {name}={}\n", quoted(value)));
    turn.write(".skillexam-env.sh", &around(exports.collect())).map(Some)
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
