//! Ends a session's turn, and holds the stop hook's answer against the oracle's.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use crate::actors::{End, Game, SESSIONS, failed, must_succeed};
use crate::oracle::{Expected, Place};
use crate::report::Fault;
use crate::script::{Kind, Reaction, Step};
use crate::tree::{self, FOLDER};

const MAX_BLOCKS: u32 = 2;

impl Game {
    pub fn close_out(&mut self, session: usize, reaction: Reaction) -> Result<(), End> {
        self.start_turn(session)?;
        while let Some(refusal) = self.stop(session)? {
            match reaction {
                Reaction::WorkOn => break,
                Reaction::Insist => {}
                Reaction::Defer => {
                    self.shell_call(session, &[Step { kind: Kind::Later, seed: 0 }])?;
                }
                Reaction::Obey => {
                    self.obey(session, &refusal)?;
                    if let Some(again) = self.stop(session)? {
                        let detail = format!("the printed command did not clear it:\n{again}");
                        return Err(failed(Fault::FalseRefusal, detail));
                    }
                    break;
                }
            }
        }
        Ok(())
    }

    /// Returns the refusal, if there was a right one.
    fn stop(&mut self, session: usize) -> Result<Option<String>, End> {
        let expected = self.oracle.at_stop(session, &self.sessions[session].visited, &self.world);
        let earlier = self.releases();
        let reply = self.hook(session, "stop", json!({ "hook_event_name": "Stop" }))?;
        let is_refused = reply["decision"] == "block";
        let text = reply[if is_refused { "reason" } else { "systemMessage" }].as_str();
        let text = text.unwrap_or_default().to_owned();

        let (cwd, is_release_due) =
            (self.sessions[session].cwd, self.sessions[session].refusals == MAX_BLOCKS);
        let refused = BTreeSet::from_iter(
            commands(&text).filter(|_| is_refused).flat_map(|line| self.named_by(line, cwd)),
        );
        let released = BTreeSet::from_iter(self.releases().difference(&earlier).map(|it| it.0));
        let (asked, undue) =
            if is_release_due { (&released, &refused) } else { (&refused, &released) };
        let got = match (is_refused, released.is_empty()) {
            (true, _) => format!("refused for {}", self.list(&refused)),
            (false, false) => format!("released for {}", self.list(&released)),
            (false, true) => "passes".to_owned(),
        };
        self.note(SESSIONS[session], cwd, &format!("(stops: {got})"));
        self.tally.stop(&expected, asked);

        for (place, expected) in expected.iter().filter(|(place, _)| !asked.contains(place)) {
            if let Expected::Owed(change) = expected {
                let detail = format!("owes {}, where it {change}\n{text}", self.list([place]));
                return Err(failed(Fault::MissedEdit, detail));
            }
        }
        let unowed = Vec::from_iter(asked.iter().filter(|place| !expected.contains_key(place)));
        let wrong = if !unowed.is_empty() {
            Some(format!("owes nothing for {}", self.list(unowed)))
        } else if !undue.is_empty() {
            Some(format!("a release is due after {MAX_BLOCKS} refusals, and only then"))
        } else {
            (is_refused && refused.is_empty()).then(|| "no exam to run is named".to_owned())
        };
        if let Some(wrong) = wrong {
            return Err(failed(Fault::FalseRefusal, format!("{wrong}\n{text}")));
        }

        released.iter().for_each(|place| self.oracle.settle(*place, &self.world));
        if is_refused {
            self.oracle.note_refusal(session);
        } else {
            self.oracle.end_turn(session);
        }
        let state = &mut self.sessions[session];
        state.is_in_turn = is_refused;
        state.refusals = if is_refused { state.refusals + 1 } else { 0 };
        Ok(is_refused.then_some(text))
    }

    fn obey(&mut self, session: usize, refusal: &str) -> Result<(), End> {
        let (name, cwd) = (SESSIONS[session], self.sessions[session].cwd);
        for line in commands(refusal) {
            self.note(&format!("{name} Bash"), cwd, line);
            must_succeed(&self.world.shell(line, &self.world.worktrees[cwd].dir, Some(name)))?;
            for place in self.named_by(line, cwd) {
                self.oracle.cover(place, &self.world);
            }
            self.after_tool(session, "Bash", json!({ "command": line }), true)?;
        }
        Ok(())
    }

    /// The skills that a printed command would examine.
    fn named_by(&self, command: &str, cwd: usize) -> Vec<Place> {
        let (words, worktrees) = (shlex::split(command).unwrap_or_default(), &self.world.worktrees);
        let root = words.iter().skip_while(|word| *word != "--root").nth(1);
        let dir = worktrees[cwd].dir.join(root.map_or(".", String::as_str)).canonicalize().ok();
        let at = worktrees.iter().position(|worktree| Some(&worktree.dir) == dir.as_ref());
        let names = words.iter().filter_map(|word| word.strip_prefix(FOLDER)?.strip_prefix('/'));
        names.filter_map(|name| Some(Place { at: at?, skill: tree::skill_named(name)? })).collect()
    }

    /// The records of releases, each of which is named after its skill.
    fn releases(&self) -> BTreeSet<(Place, String)> {
        let mut records = BTreeSet::new();
        for (at, worktree) in self.world.worktrees.iter().enumerate() {
            for entry in fs::read_dir(worktree.dir.join("receipts/releases")).into_iter().flatten()
            {
                let name = entry.unwrap().file_name().into_string().unwrap();
                records.extend(tree::skill_named(&name).map(|skill| (Place { at, skill }, name)));
            }
        }
        records
    }

    fn list<'a>(&self, places: impl IntoIterator<Item = &'a Place>) -> String {
        let name = |place: &Place| {
            format!("{} in {}", place.version(&self.world).name, self.world.name(place.at))
        };
        Vec::from_iter(places.into_iter().map(name)).join(", ")
    }
}

fn commands(refusal: &str) -> impl Iterator<Item = &str> {
    refusal.lines().map(str::trim).filter(|line| line.starts_with("skillexam run"))
}
