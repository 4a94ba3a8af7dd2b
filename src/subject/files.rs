//! Copies files into memory, so that what is hashed is exactly what is examined.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs::FileType;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use filetime::FileTime;
use jiff::Timestamp;

use super::{SKILL_FILE, marker};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::git::{Git, Paths};
use crate::process::platform;
use crate::root::{self, Root, STATE};
use crate::text::{self, MIB};

/// For one subject with its fixtures and all that it covers.
const SIZE_LIMIT: u64 = 256 * MIB;
const COUNT_LIMIT: usize = 20_000;
const MOST_DETOURS: usize = 64;

/// By path, with `/` between folders.
#[derive(Debug, Clone, Default)]
pub struct Files(pub BTreeMap<String, Blob>);

#[derive(Debug, Clone)]
pub struct Blob {
    pub bytes: Arc<[u8]>,
    pub executable: bool,
}

impl Blob {
    pub fn text(text: &str) -> Self {
        Self { bytes: text.as_bytes().into(), executable: false }
    }

    /// The same for a text file with either kind of line end.
    pub fn digest(&self) -> String {
        let mut digest = Digest::default();
        digest.part([u8::from(self.executable)]);
        if self.bytes.contains(&b'\r') && !self.bytes.contains(&0) {
            let lines = self.bytes.split_inclusive(|byte| *byte == b'\n');
            let lines = lines.flat_map(|line| match line.strip_suffix(b"\r\n") {
                Some(bare) => [bare, b"\n"],
                None => [line, b""],
            });
            digest.part(lines.collect::<Vec<_>>().concat());
        } else {
            digest.part(&self.bytes);
        }
        digest.hex()
    }
}

impl Files {
    /// The file at `path` or those in it, by their paths from the root, whatever git ignores.
    pub fn at(root: &Root, path: &str) -> Result<Self> {
        let (nothing, place) = (Ignored::default(), root.path(path));
        let mut reader = Reader::new(root, &nothing, &root.base);
        let mut files = Self::default();
        if place.is_dir() {
            files.add_under(path, &reader.folder(&place, Leave::Nothing)?);
        } else {
            files.0.insert(path.to_owned(), reader.file(&place)?);
        }
        Ok(files)
    }

    pub fn digest(&self) -> String {
        let mut digest = Digest::default();
        for (path, blob) in &self.0 {
            digest.part(path).part(blob.digest());
        }
        digest.hex()
    }

    pub fn write_into(&self, dir: &Path) -> Result<()> {
        for (name, blob) in &self.0 {
            let path = dir.join(name);
            fs_err::create_dir_all(path.parent().unwrap_or(dir))?;
            fs_err::write(&path, &blob.bytes)?;
            if blob.executable {
                platform::make_executable(&path)?;
            }
        }
        Ok(())
    }

    /// Those in a folder.
    pub fn within(&self, folder: &str) -> impl Iterator<Item = (&String, &Blob)> {
        // `0` is the character after `/`.
        self.0.range(format!("{folder}/")..format!("{folder}0"))
    }

    pub fn add_under(&mut self, folder: &str, files: &Self) {
        let moved = files.0.iter().map(|(path, blob)| (join(folder, path), blob.clone()));
        self.0.extend(moved);
    }
}

/// What git tracks and ignores. Outside git, nothing is ignored.
#[derive(Debug, Default)]
pub struct Ignored {
    tracked: Paths,
    ignored: Paths,
    /// Where git was asked about some paths only.
    partial: Option<(Git, Paths)>,
    everywhere: OnceCell<Box<Self>>,
}

impl Ignored {
    /// Asks about what lies `within` those paths, or with none about everything.
    pub fn ask(git: Option<&Git>, within: &[String]) -> Result<Self> {
        let Some(git) = git else { return Ok(Self::default()) };
        let ignored = git.ignored(within)?;
        let tracked = if ignored.0.is_empty() { Paths::default() } else { git.tracked(within)? };
        let asked = Paths(within.iter().cloned().collect());
        let partial = (!within.is_empty()).then(|| (git.clone(), asked));
        Ok(Self { tracked, ignored, partial, everywhere: OnceCell::new() })
    }

    /// What is known about `path`. A subject may name any file, so git may have to be asked again.
    fn about(&self, path: &str) -> Result<&Self> {
        let Some((git, _)) = self.partial.as_ref().filter(|(_, asked)| !asked.hold(path)) else {
            return Ok(self);
        };
        if let Some(everywhere) = self.everywhere.get() {
            return Ok(everywhere);
        }
        let asked = Box::new(Self::ask(Some(git), &[])?);
        Ok(self.everywhere.get_or_init(|| asked))
    }

    /// Whether `git add` would pass over it.
    pub fn holds(&self, path: &str) -> bool {
        self.ignored.hold(path)
    }

    /// Whether tracking `folder` would change what it consists of.
    pub fn matters_in(&self, folder: &str) -> bool {
        self.ignored.any_within(folder)
    }
}

/// What tools leave lying about.
pub fn is_litter(name: &str) -> bool {
    const NAMES: &[&str] = &[
        ".git",
        STATE,
        "__pycache__",
        "node_modules",
        ".venv",
        ".DS_Store",
        "Thumbs.db",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
    ];
    NAMES.contains(&name)
        || [".pyc", ".swp", ".swo", ".swx", "~"].iter().any(|ending| name.ends_with(ending))
        || ["._", ".#"].iter().any(|start| name.starts_with(start))
        || (name.starts_with('#') && name.ends_with('#'))
}

/// What is in a folder, sorted and without litter.
pub(super) fn list(dir: &Path) -> Result<Vec<(String, FileType)>> {
    let entries = super::walk::entries(dir).map_err(|error| unreadable(dir, error))?.into_iter();
    let entries = entries.map(|(name, kind)| (name.to_string_lossy().into_owned(), kind));
    Ok(entries.filter(|(name, _)| !is_litter(name)).collect())
}

/// Paths are kept as text, so a name that is not UTF-8 is no longer found under its own.
fn unreadable(path: &Path, error: std::io::Error) -> Error {
    if path.to_string_lossy().contains(char::REPLACEMENT_CHARACTER) {
        return Error::new(format!("the name of `{}` is not UTF-8", path.display()))
            .hint("rename it");
    }
    error.into()
}

/// It may have any name, and its interpreter is a link to this machine's. Other files in it stay.
fn leave_out_python_environment(dir: &Path, entries: &mut Vec<(String, FileType)>) {
    const MARK: &str = "pyvenv.cfg";
    const PARTS: &[&str] = &[
        MARK,
        "bin",
        "etc",
        "include",
        "lib",
        "lib64",
        "share",
        ".gitignore",
        ".lock",
        "CACHEDIR.TAG",
    ];
    if entries.iter().any(|(name, _)| name == MARK) && dir.join("bin/python").is_symlink() {
        entries.retain(|(name, _)| !PARTS.contains(&name.as_str()));
    }
}

/// Reads for one subject, and keeps account of what it has read.
pub(super) struct Reader<'a> {
    root: &'a Root,
    ignored: &'a Ignored,
    /// Links may lead into these folders and nowhere else.
    bounds: Vec<PathBuf>,
    bytes: u64,
    most_files: usize,
    pub modified: BTreeMap<String, Timestamp>,
    /// Every file and folder that was looked at.
    pub watched: Vec<String>,
    /// The real paths of what was asked for, and of where links led.
    pub inputs: Vec<String>,
}

/// What to leave out of a folder.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leave {
    Nothing,
    /// What git ignores, if it tracks the folder.
    Ignored,
    /// That, and a skill's exams.
    IgnoredAndExams,
    /// That, at the top of a plugin and in each of its skills.
    IgnoredAndAllExams,
}

impl<'a> Reader<'a> {
    pub fn new(root: &'a Root, ignored: &'a Ignored, subject: &Path) -> Self {
        let bounds = vec![root.base.clone(), root.dir.clone(), root::real(subject)];
        let (modified, watched, inputs) = Default::default();
        Self { root, ignored, bounds, bytes: 0, most_files: COUNT_LIMIT, modified, watched, inputs }
    }

    /// A reader for `path` with an account of its own, which [`Self::absorb`] adds to this one's.
    pub fn apart(&self, path: &str, most_files: usize) -> Result<Self> {
        let fresh = Self::new(self.root, self.ignored.about(path)?, &self.root.base);
        Ok(Self { bounds: self.bounds.clone(), bytes: self.bytes, most_files, ..fresh })
    }

    pub fn absorb(&mut self, other: Self) {
        self.bytes = other.bytes;
        self.modified.extend(other.modified);
        self.watched.extend(other.watched);
        self.inputs.extend(other.inputs);
    }

    pub fn is_full(&self) -> bool {
        self.bytes > SIZE_LIMIT || self.watched.len() > self.most_files
    }

    /// Whether git ignores `path`, and not the subject as well.
    pub fn is_ignored(&self, path: &Path, subject: &Path) -> Result<bool> {
        let path = self.root.key(path);
        let ignored = &self.ignored.about(&path)?.ignored;
        Ok(ignored.hold(&path) && !ignored.hold(&self.root.key(subject)))
    }

    /// Notes a path that matters, whether or not it exists.
    pub fn depend_on(&mut self, path: &Path) {
        self.watched.push(self.root.relative(path));
        self.inputs.push(self.root.key(path));
    }

    pub fn file(&mut self, path: &Path) -> Result<Blob> {
        self.enter(path)?;
        self.blob(path)
    }

    pub fn folder(&mut self, dir: &Path, leave: Leave) -> Result<Files> {
        let real = self.enter(dir)?;
        let tracked = self.ignored.tracked.any_within(&self.root.relative(&real));
        let (files, above, detours) = Default::default();
        let mut walk = Walk { leave, tracked, files, above, links: 0, detours };
        self.walk(&mut walk, dir, real, "")?;
        Ok(walk.files)
    }

    /// Whether `path` stays inside the repository, once links are followed.
    pub fn may_enter(&self, path: &Path) -> bool {
        self.is_in_bounds(&root::real(path))
    }

    fn is_in_bounds(&self, real: &Path) -> bool {
        self.bounds.iter().any(|bound| real.starts_with(bound))
    }

    fn enter(&mut self, path: &Path) -> Result<PathBuf> {
        let real = root::real(path);
        if !self.is_in_bounds(&real) {
            let shown = self.root.relative(path);
            return Err(Error::new(format!("`{shown}` leads outside the repository"))
                .hint("copy what it points to into the repository"));
        }
        self.inputs.push(self.root.key(path));
        Ok(real)
    }

    fn walk(&mut self, walk: &mut Walk, dir: &Path, real: PathBuf, prefix: &str) -> Result<()> {
        // A link may lead to the receipts, and then every run would change what it had examined.
        if walk.above.contains(&real) || (!prefix.is_empty() && real == self.root.receipts()) {
            return Ok(());
        }
        self.watch(dir)?;
        let mut entries = list(dir)?;
        if walk.leave != Leave::Nothing && !prefix.is_empty() {
            leave_out_python_environment(dir, &mut entries);
        }
        let in_plugin = walk.leave == Leave::IgnoredAndAllExams;
        let at_top = match prefix {
            "" => in_plugin || walk.leave == Leave::IgnoredAndExams,
            _ => in_plugin && dir.join(SKILL_FILE).exists(),
        };
        walk.above.push(real.clone());
        for (name, kind) in entries {
            let (path, mut real) = (dir.join(&name), real.join(&name));
            let ignored = walk.leave != Leave::Nothing
                && walk.tracked
                && self.ignored.ignored.0.contains(&self.root.relative(&real));
            let is_beside = at_top && super::is_beside_the_skill(&name, dir == self.root.base);
            if ignored || (is_beside && !(in_plugin && super::bundle::is_hidden_part(&name))) {
                continue;
            }
            let is_link = kind.is_symlink();
            let kind = match is_link.then(|| path.metadata()) {
                Some(Ok(target)) => {
                    real = self.enter(&path)?;
                    target.file_type()
                }
                Some(Err(why)) if !root::is_absence(&why) || (at_top && name == SKILL_FILE) => {
                    let shown = self.root.relative(&path);
                    return Err(Error::new(format!(
                        "the link `{shown}` cannot be followed: {why}"
                    ))
                    .hint("repair it, or remove it"));
                }
                Some(Err(_)) => {
                    self.watch(&path)?;
                    continue;
                }
                None => kind,
            };
            if kind.is_dir() && (!is_link || walk.may_follow(&real)) {
                walk.links += usize::from(is_link);
                self.walk(walk, &path, real, &join(prefix, &name))?;
                walk.links -= usize::from(is_link);
            } else if kind.is_file() {
                walk.files.0.insert(join(prefix, &name), self.blob(&path)?);
            }
        }
        walk.above.pop();
        Ok(())
    }

    fn watch(&mut self, path: &Path) -> Result<()> {
        self.watched.push(self.root.relative(path));
        if self.watched.len() > self.most_files {
            return Err(self.too_big(path, &format!("{} files", self.most_files)));
        }
        Ok(())
    }

    fn blob(&mut self, path: &Path) -> Result<Blob> {
        self.watch(path)?;
        let metadata = self.note_time(path)?;
        self.bytes += metadata.len();
        if self.bytes > SIZE_LIMIT {
            return Err(self.too_big(path, &format!("{} MiB", SIZE_LIMIT / MIB)));
        }
        let bytes = text::read_bytes(path, SIZE_LIMIT)?;
        let bytes = self.without_marker(path, &bytes).map_or(bytes, String::into_bytes);
        Ok(Blob { bytes: bytes.into(), executable: platform::is_executable(&metadata) })
    }

    pub fn note_time(&mut self, path: &Path) -> Result<std::fs::Metadata> {
        let metadata = fs_err::metadata(path).map_err(|error| unreadable(path, error))?;
        let time = FileTime::from_last_modification_time(&metadata);
        let time = Timestamp::new(time.unix_seconds(), time.nanoseconds() as i32);
        // No run could come after a time that was set in the future. The time of setting it counts.
        let changed = Timestamp::from_nanosecond(platform::changed_at(&metadata).into());
        let time = [time, changed].into_iter().flatten().min();
        self.modified.insert(self.root.relative(path), time.unwrap_or_default());
        Ok(metadata)
    }

    fn without_marker(&self, path: &Path, bytes: &[u8]) -> Option<String> {
        let text = str::from_utf8(bytes).ok().filter(|text| marker::may_be_in(text))?;
        let name = path.file_name()?.to_str()?;
        let subject = if name.eq_ignore_ascii_case(SKILL_FILE) { path.parent()? } else { path };
        marker::remove(text, &marker::line(&self.root.key(subject), name, self.root.is_personal()))
    }

    fn too_big(&self, path: &Path, limit: &str) -> Error {
        let shown = self.root.relative(path);
        Error::new(format!("at `{shown}`, a subject with its fixtures passes the limit of {limit}"))
            .hint("move large data out of it, or have the scenario's `setup` make it")
    }
}

struct Walk {
    leave: Leave,
    tracked: bool,
    files: Files,
    /// The real folders that lead here, so that a cycle of links ends.
    above: Vec<PathBuf>,
    /// How many of them were reached by a link.
    links: usize,
    /// How often each real folder was entered by a link behind another link.
    detours: BTreeMap<PathBuf, usize>,
}

impl Walk {
    /// Folders that link to each other have more routes between them than could ever be walked.
    fn may_follow(&mut self, target: &PathBuf) -> bool {
        if self.links == 0 || self.above.contains(target) {
            return true;
        }
        let taken = self.detours.entry(target.clone()).or_default();
        *taken += 1;
        *taken <= MOST_DETOURS
    }
}

fn join(folder: &str, name: &str) -> String {
    if matches!(folder, "" | ".") { name.to_owned() } else { format!("{folder}/{name}") }
}
