//! Plays a script: sessions with their hooks, a person between turns, and a teammate elsewhere.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::oracle::Oracle;
use crate::project::Run;
use crate::report::{Failure, Fault, Outcome, Tally};
use crate::sandbox::{NOTES, Templates};
use crate::script::{Kind, Move, Script, Step};
use crate::steps::{self, Action, Deed, Effect};
use crate::tree;
use crate::world::{MAIN, Observation, State, Worktree, World};

pub const SESSIONS: [&str; 3] = ["a", "b", "c"];

#[derive(Default)]
pub struct Session {
    pub cwd: usize,
    /// The worktrees that a hook found it in, or that a call of its own left a change in.
    pub visited: BTreeSet<usize>,
    pub is_in_turn: bool,
    pub refusals: u32,
}

/// Why a history ends before its script does.
pub enum End {
    Failed(Failure),
    /// Git lost a skill, doubled it or parted it from its exam. That is for the ratchet to judge.
    SkillBroken,
}

pub struct Game {
    pub world: World,
    pub oracle: Oracle,
    pub sessions: [Session; 3],
    pub tally: Tally,
    log: Vec<String>,
}

pub fn play(script: &Script, templates: &Templates) -> Outcome {
    let (world, first) = World::new(templates.copy(script.storage));
    let mut played = Script { moves: Vec::new(), storage: world.sandbox.storage, ..*script };
    let mut oracle = Oracle::default();
    oracle.step(None, MAIN, &Effect::Other, &first, &world);
    let (sessions, tally, log) = Default::default();
    let mut game = Game { world, oracle, sessions, tally, log };
    let end = script.moves.iter().try_for_each(|next| {
        played.moves.push(next.clone());
        game.play(next)
    });
    let is_cut_short = matches!(end, Err(End::SkillBroken));
    let failure = if let Err(End::Failed(failure)) = end { Some(failure) } else { None };
    Outcome { played, log: game.log, tally: game.tally, failure, is_cut_short }
}

impl Game {
    fn play(&mut self, next: &Move) -> Result<(), End> {
        match next {
            Move::FileTool(session, step) => self.file_tool(*session, *step),
            Move::Shell(session, steps) => self.shell_call(*session, steps),
            Move::Stop(session, reaction) => self.close_out(*session, *reaction),
            Move::Teammate(step) => self.teammate(*step),
            Move::Person(reaction, pick, steps) => {
                for session in 0..SESSIONS.len() {
                    if self.sessions[session].is_in_turn {
                        self.close_out(session, *reaction)?;
                    }
                }
                let places = self.world.existing();
                let mut at = places[pick % places.len()];
                for step in steps.iter().filter(|step| step.kind != Kind::Later) {
                    if let Some(action) = self.plan(*step, "person", at) {
                        self.act(None, "person", &mut at, &action)?;
                    }
                }
                Ok(())
            }
        }
    }

    pub fn start_turn(&mut self, session: usize) -> Result<(), End> {
        if !std::mem::replace(&mut self.sessions[session].is_in_turn, true) {
            self.note(SESSIONS[session], self.sessions[session].cwd, "(starts a turn)");
            self.hook(session, "turn-start", json!({ "hook_event_name": "UserPromptSubmit" }))?;
        }
        Ok(())
    }

    fn file_tool(&mut self, session: usize, step: Step) -> Result<(), End> {
        self.start_turn(session)?;
        // Now and then, by its full path, a file in the newest worktree.
        let newest = self.world.existing().pop().filter(|_| step.seed.is_multiple_of(5));
        let mut at = newest.unwrap_or(self.sessions[session].cwd);
        let planned = self.plan(step, SESSIONS[session], at);
        let Some(action) = planned else { return Ok(()) };
        let [Deed::Write(path, _)] = &action.deeds[..] else {
            // No file tool deletes a file or finishes a merge.
            return self.shell_call(session, &[step]);
        };
        let input = json!({ "file_path": self.world.worktrees[at].dir.join(path) });
        self.act(Some(session), &format!("{} Write", SESSIONS[session]), &mut at, &action)?;
        self.sessions[session].visited.insert(at);
        self.after_tool(session, "Write", input, true)
    }

    /// The steps run one by one, so that the oracle sees each, and the hook follows the last.
    pub fn shell_call(&mut self, session: usize, steps: &[Step]) -> Result<(), End> {
        self.start_turn(session)?;
        let (name, mut lines, mut succeeded) = (SESSIONS[session], Vec::new(), true);
        let mut entered = BTreeSet::new();
        self.oracle.begin_call(steps, &self.world);
        for step in steps {
            let mut at = self.sessions[session].cwd;
            let Some(action) = self.plan(*step, name, at) else { continue };
            let label = format!("{name} {}", if lines.is_empty() { "Bash" } else { "  ;" });
            succeeded = self.act(Some(session), &label, &mut at, &action)?;
            self.sessions[session].cwd = at;
            entered.insert(at);
            lines.push(action.shown);
        }
        if lines.is_empty() {
            self.oracle.end_call();
            return Ok(());
        }
        let owing = self.oracle.worktrees_owed_by(session, &self.world);
        self.sessions[session].visited.extend(&entered & &owing);
        self.after_tool(session, "Bash", json!({ "command": lines.join("; ") }), succeeded)
    }

    pub fn after_tool(
        &mut self,
        session: usize,
        tool: &str,
        input: Value,
        succeeded: bool,
    ) -> Result<(), End> {
        self.oracle.end_call();
        let event = if succeeded { "PostToolUse" } else { "PostToolUseFailure" };
        let payload = json!({ "hook_event_name": event, "tool_name": tool, "tool_input": input });
        self.hook(session, "after-tool", payload).map(drop)
    }

    pub fn hook(&mut self, session: usize, event: &str, payload: Value) -> Result<Value, End> {
        let at = self.sessions[session].cwd;
        self.sessions[session].visited.insert(at);
        self.oracle.hooked.insert(at);
        let cwd = &self.world.worktrees[at].dir;
        let run = self.world.sandbox.hook(SESSIONS[session], cwd, event, payload);
        must_succeed(&run)?;
        if run.stdout.is_empty() {
            return Ok(Value::Null);
        }
        serde_json::from_str(&run.stdout).map_err(|_| failed(Fault::Error, run.all()))
    }

    fn plan(&mut self, step: Step, author: &str, at: usize) -> Option<Action> {
        self.world.clock += 1;
        let Worktree { dir, state } = &self.world.worktrees[at];
        steps::plan(step, author, &self.world, dir, state)
    }

    /// Takes one step, and tells the oracle. `at` follows a `cd`. Returns whether it succeeded.
    fn act(
        &mut self,
        session: Option<usize>,
        label: &str,
        at: &mut usize,
        action: &Action,
    ) -> Result<bool, End> {
        let (started_in, branches) = (*at, self.world.graph.branches.clone());
        let (dir, places) = (self.world.worktrees[*at].dir.clone(), self.world.existing());
        let left = matches!(action.kind, Kind::Checkout | Kind::LeaveWorktree)
            .then(|| self.world.sandbox.git(&dir, &["symbolic-ref", "--short", "HEAD"]));
        if let Some(branch) = left.flatten() {
            self.world.last_branch = Some(branch.trim().to_owned());
        }

        let run = self.world.perform(action, &dir, session.map(|session| SESSIONS[session]));
        match &action.effect {
            Effect::Enter(other) => *at = *other,
            Effect::AddWorktree(dir) if dir.exists() => {
                *at = self.world.worktrees.len();
                self.world.worktrees.push(Worktree { dir: dir.clone(), state: State::default() });
            }
            _ => {}
        }
        let seen = self.world.observe(*at, &action.effect, run.as_ref()).ok_or(End::SkillBroken)?;
        self.note(label, started_in, &format!("{}{}", action.shown, remark(&seen)));
        let is_ours = matches!(action.effect, Effect::Cover(_) | Effect::Later);
        run.iter().filter(|_| is_ours).try_for_each(must_succeed)?;
        self.oracle.step(session, *at, &action.effect, &seen, &self.world);

        let existing = self.world.existing();
        for session in self.sessions.iter_mut().filter(|it| !existing.contains(&it.cwd)) {
            session.cwd = MAIN;
        }
        let took_effect = is_ours
            || action.kind == Kind::EditNotes
            || seen.before != seen.after
            || seen.stash_before != self.world.stash
            || (started_in, branches, places) != (*at, self.world.graph.branches.clone(), existing);
        self.tally.step(action.kind, took_effect, &seen);
        Ok(seen.succeeded)
    }

    /// Edits the tip of one of the origin's branches, and pushes.
    fn teammate(&mut self, step: Step) -> Result<(), End> {
        let dir = self.world.sandbox.top().join("teammate");
        let branch = if step.seed.is_multiple_of(3) { "topic" } else { "main" };
        let update = format!("git fetch && git checkout --detach origin/{branch}");
        self.world.shell(&update, &dir, None).exits(0);
        let tree = tree::of(tree::read(&dir)).ok_or(End::SkillBroken)?;
        self.world.clock += 1;
        let state = State { tree, ..State::default() };
        let planned = steps::plan(step, "teammate", &self.world, &dir, &state);
        let Some(action) = planned else { return Ok(()) };
        self.world.perform(&action, &dir, None);
        let clock = self.world.clock;
        let note = format!("echo 'Note {clock} by teammate.' >> {NOTES}; ");
        let note = if step.seed.is_multiple_of(4) { &note } else { "" };
        let push =
            format!("{note}git add -A; git commit -m c{clock}; git push origin HEAD:{branch}");
        self.world.shell(&push, &dir, None).exits(0);
        self.log.push(format!("{:<9}{:<9}{}; {push}", "teammate", branch, action.shown));
        self.tally.teammate_pushes += 1;
        Ok(())
    }

    pub fn note(&mut self, who: &str, at: usize, what: &str) {
        let what = what.replace(self.world.sandbox.top().to_str().unwrap(), "$TOP");
        self.log.push(format!("{who:<9}{:<9}{what}", self.world.name(at)));
    }
}

fn remark(seen: &Observation) -> String {
    match &seen.after.conflict {
        Some(conflict) if seen.after.conflict != seen.before.conflict => {
            format!("  # conflict in {}", conflict.paths.join(", "))
        }
        _ if !seen.succeeded => "  # fails".into(),
        _ => String::new(),
    }
}

pub fn failed(fault: Fault, detail: String) -> End {
    End::Failed(Failure { fault, detail })
}

pub fn must_succeed(run: &Run) -> Result<(), End> {
    match run.code {
        Some(0) => Ok(()),
        code => Err(failed(Fault::Error, format!("exit {code:?}: {}", run.all()))),
    }
}
