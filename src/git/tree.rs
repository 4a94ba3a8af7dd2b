//! The files that git holds, in a commit or in the index, and those that a checkout leaves out.

use std::collections::BTreeMap;

use super::history::pathspecs;
use super::{Git, IndexFile, Paths, split};
use crate::error::{Error, Result};
use crate::text;

const SUBMODULE_MODE: &str = "160000";

/// By path.
pub type Tree = BTreeMap<String, Object>;

#[derive(Debug, Clone)]
pub struct Object {
    pub id: String,
    pub executable: bool,
    pub link: bool,
    /// The submodule that holds it.
    submodule: Option<String>,
}

impl Object {
    /// `None` for a link, a submodule or nothing at all.
    pub(super) fn file(mode: &str, id: &str) -> Option<Self> {
        let (id, executable) = (id.to_owned(), mode == "100755");
        mode.starts_with("100").then_some(Self { id, executable, link: false, submodule: None })
    }

    /// A file of the repository's own.
    pub fn is_plain(&self) -> bool {
        !self.link && self.submodule.is_none()
    }
}

#[derive(Debug, Default)]
pub struct Listing {
    /// With those of the submodules that could be read.
    pub files: Tree,
    /// The submodules that are not checked out, each with its commit.
    pub absent: BTreeMap<String, String>,
    /// The submodules that are checked out, and could not be read at their commit.
    pub gaps: BTreeMap<String, Error>,
}

/// Where the working tree may not be what the index says.
#[derive(Debug, Default)]
pub struct Checkout {
    pub absent_submodules: Vec<String>,
    /// The files that a sparse checkout leaves out.
    pub absent_files: Vec<String>,
    /// The files that are there, and whose edits git has been told to overlook.
    pub overlooked: Paths,
}

impl Git {
    /// The files of `commit`, or with `None` those that are staged.
    pub fn listing(&self, commit: Option<&str>) -> Result<Listing> {
        let mut listing = Listing::default();
        self.list_into(&mut listing, commit, None)?;
        Ok(listing)
    }

    fn list_into(&self, all: &mut Listing, commit: Option<&str>, at: Option<&str>) -> Result<()> {
        let (entries, id_column) = match commit {
            Some(commit) => (self.inside(at).output(&["ls-tree", "-rz", commit], None)?, 2),
            None => (self.output(&["ls-files", "-sz"], None)?, 1),
        };
        for entry in split(&entries) {
            let (columns, path) = row(&entry, at)?;
            let (mode, id) = (columns[0], columns[id_column].to_owned());
            if mode != SUBMODULE_MODE {
                let (executable, link) = (mode == "100755", mode == "120000");
                let submodule = at.map(str::to_owned);
                all.files.insert(path, Object { id, executable, link, submodule });
            } else if !self.is_checked_out(&path) {
                all.absent.insert(path, id);
            } else if let Err(error) = self.list_into(all, Some(&id), Some(&path)) {
                let fetch = format!("git -C {} fetch origin {id}", text::shell_word(&path));
                let message = format!("the submodule {path} cannot be read: {}", error.message);
                all.gaps.insert(path, Error::outage(message).hint(format!("run `{fetch}`")));
            }
        }
        Ok(())
    }

    /// The plain files of `commit`, at least those `within` these paths.
    pub fn files_at(&self, commit: &str, within: &[String]) -> Result<Tree> {
        self.plain_files(&["ls-tree", "-rz", commit], 2, within)
    }

    /// The files of the index that git finds unchanged in the working tree.
    pub fn clean_files(&self, within: &[String]) -> Result<Tree> {
        let mut files = self.plain_files(&["ls-files", "-sz"], 1, within)?;
        let changed = self.paths(&["diff-files", "-z", "--relative", "--name-only"], within)?;
        files.retain(|path, _| !changed.0.contains(path));
        Ok(files)
    }

    /// Those of `files` whose lines git changes as it stores them.
    pub fn filtered(&self, files: &[String]) -> Result<Vec<String>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let args = ["check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding"];
        let fields = Vec::from_iter(split(&self.output(&args, Some(files.join("\0")))?));
        let is_set = |row: &&[String]| !["unspecified", "unset"].contains(&row[2].as_str());
        Ok(fields.chunks_exact(3).filter(is_set).map(|row| row[0].clone()).collect())
    }

    fn plain_files(&self, args: &[&str], id_column: usize, within: &[String]) -> Result<Tree> {
        let args: Vec<_> = args.iter().copied().chain(["--"]).chain(pathspecs(within)).collect();
        let mut files = Tree::new();
        for entry in split(&self.output(&args, None)?) {
            let (columns, path) = row(&entry, None)?;
            files.extend(Object::file(columns[0], columns[id_column]).map(|file| (path, file)));
        }
        Ok(files)
    }

    pub fn checkout(&self) -> Result<Checkout> {
        let mut checkout = Checkout::default();
        self.check_into(&mut checkout, None)?;
        Ok(checkout)
    }

    fn check_into(&self, checkout: &mut Checkout, at: Option<&str>) -> Result<()> {
        for entry in split(&self.inside(at).output(&["ls-files", "-vsz"], None)?) {
            let (columns, path) = row(&entry, at)?;
            match columns[..] {
                [_, SUBMODULE_MODE, ..] if self.is_checked_out(&path) => {
                    self.check_into(checkout, Some(&path))?;
                }
                [_, SUBMODULE_MODE, ..] => checkout.absent_submodules.push(path),
                ["S" | "s", ..] if !self.dir.join(&path).exists() => {
                    checkout.absent_files.push(path)
                }
                ["S" | "s" | "h", ..] => drop(checkout.overlooked.0.insert(path)),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn contents(&self, objects: &[&Object]) -> Result<Vec<Vec<u8>>> {
        let mut contents = Vec::new();
        for run in objects.chunk_by(|a, b| a.submodule == b.submodule) {
            contents.extend(self.inside(run[0].submodule.as_deref()).blobs(run)?);
        }
        Ok(contents)
    }

    /// This runs the file's filter.
    pub fn as_checked_out(&self, commit: &str, file: &str) -> Result<Vec<u8>> {
        self.output(&["cat-file", "--filters", &format!("{commit}:./{file}")], None)
    }

    /// Whether `git add` would store the working tree's file at `path` as this very object. A
    /// filter, such as that of LFS, makes their bytes differ. This runs the filter.
    pub fn would_store(&self, path: &str, object: &Object) -> Result<bool> {
        let file = self.dir.join(path);
        let git = self.inside(object.submodule.as_deref());
        Ok(git.line(&["hash-object", "--", &file.to_string_lossy()])? == object.id)
    }

    fn blobs(&self, objects: &[&Object]) -> Result<Vec<Vec<u8>>> {
        let ids: String = objects.iter().map(|object| format!("{}\n", object.id)).collect();
        let batch = self.output(&["cat-file", "--batch=%(objectsize)"], Some(ids))?;
        let mut rest = batch.as_slice();
        let mut next = || {
            let (header, body) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
            let size: usize = str::from_utf8(header).ok()?.trim().parse().ok()?;
            rest = body.get(size + 1..)?;
            Some(body[..size].to_vec())
        };
        let contents: Option<_> = objects.iter().map(|_| next()).collect();
        contents.ok_or_else(|| Error::outage("git lacks a file's content").hint("run `git fetch`"))
    }

    fn is_checked_out(&self, submodule: &str) -> bool {
        self.dir.join(submodule).join(".git").exists()
    }

    /// A submodule's repository, or with `None` this one.
    fn inside(&self, submodule: Option<&str>) -> Self {
        let Some(dir) = submodule.map(|path| self.dir.join(path)) else { return self.clone() };
        Self { git_dir: dir.join(".git"), dir, index: IndexFile::Own }
    }
}

/// The columns of a listing's entry, which are three or more, and its path from our folder.
fn row<'a>(entry: &'a str, submodule: Option<&str>) -> Result<(Vec<&'a str>, String)> {
    let (columns, path) = entry.split_once('\t').unwrap_or_default();
    let columns: Vec<_> = columns.split(' ').collect();
    if columns.len() < 3 {
        let message = format!("git listed `{}`, which is no file", text::brief(entry, 200));
        return Err(Error::outage(message).hint("see that `git` on the PATH is the real one"));
    }
    Ok((columns, submodule.map_or_else(|| path.to_owned(), |folder| format!("{folder}/{path}"))))
}
