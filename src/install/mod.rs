//! Writes the settings, the ignore rule and the hooks, and takes only those out again.
//!
//! Every change is worked out before any is made, so a file that cannot be parsed stops them all.

pub mod allow_run;
pub mod binary;
pub mod ci;
pub mod doctor;
mod hooks;
mod original;
mod settings;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use self::original::Original;
use crate::error::{Error, Result};
use crate::host::{self, HOSTS, HomeVariable, HookFile, Host};
use crate::process::Env;
use crate::root::{Root, SETTINGS, STATE};
use crate::store::{self, state::State};
use crate::text::{self, MIB};

const ORIGINALS: &str = "installed.json";

/// One file, before and after. `None` is a file that is not there.
#[derive(Debug)]
pub struct Edit {
    pub path: PathBuf,
    pub what: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Edit {
    pub fn changes_something(&self) -> bool {
        self.before != self.after
    }
}

/// Each host that is in use here, and what shows it.
fn hosts_in_use(root: &Root, env: &Env) -> Vec<(&'static Host, String)> {
    let calling = host::calling(env).map(|host| host.name);
    let evidence = |host: &'static Host| {
        let signs =
            if root.is_personal() { std::slice::from_ref(&host.home_folder) } else { host.signs };
        let sign = signs.iter().find(|sign| root.path(sign).exists());
        let home = if root.is_personal() { "~/" } else { "" };
        sign.map(|sign| format!("{home}{sign} is here"))
            .or_else(|| (calling == Some(host.name)).then(|| "this is its shell".to_owned()))
            .or_else(|| {
                env.which(host.program).map(|_| format!("`{}` is on the PATH", host.program))
            })
    };
    HOSTS.iter().filter_map(|host| Some((*host, evidence(host)?))).collect()
}

/// The hosts in use, or else the first in the table, each with why it was picked.
pub fn default_hosts(root: &Root, env: &Env) -> Vec<(&'static Host, String)> {
    let mut picked = hosts_in_use(root, env);
    if picked.is_empty() {
        picked.push((HOSTS[0], "no agent was found; `--host` picks another".to_owned()));
    }
    picked
}

/// What the user should know of a host's hooks in this root.
pub fn notes(root: &Root, host: &Host, env: &Env) -> Vec<String> {
    let moved = host.home_variable.filter(|variable| {
        let is_elsewhere = |dir: &str| {
            crate::root::real(dir.as_ref()) != crate::root::real(&root.path(variable.default))
        };
        root.is_personal() && env.get(variable.name).is_some_and(is_elsewhere)
    });
    let moved = moved.zip(host.home_files.first()).map(|(HomeVariable { name, .. }, file)| {
        format!(
            "{name} is set, so it does not read ~/{}. Link or copy that file to its folder.",
            file.path
        )
    });
    moved.into_iter().chain(host.notes.iter().map(|note| (*note).to_owned())).collect()
}

/// With `allow_run`, also the rules that let `skillexam run` out of the hosts' sandboxes.
pub fn plan_install(root: &Root, hosts: &[&Host], allow_run: bool, env: &Env) -> Result<Vec<Edit>> {
    if allow_run && hosts.iter().all(|host| host.sandbox_rule.is_none()) {
        let flags = text::either(allow_run::hosts().map(|host| format!("`--host {}`", host.name)));
        return Err(Error::new("none of these hosts has a sandbox rule to write")
            .hint(format!("add {flags}")));
    }
    let is_home = env.personal_root().is_some_and(|personal| personal.base == root.dir);
    if is_home && !root.settings().exists() {
        return Err(Error::new("this would make your whole home folder one project")
            .hint(
                "run `skillexam init` in a project, or `skillexam init --user` for personal skills",
            )
            .hint(format!("if it is one, create an empty ~/{SETTINGS} first")));
    }
    let mut edits = vec![settings::edit(root)?];
    if !root.is_personal() {
        let files = hosts.iter().flat_map(|host| host.files);
        let private = files.filter(|file| !file.shared).map(|file| file.path.to_owned());
        edits.push(ignore_rules(root, [format!("{STATE}/")].into_iter().chain(private))?);
    }
    for host in hosts {
        for file in hook_files(root, host) {
            let mut edit = hook_file(root, host, file)?;
            edit.after =
                Some(hooks::add(file, edit.before.as_deref().unwrap_or_default(), host, env)?);
            edits.push(edit);
        }
        if allow_run {
            allow_run::add(root, host, &mut edits)?;
        }
    }
    Ok(edits)
}

pub fn plan_uninstall(root: &Root, hosts: &[&Host]) -> Result<Vec<Edit>> {
    let originals = originals(root);
    let mut edits = Vec::new();
    for host in hosts {
        for file in hook_files(root, host) {
            let mut edit = hook_file(root, host, file)?;
            if let Some(text) = &edit.before {
                edit.after =
                    match originals.get(file.path).and_then(|original| original.restore(text)) {
                        Some(original) => Some(original),
                        None => hooks::remove(file, &allow_run::without(root, host, file, text)?)?,
                    };
            }
            edits.push(edit);
        }
        edits.extend(allow_run::remove_file(root, host)?);
    }
    Ok(edits)
}

pub fn apply(root: &Root, edits: &[Edit]) -> Result<()> {
    let mut new_files = edits.iter().filter(|edit| edit.before.is_none() && edit.after.is_some());
    new_files.try_for_each(|edit| check_room(root, &edit.path))?;
    let known = originals(root);
    let mut originals = known.clone();
    for edit in edits.iter().filter(|edit| edit.changes_something()) {
        let key = root.relative(&edit.path);
        let earlier = originals.remove(&key);
        let Some(after) = &edit.after else {
            remove_with_empty_folders(root, &edit.path)?;
            continue;
        };
        store::save(&edit.path, after.as_bytes())?;
        let original = edit.before.as_ref().and_then(|before| {
            if hooks::are_in(before) { earlier?.restore(before) } else { Some(before.clone()) }
        });
        if let Some(original) = original.filter(|_| hooks::are_in(after)) {
            originals.insert(key, Original::of(&original, after));
        }
    }
    if originals == known { Ok(()) } else { State::lock(root)?.write(ORIGINALS, &originals) }
}

/// Refuses a new file whose way is barred by a file, or by a link to nothing.
fn check_room(root: &Root, path: &Path) -> Result<()> {
    let nearest = path.ancestors().find(|place| place.symlink_metadata().is_ok());
    let Some(place) = nearest.filter(|place| !place.is_dir()) else { return Ok(()) };
    let what = if place.exists() { "a file, not a folder" } else { "a link to nothing" };
    Err(Error::new(format!("{} is {what}", root.relative(place)))
        .hint("mend or remove it, then run this again; nothing was changed"))
}

fn remove_with_empty_folders(root: &Root, path: &Path) -> Result<()> {
    // A link is the user's, and would leave our hooks behind in its target.
    if path.is_symlink() && path.extension().is_some_and(|extension| extension == "json") {
        return store::save(path, b"{}\n");
    }
    fs_err::remove_file(path)?;
    let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != root.base);
    // Stops, as it should, at the first that holds anything else.
    let _ = folders.try_for_each(std::fs::remove_dir);
    Ok(())
}

fn originals(root: &Root) -> BTreeMap<String, Original> {
    State::peek(root).read(ORIGINALS).unwrap_or_default()
}

/// Each once, where one is a link to another.
fn hook_files(root: &Root, host: &Host) -> Vec<&'static HookFile> {
    let mut seen = HashSet::new();
    let files = host.hook_files(root.is_personal()).iter();
    files.filter(|file| seen.insert(crate::root::real(&root.path(file.path)))).collect()
}

/// Empty if it cannot be read.
fn text_of(root: &Root, file: &HookFile) -> String {
    let edit = existing(root.path(file.path), String::new());
    edit.ok().and_then(|edit| edit.before).unwrap_or_default()
}

fn hook_file(root: &Root, host: &Host, file: &HookFile) -> Result<Edit> {
    existing(root.path(file.path), format!("hooks for {}", host.title))
}

/// The file exactly as it is, with its line ends and byte order mark.
fn existing(path: PathBuf, what: String) -> Result<Edit> {
    let read = || {
        String::from_utf8(text::read_bytes(&path, 16 * MIB)?).map_err(|_| {
            Error::new(format!("{} is not UTF-8 text", path.display())).hint("save it as UTF-8")
        })
    };
    let before = path.exists().then(read).transpose()?;
    Ok(Edit { after: before.clone(), before, path, what })
}

fn ignore_rules(root: &Root, rules: impl Iterator<Item = String>) -> Result<Edit> {
    let mut edit = existing(root.path(".gitignore"), "keeps local state out of git".to_owned())?;
    let text = edit.after.get_or_insert_default();
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    for rule in rules {
        let is_rule =
            |line: &str| line.trim_matches(['\u{feff}', '/', ' ']) == rule.trim_matches('/');
        if !text.lines().any(is_rule) {
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { end };
            text.extend([gap, &rule, end]);
        }
    }
    Ok(edit)
}
