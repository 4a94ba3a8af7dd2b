//! What a shell command says of the git steps that leave no record.
//!
//! A committed squash or an applied stash looks just like the same lines typed by hand. Only the
//! command tells them apart, so lines count as copied only if it names such a step.

/// What a call may have copied changes from.
#[derive(Debug, Clone, Copy, Default)]
pub struct Copying {
    pub from_commits: bool,
    pub from_stashes: bool,
    /// Git's record of a reset does not say whether it kept the files.
    pub from_resets: bool,
}

impl Copying {
    /// With no command to go by, content alone decides.
    pub const UNKNOWN: Self = Self { from_commits: true, from_stashes: true, from_resets: true };

    pub fn by(command: &str) -> Self {
        if command.is_empty() {
            return Self::UNKNOWN;
        }
        // Quotes are passed over, so that `bash -c "git stash apply"` counts too.
        let words = || command.split(|it: char| !it.is_alphanumeric() && it != '-');
        let has_any = |names: &[&str]| words().any(|word| names.contains(&word));
        let count = |name: &str| words().filter(|word| *word == name).count();
        Self {
            from_resets: !has_any(&["--hard"]) || count("reset") > count("--hard"),
            from_commits: has_any(&["--squash"])
                || (has_any(&["cherry-pick"]) && has_any(&["-n", "--no-commit"])),
            from_stashes: has_any(&["stash"]) && has_any(&["apply", "pop", "branch"]),
        }
    }
}
