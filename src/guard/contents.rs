//! Reads all that a subject holds. It can point the agent at any file in its folder, so exams,
//! litter and what git ignores are read too.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::find::Import;
use super::lock::{Hashes, LOCK};
use crate::digest::{self, Digest};
use crate::error::{Error, Result};
use crate::formats::frontmatter::{self, Frontmatter};
use crate::process::platform;
use crate::root::{self, RECEIPTS, Root, SETTINGS, STATE};
use crate::subject::{Kind, marker};
use crate::text::{self, MIB};

const SIZE_LIMIT: u64 = 512 * MIB;
const COUNT_LIMIT: usize = 50_000;
/// The fields that hosts list in the system prompt.
pub const LISTED_FIELDS: &[&str] = &["name", "description", "when_to_use", "when-to-use"];
/// Installed packages. Each such folder gets one hash, to keep the lock readable.
const PACKAGES: &[&str] = &["node_modules", ".venv"];

#[derive(Debug, Default)]
pub struct Contents {
    /// By path from the subject's folder.
    pub files: BTreeMap<String, ImportedFile>,
    /// What could not be read, and why. Such a subject cannot be pinned.
    pub unreadable: BTreeMap<String, String>,
    /// The text of the main file.
    pub text: String,
    pub frontmatter: Frontmatter,
    /// That text without our header marker, if it has one. The marker is no change.
    unmarked: Option<String>,
    size: u64,
}

#[derive(Debug)]
pub struct ImportedFile {
    pub bytes: Vec<u8>,
    pub executable: bool,
    /// A link leads to it from outside the project. It may be private, so it is only hashed.
    pub outside: bool,
}

impl Contents {
    pub fn read(root: &Root, import: &Import) -> Self {
        let mut contents = Self::default();
        let (folder, main) = (root.path(import.folder()), import.main_name());
        contents.add(main, &folder.join(main), false);
        if let Some(file) = contents.files.get(main) {
            let marker = marker::line(&import.path, main, root.is_personal());
            contents.unmarked =
                text::decode(&file.bytes).and_then(|it| marker::remove(&it, &marker));
            contents.text = decode_lossy(&file.bytes);
        }
        contents.frontmatter = fields_of(main, &contents.text);
        match import.kind {
            Kind::Skill => contents.add_folder(root, &folder),
            Kind::Rule => contents.add_included(root, &folder, main),
            Kind::Command | Kind::Subagent | Kind::Plugin => {}
        }
        contents
    }

    fn add_folder(&mut self, root: &Root, folder: &Path) {
        let bounds = [root.base.clone(), root::real(folder)];
        // A repository may be one skill, and then what we write lies in it too.
        let ours = [LOCK, RECEIPTS, SETTINGS, STATE].map(|name| root.dir.join(name));
        let walk = WalkDir::new(folder).follow_links(true).min_depth(1).sort_by_file_name();
        let mut walk = walk.into_iter().filter_entry(|entry| {
            entry.file_name() != ".git" && !ours.iter().any(|path| path == entry.path())
        });
        let name_of = |path: &Path| slashed(path.strip_prefix(folder).unwrap_or(path));
        let mut count = 0;
        while let Some(entry) = walk.next() {
            count += 1;
            if count > COUNT_LIMIT || self.size > SIZE_LIMIT {
                let limits = format!("{COUNT_LIMIT} files or {} MiB", SIZE_LIMIT / MIB);
                self.unreadable.insert(".".into(), format!("it is over the limit of {limits}"));
                return;
            }
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    // A cycle has no cause, and holds nothing that was not read already.
                    if let Some((path, cause)) = error.path().zip(error.io_error()) {
                        self.unreadable.insert(name_of(path), explain(path, cause));
                    }
                    continue;
                }
            };
            let (path, name) = (entry.path(), name_of(entry.path()));
            let outside = entry.path_is_symlink()
                && !bounds.iter().any(|bound| root::real(path).starts_with(bound));
            if !entry.file_type().is_dir() {
                if !self.files.contains_key(&name) {
                    self.add(&name, path, outside);
                }
            } else if outside {
                self.unreadable.insert(name, "this link leads outside the project".into());
                walk.skip_current_dir();
            }
        }
    }

    /// The files of the project that a rule file pulls in with `@path`, as some hosts allow.
    fn add_included(&mut self, root: &Root, folder: &Path, main: &str) {
        let mut waiting = vec![PathBuf::from(main)];
        while let Some(from) = waiting.pop() {
            let text = self.files.get(&slashed(&from)).map(|file| decode_lossy(&file.bytes));
            for word in text.iter().flat_map(|text| text.split_whitespace()) {
                let Some(named) = word.strip_prefix('@') else { continue };
                let named = named.trim_end_matches(['.', ',', ';', ':', ')']);
                let included = root::tidy(&from.with_file_name(named));
                let (path, name) = (folder.join(&included), slashed(&included));
                if included.is_relative()
                    && path.is_file()
                    && root::real(&path).starts_with(&root.base)
                    && !self.files.contains_key(&name)
                {
                    self.add(&name, &path, false);
                    waiting.push(included);
                }
            }
        }
    }

    fn add(&mut self, name: &str, path: &Path, outside: bool) {
        let executable = path.metadata().is_ok_and(|metadata| platform::is_executable(&metadata));
        match read(path) {
            Ok(bytes) if is_desktop_litter(name, &bytes) => {}
            Ok(bytes) => {
                self.size += bytes.len() as u64;
                self.files.insert(name.to_owned(), ImportedFile { bytes, executable, outside });
            }
            Err(error) => drop(self.unreadable.insert(name.to_owned(), error.message)),
        }
    }

    /// What hosts show of it in every session.
    pub fn listed(&self) -> impl Iterator<Item = (&'static str, String)> {
        LISTED_FIELDS.iter().filter_map(|key| Some((*key, self.frontmatter.text(key)?)))
    }

    pub fn hashes(&self, main: &str) -> Hashes {
        let mut files = BTreeMap::new();
        let mut packages = BTreeMap::<_, Digest>::new();
        for (name, file) in &self.files {
            match package_folder(name) {
                Some(folder) => {
                    packages.entry(folder).or_default().part(name).part(hash(&file.bytes));
                }
                None => drop(files.insert(name.clone(), hash(&file.bytes))),
            }
        }
        files.extend(packages.into_iter().map(|(name, mut all)| (name.to_owned(), all.hex())));
        let mut others = self.frontmatter.fields.clone();
        others.retain(|key, _| !LISTED_FIELDS.contains(&key.as_str()));
        files.extend(self.unmarked.iter().map(|text| (main.to_owned(), hash(text.as_bytes()))));
        let text = self.unmarked.as_ref().unwrap_or(&self.text);
        let body = if is_toml(main) && !others.is_empty() { "" } else { frontmatter::body(text) };
        Hashes {
            description: digest::of_json(&self.listed().collect::<Vec<_>>()),
            body: digest::of_json(&(others, body)),
            files,
        }
    }
}

/// The SHA-256 of a file. For text, a byte order mark and the kind of line end make no difference.
pub fn hash(bytes: &[u8]) -> String {
    let is_wide = encoding_rs::Encoding::for_bom(bytes).is_some_and(|(_, length)| length == 2);
    match text::decode(bytes).filter(|text| !is_wide && !text.contains('\0')) {
        Some(text) => digest::of(text),
        None => digest::of(bytes),
    }
}

/// What a host would make of the bytes, which is something even where they are not valid text.
pub fn decode_lossy(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n")
}

/// The frontmatter, or for Gemini's commands and Codex's subagents the whole TOML file.
pub fn fields_of(file: &str, text: &str) -> Frontmatter {
    match is_toml(file).then(|| toml::from_str(text).ok()).flatten() {
        Some(fields) => Frontmatter { fields, present: true, invalid: None },
        None => Frontmatter::of(text),
    }
}

/// In lower case, and empty if there is none.
pub fn extension(name: &str) -> String {
    name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
}

pub fn is_toml(file: &str) -> bool {
    extension(file) == "toml"
}

/// The folder of installed packages that a file lies in, with its closing slash.
pub fn package_folder(file: &str) -> Option<&str> {
    let mut folders = file.match_indices('/').map(|(at, _)| &file[..=at]);
    folders.find(|folder| folder.rsplit('/').nth(1).is_some_and(|name| PACKAGES.contains(&name)))
}

/// Python writes these whenever a script imports another, and runs them in place of the source.
pub fn is_bytecode(file: &str) -> bool {
    file.ends_with(".pyc") && file.rsplit('/').nth(1) == Some("__pycache__")
}

/// What a file browser leaves behind. The name alone would be a place to hide a script.
fn is_desktop_litter(file: &str, bytes: &[u8]) -> bool {
    match root::file_name(file) {
        ".DS_Store" => bytes.is_empty() || bytes.starts_with(b"\0\0\0\x01"),
        "Thumbs.db" => bytes.starts_with(b"\xd0\xcf\x11\xe0"),
        name => name.starts_with("._") && bytes.starts_with(b"\0\x05\x16\x07"),
    }
}

/// The error names no path, since its reader knows it.
fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = path.metadata().map_err(|cause| Error::new(explain(path, &cause)))?;
    if !metadata.is_file() {
        return Err(Error::new("it is not a regular file"));
    }
    if metadata.len() > SIZE_LIMIT {
        return Err(Error::new(format!("it is over the limit of {} MiB", SIZE_LIMIT / MIB)));
    }
    Ok(std::fs::read(path)?)
}

fn explain(path: &Path, cause: &std::io::Error) -> String {
    let dangles = path.is_symlink() && !path.exists();
    if dangles { "this link leads nowhere".to_owned() } else { cause.to_string() }
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
