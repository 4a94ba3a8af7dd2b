//! Proves that the hooks fire, by running each installed line as its host would.

use std::time::Duration;

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::{Diagnosis, Health, obstacles};
use crate::host::{HOSTS, HookEntry, HookFile, Host, SandboxRule, Trust};
use crate::install::{allow_run, hook_files, hooks, hosts_in_use, notes, text_of};
use crate::process::{self, Deadline, Env, Job, Next};
use crate::report::length_of_time;
use crate::root::Root;
use crate::store::log;
use crate::text;

/// Makes a hook answer [`ALIVE`] and change nothing.
pub const PROBE_MARK: &str = "SKILLEXAM_DOCTOR";
pub const ALIVE: &str = "skillexam: this hook fires";

/// `init` is the command that would install them.
pub async fn check_hooks(root: &Root, env: &Env, init: &str) -> Vec<Diagnosis> {
    let in_use = hosts_in_use(root, env);
    let (mut findings, mut ungated) = (Vec::new(), Vec::new());
    for host in HOSTS {
        let check = HostCheck { root, env, host, init: format!("{init} --host {}", host.name) };
        let mut found = check.findings().await;
        if found.is_empty() {
            found.extend(check.personal_hooks());
        }
        if !found.is_empty() {
            found.extend(obstacles(root, host, env));
        }
        if let Some((_, why)) =
            in_use.iter().find(|(used, _)| used.name == host.name && found.is_empty())
        {
            let detail = format!("{why}, but it has no hooks of ours");
            ungated.push(Diagnosis::warning(host.title, detail, format!("run `{}`", check.init)));
        }
        findings.extend(found);
    }
    if findings.is_empty() {
        return vec![Diagnosis::problem("hooks", "none is installed", format!("run `{init}`"))];
    }
    findings.extend(ungated);
    findings
}

/// One host's hooks in one root.
struct HostCheck<'a> {
    root: &'a Root,
    env: &'a Env,
    host: &'a Host,
    init: String,
}

impl HostCheck<'_> {
    /// Empty where the host has none of our hooks.
    async fn findings(&self) -> Vec<Diagnosis> {
        let (mut findings, mut absent) = (Vec::new(), Vec::new());
        let mut trust = None;
        for file in hook_files(self.root, self.host) {
            let text = text_of(self.root, file);
            if hooks::are_in(&text) {
                findings.push(self.check_file(file, &text).await);
                trust = self.check_trust(file).await;
            } else {
                let detail = "it has no hooks of ours, so some sessions are not gated";
                absent.push(Diagnosis::warning(file.path, detail, format!("run `{}`", self.init)));
            }
        }
        if findings.is_empty() {
            return findings;
        }
        // The host's own answer says more than a note on what must be approved.
        let notes = notes(self.root, self.host, self.env).into_iter();
        let notes =
            notes.filter(|note| trust.is_none() || !self.host.notes.contains(&note.as_str()));
        let notes: Vec<_> = notes
            .map(|note| Diagnosis { health: Health::Note, ..Diagnosis::ok(self.host.title, note) })
            .collect();
        findings.extend(absent.into_iter().chain(trust).chain(self.check_sandbox()).chain(notes));
        findings
    }

    /// Those of `init --user` gate every project.
    fn personal_hooks(&self) -> Option<Diagnosis> {
        let personal = self.env.personal_root()?;
        let has_ours = |file: &&HookFile| hooks::are_in(&text_of(&personal, file));
        let path = self.host.home_files.iter().find(has_ours)?.path;
        Some(Diagnosis::warning(
            self.host.title,
            format!("only your own hooks, in ~/{path}, gate this project"),
            format!(
                "`skillexam doctor --user` fires those; `{}` adds hooks for everyone",
                self.init
            ),
        ))
    }

    async fn check_file(&self, file: &HookFile, text: &str) -> Diagnosis {
        let restore = format!("run `{}`", self.init);
        let is_script = file.script(self.host, self.env).is_some();
        // The file may have come with the repository, so only what we would write is run.
        let changed = || {
            Diagnosis::warning(
                file.path,
                "it is not as `init` writes it, so it was not fired",
                &restore,
            )
        };
        let (mut lines, mut missing) = (Vec::new(), Vec::new());
        for entry in file.entries {
            let expected = hooks::command(self.host, file, entry.event, self.env);
            let installed = if is_script {
                let is_on = file.turns_on(self.host, text).contains(&entry.native);
                Ok(is_on.then(|| (expected.clone(), None)))
            } else {
                hooks::installed(file, text, entry.native)
            };
            match installed {
                Ok(Some((line, matcher))) => {
                    let is_intact = matcher.as_deref() == entry.matcher
                        && is_plain_call(file, &line, &expected);
                    lines.push((entry, is_intact.then_some(line)));
                }
                Ok(None) => missing.push(entry.native),
                Err(error) => {
                    let detail = format!("{} runs no hook from it", self.host.title);
                    return Diagnosis::problem(file.path, detail, error.one_line());
                }
            }
        }
        if !missing.is_empty() {
            return Diagnosis::problem(
                file.path,
                format!("no hook for {}", missing.join(", ")),
                &restore,
            );
        }
        if is_script && hooks::add(file, text, self.host, self.env).ok().as_deref() != Some(text) {
            return changed();
        }
        for (entry, line) in &lines {
            let Some(line) = line else { return changed() };
            if let Err(complaint) = self.fire(entry, line).await {
                let detail = format!("{} does not fire: {complaint}", entry.native);
                return Diagnosis::problem(
                    file.path,
                    detail,
                    format!("put skillexam on the PATH, then {restore}"),
                );
            }
        }
        Diagnosis::ok(
            file.path,
            format!("{} fire; {}", text::count(lines.len(), "hook"), self.last_runs(file)),
        )
    }

    async fn fire(&self, entry: &HookEntry, line: &str) -> Result<(), String> {
        let payload = serde_json::json!({ "session_id": "skillexam-doctor", "cwd": self.root.base.to_string_lossy(), "hook_event_name": entry.native });
        let mut job = self.job(&["/bin/sh", "-c", line], payload.to_string());
        job.env.insert(PROBE_MARK.to_owned(), "1".to_owned());
        job.env.extend(self.env.lasting_path().map(|path| ("PATH".to_owned(), path)));
        match process::run(job, &deadline()).await {
            Ok(output) if output.stdout.contains(ALIVE) => Ok(()),
            Ok(output) => Err(text::brief(&output.stderr, 200)),
            Err(error) => Err(error.to_string()),
        }
    }

    fn last_runs(&self, file: &HookFile) -> String {
        let mut events: Vec<_> = file.entries.iter().map(|entry| entry.event.name()).collect();
        events.dedup();
        let ran = events.into_iter().filter_map(|event| {
            let at = log::hook_last_ran(self.root, self.host.name, event)?;
            Some(format!(
                "{event} {} ago",
                length_of_time(Timestamp::now().duration_since(at).as_secs())
            ))
        });
        match ran.collect::<Vec<_>>().as_slice() {
            [] => "none has run for real yet".to_owned(),
            ran => format!("last ran for real: {}", ran.join(", ")),
        }
    }

    /// Asks the host itself. It changes nothing, and grants nothing.
    async fn check_trust(&self, file: &HookFile) -> Option<Diagnosis> {
        let (title, program) = (self.host.title, self.host.program);
        let inquiry = self.host.trust_inquiry?(&self.root.base);
        self.env.which(program)?;
        let (path, mut trust) = (self.root.path(file.path), Trust::Unknown);
        let job = self.job(&[&[program], inquiry.args].concat(), inquiry.stdin);
        let listener = async |line: &str| match (inquiry.read)(
            &serde_json::from_str(line).unwrap_or_default(),
            &path,
        ) {
            Some(answer) => {
                trust = answer;
                Next::Abort
            }
            None => Next::Listen,
        };
        // A host that does not start leaves the answer unknown.
        let _ = process::converse(job, &deadline(), listener).await;
        let approve = format!(
            "start `{program}` here, trust the project, and approve the skillexam hooks in `/hooks`"
        );
        Some(match trust {
            Trust::Approved => Diagnosis::ok(title, "the hooks are approved"),
            Trust::Unapproved => Diagnosis::problem(
                title,
                "the hooks are not approved, so it skips them in silence",
                approve,
            ),
            Trust::Unread => Diagnosis::problem(
                title,
                "it does not load the hooks: the project is not trusted, or hooks are turned off",
                approve,
            ),
            Trust::Unknown => {
                Diagnosis::warning(title, "it did not say whether the hooks are approved", approve)
            }
        })
    }

    fn check_sandbox(&self) -> Option<Diagnosis> {
        let (root, host, env) = (self.root, self.host, self.env);
        if let Some(file) = allow_run::in_force(root, host, env) {
            return Some(Diagnosis::ok(file, "`skillexam run` may leave the sandbox"));
        }
        let fix = format!(
            "approve `skillexam run` when asked, or run `{} --allow-run`\nThat {}.",
            self.init,
            SandboxRule::ALLOWS
        );
        let detail = "its sandbox stops the agent that an exam starts";
        allow_run::is_needed(root, host, env).then(|| Diagnosis::warning(host.title, detail, fix))
    }

    fn job(&self, argv: &[&str], stdin: String) -> Job {
        let argv = argv.iter().map(|word| (*word).to_owned()).collect();
        Job { argv, cwd: self.root.base.clone(), env: self.env.variables.clone(), stdin }
    }
}

/// Whether `line` is `expected`, apart from where on this machine it finds the program.
fn is_plain_call(file: &HookFile, line: &str, expected: &str) -> bool {
    let arguments = expected.rsplit_once(" hook ").map_or("", |(_, arguments)| arguments);
    let program = shlex::split(line).and_then(|words| words.into_iter().next()).unwrap_or_default();
    line == format!("{} hook {arguments}", text::shell_word(&program))
        && (program == "skillexam" || (!file.shared && program.starts_with('/')))
}

fn deadline() -> Deadline {
    Deadline::new(Duration::from_secs(20), &CancellationToken::new())
}
