//! Runs exams, and tells a listener what happens.

mod arm;
mod caches;
pub mod calibration;
mod dispatch;
mod grading;
mod limits;
mod mcp;
pub mod mock;
mod mutants;
mod plan;
pub mod probe;
pub mod rejudge;
mod results;
mod selection;
mod shard;
mod stage;
mod trial;
mod triggers;
mod user;
mod validity;
mod workspace;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

pub use self::mcp::is_in_agent_args;
pub use self::mutants::{MutantRunner, MutantTrial, ProofOptions};
pub use self::plan::{OtherVersion, PlannedCase, PlannedExam, PlannedSubject, RunPlan};
pub use self::selection::{Selected, Selection};
pub use self::shard::Shard;
pub use self::trial::UngradedTrials;
pub use self::validity::explain;
use crate::agent::{self, Agent};
use crate::config::{Config, SandboxMode};
use crate::error::{Error, Result};
use crate::judge::Judge;
use crate::model::event::{self, Event, RunEnd, RunStart};
use crate::model::transcript::Usage;
use crate::process::Env;
use crate::process::sandbox::Sandbox;
use crate::project::Project;
use crate::redact::{self, Redactor};
use crate::root::{EXAMS, Root};
use crate::store::runs::{self, RunFolder, Running};
use crate::subject::{Snapshot, Subject, Surroundings};

/// Each hidden path is a mount, so in a larger project a trial hides only its own subject's exams.
const MOST_HIDDEN: usize = 100;
const REPORTS_NO_COST: &str = "this agent reports no cost, so --max-cost cannot stop it";

#[derive(Debug)]
pub struct Options {
    /// When the subjects were copied.
    pub started: Timestamp,
    pub max_cost: Option<f64>,
    pub fail_fast: bool,
}

/// What every trial of a run shares.
struct RunContext<'a> {
    project: &'a Project,
    root: &'a Root,
    config: &'a Config,
    env: &'a Env,
    agents: BTreeMap<String, Box<dyn Agent>>,
    judge: Option<Judge>,
    /// The model that plays a scenario's `user`.
    user: Option<Judge>,
    /// By [`Surroundings::key`].
    surroundings: BTreeMap<Option<(bool, &'a str)>, Result<Surroundings>>,
    sandbox: Option<Sandbox>,
    /// What no agent may read.
    hidden: Vec<PathBuf>,
    redactor: Redactor,
    folder: RunFolder,
    cancel: CancellationToken,
}

pub async fn run(
    project: &Project,
    env: &Env,
    plan: &RunPlan,
    options: &Options,
    listener: &mut dyn FnMut(&Event),
) -> Result<RunEnd> {
    let root = &project.root;
    let folder = || RunFolder::create(root, options.started);
    let (run, warnings) = RunContext::open(project, env, plan, folder).await?;
    let subjects: BTreeSet<_> = plan.busy().map(|exam| exam.subject().to_owned()).collect();
    let _running = Running::announce(root, &run.folder.id, &subjects)?;
    runs::update_unfinished(root, |unfinished| unfinished.extend(subjects))?;

    let mut emit = |event: Event| {
        // The receipts are the result. A log that cannot be written must not lose them.
        let _ = run.folder.log(&event);
        listener(&event);
    };
    let mut all_agents: Vec<_> = plan.exams.iter().map(|exam| exam.agent.clone()).collect();
    all_agents.sort();
    all_agents.dedup();
    emit(Event::RunStarted(RunStart {
        schema: event::SCHEMA,
        id: run.folder.id.clone(),
        at: options.started,
        agents: all_agents,
        judge: run.judge.as_ref().map(Judge::title),
        exams: plan.exams.len(),
        scenarios: plan.scenarios(),
        trials: plan.trials(),
        kept: plan.kept_trials(),
        skipped: plan.skips.clone(),
        estimate: Some(plan.work.estimate()),
    }));
    warnings.into_iter().for_each(|message| emit(Event::Warning { message }));
    dispatch::run(&run, plan, options, &mut emit).await
}

/// Why no more may be spent.
pub fn over_budget(usage: Usage, max_cost: Option<f64>) -> Option<String> {
    let (spent, limit) = usage.cost_usd.zip(max_cost)?;
    (spent >= limit).then(|| format!("${spent:.4} was spent, and --max-cost is ${limit}"))
}

fn user_model<'a>(
    agents: impl IntoIterator<Item = &'a String>,
    config: &Config,
    env: &Env,
) -> Result<Judge> {
    let mut config = config.clone();
    config.judge.model = config.judge.user_model.clone().or(config.judge.model);
    Judge::beside(agents, &config, env).map_err(|error| Error {
        message: format!(
            "a scenario's `user` is played by the judge's model, and {}",
            error.message
        ),
        ..error
    })
}

/// Masks the value of every variable that holds a key, whether or not an agent is given it.
pub fn redactor(config: &Config, env: &Env) -> Redactor {
    let env = &agent::claude_code::login::environment(env);
    let named = [&config.agent.api_key_env, &config.judge.api_key_env];
    let is_secret = |name: &String| {
        redact::names_a_secret(name) || named.iter().any(|key| key.as_ref() == Some(name))
    };
    // Such a variable may only say where the key is. A key itself can start with a slash too.
    let is_path = |value: &str| value.starts_with('/') && Path::new(value).exists();
    let secrets = env.variables.iter().filter(|(name, value)| is_secret(name) && !is_path(value));
    Redactor::new(secrets.map(|(name, value)| (name.clone(), value.trim().to_owned())))
}

/// The sandbox, and a warning for each agent that will run without one.
fn sandbox_for(
    agents: &BTreeMap<String, Box<dyn Agent>>,
    mode: SandboxMode,
    env: &Env,
) -> Result<(Option<Sandbox>, Vec<String>)> {
    if mode == SandboxMode::Off || agents.is_empty() {
        return Ok((None, Vec::new()));
    }
    let sandbox = Sandbox::detect(env);
    let cure = if crate::host::confining(env).is_some() {
        "Run it outside this shell's own sandbox, use another agent,"
    } else {
        "Install what is missing, use another agent,"
    };
    let mut warnings = Vec::new();
    for (name, agent) in agents {
        let Err(why) = sandbox.clone().and_then(|sandbox| agent.containment(&sandbox, false))
        else {
            continue;
        };
        let cure = if agent.abilities().can_be_contained { cure } else { "Use another agent," };
        if mode == SandboxMode::Required {
            return Err(Error::outage(format!("the settings require a sandbox, and {why}"))
                .hint(format!(r#"{} or set [run] `sandbox = "auto"`"#, cure.to_lowercase())));
        }
        warnings.push(format!(
            "{name} runs with no sandbox, so its shell can write anywhere: {why}. \
             {cure} or set [run] `sandbox = \"off\"` to accept that."
        ));
    }
    Ok((sandbox.ok(), warnings))
}

fn hidden_from_all(project: &Project) -> Vec<PathBuf> {
    let root = &project.root;
    let mut hidden = vec![root.dir.join(EXAMS), root.receipts(), root.state()];
    hidden.extend(crate::git::top_level(&root.dir).map(|top| top.join(".git")));
    hidden.retain(|path| path.exists());
    if project.inventory.examined().count() <= MOST_HIDDEN {
        hidden.extend(project.inventory.examined().flat_map(|subject| subject.exam_paths(root)));
    }
    hidden
}

impl<'a> RunContext<'a> {
    /// With the warnings to give. All that can be refused is refused here, before any trial starts.
    async fn open(
        project: &'a Project,
        env: &'a Env,
        plan: &'a RunPlan,
        folder: impl FnOnce() -> Result<RunFolder>,
    ) -> Result<(Self, Vec<String>)> {
        let (root, config) = (&project.root, &project.config);
        let names: BTreeSet<_> = plan.busy().map(|exam| &exam.agent).collect();
        let build = |name: &String| Ok((name.clone(), agent::build(name, config, root, env)?));
        let agents = names.into_iter().map(build).collect::<Result<BTreeMap<_, _>>>()?;
        let judge =
            plan.needs_judge().then(|| Judge::beside(agents.keys(), config, env)).transpose()?;
        let (sandbox, mut warnings) = sandbox_for(&agents, config.run.sandbox, env)?;
        warnings.extend(plan.warnings.iter().cloned());
        warnings.extend(triggers::warnings(plan, &agents));
        let user = plan.needs_user().then(|| user_model(agents.keys(), config, env)).transpose()?;
        let judges = judge.iter().chain(&user).map(|judge| &judge.name);
        let billing = probe::billing(agents.keys().chain(judges), env).await;
        warnings.extend(billing.as_ref().map(Error::one_line));
        let mut surroundings = BTreeMap::from([(None, Ok(Surroundings::default()))]);
        for snapshot in plan.busy().map(|exam| &exam.candidate.snapshot) {
            let read = || project.surroundings(snapshot);
            let around = surroundings.entry(Surroundings::key(snapshot)).or_insert_with(read);
            let left_out =
                around.iter().flat_map(|it| &it.warnings).chain(&snapshot.named.warnings);
            for warning in left_out {
                if !warnings.contains(warning) {
                    warnings.push(warning.clone());
                }
            }
            // They are read now, with the copies, so that a receipt tells of what was staged.
            snapshot.cases.iter().for_each(|case| _ = case.demand.todays_siblings());
        }
        let run = Self {
            user,
            surroundings,
            project,
            root,
            config,
            env,
            redactor: redactor(config, env),
            hidden: sandbox.as_ref().map(|_| hidden_from_all(project)).unwrap_or_default(),
            folder: folder()?,
            cancel: CancellationToken::new(),
            agents,
            judge,
            sandbox,
        };
        Ok((run, warnings))
    }

    fn around(&self, snapshot: &'a Snapshot) -> Result<&Surroundings> {
        // An exam with nothing to play had none read.
        let around = self.surroundings.get(&Surroundings::key(snapshot));
        around.unwrap_or(&self.surroundings[&None]).as_ref().map_err(Clone::clone)
    }

    fn hidden_from(&self, subject: &Subject) -> Vec<PathBuf> {
        let all = self.hidden.iter().cloned().chain(subject.exam_paths(self.root));
        let mut hidden: Vec<_> = all.map(|path| crate::root::real(&path)).collect();
        hidden.sort();
        hidden.dedup_by(|inner, outer| inner.starts_with(outer));
        hidden
    }
}
