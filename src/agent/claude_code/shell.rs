//! The script that Claude Code runs in its shell before each command. That is how variables reach
//! its tools and not its own process.

use std::io;
use std::path::PathBuf;

use crate::agent::PreparedTrial;
use crate::text::shell_word;

pub const VARIABLE: &str = "CLAUDE_ENV_FILE";

/// On Linux its sandbox mounts a device on each guarded dotfile that does not exist, and `git add`
/// fails on those. They are listed anew for each command, so that a real file is never ignored.
const LIST_DEVICES: &str = r#"list=$(mktemp "$1.XXXXXX") || exit
for folder in "$2" "$PWD"; do
  cd "$folder" && inside=$(git rev-parse --show-prefix) || continue
  for file in .[!.]* .claude/*; do [ -c "$file" ] && echo "/$inside$file"; done
done >"$list"
mv "$list" "$1""#;

pub fn script_path(trial: &PreparedTrial) -> PathBuf {
    trial.scratch.join("shell.sh")
}

pub fn write_script(trial: &PreparedTrial) -> io::Result<()> {
    let exports = trial.tool_variables.iter();
    let mut script: String =
        exports.map(|(name, value)| format!("export {name}={}\n", shell_word(value))).collect();
    script.extend(trial.mocks_first());
    if trial.sandbox.is_some() && cfg!(target_os = "linux") {
        let (program, list) = (trial.scratch.join("devices.sh"), trial.scratch.join("devices"));
        fs_err::write(&program, LIST_DEVICES)?;
        let [program, list, workspace] =
            [&program, &list, trial.workspace].map(|path| shell_word(&path.to_string_lossy()));
        let given = trial.tool_variables.get("GIT_CONFIG_COUNT");
        let own: usize = given.and_then(|count| count.parse().ok()).unwrap_or(0);
        script += &format!(
            "/bin/sh {program} {list} {workspace} 2>/dev/null\n\
             export GIT_CONFIG_COUNT={} GIT_CONFIG_KEY_{own}=core.excludesFile \
             GIT_CONFIG_VALUE_{own}={list}\n",
            own + 1
        );
    }
    fs_err::write(script_path(trial), script)
}
