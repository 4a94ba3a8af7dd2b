//! What one host would load, and why the rest is left out. It reads files and starts nothing.

pub mod overview;
mod search;
mod skill;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::{Error, Result};
use crate::formats::settings;
use crate::host::loading::{Collision, LoadRules};
use crate::host::switches::{SettingsFile, Switches};
use crate::host::{self, Host, Kind};
use crate::process::Env;
use crate::project::Project;
use crate::{git, root};

#[derive(Default, Serialize)]
pub struct LoadReport {
    pub host: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    /// Where it looks for skills.
    pub roots: Vec<SkillRoot>,
    pub subjects: Vec<LoadEntry>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct SkillRoot {
    pub path: String,
    pub exists: bool,
}

#[derive(Serialize)]
pub struct LoadEntry {
    pub path: String,
    pub kind: Kind,
    pub name: String,
    pub state: LoadState,
    /// Why it is not simply loaded.
    pub reason: Option<String>,
    /// A skill's description, as far as the model is shown it.
    pub description: Option<String>,
    pub notes: Vec<String>,
    pub mcp_servers: Vec<McpServer>,
    #[serde(skip)]
    real: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LoadState {
    Loaded,
    /// A user can call it, and the model is not told of it.
    NamedOnly,
    LeftOut,
}

#[derive(Serialize)]
pub struct McpServer {
    pub name: String,
    /// Its address or its command.
    pub source: Option<String>,
}

struct Places<'a> {
    host: &'a Host,
    env: &'a Env,
    /// The project's folders that it reads, nearest first.
    folders: Vec<&'a Path>,
    base: &'a Path,
}

/// For a session of `name` that starts in the folder `start`.
pub fn report(name: &str, start: &Path, project: &Project, env: &Env) -> Result<LoadReport> {
    let host = host::named(name).ok_or_else(|| {
        Error::new(format!("unknown host `{name}`")).suggest(name, &host::names())
    })?;
    let rules = &host.loading;
    let top = git::top_level(start).filter(|_| rules.reads_parents).unwrap_or(start);
    let folders = start.ancestors().take_while(|folder| folder.starts_with(top)).collect();
    let places = Places { host, env, folders, base: &project.root.base };
    let mut report = LoadReport { host: host.name, title: host.title, ..LoadReport::default() };
    report.add_skills(rules, &places);
    report.settle_names(rules);
    report.add_other_kinds(host, rules, &places);

    let reached: HashSet<_> = report.subjects.iter().map(|entry| entry.real.clone()).collect();
    for subject in &project.inventory.subjects {
        let main = project.root.path(&subject.main);
        let mut entry =
            LoadEntry::new(subject.path.clone(), subject.kind, subject.name.clone(), &main);
        if !reached.contains(&entry.real) {
            entry.leave_out(format!("{} does not look there when it starts", host.title));
            report.subjects.push(entry);
        }
    }
    report.subjects.sort_by(|a, b| (a.state, &a.path).cmp(&(b.state, &b.path)));
    Ok(report)
}

impl LoadReport {
    fn add_skills(&mut self, rules: &LoadRules, places: &Places) {
        let switches = self.read_switches(rules, places);
        if switches.omits_descriptions {
            self.warnings.push(format!(
                "{} shows its model each skill's name and path, and no description. To change that, \
                 set `features.omit_skill_descriptions = false` in its config.toml",
                self.title
            ));
        }
        let mut searched = HashSet::new();
        for root in rules.roots.iter().flat_map(|root| places.resolve(root)) {
            if !searched.insert(root.clone()) {
                continue;
            }
            let (path, search) = (places.shown(&root), search::search(&root, rules));
            if search.cut_short || search.folders > rules.most_folders {
                let most = rules.most_folders.min(search::MOST_FOLDERS);
                self.warnings.push(format!(
                    "{path} holds over {most} folders, so the search ends early, and which skills it \
                     reaches may differ from this list. Move large folders out of it"
                ));
            }
            self.roots.push(SkillRoot { path, exists: root.is_dir() });
            let assess = |found| skill::assess(found, rules, &switches, places);
            self.subjects.extend(search.found.iter().map(assess));
        }
    }

    fn read_switches(&mut self, rules: &LoadRules, places: &Places) -> Switches {
        let mut switches = Switches::default();
        let files = rules.settings_files.iter();
        for file in files.flat_map(|file| places.resolve(file).into_iter().rev()) {
            match settings::read(&file) {
                Ok(settings) => {
                    let (path, switches) = (places.shown(&file), &mut switches);
                    (rules.read_switches)(&mut SettingsFile { settings, path, switches });
                }
                Err(error) => self.warnings.push(error.one_line()),
            }
        }
        switches
    }

    /// The skills are still in the order of their roots.
    fn settle_names(&mut self, rules: &LoadRules) {
        let mut by_file = HashMap::<PathBuf, String>::new();
        let mut by_name = BTreeMap::<String, Vec<&mut LoadEntry>>::new();
        for entry in self.subjects.iter_mut().filter(|entry| entry.state != LoadState::LeftOut) {
            if let Some(first) = by_file.get(&entry.real) {
                entry.leave_out(format!("it is the same file as {first}"));
            } else {
                by_file.insert(entry.real.clone(), entry.path.clone());
                by_name.entry(entry.name.clone()).or_default().push(entry);
            }
        }
        for (name, rivals) in by_name.into_iter().filter(|(_, rivals)| rivals.len() > 1) {
            let (first, second) = (rivals[0].path.clone(), rivals[1].path.clone());
            for (rank, entry) in rivals.into_iter().enumerate() {
                let other = if rank == 0 { &second } else { &first };
                let shared = format!("{other} has the name `{name}` too");
                match rules.collision {
                    Collision::FirstWins if rank == 0 => {
                        entry.notes.push(format!("{shared}, and loses"))
                    }
                    Collision::FirstWins => entry.leave_out(format!("{shared}, and wins")),
                    Collision::Ambiguous => {
                        entry.notes.push(format!("{shared}, so `${name}` loads neither"))
                    }
                    Collision::Unsettled => {
                        entry.notes.push(format!("{shared}, and either may win"))
                    }
                }
            }
        }
    }

    fn add_other_kinds(&mut self, host: &Host, rules: &LoadRules, places: &Places) {
        let in_project = host.places.iter().map(|(place, kind)| ((*place).to_owned(), *kind));
        let fallbacks = rules.displaced.iter().map(|(file, _)| ((*file).to_owned(), Kind::Rule));
        let in_home = host.home_places.iter().map(|(place, kind)| (format!("~/{place}"), *kind));
        let mut seen = HashSet::new();
        for (place, kind) in in_project.chain(fallbacks).chain(in_home) {
            let extensions = match kind {
                Kind::Skill | Kind::Plugin => continue,
                Kind::Command => [rules.command_extension; 2],
                Kind::Subagent => [rules.subagent_extension; 2],
                Kind::Rule => ["md", "mdc"],
            };
            for top in places.resolve(&place) {
                let walk = walkdir::WalkDir::new(&top).follow_links(true).into_iter();
                for file in walk.take(search::MOST_FOLDERS).flatten().map(|file| file.into_path()) {
                    let extension = file.extension().and_then(|extension| extension.to_str());
                    let fits = file == top || extensions.map(Some).contains(&extension);
                    if fits && file.is_file() && seen.insert(file.clone()) {
                        self.subjects.push(other_kind(&file, kind, &place, rules, places));
                    }
                }
            }
        }
    }
}

fn other_kind(
    file: &Path,
    kind: Kind,
    place: &str,
    rules: &LoadRules,
    places: &Places,
) -> LoadEntry {
    let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut entry = LoadEntry::new(places.shown(file), kind, name, file);
    let rivals = rules.displaced.iter().filter(|(loser, _)| *loser == place);
    let mut rivals = rivals.map(|(_, winner)| file.with_file_name(winner));
    if let Some(winner) = rivals.find(|winner| winner.is_file() && root::real(winner) != entry.real)
    {
        entry.leave_out(format!("{} is loaded in its place", places.shown(&winner)));
    }
    entry
}

impl LoadEntry {
    fn new(path: String, kind: Kind, name: String, file: &Path) -> Self {
        Self {
            path,
            kind,
            name,
            state: LoadState::Loaded,
            reason: None,
            description: None,
            notes: Vec::new(),
            mcp_servers: Vec::new(),
            real: root::real(file),
        }
    }

    fn leave_out(&mut self, why: String) {
        (self.state, self.reason, self.description) = (LoadState::LeftOut, Some(why), None);
        self.mcp_servers.clear();
    }
}

impl Places<'_> {
    /// Every path that a place stands for, nearest first.
    fn resolve(&self, place: &str) -> Vec<PathBuf> {
        let Some(in_home) = place.strip_prefix("~/").map(Path::new) else {
            return self.folders.iter().map(|folder| folder.join(place)).collect();
        };
        let moved = self.host.home_variable.and_then(|variable| {
            let inner = in_home.strip_prefix(variable.default).ok()?;
            Some(self.env.cwd.join(self.env.get(variable.name)?).join(inner))
        });
        moved
            .or_else(|| Some(root::real(self.env.home.as_ref()?).join(in_home)))
            .into_iter()
            .collect()
    }

    fn shown(&self, path: &Path) -> String {
        let home = self.env.home.as_deref().map(root::real);
        match (path.strip_prefix(self.base), home.and_then(|home| path.strip_prefix(home).ok())) {
            (Ok(inside), _) => inside.display().to_string(),
            (_, Some(inside)) => format!("~/{}", inside.display()),
            _ => path.display().to_string(),
        }
    }
}
