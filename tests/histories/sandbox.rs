//! The folders that a history is played in, and the processes that run there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::project::{BINARY, EXAM, Project, Run};
use crate::tree::{FOLDER, SKILLS};

pub const TEAMMATE: &str = "teammate@example.invalid";
/// A file that belongs to no skill.
pub const NOTES: &str = "NOTES.md";

const SETTINGS: &str = r#"[agent]
use = "command"
command = ["sh", "-c", "echo hello"]

[run]
sandbox = "off"
"#;
const GIT_CONFIG: &str =
    "[core]\neditor = true\nfsync = none\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    NoGit,
    Git,
    Reftable,
}

/// What histories start from, made once and copied.
pub struct Templates(tempfile::TempDir);

pub struct Sandbox {
    project: Project,
    pub storage: Storage,
}

impl Templates {
    pub fn new() -> Self {
        let templates = Self(tempfile::tempdir().unwrap());
        let projects = [
            (Storage::NoGit, Some(skills())),
            (Storage::Git, Some(repository("").expect("git makes a repository"))),
            (Storage::Reftable, repository("--ref-format=reftable")),
        ];
        for (storage, project) in projects {
            project.iter().for_each(|it| copy_folders(&it.outside, &templates.path(storage)));
        }
        templates
    }

    fn path(&self, storage: Storage) -> PathBuf {
        self.0.path().join(format!("{storage:?}"))
    }

    pub fn copy(&self, storage: Storage) -> Sandbox {
        // An old git has no reftable.
        let storage = if self.path(storage).exists() { storage } else { Storage::Git };
        let project = Project::empty();
        copy_folders(&self.path(storage), &project.outside);
        let binary = std::env::var_os("SKILLEXAM_BINARY").map_or(BINARY.into(), PathBuf::from);
        let link = project.outside.join("bin/skillexam");
        fs::remove_file(&link).unwrap();
        std::os::unix::fs::symlink(binary.canonicalize().expect("the binary exists"), link)
            .unwrap();
        if storage != Storage::NoGit {
            configure_git(&project);
            project.sh("git update-index --refresh").exits(0);
        }
        Sandbox { project, storage }
    }
}

fn copy_folders(from: &Path, to: &Path) {
    let folders = ["project", "origin.git", "teammate"].map(|name| from.join(name));
    for entry in folders.iter().flat_map(walkdir::WalkDir::new).flatten() {
        let copy = to.join(entry.path().strip_prefix(from).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy).unwrap();
        } else {
            fs::copy(entry.path(), copy).unwrap();
        }
    }
}

fn skills() -> Project {
    let project = Project::empty();
    project.write("skillexam.toml", SETTINGS).write(NOTES, "# Notes\n");
    for name in SKILLS {
        let section = |title: &str| {
            let rules = (1..=4).map(|number| format!("- {title} rule {number} of {name}.\n"));
            format!("# {title} of {name}\n\n{}", String::from_iter(rules))
        };
        let frontmatter = format!("---\nname: {name}\ndescription: Helps to {name}.\n---\n");
        let text = format!("{frontmatter}{}\n{}", section("Setup"), section("Usage"));
        project
            .write(&format!("{FOLDER}/{name}/SKILL.md"), text)
            .write(&format!("{FOLDER}/{name}/reference.md"), section("Reference"))
            .write(&format!("{FOLDER}/{name}/exam.toml"), EXAM.replace("greets", name));
    }
    project
}

/// A clone with two commits, an origin where the teammate has a branch and is ahead on main, and
/// the teammate's clone.
fn repository(format: &str) -> Option<Project> {
    let project = skills();
    configure_git(&project);
    if project.sh(&format!("git init -q --template= {format}")).code != Some(0) {
        return None;
    }
    // Receipts that are ignored stay in their worktree, and never get in git's way.
    project.write(".git/info/exclude", "/receipts/\n/.claude/worktrees/\n");
    let script = format!(
        "set -e
        git add -A; git commit -qm first
        echo 'An early line.' >> {FOLDER}/greet/SKILL.md; git commit -qam second
        git init -q --bare --template= ../origin.git
        git remote add origin shared:; git push -qu origin main
        git clone -q --template= shared: ../teammate; cd ../teammate
        git config user.name teammate; git config user.email {TEAMMATE}
        echo 'An early line by teammate.' >> {FOLDER}/deploy/SKILL.md
        echo 'An early note by teammate.' >> {NOTES}
        git commit -qam topic; git push -q origin HEAD:refs/heads/topic
        git -C ../project fetch -q
        git checkout -q HEAD~1; sed 's/Usage rule 2/Usage rule two/' {FOLDER}/greet/SKILL.md > new
        mv new {FOLDER}/greet/SKILL.md; git commit -qam third; git push -q origin HEAD:main"
    );
    project.sh(&script).exits(0);
    Some(project)
}

/// The origin is named `shared:`, so that each copy of a template finds its own.
fn configure_git(project: &Project) {
    let (path, origin) = (project.home.join(".gitconfig"), project.outside.join("origin.git"));
    let alias = format!("[url \"{}\"]\ninsteadOf = shared:\n", origin.display());
    fs::write(&path, fs::read_to_string(&path).unwrap() + GIT_CONFIG + &alias).unwrap();
}

impl Sandbox {
    /// Holds `project`, `teammate` and some of the worktrees.
    pub fn top(&self) -> &Path {
        &self.project.outside
    }

    pub fn command(&self, program: &str, dir: &Path) -> Command {
        let mut command =
            self.project.command(self.top().join("bin").join(program).to_str().unwrap());
        command.current_dir(dir);
        command
    }

    /// What git printed, if it succeeded.
    pub fn git(&self, dir: &Path, args: &[&str]) -> Option<String> {
        let run = Run::of(self.command("git", dir).args(args));
        (run.code == Some(0)).then_some(run.stdout)
    }

    /// Calls a hook as Claude Code would.
    pub fn hook(&self, session: &str, cwd: &Path, event: &str, mut payload: Value) -> Run {
        (payload["session_id"], payload["cwd"]) = (json!(session), json!(cwd));
        let mut command = self.command("skillexam", cwd);
        command.args(["hook", "claude-code", event]);
        Run::with_input(&mut command, payload.to_string().as_bytes())
    }
}
