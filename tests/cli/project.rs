//! A scratch project with a home folder of its own, and the binary run inside it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_skillexam");
pub const SKILL: &str = ".claude/skills/greet";
pub const SKILL_FILE: &str = ".claude/skills/greet/SKILL.md";
pub const EXAM_FILE: &str = ".claude/skills/greet/exam.toml";

/// A `command` agent that replies with the skill's own text. So a skill passes [`EXAM`] while it
/// says "hello".
pub const PARROT: &str = r#"cat "$SKILLEXAM_SUBJECT/SKILL.md""#;
pub const SETTINGS: &str =
    "[agent]\nuse = \"command\"\ncommand = [\"./agent.sh\"]\n\n[run]\nsandbox = \"off\"\n";
pub const EXAM: &str = r#"[[scenario]]
id = "greets"
prompt = "Greet Ada."
criteria = [{ id = "hello", reply = { contains = "hello" } }]
"#;

/// The only programs on the PATH, so that no agent CLI of this machine's is ever found.
const TOOLS: &[&str] = &[
    "sh", "bash", "env", "git", "cat", "cp", "mv", "rm", "mkdir", "ln", "ls", "sed", "grep",
    "sleep", "touch", "true", "false", "test", "echo", "printf", "wc", "head", "tail", "tr", "yes",
    "find", "sort", "dirname", "chmod", "setsid", "basename", "uname",
];

pub struct Project {
    _folder: tempfile::TempDir,
    /// Holds the project, the home folder and the PATH's one folder.
    pub outside: PathBuf,
    pub dir: PathBuf,
    pub home: PathBuf,
    env: RefCell<BTreeMap<String, String>>,
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// One session of Claude Code, as its hooks see it.
pub struct Session<'a> {
    project: &'a Project,
    pub id: String,
    pub cwd: PathBuf,
}

impl Project {
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let outside = folder.path().canonicalize().unwrap();
        let [dir, home, bin] = ["project", "home", "bin"].map(|name| outside.join(name));
        [&dir, &home, &bin].iter().for_each(|dir| fs::create_dir(dir).unwrap());
        let env = [
            ("HOME", home.to_str().unwrap()),
            ("PATH", bin.to_str().unwrap()),
            ("USER", "tester"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ];
        let env = RefCell::new(env.map(|(name, value)| (name.to_owned(), value.to_owned())).into());
        let project = Self { _folder: folder, outside, dir, home, env };
        std::os::unix::fs::symlink(BINARY, bin.join("skillexam")).unwrap();
        TOOLS.iter().for_each(|tool| drop(project.allow_tool(tool)));
        let git =
            "[user]\nname = tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n";
        fs::write(project.home.join(".gitconfig"), git).unwrap();
        project
    }

    /// One skill with [`EXAM`], and the [`PARROT`] agent. It is not a git repository.
    pub fn with_skill() -> Self {
        let project = Self::empty();
        project.write("skillexam.toml", SETTINGS).agent(PARROT).skill("greet", "Say hello.");
        project
    }

    /// [`Self::with_skill`], committed.
    pub fn in_git() -> Self {
        let project = Self::with_skill();
        project.sh("git init -q").exits(0);
        project.commit();
        project
    }

    /// Puts one of this machine's programs on the PATH, if it has it.
    pub fn allow_tool(&self, name: &str) -> Option<PathBuf> {
        let found = which::which(name).ok()?;
        std::os::unix::fs::symlink(&found, self.outside.join("bin").join(name)).unwrap();
        Some(found)
    }

    pub fn set_env(&self, name: &str, value: &str) -> &Self {
        self.env.borrow_mut().insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.dir.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    pub fn append(&self, path: &str, text: &str) -> &Self {
        self.write(path, self.read(path) + text)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Written by a child, since a file that this process holds open cannot be run by another test's.
    pub fn script(&self, path: &str, body: &str) -> &Self {
        self.write(&format!("{path}.new"), format!("#!/bin/sh\n{body}\n"));
        self.sh(&format!("cat '{path}.new' > '{path}' && rm '{path}.new'")).exits(0);
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub fn agent(&self, body: &str) -> &Self {
        self.script("agent.sh", body)
    }

    /// A skill under `.claude/skills`, with [`EXAM`].
    pub fn skill(&self, name: &str, body: &str) -> &Self {
        let text = format!("---\nname: {name}\ndescription: Greets people.\n---\n{body}\n");
        self.write(&format!(".claude/skills/{name}/SKILL.md"), text)
            .write(&format!(".claude/skills/{name}/exam.toml"), EXAM)
    }

    pub fn commit(&self) -> &Self {
        self.sh("git add -A && git commit -q --allow-empty -m change").exits(0);
        self
    }

    /// With an empty environment, apart from what this project has set.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env_clear().envs(&*self.env.borrow()).stdin(Stdio::null());
        command
    }

    pub fn skillexam(&self, args: &[&str]) -> Run {
        Run::of(self.command(BINARY).args(args))
    }

    pub fn sh(&self, line: &str) -> Run {
        Run::of(self.command("/bin/sh").args(["-c", line]))
    }

    pub fn state_of(&self, subject: &str) -> String {
        let status = self.skillexam(&["status", "--json"]).json();
        let found =
            status["subjects"].as_array().unwrap().iter().find(|entry| entry["path"] == subject);
        found.unwrap_or_else(|| panic!("no {subject} in {status:#}"))["state"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// Every file under a folder of the project, sorted.
    pub fn files_in(&self, folder: &str) -> Vec<PathBuf> {
        let entries =
            walkdir::WalkDir::new(self.path(folder)).sort_by_file_name().into_iter().flatten();
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(walkdir::DirEntry::into_path)
            .collect()
    }

    /// Every record, sorted.
    pub fn records(&self) -> Vec<PathBuf> {
        self.files_in("receipts").into_iter().filter(|it| !it.ends_with(".gitattributes")).collect()
    }

    /// A session whose first turn has started.
    pub fn session(&self, id: &str) -> Session<'_> {
        self.session_in(id, &self.dir)
    }

    /// A session in the middle of whatever it was doing.
    pub fn resume(&self, id: &str) -> Session<'_> {
        Session { project: self, id: id.to_owned(), cwd: self.dir.clone() }
    }

    pub fn session_in(&self, id: &str, cwd: &Path) -> Session<'_> {
        let session = Session { project: self, id: id.to_owned(), cwd: cwd.to_owned() };
        session.start_turn();
        session
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Self::from(command.output().unwrap())
    }

    pub fn with_input(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        Self::from(child.wait_with_output().unwrap())
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.all());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "no {text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "{text:?} is in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in:\n{}", self.all()))
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Session<'_> {
    /// The hook's reply, or null where it printed nothing.
    #[track_caller]
    pub fn hook(&self, event: &str, mut payload: Value) -> Value {
        (payload["session_id"], payload["cwd"]) = (json!(self.id), json!(self.cwd));
        let mut command = self.project.command(BINARY);
        command.args(["hook", "claude-code", event]).current_dir(&self.cwd);
        let run = Run::with_input(&mut command, payload.to_string().as_bytes()).exits(0);
        if run.stdout.is_empty() { Value::Null } else { run.json() }
    }

    pub fn start_turn(&self) -> Value {
        self.hook("turn-start", json!({ "hook_event_name": "UserPromptSubmit" }))
    }

    /// Writes a file as the Write tool would. Returns the reminder, if there is one.
    pub fn write(&self, path: &str, content: &str) -> Option<String> {
        self.project.write(path, content);
        let input = json!({ "file_path": self.project.path(path) });
        let payload =
            json!({ "hook_event_name": "PostToolUse", "tool_name": "Write", "tool_input": input });
        self.hook("after-tool", payload)["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .map(str::to_owned)
    }

    pub fn append(&self, path: &str, text: &str) -> Option<String> {
        self.write(path, &(self.project.read(path) + text))
    }

    /// Runs a line as the Bash tool would, and then the hook that follows it.
    pub fn shell(&self, line: &str) -> Run {
        let mut command = self.project.command("/bin/sh");
        command
            .args(["-c", line])
            .current_dir(&self.cwd)
            .env("CLAUDECODE", "1")
            .env("CLAUDE_CODE_SESSION_ID", &self.id);
        let run = Run::of(&mut command);
        let event = if run.code == Some(0) { "PostToolUse" } else { "PostToolUseFailure" };
        self.hook("after-tool", json!({ "hook_event_name": event, "tool_name": "Bash", "tool_input": { "command": line } }));
        run
    }

    pub fn stop(&self) -> Value {
        self.hook("stop", json!({ "hook_event_name": "Stop" }))
    }

    /// Returns the reason.
    #[track_caller]
    pub fn is_refused(&self) -> String {
        let reply = self.stop();
        assert_eq!(reply["decision"], "block", "{reply:#}");
        reply["reason"].as_str().unwrap().to_owned()
    }

    /// Returns what the user is told.
    #[track_caller]
    pub fn may_stop(&self) -> String {
        let reply = self.stop();
        assert!(reply["decision"].is_null(), "{reply:#}");
        reply["systemMessage"].as_str().unwrap_or_default().to_owned()
    }
}

/// The command that a refusal or a reminder says to run.
pub fn printed_command(message: &str) -> &str {
    let command = message.lines().map(str::trim).find(|line| line.starts_with("skillexam run"));
    command.unwrap_or_else(|| panic!("no command in:\n{message}"))
}
