//! What git says of commits, their parents and their skills.

use std::collections::BTreeMap;
use std::path::Path;

use crate::sandbox::{Sandbox, TEAMMATE};
use crate::tree::{self, FOLDER, Files, Tree};

pub type Hash = String;

pub struct Commit {
    pub parents: Vec<Hash>,
    pub subject: String,
    pub is_teammates: bool,
    pub tree: Tree,
}

#[derive(Default)]
pub struct Graph {
    /// Every commit seen so far, stashes aside.
    pub commits: BTreeMap<Hash, Commit>,
    /// Local and remote branches, as `main` and `origin/main`.
    pub branches: BTreeMap<String, Hash>,
}

impl Graph {
    /// Returns the worktree's HEAD and the new commits, parents first. `None` as for [`tree::of`].
    pub fn refresh(&mut self, sandbox: &Sandbox, dir: &Path) -> Option<(Hash, Vec<Hash>)> {
        let format = "--format=%H|%P|%D|%ce|%s";
        let args = ["log", "--exclude=refs/stash", "--all", "--topo-order", "--reverse", format];
        let log = sandbox.git(dir, &args).expect("git log works");
        let (mut head, mut new) = (None, Vec::new());
        self.branches.clear();
        for line in log.lines() {
            let [hash, parents, names, email, subject] =
                Vec::from_iter(line.splitn(5, '|')).try_into().unwrap();
            for name in names.split(", ").flat_map(|name| name.split(" -> ")) {
                match name {
                    "HEAD" => head = Some(hash.to_owned()),
                    "" | "origin/HEAD" => {}
                    _ => drop(self.branches.insert(name.to_owned(), hash.to_owned())),
                }
            }
            if !self.commits.contains_key(hash) {
                let commit = Commit {
                    parents: parents.split_whitespace().map(str::to_owned).collect(),
                    subject: subject.to_owned(),
                    is_teammates: email == TEAMMATE,
                    tree: tree::of(files(sandbox, dir, hash))?,
                };
                self.commits.insert(hash.to_owned(), commit);
                new.push(hash.to_owned());
            }
        }
        Some((head.expect("HEAD is a commit"), new))
    }

    /// The commit and all that it descends from, nearest first.
    pub fn ancestors<'a>(&'a self, tip: &'a Hash) -> Vec<&'a Hash> {
        let (mut found, mut next) = (vec![tip], 0);
        while let Some(&hash) = found.get(next) {
            for parent in &self.commits[hash].parents {
                if !found.contains(&parent) {
                    found.push(parent);
                }
            }
            next += 1;
        }
        found
    }

    /// `tip~steps`.
    pub fn back<'a>(&'a self, tip: &'a Hash, steps: usize) -> Option<&'a Hash> {
        (0..steps).try_fold(tip, |hash, _| self.commits[hash].parents.first())
    }
}

/// The skills' files in a commit, or with `--cached` those in the index that have no conflict.
pub fn files(sandbox: &Sandbox, dir: &Path, source: &str) -> Files {
    let lines = sandbox.git(dir, &["grep", "-z", "-e", "", source, "--", FOLDER]);
    let mut files = Files::new();
    for line in lines.iter().flat_map(|lines| lines.lines()) {
        let (place, text) = line.split_once('\0').unwrap();
        let path = place.rsplit(':').next().unwrap();
        files.entry(path.to_owned()).or_default().extend([text, "\n"]);
    }
    files
}

pub fn resolve(sandbox: &Sandbox, dir: &Path, name: &str) -> Option<Hash> {
    sandbox.git(dir, &["rev-parse", "-q", "--verify", name]).map(|hash| hash.trim().to_owned())
}

pub fn unmerged(sandbox: &Sandbox, dir: &Path) -> Vec<String> {
    let entries = sandbox.git(dir, &["ls-files", "--unmerged"]).expect("git ls-files works");
    let mut paths: Vec<_> =
        entries.lines().map(|entry| entry.split_once('\t').unwrap().1.to_owned()).collect();
    paths.dedup();
    paths
}
