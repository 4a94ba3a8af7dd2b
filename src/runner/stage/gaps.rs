//! Where a trial falls short of real use, or its receipt of the trial.

use super::Layout;
use crate::agent::Staged;
use crate::formats::mentions;
use crate::model::transcript::Transcript;
use crate::root::within;
use crate::subject::plugin::ROOT_VARIABLE;
use crate::subject::{Files, Kind, SKILL_FILE};

impl Layout<'_> {
    /// What this agent cannot give the subject.
    pub(super) fn lacks(&self, staged: &Staged) -> Vec<String> {
        let (agent, can, scenario) = (self.agent_name, self.agent.abilities(), &self.case.scenario);
        let lacks = [
            (staged.with_hooks && !can.runs_hooks)
                .then(|| format!("its hooks stay off, since {agent} cannot run them in a trial")),
            self.lacking_plugin(staged).filter(|_| !can.loads_plugins),
            (scenario.tools.is_some() && !can.limits_tools)
                .then(|| format!("{agent} has all its tools, whatever `tools` says")),
            (scenario.max_turns.is_some() && !can.limits_turns).then(|| {
                format!("{agent} cannot be held to `max_turns`, so only `timeout` ends its work")
            }),
        ];
        lacks.into_iter().flatten().collect()
    }

    fn lacking_plugin(&self, staged: &Staged) -> Option<String> {
        let (agent, plugin) = (self.agent_name, &self.snapshot.plugin.as_ref()?.name);
        let others = || self.around.parts.iter().filter(|part| part.path != staged.subject.path);
        let has = |kind| others().any(|part| part.kind == kind);
        let needs_root =
            staged.text.contains(ROOT_VARIABLE) && !self.agent.abilities().knows_plugin_root;
        let missing = [
            has(Kind::Subagent).then(|| "subagents".to_owned()),
            has(Kind::Command).then(|| "commands".to_owned()),
            needs_root.then(|| format!("${{{ROOT_VARIABLE}}}")),
        ];
        let missing: Vec<_> = missing.into_iter().flatten().collect();
        (!missing.is_empty()).then(|| {
            format!(
                "{agent} does not load `{plugin}` as a plugin, so it lacks the plugin's {}; \
                 `--agent claude-code` has them",
                missing.join(" and ")
            )
        })
    }

    /// The `covers` line that would hash the parts of the plugin which this trial used.
    pub fn unhashed_use(&self, staged: &Staged, transcript: &Transcript) -> Option<String> {
        let snapshot = self.snapshot;
        let is_hashed = |path: &str| {
            let main = format!("{path}/{SKILL_FILE}");
            let holds = |files: &Files| files.0.contains_key(path) || files.0.contains_key(&main);
            within(path, &snapshot.subject.path)
                || holds(&snapshot.named.files)
                || holds(&snapshot.covered)
        };
        let mut used = self.used(staged, transcript)?;
        used.retain(|path| !is_hashed(path));
        let covers = toml::Value::from([&snapshot.covers[..], &used].concat());
        // Other tools' files have no place for it.
        let is_ours = self.case.exam.path.to_lowercase().ends_with(".toml");
        let advice = if is_ours { "Put" } else { "Run `skillexam import` on the case, and put" };
        (!used.is_empty()).then(|| {
            format!(
                "the agent used {}, which the receipt does not hash, so an edit there would go \
                 unexamined. {advice} this at the top of the exam: covers = {covers}",
                used.join(", ")
            )
        })
    }

    /// The plugin's parts that were loaded, and its files that a call names.
    fn used(&self, staged: &Staged, transcript: &Transcript) -> Option<Vec<String>> {
        let (plugin, copy) = self.snapshot.plugin.as_ref().zip(staged.plugin.as_ref())?;
        let scenario = &self.case.scenario;
        // A sibling that wins is a rival, and no dependency.
        let was_passed_over = scenario.invoke.is_trigger() && !staged.is_picked_in(transcript);
        if was_passed_over || scenario.only_asks_for_the_pick() {
            return None;
        }
        let inputs: String = transcript.calls().map(|call| call.input_text() + "\n").collect();
        let starts = [copy.place.trim_start_matches("../"), "..", "PLUGIN_ROOT}", "PLUGIN_ROOT"];
        let loaded = &transcript.others_loaded;
        let was_read = |path: &&String| {
            let inner = path.strip_prefix(&format!("{}/", plugin.path)).unwrap_or(path);
            let is_after = |start: &&str| inputs.contains(&format!("{start}/{inner}"));
            // After a `cd` to the plugin, a path starts there.
            let is_from_there = inner.contains('/') && inputs.contains(starts[0]);
            let was_run =
                inner.strip_prefix("bin/").is_some_and(|name| mentions::has_word(&inputs, name));
            (was_run || (inputs.contains(inner) && (is_from_there || starts.iter().any(is_after))))
                && !loaded.iter().any(|part| within(path, part))
        };
        Some(loaded.iter().chain(self.around.files.0.keys().filter(was_read)).cloned().collect())
    }
}
