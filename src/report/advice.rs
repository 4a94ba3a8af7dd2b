//! What the gate says to agents and to people. Every message names the next command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::price;
use crate::config::When;
use crate::model::record::{Change, Outcome, Receipt, Signature};
use crate::process::Env;
use crate::root::Root;
use crate::rules::estimate::Work;
use crate::rules::standing::{Drafting, Objection};
use crate::text::{self, count, shell_word};

/// A longer list is summed up.
const MOST_NAMED: usize = 8;

/// Writes commands that work from where their reader is.
#[derive(Debug, Clone, Default)]
pub struct Commands {
    program: String,
    /// The flag that picks the root, where the reader's folder would not.
    root: String,
    since: String,
    /// The reader's folder and the root, where the one lies below the other.
    below_root: Option<(PathBuf, PathBuf)>,
    /// By subject, what `run --pending` has to play, where that is known.
    prices: BTreeMap<String, Work>,
}

impl Commands {
    pub fn new(env: &Env, root: &Root, cwd: &Path) -> Self {
        let found_from_here = Root::above(cwd, env.personal_root().as_ref())
            .map_or(crate::root::real(cwd).starts_with(&root.dir), |found| found == *root);
        let flag = match (root.is_personal(), found_from_here) {
            (true, _) => " --user".to_owned(),
            (false, true) => String::new(),
            (false, false) => format!(" --root {}", shell_word(&root.dir.to_string_lossy())),
        };
        let here = crate::root::real(cwd);
        let is_below = flag.is_empty() && here != root.base;
        let below_root = is_below.then(|| (here, root.base.clone()));
        Self { program: env.program(), root: flag, below_root, ..Self::default() }
    }

    pub fn line(&self, arguments: &str) -> String {
        format!("{} {arguments}{}", self.program, self.root)
    }

    /// `verb` with the subjects as its targets.
    pub fn on<S: AsRef<str>>(&self, verb: &str, subjects: &[S]) -> String {
        let targets = subjects.iter().map(|subject| shell_word(&self.target(subject.as_ref())));
        self.line(&std::iter::once(verb.to_owned()).chain(targets).collect::<Vec<_>>().join(" "))
    }

    /// For a report, which is read in any checkout.
    pub fn anywhere() -> Self {
        Self { program: "skillexam".to_owned(), ..Self::default() }
    }

    pub fn with_prices(self, prices: BTreeMap<String, Work>) -> Self {
        Self { prices, ..self }
    }

    /// "That takes 6 agent runs (about $0.42)." on a new line, or nothing where that is not known.
    pub fn price<S: AsRef<str>>(&self, subjects: &[S]) -> String {
        let prices = subjects.iter().map(|subject| self.prices.get(subject.as_ref()).copied());
        takes([prices.sum::<Option<Work>>().unwrap_or_default(); 2])
    }

    pub fn show(&self, subject: &str, scenario: &str) -> String {
        format!("{} --scenario {}", self.on("show", &[subject]), shell_word(scenario))
    }

    /// A path from the root, unless that would be taken for a flag or for a file of the reader's.
    fn target(&self, path: &str) -> String {
        match &self.below_root {
            Some((here, root)) if here.join(path).exists() => {
                root.join(path).to_string_lossy().into_owned()
            }
            _ if path.starts_with('-') => format!("./{path}"),
            _ => path.to_owned(),
        }
    }

    /// `price` is that of the run if the frontmatter stays as it is, and if it does not.
    pub fn reminder(&self, subjects: &[String], when: When, price: [Work; 2]) -> String {
        let moment = match when {
            When::Stop => "When your edits are done, and before you finish",
            When::Commit => {
                "It waits for a commit, so do not run it after each edit. Before you commit"
            }
        };
        let has = if subjects.len() == 1 { "has an exam" } else { "have exams" };
        shown(&format!(
            "skillexam: {} {has}. {moment}, run:\n  {}{}",
            listed(subjects),
            self.on("run --pending", subjects),
            takes(price)
        ))
    }

    /// To the agent, at a close-out.
    pub fn refusal(
        &self,
        objections: &[Objection],
        ignored: &[String],
        drafting: Drafting,
    ) -> String {
        let mut parts = self.objections(objections, true);
        if drafting == Drafting::Over && objections.iter().any(Objection::awaits_a_run) {
            parts.push(
                "An edit is a draft only until it is committed, and only where git can commit it."
                    .to_owned(),
            );
        }
        parts.extend(ignored.iter().take(MOST_NAMED).cloned());
        let unexamined = objections.iter().find(|objection| {
            matches!(objection, Objection::NoReceipt { .. } | Objection::EmptyExam { .. })
        });
        if let Some(objection) = unexamined {
            let waive = self.on("waive", &[objection.subject()]);
            parts.push(format!(
                "If the exam cannot be run, `{waive} --reason \"...\"` is recorded and audited."
            ));
        }
        parts.push(format!(
            "If you are only stopping to ask the user something, first run `{}`.",
            self.line("later --reason \"...\"")
        ));
        if drafting == Drafting::Possible {
            parts.push(format!(
                "If the user is still drafting and more edits will follow, run `{}` instead.",
                self.line("later --until commit --reason \"...\"")
            ));
        }
        shown(&format!("skillexam: {}", parts.join("\n")))
    }

    /// One paragraph for each kind of objection.
    pub fn objections(&self, objections: &[Objection], to_agent: bool) -> Vec<String> {
        let mut missing = BTreeMap::<_, Vec<&str>>::new();
        let mut loosenings = Vec::new();
        let mut parts = Vec::new();
        for objection in objections {
            match objection {
                Objection::NoReceipt { subject, unplayable, .. } if !unplayable.is_empty() => {
                    parts.push(self.unplayable(subject, unplayable));
                }
                Objection::NoReceipt { subject, tags, agents, stand_ins, .. } => {
                    missing.entry((tags, agents, stand_ins)).or_default().push(subject);
                }
                Objection::Loosened(change) => loosenings.push(change),
                Objection::EmptyExam { subject } => parts.push(format!(
                    "The exam of {subject} has no scenario. Add one, then run:\n  {}",
                    self.on("run --pending", &[subject])
                )),
                Objection::Red { subject, outcome } => parts.push(format!(
                    "{subject} {}, and `{}` says why. Fix the subject, not the exam{}. Then run:\n  {}",
                    redness(*outcome),
                    self.on("show", &[subject]),
                    if to_agent { ", or tell the user that it does not pass" } else { "" },
                    self.on("run --pending", &[subject])
                )),
                Objection::UnconfirmedWaiver { subject } => parts.push(format!(
                    "{subject} was waived by an agent. \
                     A person must confirm that with `{}`, or run:\n  {}",
                    self.review(" --accept"),
                    self.on("run --pending", &[subject])
                )),
                Objection::Unseen { error, .. } => parts.push(error.clone()),
                Objection::Broken { error, .. } => {
                    let status = self.line("status");
                    parts.push(format!("{error}\nFix that, then check with `{status}`."));
                }
            }
        }
        let runs = missing.into_iter().map(|((tags, agents, stand_ins), subjects)| {
            let tags: String =
                tags.iter().map(|tag| format!(" --tag {}", shell_word(tag))).collect();
            let (has, its) = if subjects.len() == 1 { ("has", "its") } else { ("have", "their") };
            let from = match Vec::from_iter(agents).as_slice() {
                [] => String::new(),
                [agent] => format!(" from the agent {agent}"),
                agents => format!(" from the agents {}", listed(agents)),
            };
            let why: String = stand_ins.iter().map(|it| format!(" ({})", stand_in(it))).collect();
            format!(
                "{} {has} no exam result for {its} present content{from}{why}. Run:\n  {}{tags}{}",
                listed(&subjects),
                self.on("run --pending", &subjects),
                self.price(&subjects)
            )
        });
        let mut parts: Vec<_> = runs.chain(parts).collect();
        if !loosenings.is_empty() {
            parts.insert(0, self.loosened(&loosenings, to_agent));
        }
        parts
    }

    fn unplayable(&self, subject: &str, obstacles: &[String]) -> String {
        let lines = obstacles.iter().take(MOST_NAMED);
        let lines: String = lines.map(|why| format!("\n  {}", text::brief(why, 400))).collect();
        format!(
            "No run can cover {subject}, as {} cannot be played:{lines}{}\n\
             Add what is missing. Replace what cannot be run with a sentence for the judge or, \
             in an exam.toml, with a `command`. `{}` shows each place. Then run:\n  {}",
            count(obstacles.len(), "scenario"),
            more(obstacles.len()).replacen(' ', "\n  ", 1),
            self.on("lint", &[subject]),
            self.on("run --pending", &[subject])
        )
    }

    fn loosened(&self, changes: &[&Change], to_agent: bool) -> String {
        let ask = if to_agent { "ask the user to" } else { "have a person" };
        format!(
            "The gate was loosened, and only a person may accept that:{}\n\
             Undo it, or {ask} read `{}` and run `{}`.",
            summaries(changes),
            self.review(""),
            self.review(" --accept")
        )
    }

    pub fn review(&self, flags: &str) -> String {
        self.line(&format!("review{flags}{}", self.since))
    }

    /// For a gate that compares with another commit than HEAD, which `review` must then do too.
    pub fn since(self, name: Option<&str>) -> Self {
        let since = name.map(|name| format!(" --since {}", shell_word(name))).unwrap_or_default();
        Self { since, ..self }
    }

    /// For a command that was started inside its host's sandbox.
    pub fn leave_sandbox(&self, env: &Env) -> Option<String> {
        let host = crate::host::confining(env)?;
        Some(format!(
            "This shell is inside the sandbox of {}, which stops the agent that an exam starts. \
             Run `skillexam run` outside it, as a command of its own. A person can allow that for \
             good with `{}`, which {}.",
            host.title,
            self.line(&format!("init --host {} --allow-run", host.name)),
            crate::host::SandboxRule::ALLOWS
        ))
    }

    pub fn ignored(&self, record: &str) -> String {
        shown(&format!("skillexam: {record}. See `{}`.", self.line("status")))
    }

    pub fn still_running(&self, subjects: &[String]) -> String {
        shown(&format!(
            "skillexam: the exam of {} is still running. \
             Do not start another: wait for it, check `{}`, and then finish.",
            listed(subjects),
            self.line("status")
        ))
    }

    pub fn awaiting_background(&self, subjects: &[String]) -> String {
        shown(&format!(
            "skillexam: {} stays pending until the background work ends. See `{}`.",
            listed(subjects),
            self.line("status")
        ))
    }

    pub fn released_on_red(&self, subject: &str, outcome: Outcome) -> String {
        shown(&format!(
            "skillexam: {subject} {}, and the agent finished anyway. \
             This release on red is recorded. See `{}`.",
            redness(outcome),
            self.on("show", &[subject])
        ))
    }

    pub fn waived(&self, subject: &str, signature: &Signature) -> String {
        let who = signature.agent_shell.as_ref().map_or(signature.by.as_str(), |_| "the agent");
        shown(&format!(
            "skillexam: {who} waived the exam of {subject}: \"{}\". Run it with `{}`.",
            text::brief(&signature.reason, 300),
            self.on("run", &[subject])
        ))
    }

    pub fn deferred(&self, objections: &[Objection], reason: &str) -> String {
        let reason = text::brief(reason, 300);
        shown(&format!(
            "skillexam: left for later (\"{reason}\"), and still pending: {}. See `{}`.",
            causes(objections),
            self.line("status")
        ))
    }

    pub fn drafts(&self, subjects: &[String], reason: Option<&str>) -> String {
        let exams = if subjects.len() == 1 { "its exam waits" } else { "their exams wait" };
        let reason =
            reason.map(|it| format!(" (\"{}\")", text::brief(it, 300))).unwrap_or_default();
        shown(&format!(
            "skillexam: {} changed, and {exams} for a commit{reason}. To try it now, run `{}`.",
            listed(subjects),
            self.line("run --pending")
        ))
    }

    pub fn left_behind(&self, subjects: &[String]) -> Option<String> {
        let (subjects, run) =
            (Some(subjects).filter(|it| !it.is_empty())?, self.line("run --pending"));
        Some(shown(&format!(
            "skillexam: an earlier session left {} pending. Run `{run}`.",
            listed(subjects)
        )))
    }

    pub fn auto_released(&self, objections: &[Objection], refusals: u32) -> String {
        let loosened =
            objections.iter().any(|objection| matches!(objection, Objection::Loosened(_)));
        shown(&format!(
            "skillexam: auto-released after {}, and recorded: {}. Run `{}`.",
            count(refusals as usize, "refusal"),
            causes(objections),
            self.line(if loosened { "review" } else { "run --pending" })
        ))
    }

    pub fn exam_changed(&self, changes: &[Change]) -> Option<String> {
        let (review, summaries) = (self.review(""), summaries(&Vec::from_iter(changes)));
        let what = "the agent changed an exam in ways that are allowed";
        (!changes.is_empty())
            .then(|| shown(&format!("skillexam: {what} (see `{review}`):{summaries}")))
    }

    pub fn failed_criterion_changed(
        &self,
        subject: &str,
        scenario: &str,
        criterion: &str,
    ) -> String {
        shown(&format!(
            "skillexam: in {subject}, the new criterion `{criterion}` of `{scenario}` had failed, \
             and the agent then changed it. See `{}`.",
            self.line("review")
        ))
    }
}

pub fn passed(subjects: &[String], receipts: &[Receipt]) -> String {
    let exams = if subjects.len() == 1 { "its exam" } else { "their exams" };
    let price = (!receipts.is_empty()).then(|| format!(" ({})", price::of_receipts(receipts)));
    shown(&format!("skillexam: {} passed {exams}{}.", listed(subjects), price.unwrap_or_default()))
}

/// For an exam whose scenarios all leave the subject unread.
pub fn unloaded(subject: &str) -> String {
    shown(&format!(
        "No trial got as far as using {subject}, so nothing examines its instructions. \
         Add a scenario with `invoke = \"named\"`."
    ))
}

/// Why a receipt of this agent's is passed over.
pub fn stand_in(agent: &str) -> String {
    format!("results from `{agent}` do not count while skillexam.toml does not set that agent up")
}

fn takes([least, most]: [Work; 2]) -> String {
    let words = |work: Work| price::of_estimate(work.estimate());
    match (least.agent_runs, most.agent_runs) {
        (_, 0) => String::new(),
        (0, _) => format!("\nIf the frontmatter changes, that takes {}.", words(most)),
        (some, all) if some == all => format!("\nThat takes {}.", words(most)),
        _ => {
            format!("\nThat takes {}, or {} if the frontmatter changes.", words(least), words(most))
        }
    }
}

fn causes(objections: &[Objection]) -> String {
    let mut causes: Vec<_> = objections
        .iter()
        .map(|objection| format!("{} ({})", objection.subject(), objection.cause()))
        .collect();
    causes.dedup();
    listed(&causes)
}

/// Each on an indented line of its own.
fn summaries(changes: &[&Change]) -> String {
    let lines = changes.iter().take(MOST_NAMED).map(|change| format!("\n  {}", summary(change)));
    lines.collect::<String>() + &more(changes.len()).replacen(' ', "\n  ", 1)
}

/// A change on one line.
pub fn summary(change: &Change) -> String {
    let brief = |value: &String| text::brief(value, 100);
    let how = match (change.before.as_ref().map(brief), change.after.as_ref().map(brief)) {
        (Some(before), Some(after)) => format!("was `{before}`, is `{after}`"),
        (Some(before), None) if before == "present" || before == "on" => "removed".to_owned(),
        (Some(before), None) => format!("removed ({before})"),
        (None, Some(after)) if after != "present" => format!("added ({after})"),
        (None, _) => "added".to_owned(),
    };
    format!("{}: {}: {how}", change.subject, change.what)
}

fn redness(outcome: Outcome) -> &'static str {
    if outcome == Outcome::Flaky {
        "is flaky: it has both passed and failed its exam"
    } else {
        "failed its exam"
    }
}

fn listed<S: AsRef<str>>(names: &[S]) -> String {
    let named: Vec<_> = names.iter().take(MOST_NAMED).map(AsRef::as_ref).collect();
    named.join(", ") + &more(names.len())
}

fn more(total: usize) -> String {
    if total > MOST_NAMED { format!(" and {} more", total - MOST_NAMED) } else { String::new() }
}

/// Hosts put these messages on a terminal, and paths and reasons are other people's text.
fn shown(message: &str) -> String {
    text::visible(message).into_owned()
}
