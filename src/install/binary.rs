//! Whether hooks will find skillexam, and what to do if they will not.

use std::io::Read;
use std::path::Path;

use super::doctor::Diagnosis;
use crate::process::Env;
use crate::text::shell_word;

/// Below the home folder: where uv and pipx put programs, and where cargo does.
const USUAL_FOLDERS: [&str; 2] = [".local/bin", ".cargo/bin"];

pub fn check(env: &Env) -> Diagnosis {
    let Some(path) = env.installed() else {
        let detail = match env.which("skillexam") {
            Some(_) => "skillexam is on the PATH for this command only, so hooks will not find it",
            None => "skillexam is not on the PATH, so hooks will not find it",
        };
        return Diagnosis::problem("binary", detail, cure(env));
    };
    let through =
        if is_script(&path) { ", through a script that each hook starts first" } else { "" };
    Diagnosis::ok("binary", format!("on the PATH, at {}{through}", path.display()))
}

/// The binary needs no other file, so a copy works however it came here, and asks no registry.
fn cure(env: &Env) -> String {
    let in_home = |folder: &str| env.home.as_ref().map(|home| home.join(folder));
    let has_it = |folder: &&str| in_home(folder).is_some_and(|it| it.join("skillexam").is_file());
    let add =
        |folder| format!("add `export PATH=\"$HOME/{folder}:$PATH\"` to your shell's profile");
    if let Some(folder) = USUAL_FOLDERS.into_iter().find(has_it) {
        return add(folder);
    }
    let (folder, exe) = (USUAL_FOLDERS[0], shell_word(&env.exe.to_string_lossy()));
    let copy = format!("run `mkdir -p ~/{folder} && install {exe} ~/{folder}/skillexam`");
    let mut path = std::env::split_paths(env.get("PATH").unwrap_or_default());
    if path.any(|it| Some(it) == in_home(folder)) {
        return copy;
    }
    format!("{copy}, and {}", add(folder))
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    fs_err::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && &start == b"#!"
}
