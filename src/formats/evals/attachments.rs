//! Where a case's attached files are, and where in the workspace its prompt expects them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{first_text, items, scaffold};
use crate::formats::suite::Suite;
use crate::formats::{self, EVALS, Unread};
use crate::model::exam::{Check, InnerPath, Scenario};
use crate::root::{self, Root};

pub struct Folders {
    pub(super) base: PathBuf,
    pub(super) own: PathBuf,
    /// The skill or plugin that the file lies in, and then the case's skill if that is elsewhere.
    /// Attachments come from these and nowhere else, since the file may be a stranger's.
    pub(super) homes: Vec<PathBuf>,
    pub(super) scaffolds: HashMap<String, Result<String, String>>,
    /// Every place where an attachment or a scaffold was looked for.
    pub tried: BTreeSet<PathBuf>,
    pub unread: Vec<Unread>,
}

impl Folders {
    pub fn around(root: &Root, file: &Path, suite: Option<&Suite>) -> Self {
        let own = file.parent().unwrap_or(file);
        let is_evals = |dir: &&Path| dir.file_name().is_some_and(|n| n.eq_ignore_ascii_case(EVALS));
        let in_skill = own.join("SKILL.md").exists();
        let evals = own.ancestors().take(5).find(is_evals).filter(|_| !in_skill);
        let plugin = suite.and_then(|suite| suite.plugin.as_ref()).map(|it| root.path(&it.path));
        let home = plugin.unwrap_or_else(|| evals.and_then(Path::parent).unwrap_or(own).to_owned());
        let (scaffolds, tried, unread) = Default::default();
        let (base, own) = (root.base.clone(), own.to_owned());
        Self { base, own, homes: vec![home], scaffolds, tried, unread }
    }

    /// Turns to a case of `skill`, where the file lies apart from its skills.
    pub fn serve(&mut self, skill: Option<PathBuf>) {
        if self.homes.get(1) != skill.as_ref() {
            self.homes.splice(1.., skill);
            self.scaffolds.clear();
        }
    }

    pub fn note_unread(&mut self, key: &str, value: &Value) {
        Unread::note(key, value, &scaffold::file_folders(&self.homes, &self.own), &mut self.unread);
    }

    /// Moves each attachment down into as many of the folders above it as the prompt spells out.
    pub fn follow_the_prompt(&self, scenario: &mut Scenario) {
        for (place, source) in scenario.attach.clone() {
            let path = root::tidy(&self.own.join(&source));
            let path = formats::route(&self.base, &path);
            let Some(above) = path.strip_suffix(&format!("/{place}")) else { continue };
            let mut spelt = place.split('/').next().unwrap_or(&place).to_owned();
            let mut longer = place.to_string();
            for folder in above.rsplit('/') {
                spelt = format!("{folder}/{spelt}");
                if !scenario.turns().any(|turn| turn.contains(&spelt)) {
                    break;
                }
                longer = format!("{folder}/{longer}");
            }
            if let Ok(longer) = InnerPath::try_from(longer)
                && !scenario.attach.contains_key(&longer)
            {
                scenario.attach.remove(&place);
                scenario.attach.insert(longer, source);
            }
        }
    }

    /// Takes paths, `{"path", "content"}` objects, or a table of contents by path.
    pub fn stage(&mut self, files: &Value, scenario: &mut Scenario) {
        let mut paths = Vec::new();
        for file in items(files) {
            let fields = file.as_object();
            let path = fields.and_then(|fields| first_text(fields, &["path", "name", "filename"]));
            match (file, path) {
                (Value::String(path), _) => paths.push(path.trim().replace('\\', "/")),
                (_, Some(path)) => match file.get("content").or(file.get("contents")) {
                    Some(content) => write(scenario, &path, content),
                    None => paths.push(path.replace('\\', "/")),
                },
                (Value::Object(table), None) if files.is_object() => {
                    table.iter().for_each(|(path, content)| write(scenario, path, content));
                }
                _ => refuse(scenario, &file.to_string(), "is not a path"),
            }
        }
        let shared = shared_folders(&paths);
        for written in &paths {
            let Some(source) = self.locate(written) else {
                refuse(scenario, written, "lies outside the skill's folder");
                continue;
            };
            let place = place(written, shared, source.is_dir() && paths.len() == 1, scenario);
            let place = InnerPath::try_from(place).ok();
            match place.filter(|place| !scenario.attach.contains_key(place)) {
                Some(place) => {
                    scenario.attach.insert(place, formats::route(&self.own, &source));
                }
                None => refuse(scenario, written, "has no place of its own in the workspace"),
            }
        }
    }

    /// Where the file is, or else where it should be.
    fn locate(&mut self, written: &str) -> Option<PathBuf> {
        let (home, own) = (&self.homes[0], &self.own);
        let bases = [home.clone(), own.clone(), own.join("files"), own.join("fixtures")];
        // A path may also start above the skill, at the top of its author's repository.
        let from_evals = written.find(&format!("/{EVALS}/")).map(|at| &written[at + 1..]);
        let paths = bases.iter().chain(&self.homes[1..]).map(|base| base.join(written));
        let paths = paths.chain(from_evals.map(|rest| home.join(rest)));
        let paths =
            paths.chain([self.base.join(written)].into_iter().filter(|_| written.contains('/')));
        let inside =
            |path: &PathBuf| self.homes.iter().any(|it| path.starts_with(it) && path != it);
        let paths: Vec<_> = paths.map(|path| root::tidy(&path)).filter(inside).collect();
        let found = paths.iter().position(|path| path.exists());
        self.tried.extend(paths.iter().take(found.map_or(paths.len(), |at| at + 1)).cloned());
        let likeliest = usize::from(!written.starts_with(EVALS) && paths.len() > 1);
        paths.into_iter().nth(found.unwrap_or(likeliest))
    }
}

fn write(scenario: &mut Scenario, path: &str, content: &Value) {
    match (path.to_owned().try_into(), content.as_str()) {
        (Ok(path), Some(text)) => drop(scenario.files.insert(path, text.to_owned())),
        _ => refuse(scenario, path, "is not a text at a relative path"),
    }
}

fn refuse(scenario: &mut Scenario, file: &str, problem: &str) {
    let why = format!("the attached file `{file}` {problem}");
    scenario.criteria.push(Check::unsupported(why).into());
}

fn parts(path: &str) -> Vec<&str> {
    path.split('/').filter(|part| !matches!(*part, "" | "." | "..")).collect()
}

/// How many leading folders all the paths have in common.
fn shared_folders(paths: &[String]) -> usize {
    let Some(first) = paths.first().map(|path| parts(path)) else { return 0 };
    let shared_with_first = |path: &String| {
        let parts = parts(path);
        let folders = &parts[..parts.len().saturating_sub(1)];
        folders.iter().zip(&first).take_while(|(a, b)| a == b).count()
    };
    paths.iter().map(shared_with_first).min().unwrap_or(0)
}

/// As much of the path as the prompt spells out. A lone folder that it never names is the workspace.
fn place(written: &str, shared: usize, lone_folder: bool, scenario: &Scenario) -> String {
    let parts = parts(written);
    let is_named = |text: &str| scenario.turns().any(|turn| turn.contains(text));
    match parts.windows(2).position(|pair| is_named(&pair.join("/"))) {
        Some(start) => parts[start..].join("/"),
        None if lone_folder && !parts.last().is_some_and(|name| is_named(name)) => ".".to_owned(),
        None => parts[shared..].join("/"),
    }
}
