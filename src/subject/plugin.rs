//! A plugin: a folder with a manifest, and the skills, commands and subagents that it brings.

use std::path::Path;

use serde_json::Value;

use super::{Blob, Files, Kind, SKILL_FILE, Subject, files};
use crate::error::{Error, Result};
use crate::formats::frontmatter::{self, Frontmatter};
use crate::root::{self, Root};
use crate::text::{self, MIB};

/// Where hosts look for a manifest in a plugin's folder. The first one found is read.
pub const MANIFESTS: &[&str] =
    &[".claude-plugin/plugin.json", ".codex-plugin/plugin.json", ".cursor-plugin/plugin.json"];
/// What a host replaces with the plugin's folder.
pub const ROOT_VARIABLE: &str = "CLAUDE_PLUGIN_ROOT";

/// The keys of a manifest that change nothing for an agent.
const LABELS: &[&str] =
    &["version", "description", "author", "homepage", "repository", "license", "keywords"];
/// Each kind of part, with its key in the manifest. That is also the name of its usual folder.
const PART_FOLDERS: [(Kind, &str); 3] =
    [(Kind::Skill, "skills"), (Kind::Command, "commands"), (Kind::Subagent, "agents")];

#[derive(Debug, Clone)]
pub struct Plugin {
    /// Its folder, relative to the root.
    pub path: String,
    pub name: String,
    /// Relative to the root.
    pub manifest_path: String,
    pub manifest: Value,
}

/// A skill, command or subagent of a plugin, or a skill beside another.
#[derive(Debug, Clone)]
pub struct PluginPart {
    pub kind: Kind,
    /// A skill's folder or another kind's file, relative to the root.
    pub path: String,
    /// The name in its frontmatter, or else its folder's or file's.
    pub name: String,
    /// As it is written. It is all that a model sees before it picks the part.
    pub frontmatter: String,
}

impl Plugin {
    /// The plugin whose folder is `dir`, if that has a manifest.
    pub fn at(root: &Root, dir: &Path) -> Result<Option<Self>> {
        let mut manifests = MANIFESTS.iter().map(|name| dir.join(name));
        let Some(file) = manifests.find(|file| !root::is_absent(file)) else {
            return Ok(None);
        };
        let manifest_path = root.relative(&file);
        let source = text::read(&file, MIB)?;
        let manifest = parse_json(&manifest_path, &source, "the plugin's manifest")?;
        let name = manifest["name"].as_str().filter(|name| is_plugin_name(name));
        let name = name.map(str::to_owned).ok_or_else(|| {
            Error::new("the plugin's manifest has no usable name")
                .at(&manifest_path, &source, crate::formats::toml::span_of(&source, "\"name\""))
                .hint(r#"give it one without spaces, as in "name": "my-plugin""#)
        })?;
        Ok(Some(Self { path: root.relative(dir), name, manifest_path, manifest }))
    }

    /// The nearest plugin around a subject, if hosts load the subject as a part of it.
    pub fn of(root: &Root, subject: &Subject) -> Result<Option<Self>> {
        // A host's own folder, such as `.claude/skills`, is the project's even inside a plugin.
        let is_hosts = |dir: &Path| {
            dir.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        let path = root.path(&subject.path);
        let folders = path.ancestors().skip(usize::from(!subject.kind.is_folder()));
        for dir in folders.take_while(|dir| dir.starts_with(&root.base)) {
            if subject.kind == Kind::Rule || (is_hosts(dir) && dir != root.base) {
                break;
            }
            if let Some(plugin) = Self::at(root, dir)? {
                return Ok(plugin.brings(root, subject).then_some(plugin));
            }
        }
        Ok(None)
    }

    /// A path from the plugin's folder, as a path from the root.
    pub fn inner(&self, root: &Root, path: &str) -> String {
        root.relative(&root::tidy(&root.path(&self.path).join(path)))
    }

    /// The files and folders in which it keeps one kind of part, whether or not they exist.
    pub fn part_folders(&self, root: &Root, kind: Kind) -> Vec<String> {
        let keys = PART_FOLDERS.iter().filter(|(own, _)| *own == kind).map(|(_, key)| *key);
        keys.flat_map(|key| self.places(root, key, key)).collect()
    }

    pub fn parts(&self, root: &Root, kind: Kind) -> Vec<PluginPart> {
        let folders = self.part_folders(root, kind);
        let mut parts: Vec<_> = folders
            .iter()
            .flat_map(|folder| PluginPart::all_in(root, &root.path(folder), kind))
            .collect();
        parts.sort_by(|a, b| a.path.cmp(&b.path));
        parts.dedup_by(|a, b| a.path == b.path);
        parts
    }

    pub fn all_parts(&self, root: &Root) -> Vec<PluginPart> {
        PART_FOLDERS.iter().flat_map(|(kind, _)| self.parts(root, *kind)).collect()
    }

    /// The folder of its own eval cases, whether or not that exists.
    pub fn evals(&self, root: &Root) -> String {
        let written = self.manifest["experimental"]["evals"].as_str().map(str::to_owned);
        let written = written.and_then(|path| crate::model::exam::InnerPath::try_from(path).ok());
        self.inner(
            root,
            written.as_deref().filter(|it| *it != ".").unwrap_or(crate::formats::EVALS),
        )
    }

    /// The files that may hold its hooks. The manifest may hold some itself.
    pub fn hook_files(&self, root: &Root) -> Vec<String> {
        self.places(root, "hooks", "hooks/hooks.json")
    }

    /// The usual place for something, and those that the manifest lists inside the plugin.
    pub fn places(&self, root: &Root, key: &str, usual: &str) -> Vec<String> {
        let paths = [usual].into_iter().chain(self.listed(key));
        let mut paths: Vec<_> = paths.map(|path| self.inner(root, path)).collect();
        paths.retain(|path| root.path(path).starts_with(root.path(&self.path)));
        paths.dedup();
        paths
    }

    /// What a host that has loaded the plugin calls one of its parts, whose main file has `text`.
    pub fn name_for(&self, subject: &Subject, text: &str) -> String {
        let declared = || Frontmatter::of(text).text("name");
        let path = Path::new(&subject.path).with_extension("");
        let stem = || path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let own = match subject.kind {
            Kind::Plugin => return self.name.clone(),
            Kind::Skill if subject.path == self.path => declared().unwrap_or(self.name.clone()),
            Kind::Skill => root::file_name(&subject.path).to_owned(),
            Kind::Subagent => declared().unwrap_or_else(stem),
            Kind::Command | Kind::Rule => stem(),
        };
        // The folders below that of its kind are part of its name, unless the manifest lists the file.
        let is_listed = |key: &str| {
            self.listed(key).any(|it| subject.path.ends_with(it.trim_start_matches("./")))
        };
        let folders = subject
            .name
            .rsplit_once('/')
            .filter(|_| !is_listed("agents") && !is_listed("commands"));
        let folders = folders.map(|(folders, _)| folders.replace('/', ":") + ":");
        format!("{}:{}{own}", self.name, folders.unwrap_or_default())
    }

    fn listed(&self, key: &str) -> impl Iterator<Item = &str> {
        let written = &self.manifest[key];
        let all = written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice);
        all.iter().filter_map(Value::as_str)
    }

    fn brings(&self, root: &Root, subject: &Subject) -> bool {
        let path = root.path(&subject.path);
        let holds = |folder: &String| match subject.kind {
            Kind::Skill => path.ancestors().take(2).any(|dir| dir == root.path(folder)),
            _ => root::within(&subject.path, folder),
        };
        subject.path == self.path || self.part_folders(root, subject.kind).iter().any(holds)
    }
}

impl PluginPart {
    /// The parts of one kind at or in `place`. Skills lie one level deep, and the others at any.
    pub fn all_in(root: &Root, place: &Path, kind: Kind) -> Vec<Self> {
        if kind != Kind::Skill {
            let walk = walkdir::WalkDir::new(place).sort_by_file_name().into_iter().flatten();
            let files = walk.map(walkdir::DirEntry::into_path);
            let files = files.filter(|file| file.extension().is_some_and(|ending| ending == "md"));
            return files.filter_map(|file| Self::read(root, kind, &file, &file)).collect();
        }
        let skill = |dir: &Path| Self::skill(root, dir);
        let inside = || files::list(place).unwrap_or_default().into_iter();
        match skill(place) {
            Some(only) => vec![only],
            None => inside().filter_map(|(name, _)| skill(&place.join(name))).collect(),
        }
    }

    pub fn skill(root: &Root, dir: &Path) -> Option<Self> {
        Self::read(root, Kind::Skill, dir, &dir.join(SKILL_FILE))
    }

    /// Whether a host's name for something, with or without its plugin's prefix, means this part.
    pub fn is_called(&self, name: &str) -> bool {
        let name = name.rsplit([':', '/']).next().unwrap_or(name);
        name == self.name || name == self.stem()
    }

    /// The name of its folder, or of its file without the extension.
    pub fn stem(&self) -> &str {
        let file = root::file_name(&self.path);
        if self.kind == Kind::Skill { file } else { file.trim_end_matches(".md") }
    }

    fn read(root: &Root, kind: Kind, path: &Path, main: &Path) -> Option<Self> {
        let text = text::read(main, super::MAIN_FILE_LIMIT).ok()?;
        let frontmatter = frontmatter::split(&text).map_or("", |(yaml, _)| yaml).to_owned();
        let mut part = Self { kind, path: root.relative(path), name: String::new(), frontmatter };
        part.name = Frontmatter::of(&text).text("name").unwrap_or_else(|| part.stem().to_owned());
        Some(part)
    }
}

pub fn is_manifest(path: &str) -> bool {
    MANIFESTS.iter().any(|manifest| Path::new(path).ends_with(manifest))
}

/// The files as a digest sees them, so that a version bump makes nothing stale.
pub fn without_labels(files: &Files) -> Files {
    let mut files = files.clone();
    for (_, blob) in files.0.iter_mut().filter(|(path, _)| is_manifest(path)) {
        let manifest = text::decode(&blob.bytes).and_then(|it| serde_json::from_str(&it).ok());
        if let Some(Value::Object(mut manifest)) = manifest {
            manifest.retain(|key, _| !LABELS.contains(&key.as_str()));
            *blob = Blob::text(&Value::Object(manifest).to_string());
        }
    }
    files
}

/// Reads one of a plugin's JSON files as strictly as hosts do. `what` names it in an error.
pub fn parse_json(path: &str, source: &str, what: &str) -> Result<Value> {
    serde_json::from_str(source).map_err(|error| {
        let lines_before = source.split_inclusive('\n').take(error.line().saturating_sub(1));
        let at = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        Error::new(format!("{what} is not valid JSON: {error}"))
            .at(path, source, at..at + 1)
            .hint("correct it, since no host loads the plugin as it is")
    })
}

fn is_plugin_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || c.is_control() || c == '/')
}
