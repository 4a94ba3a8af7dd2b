//! The shell profiles of the stand-in home. Most CLIs read the user's, where an alias, a function or
//! a change of PATH would get round a mock program.

use std::io;
use std::path::Path;

use crate::agent::PreparedTrial;
use crate::text::shell_word;

/// A login shell of bash reads the first of these that exists.
const LOGIN: [&str; 3] = [".bash_profile", ".bash_login", ".profile"];
const ZSH: [&str; 4] = [".zshenv", ".zprofile", ".zshrc", ".zlogin"];

/// Replaces each link to a profile with a script that reads it, and then puts the mocks first.
pub fn keep_mocks_first(trial: &PreparedTrial, home: &Path) -> io::Result<()> {
    let Some(mocks_first) = trial.mocks_first() else { return Ok(()) };
    let users = Path::new(trial.variables.get("HOME").map_or("/nonexistent", String::as_str));
    let replace = |name: &str, reading: String| {
        let profile = home.join(name);
        // Writing through the link would change the user's own file.
        if profile.is_symlink() {
            fs_err::remove_file(&profile)?;
        }
        fs_err::write(profile, format!("{reading}\n{mocks_first}"))
    };
    let source = |file: &str| format!("if [ -r {file} ]; then . {file}; fi");
    let word = |path: &Path| shell_word(&path.to_string_lossy());
    // The system's profile may replace PATH, so the last is written even where the user has none.
    let login = LOGIN.into_iter().filter(|name| users.join(name).exists() || *name == ".profile");
    for name in login.chain([".bashrc"]) {
        replace(name, source(&word(&users.join(name))))?;
    }
    for name in ZSH {
        // A profile may move the later ones with ZDOTDIR, and zsh must still come to ours.
        let theirs = source(&format!("\"$ZDOTDIR/{name}\""));
        let [users, home] = [users, home].map(word);
        let reading = format!(
            "ZDOTDIR={users}\nZDOTDIR=${{_users_zdotdir:-$ZDOTDIR}}\n{theirs}\n\
             _users_zdotdir=$ZDOTDIR ZDOTDIR={home}"
        );
        replace(name, reading)?;
    }
    Ok(())
}
