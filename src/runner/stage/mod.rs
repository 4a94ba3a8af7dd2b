//! Lays out a trial: the scenario's files, the subject, what it names, and its plugin or siblings.
//!
//! Everything keeps its distance from the subject, so that relative paths lead where they do in the
//! repository. For an agent that loads plugins, all of that lies beside the workspace.

mod gaps;

use std::path::Path;

use super::plan::SubjectVersion;
use crate::agent::{Agent, Imports, Loadable, Staged, StagedPlugin};
use crate::formats::{frontmatter, route};
use crate::model::exam::Invoke;
use crate::root::{self, within};
use crate::subject::plugin::{self, Plugin, PluginPart};
use crate::subject::{Blob, Case, Files, Kind, SKILL_FILE, Snapshot, Subject, Surroundings};
use crate::text;

/// Stands for the repository's root, beside the workspace.
const INSTALLED: &str = "../installed";
/// A whole plugin can lie here and be taken for no agent's settings.
const NEUTRAL_FOLDER: &str = ".agents";

pub struct StagedFiles<'a> {
    /// What the workspace starts with.
    pub files: Files,
    /// What lies beside it, by path from the workspace.
    pub beside: Files,
    pub staged: Option<Staged<'a>>,
    pub staged_with: Vec<String>,
    /// What the subject has in real use, and not with this agent.
    pub lacked: Vec<String>,
}

pub struct Layout<'a> {
    pub agent: &'a dyn Agent,
    pub agent_name: &'a str,
    pub snapshot: &'a Snapshot,
    pub case: &'a Case,
    pub around: &'a Surroundings,
    /// `None` in a run without the subject.
    pub version: Option<SubjectVersion<'a>>,
}

/// A [`Layout`] that has a subject, while it is carried out.
struct Placing<'a, 'l> {
    layout: &'l Layout<'a>,
    version: SubjectVersion<'a>,
    place: String,
    files: Files,
    staged_with: Vec<String>,
    lacked: Vec<String>,
}

impl<'a> Layout<'a> {
    pub fn stage(&self) -> StagedFiles<'a> {
        let mut files = self.case.workspace();
        files.add_under(".", &self.snapshot.covered);
        let installed = self.version.and(self.installed());
        let in_plugin = |name: &str| self.around.parts.iter().any(|part| part.stem() == name);
        for (name, sibling) in &self.snapshot.siblings {
            if installed.is_none() || !in_plugin(name) {
                files.add_under(&self.place_of_skill(name), sibling);
            }
        }
        let (beside, staged_with, lacked) = Default::default();
        let Some(version) = self.version else {
            return StagedFiles { files, beside, staged: None, staged_with, lacked };
        };
        let subject = &self.snapshot.subject;
        let main = version.files.0.get(subject.file_name());
        let text = main.and_then(|blob| text::decode(&blob.bytes)).unwrap_or_default();
        let place = match installed {
            Some(_) => joined(INSTALLED, &subject.path),
            None => self.agent.place(subject, &text),
        };
        Placing { layout: self, version, place, files, staged_with, lacked }.finish(text)
    }

    /// The plugin, where the agent loads it as one.
    fn installed(&self) -> Option<&'a Plugin> {
        self.snapshot.plugin.as_ref().filter(|_| self.agent.abilities().loads_plugins)
    }

    fn place_of_skill(&self, name: &str) -> String {
        let subject = self.snapshot.subject.clone();
        self.agent.place(&Subject { kind: Kind::Skill, name: name.to_owned(), ..subject }, "")
    }
}

impl<'a> Placing<'a, '_> {
    fn finish(mut self, mut text: String) -> StagedFiles<'a> {
        let snapshot = self.layout.snapshot;
        let subject = &snapshot.subject;
        let others = self.add_surroundings();
        let unplaced = self.add_named();
        let inlined = self.inline_imports(&unplaced, &mut text) || self.inline_preloads(&mut text);
        self.add_subject(inlined.then_some(&text));
        let plugin = snapshot.plugin.as_ref().and_then(|plugin| {
            Some(StagedPlugin {
                name: plugin.name.clone(),
                place: self.place_of(&plugin.path)?,
                subjects_name: plugin.name_for(subject, &text),
            })
        });
        let has_hooks =
            |part: &PluginPart| part.frontmatter.lines().any(|it| it.starts_with("hooks:"));
        let with_hooks = self.version.named.has_hooks
            || (plugin.is_some() && self.layout.around.parts.iter().any(has_hooks));
        let staged = Staged { subject, place: self.place, text, plugin, others, with_hooks };
        self.lacked.extend(self.layout.lacks(&staged));
        let (beside, files) =
            self.files.0.into_iter().partition(|(path, _)| path.starts_with("../"));
        let Self { staged_with, lacked, .. } = self;
        StagedFiles {
            files: Files(files),
            beside: Files(beside),
            staged: Some(staged),
            staged_with,
            lacked,
        }
    }

    /// Where a path of the repository goes. `None` if that would be outside the workspace.
    fn place_of(&self, path: &str) -> Option<String> {
        if self.layout.installed().is_some() {
            return Some(joined(INSTALLED, path));
        }
        let from_subject = route(&rooted(&self.layout.snapshot.subject.path), &rooted(path));
        Some(joined(&self.place, &from_subject)).filter(|place| !within(place, ".."))
    }

    /// Stages the plugin, or the siblings, and returns what else the agent can load.
    fn add_surroundings(&mut self) -> Vec<Loadable> {
        let Layout { snapshot, case, around, .. } = *self.layout;
        let subject = &snapshot.subject;
        let is_other =
            |part: &&PluginPart| subject.kind == Kind::Plugin || part.path != subject.path;
        let is_barred = |part: &PluginPart| {
            let is_named = self.version.named.files.0.keys().any(|path| within(path, &part.path));
            part.kind == Kind::Skill && case.scenario.siblings == Some(false) && !is_named
        };
        let (barred, others): (Vec<_>, Vec<_>) =
            around.parts.iter().filter(is_other).partition(|part| is_barred(part));
        let whole = snapshot.plugin.as_ref().and_then(|plugin| self.place_of(&plugin.path));
        let whole = whole.filter(|place| within(place, INSTALLED) || within(place, NEUTRAL_FOLDER));
        if let Some(place) = &whole {
            let is_wanted = |path: &str| {
                let is_own = within(path, &subject.path) && !plugin::is_manifest(path);
                !is_own && !barred.iter().any(|part| within(path, &part.path))
            };
            for (path, blob) in around.files.0.iter().filter(|(path, _)| is_wanted(path)) {
                self.place_of(path).into_iter().for_each(|place| self.add_if_free(place, blob));
            }
            self.staged_with.push(place.clone());
        }
        let mut loadables = Vec::new();
        for part in others {
            let in_plugin = self.place_of(&part.path).filter(|_| whole.is_some());
            let as_skill =
                (part.kind == Kind::Skill).then(|| self.layout.place_of_skill(part.stem()));
            let place = match (in_plugin, as_skill) {
                (Some(place), _) if self.layout.installed().is_some() => place,
                (Some(place), Some(own)) if place == own => place,
                (_, Some(own)) if case.scenario.has_siblings() || subject.kind == Kind::Plugin => {
                    for (path, blob) in around.files.within(&part.path) {
                        self.add_if_free(format!("{own}{}", &path[part.path.len()..]), blob);
                    }
                    self.staged_with.push(own.clone());
                    own
                }
                (Some(place), _) => place,
                (None, _) => continue,
            };
            let main = if part.kind == Kind::Skill {
                &format!("{}/{SKILL_FILE}", part.path)
            } else {
                &part.path
            };
            let text = around.files.0.get(main).and_then(|blob| text::decode(&blob.bytes));
            let plugin = snapshot.plugin.as_ref().map(|plugin| plugin.name.as_str());
            let text = text.unwrap_or_default();
            loadables.push(Loadable::new(
                part.kind,
                &part.path,
                part.stem(),
                &place,
                &text,
                plugin,
            ));
        }
        loadables
    }

    /// The scenario's own files stay as they are.
    fn add_if_free(&mut self, place: String, blob: &Blob) {
        self.files.0.entry(place).or_insert_with(|| blob.clone());
    }

    /// Stages what the subject names, and returns the paths for which there was no place.
    fn add_named(&mut self) -> Vec<&'a String> {
        let Layout { snapshot, case, .. } = *self.layout;
        let scenarios_own = case.workspace();
        let mut unplaced = Vec::new();
        // A covered file may be one that the subject finds by a path which it puts together.
        let in_plugin =
            |path: &&String| snapshot.plugin.as_ref().is_some_and(|it| within(path, &it.path));
        let covered = snapshot.covered.0.iter().filter(|(path, _)| in_plugin(path));
        let covered = covered.filter(|_| self.layout.installed().is_some());
        for (path, blob) in covered.chain(&self.version.named.files.0).collect::<Vec<_>>() {
            let is_free = |place: &String| {
                *place != self.place
                    && scenarios_own.0.get(place).is_none_or(|it| it.bytes == blob.bytes)
            };
            match self.place_of(path).filter(is_free) {
                Some(place) => {
                    self.staged_with.extend((!within(&place, "..")).then(|| place.clone()));
                    self.files.0.insert(place, blob.clone());
                }
                None => unplaced.push(path),
            }
        }
        let lost = unplaced.iter().filter(|path| !self.version.named.imports.contains(path));
        self.lacked.extend(lost.map(|path| {
            format!(
                "{path} is not where the subject looks for it, since from {} that place is outside \
                 the workspace or has a file of the scenario's",
                self.place
            )
        }));
        unplaced
    }

    /// Adds the imported files to a rule file's own text, where the agent would not find them and
    /// the host that it was written for would.
    fn inline_imports(&mut self, unplaced: &[&String], text: &mut String) -> bool {
        let (named, subject) = (self.version.named, &self.layout.snapshot.subject);
        let is_all_placed = !named.imports.iter().any(|path| unplaced.contains(&path));
        match self.layout.agent.abilities().imports {
            _ if named.imports.is_empty() => return false,
            Imports::Followed if is_all_placed => return false,
            Imports::Ignored if self.place == subject.file_name() => {
                let (agent, imports) = (self.layout.agent_name, named.imports.join(", "));
                self.lacked.push(format!(
                    "{agent} follows no `@` import, so its model is not given {imports}"
                ));
                return false;
            }
            _ => {}
        }
        for path in &named.imports {
            let imported = text::decode(&named.files.0[path].bytes).unwrap_or_default();
            *text += &format!("\n\nContents of {path}:\n\n{imported}");
        }
        true
    }

    /// A host gives a subagent its `skills` when it delegates to it, which a named one skips.
    fn inline_preloads(&self, text: &mut String) -> bool {
        let (named, before) = (self.version.named, text.len());
        let is_named = self.layout.case.scenario.invoke == Invoke::Named;
        for path in named.preloads.iter().filter(|_| is_named) {
            let Some(skill) = named.files.0.get(path).and_then(|it| text::decode(&it.bytes)) else {
                continue;
            };
            let place = self.place_of(path).unwrap_or_else(|| path.clone());
            *text += &format!("\n\nThe skill {place} is loaded:\n\n{}", frontmatter::body(&skill));
        }
        text.len() > before
    }

    /// It goes in last, so that nothing shadows it.
    fn add_subject(&mut self, rewritten: Option<&String>) {
        let (subject, place) = (&self.layout.snapshot.subject, &self.place);
        if subject.kind.is_folder() {
            self.files.add_under(place, self.version.files);
        } else {
            let main = self.version.files.0.get(subject.file_name()).cloned();
            self.files
                .0
                .extend(rewritten.map(|it| Blob::text(it)).or(main).map(|it| (place.clone(), it)));
        }
        if subject.kind == Kind::Skill {
            // Hosts on Linux load only this spelling.
            let main = self.files.0.remove(&format!("{place}/{}", subject.file_name()));
            self.files.0.extend(main.map(|blob| (format!("{place}/{SKILL_FILE}"), blob)));
        }
    }
}

fn joined(folder: &str, path: &str) -> String {
    let joined = root::tidy(&Path::new(folder).join(path)).to_string_lossy().into_owned();
    if joined.is_empty() { ".".to_owned() } else { joined }
}

/// A relative path under an imagined root, so that `.` is a folder like any other.
fn rooted(path: &str) -> std::path::PathBuf {
    root::tidy(&Path::new("/").join(path))
}
