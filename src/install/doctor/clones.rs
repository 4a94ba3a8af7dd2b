//! What works here and would be missing from a clone, because git ignores it.

use super::Diagnosis;
use crate::host;
use crate::install::{hooks, text_of};
use crate::project::Project;
use crate::protected;
use crate::text::shell_word;

pub fn kept_from_clones(project: &Project) -> Vec<Diagnosis> {
    let root = &project.root;
    let hook_files = host::hook_files(false).map(|(_, file)| file);
    let hook_files = hook_files.filter(|file| file.shared && hooks::are_in(&text_of(root, file)));
    let mut needed: Vec<_> = hook_files.map(|file| (file.path.to_owned(), "no hooks")).collect();
    needed.push((protected::settings_path(root), "no settings, and its hooks do nothing"));
    let paths: Vec<_> = needed.iter().map(|(path, _)| path.clone()).collect();
    let ignored = match project.git().and_then(|git| git.map(|git| git.ignored(&paths)).transpose())
    {
        Ok(ignored) => ignored.unwrap_or_default(),
        Err(error) => {
            return vec![Diagnosis::problem("git", error.message, error.hints.join("; "))];
        }
    };
    let finding = |(path, lack): (String, &str)| {
        let word = shell_word(&path);
        let fix = format!(
            "run `git add --force {word}`, or change the rule that `git check-ignore -v {word}` shows"
        );
        Diagnosis::warning(path, format!("git ignores it, so a clone has {lack}"), fix)
    };
    needed.into_iter().filter(|(path, _)| ignored.hold(path)).map(finding).collect()
}
