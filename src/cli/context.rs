//! What every command starts from.

use std::path::Path;

use etcetera::BaseStrategy;

use super::Global;
use super::ui::Ui;
use crate::error::{Error, Result};
use crate::model::record::Signature;
use crate::process::Env;
use crate::project::Project;
use crate::report::advice::Commands;
use crate::root::{self, Root};
use crate::store::ledger::Ledger;
use crate::{git, host, runner};

const REASON_LIMIT: usize = 2000;

pub struct Context {
    pub env: Env,
    pub ui: Ui,
    global: Global,
}

pub fn environment() -> Env {
    let folders = etcetera::choose_base_strategy().ok();
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    Env {
        variables: variables.collect(),
        cwd: std::env::current_dir().unwrap_or_default(),
        home: folders.as_ref().map(|folders| folders.home_dir().to_owned()),
        config_dir: folders.as_ref().map(BaseStrategy::config_dir),
        state_dir: folders.as_ref().and_then(BaseStrategy::state_dir),
        exe: std::env::current_exe().unwrap_or_else(|_| "skillexam".into()),
        personal: Default::default(),
    }
}

impl Context {
    pub fn new(global: Global) -> Self {
        Self { env: environment(), ui: Ui::new(global.json), global }
    }

    pub fn root(&self) -> Result<Root> {
        if self.global.user {
            return self
                .env
                .personal_root()
                .ok_or_else(|| Error::new("there is no home folder").hint("set HOME"));
        }
        let start = self.env.cwd.join(self.global.root.as_deref().unwrap_or(".".as_ref()));
        if !start.is_dir() {
            return Err(Error::new(format!("there is no folder {}", start.display())));
        }
        Ok(self.root_at(&root::real(&start)))
    }

    /// The nearest settings file above `dir`, else the top of its repository, else `dir` itself.
    pub fn root_at(&self, dir: &Path) -> Root {
        let found = Root::above(dir, self.env.personal_root().as_ref());
        found.unwrap_or_else(|| Root::project(git::top_level(dir).unwrap_or(dir)))
    }

    pub fn project(&self) -> Result<Project> {
        Project::open(self.root()?)
    }

    /// The project that `path` lies in, and the path from its root. A folder that no settings
    /// file would have searched is searched all the same.
    pub fn project_around(&self, path: Option<&Path>) -> Result<(Project, String)> {
        let Some(written) = path else { return Ok((self.project()?, ".".to_owned())) };
        let path = root::tidy(&self.env.cwd.join(written));
        if !path.exists() {
            return Err(Error::new(format!("there is nothing at {}", written.display()))
                .hint("give a file or a folder; `skillexam list --all` shows the subjects"));
        }
        let (here, real) = (self.root()?, root::real(&path));
        let dir = if real.is_dir() { &real } else { real.parent().unwrap_or(&real) };
        let is_ours = path.starts_with(&here.base)
            && (here.is_personal() || Root::above(dir, None).is_none_or(|found| found == here));
        let mut project = Project::open(if is_ours { here } else { self.root_at(dir) })?;
        let within = project.root.key(&path);
        project.search_also(&within)?;
        Ok((project, within))
    }

    pub fn commands(&self, root: &Root) -> Commands {
        Commands::new(&self.env, root, &self.env.cwd)
    }

    /// The project's records, with a warning for each file among them that is ignored.
    pub fn ledger(&self, project: &Project) -> Ledger {
        let ledger = project.ledger();
        for (file, why) in &ledger.rejected {
            self.ui.warn(format!("{} is ignored: {why}", project.root.relative(file)));
        }
        ledger
    }

    /// Who is giving this reason, and whether from an agent's shell.
    pub fn signature(&self, project: &Project, reason: &str) -> Result<Signature> {
        if reason.chars().count() > REASON_LIMIT {
            return Err(Error::new(format!("a reason has at most {REASON_LIMIT} characters")));
        }
        let login =
            || self.env.get("USER").or(self.env.get("LOGNAME")).unwrap_or("unknown").to_owned();
        // Records are committed, so they must not carry a secret or this machine's paths.
        let mut reason = runner::redactor(&project.config, &self.env).text(reason.trim());
        for (dir, name) in [(Some(&project.root.dir), "."), (self.env.home.as_ref(), "~")] {
            if let Some(dir) = dir.filter(|dir| dir.parent().is_some()) {
                reason = reason.replace(&*dir.to_string_lossy(), name);
            }
        }
        Ok(Signature {
            by: project.git().ok().flatten().and_then(git::Git::user).unwrap_or_else(login),
            reason,
            agent_shell: self.agent_shell().map(str::to_owned),
        })
    }

    fn agent_shell(&self) -> Option<&'static str> {
        let examined = self.env.get(crate::process::CHILD_MARK).map(|_| "an exam");
        host::calling(&self.env).map(|host| host.name).or(examined)
    }

    /// Some decisions are a person's alone.
    pub fn require_person(&self, command: &str) -> bool {
        let shell = self.agent_shell();
        if let Some(host) = shell {
            self.ui.fail(
                &Error::new(format!(
                    "only a person may run this, and this is an agent's shell ({host})"
                ))
                .hint(format!("ask the user to run `{command}` in a terminal of their own")),
            );
        }
        shell.is_none()
    }
}

/// For `--reason`.
pub fn reason(text: &str) -> Result<String, &'static str> {
    // The dots are what our own messages print in its place.
    match text.trim_matches(|c: char| c.is_whitespace() || c == '.' || c == '…') {
        "" => Err("say why, in a few words"),
        _ => Ok(text.trim().to_owned()),
    }
}
