//! The subject's own hooks, each wrapped in our sandbox, since Claude Code runs hooks outside its
//! own.
//!
//! No other hook may run, whoever writes one and wherever. So Claude Code is told to take hooks
//! from plugins alone, and those of a subject outside a plugin move into one that is made for them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::{HOST, shell};
use crate::agent::plugin_copy::{PluginCopy, write_json};
use crate::agent::{PreparedTrial, Staged};
use crate::error::Result;
use crate::formats::frontmatter::{self, Frontmatter};
use crate::formats::settings;
use crate::process::sandbox::Access;
use crate::process::{self, Deadline, Job};
use crate::subject::Kind;
use crate::subject::plugin::{MANIFESTS, ROOT_VARIABLE};
use crate::text::{self, MIB, shell_word};

/// With no marketplace, no plugin loads but those that we name.
pub const ONLY_FROM_PLUGINS: &str = r#"--managed-settings={"strictPluginOnlyCustomization":["hooks"],"strictKnownMarketplaces":[]}"#;
const HOOK_FILE: &str = "hooks/hooks.json";
/// In the workspace. Through these, a hook could have Claude Code run a program outside the sandbox.
const READ_ONLY: &[&str] = &[".claude", ".git/config", ".git/hooks"];

/// Whether this Claude Code obeys [`ONLY_FROM_PLUGINS`]. An old one does not, and an administrator's
/// settings replace ours. It is tried with two hooks of our own, and asks no model.
pub async fn can_be_kept_apart(trial: &PreparedTrial<'_>) -> Result<bool> {
    let folder = tempfile::tempdir_in(trial.scratch)?;
    let [plugin, wanted, unwanted] = ["plugin", "yes", "no"].map(|name| folder.path().join(name));
    let touching = |file: &Path| {
        let hook = json!({ "type": "command", "command": "touch", "args": [file] });
        json!({ "hooks": { "SessionStart": [{ "hooks": [hook] }] } })
    };
    write_json(&plugin.join(HOOK_FILE), &touching(&wanted))?;
    let argv = vec![
        HOST.program.to_owned(),
        "--init-only".to_owned(),
        "--setting-sources=project".to_owned(),
        "--strict-mcp-config".to_owned(),
        ONLY_FROM_PLUGINS.to_owned(),
        format!("--plugin-dir={}", plugin.display()),
        format!("--settings={}", touching(&unwanted)),
    ];
    let job = Job { cwd: folder.path().to_owned(), ..super::job(trial, argv, "") };
    process::run(job, &Deadline::new(Duration::from_mins(1), &trial.deadline.cancel)).await?;
    Ok(wanted.exists() && !unwanted.exists())
}

pub struct Wrapper<'a> {
    trial: &'a PreparedTrial<'a>,
    lacked: &'a mut Vec<String>,
    wrapped: usize,
}

/// When a hook that has left its frontmatter is in force.
struct HookScope {
    /// A line of shell that ends the hook unless it applies. The hook's input is in `$input`.
    guard: Option<String>,
    /// The folder that the root variable stands for.
    folder: PathBuf,
}

impl<'a> Wrapper<'a> {
    pub fn new(trial: &'a PreparedTrial<'a>, lacked: &'a mut Vec<String>) -> Result<Self> {
        fs_err::create_dir_all(trial.workspace.join(READ_ONLY[0]))?;
        Ok(Self { trial, lacked, wrapped: 0 })
    }

    /// Wraps every hook in the plugin: its own, and those in its parts' frontmatter.
    pub fn wrap_plugin(&mut self, plugin: &mut PluginCopy) -> Result<()> {
        let mut sources = match plugin.take("hooks") {
            Some(Value::Array(sources)) => sources,
            other => other.into_iter().collect(),
        };
        let file_of = |source: &Value| Some(crate::root::tidy(&plugin.dir.join(source.as_str()?)));
        if !sources.iter().any(|source| file_of(source) == Some(plugin.dir.join(HOOK_FILE))) {
            sources.insert(0, HOOK_FILE.into());
        }
        let mut events = Map::new();
        for source in sources {
            let source = match file_of(&source) {
                Some(file) if file.starts_with(&plugin.dir) => settings::read(&file)?,
                Some(_) => continue,
                None if source.get("hooks").is_some() => source,
                None => json!({ "hooks": source }),
            };
            if source.get("modules").is_some() {
                self.lacked.push(off("hook modules"));
            }
            self.add(&source["hooks"], None, &mut events);
        }
        write_json(&plugin.dir.join(HOOK_FILE), &json!({ "hooks": events }))?;
        let files = walkdir::WalkDir::new(&plugin.dir).into_iter().flatten();
        let is_markdown =
            |file: &Path| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"));
        let mut pages = files.map(walkdir::DirEntry::into_path).filter(|file| is_markdown(file));
        pages.try_for_each(|page| self.wrap_frontmatter(&page))
    }

    /// Moves the hooks of a subject outside a plugin into one, and returns its folder.
    pub fn carry(&mut self, staged: &Staged) -> Result<PathBuf> {
        let trial = self.trial;
        let mut written = Frontmatter::of(&staged.text).fields.remove("hooks").unwrap_or_default();
        let mut events = Map::new();
        let input_has = |key: &str, name: String| {
            let pair = shell_word(&format!("{}:{}", json!(key), json!(name)));
            format!("case $input in *{pair}*) ;; *) exit 0 ;; esac")
        };
        let guard = if trial.named().is_some() {
            None
        } else if staged.subject.kind == Kind::Subagent {
            rename(&mut written, "Stop", Some("SubagentStop"));
            Some(input_has("agent_type", staged.declared_name()))
        } else {
            let mark = shell_word(&trial.scratch.join("loaded").to_string_lossy());
            let on_load =
                format!("input=$(cat); {}; : >{mark}", input_has("skill", staged.slash_name()));
            let hook = json!({ "type": "command", "command": on_load });
            let on_load = json!({ "PostToolUse": [{ "matcher": "Skill", "hooks": [hook] }] });
            self.add(&on_load, None, &mut events);
            Some(format!("[ -e {mark} ] || exit 0"))
        };
        if staged.subject.kind != Kind::Subagent {
            // A skill loads after the session has started.
            rename(&mut written, "SessionStart", None);
        }
        self.add(
            &written,
            Some(&HookScope { guard, folder: trial.path(&staged.place) }),
            &mut events,
        );
        let dir = trial.path("../hooks");
        write_json(&dir.join(MANIFESTS[0]), &json!({ "name": "hooks-under-test" }))?;
        write_json(&dir.join(HOOK_FILE), &json!({ "hooks": events }))?;
        Ok(dir)
    }

    /// The whole frontmatter is written again, so that Claude Code can find no hook that we did not.
    fn wrap_frontmatter(&mut self, page: &Path) -> Result<()> {
        let text = String::from_utf8_lossy(&text::read_bytes(page, 256 * MIB)?).into_owned();
        let mut fields = Frontmatter::of(&text).fields;
        let mentions = frontmatter::split(&text).is_some_and(|(yaml, _)| yaml.contains("hooks"));
        if !mentions && !fields.contains_key("hooks") {
            return Ok(());
        }
        if let Some(written) = fields.get_mut("hooks") {
            let mut events = Map::new();
            self.add(written, None, &mut events);
            *written = events.into();
        }
        let lines: String =
            fields.iter().map(|(key, it)| format!("{}: {it}\n", json!(key))).collect();
        Ok(fs_err::write(page, format!("---\n{lines}---\n{}", frontmatter::body(&text)))?)
    }

    fn add(&mut self, written: &Value, scope: Option<&HookScope>, events: &mut Map<String, Value>) {
        for (event, groups) in written.as_object().into_iter().flatten() {
            for group in groups.as_array().into_iter().flatten().filter(|it| it.is_object()) {
                let hooks = group["hooks"].as_array().into_iter().flatten();
                let hooks: Vec<_> = hooks.filter_map(|hook| self.wrap(hook, scope)).collect();
                let mut group = group.clone();
                group["hooks"] = hooks.into();
                if let Value::Array(groups) = events.entry(event).or_insert(json!([])) {
                    groups.push(group);
                }
            }
        }
    }

    fn wrap(&mut self, hook: &Value, scope: Option<&HookScope>) -> Option<Value> {
        let is_guarded = scope.is_some_and(|scope| scope.guard.is_some());
        let kind = hook["type"].as_str().unwrap_or("untyped");
        let command = match (kind, hook["command"].as_str()) {
            ("command", Some(command)) if hook["shell"] != "powershell" => command,
            // These start no program, and their tools are contained like the agent's.
            ("prompt" | "agent" | "mcp_tool", _) if !is_guarded => return Some(hook.clone()),
            ("http", _) if self.trial.sandbox.is_none() && !is_guarded => {
                return Some(hook.clone());
            }
            _ => {
                self.lacked.push(off(&format!("`{kind}` hooks")));
                return None;
            }
        };
        let shell = if hook["shell"] == "bash" { "bash" } else { "/bin/sh" };
        let mut argv: Vec<_> = match hook["args"].as_array() {
            Some(args) => {
                [command].into_iter().chain(args.iter().filter_map(Value::as_str)).collect()
            }
            None => vec![shell, "-c", command],
        }
        .into_iter()
        .map(str::to_owned)
        .collect();
        let mut variables = self.trial.tool_variables.clone();
        // Claude Code's own file for this lies in the home folder.
        let script = shell::script_path(self.trial);
        variables.insert(shell::VARIABLE.into(), script.to_string_lossy().into_owned());
        if let Some(scope) = scope {
            let folder = scope.folder.to_string_lossy().into_owned();
            for variable in [ROOT_VARIABLE, "CLAUDE_SKILL_DIR"] {
                argv.iter_mut()
                    .for_each(|it| *it = it.replace(&format!("${{{variable}}}"), &folder));
                variables.insert(variable.into(), folder.clone());
            }
            argv.splice(..0, self.scoped(hook, scope));
        }
        let variables = variables.iter().map(|(name, value)| format!("{name}={value}"));
        argv.splice(..0, ["/usr/bin/env".to_owned()].into_iter().chain(variables));
        let argv = self.contained(argv);
        let mut hook = hook.as_object()?.clone();
        hook.shift_remove("shell");
        hook.extend([("command".into(), json!(argv[0])), ("args".into(), json!(argv[1..]))]);
        Some(hook.into())
    }

    /// What goes before a carried hook, so that it runs only when it would have where it was written.
    fn scoped(&mut self, hook: &Value, scope: &HookScope) -> [String; 4] {
        self.wrapped += 1;
        let mark = self.trial.scratch.join(format!("hook-{}-ran", self.wrapped));
        let once = format!("mkdir {} 2>/dev/null || exit 0", shell_word(&mark.to_string_lossy()));
        let guards = scope.guard.clone().into_iter().chain((hook["once"] == true).then_some(once));
        let guards: String = guards.map(|guard| guard + "; ").collect();
        let script = format!(r#"input=$(cat); {guards}printf '%s\n' "$input" | "$@""#);
        ["/bin/sh", "-c", &script, "sh"].map(String::from)
    }

    fn contained(&self, argv: Vec<String>) -> Vec<String> {
        let PreparedTrial { sandbox, workspace, access, .. } = self.trial;
        let Some(sandbox) = sandbox else { return argv };
        let read_only = READ_ONLY.iter().map(|path| workspace.join(path)).collect();
        sandbox.wrap(argv, workspace, &Access { read_only, ..access.clone() })
    }
}

fn rename(events: &mut Value, from: &str, to: Option<&str>) {
    let Some(events) = events.as_object_mut() else { return };
    if let Some((groups, to)) = events.shift_remove(from).zip(to) {
        events.insert(to.to_owned(), groups);
    }
}

fn off(what: &str) -> String {
    format!("its {what} stay off, since a trial cannot contain them")
}
