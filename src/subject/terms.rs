//! An exam, flattened for the ratchet.

use serde::Serialize;

use super::{Case, Snapshot};
use crate::model::exam::Scenario;
use crate::model::record::word;
use crate::rules::history::Demand;
use crate::rules::ratchet::{self, EXAM, PART, Rule, SCENARIO, THRESHOLDS, Term, Terms};
use crate::rules::standing;
use crate::{digest, text};

/// The part of a scenario that says whether `[gate] tags` lets the stop hook ask for it.
pub const AT_THE_STOP: &str = "at the stop";

impl Snapshot {
    pub fn terms(&self) -> Terms {
        let mut terms = Terms::new();
        if !self.subject.has_exam() {
            return terms;
        }
        terms.insert(EXAM.into(), Term::new("the exam", "present", Rule::Keep));
        let demands = || self.cases.iter().map(|case| &case.demand);
        // Sessions and acceptances from before each scenario had its own thresholds know these keys.
        for (index, name) in THRESHOLDS.into_iter().enumerate() {
            let least = demands().map(|demand| thresholds(demand)[index]).reduce(f64::min);
            let term = least.map(|least| Term::new(name, least, Rule::Shadow));
            terms.extend(term.map(|term| (ratchet::exam_key(name), term)));
        }
        for cover in &self.covers {
            let term = Term::new("covers", cover, Rule::Keep);
            terms.insert(ratchet::exam_key(&format!("covers {cover}")), term);
        }
        let narrowing = standing::tags_in_use(&self.gate_tags, demands());
        for case in &self.cases {
            add_scenario(&mut terms, case, &narrowing);
        }
        self.add_companions(&mut terms);
        terms
    }

    fn add_companions(&self, terms: &mut Terms) {
        for (folder, files) in &self.companions.0 {
            // The folder stops counting only with a command that is changed, which is reported.
            let whole = format!("files in {}", folder.replace(PART, ">"));
            terms.insert(whole.clone(), Term::new(&whole, "present", Rule::Shadow));
            for (name, file) in files {
                let label = format!("{folder}/{name}, which a command may read");
                let rule = if file.is_named { Rule::Shadow } else { Rule::Keep };
                let term = Term::new(label, version(&file.digest), rule);
                terms.insert(format!("{whole}{PART}{name}"), term);
            }
        }
    }

    /// The key of a criterion's term.
    pub fn criterion_key(scenario: &str, criterion_digest: &str) -> String {
        format!("{}{PART}criterion {criterion_digest}", scenario_key(scenario))
    }
}

fn scenario_key(id: &str) -> String {
    format!("{SCENARIO}{}", id.replace(PART, ">"))
}

/// In the order of [`THRESHOLDS`].
fn thresholds(demand: &Demand) -> [f64; 2] {
    [demand.trials as f64, demand.pass_rate]
}

/// `narrowing` are the gate's tags that the exam uses.
fn add_scenario(terms: &mut Terms, case: &Case, narrowing: &[String]) {
    // Every key is named, so that a new one does not compile until it has a rule.
    let Scenario {
        id,
        tags,
        prompt,
        follow_ups,
        answers,
        user,
        invoke,
        siblings,
        files,
        setup,
        mocks,
        mcp,
        env,
        tools,
        network,
        max_turns,
        // These are taken as they were read or numbered, below.
        fixture: _,
        attach: _,
        criteria: _,
        // These cannot turn a failure into a pass.
        from: _,
        incident: _,
        note: _,
        timeout: _,
        former: _,
    } = &case.scenario;
    let whole = scenario_key(id);
    terms.insert(whole.clone(), Term::new(&whole, "present", Rule::Keep));
    // Criteria go by what they ask, so that reordering them changes nothing.
    for (name, criterion) in case.scenario.numbered_criteria() {
        let term =
            Term::new(format!("{whole}, criterion {name}"), criterion.describe(), Rule::Keep);
        terms.insert(Snapshot::criterion_key(id, &criterion.digest()), term);
    }
    let mut add = |part: &str, value: String, rule| {
        terms.insert(
            format!("{whole}{PART}{part}"),
            Term::new(format!("{whole}, {part}"), value, rule),
        );
    };
    for (name, level) in THRESHOLDS.into_iter().zip(thresholds(&case.demand)) {
        add(name, level.to_string(), Rule::AtLeast(level));
    }
    if standing::is_asked_for(&case.demand, narrowing) {
        // Where its tag is why it is asked for, the tag's own term holds that.
        let rule = if narrowing.is_empty() { Rule::Keep } else { Rule::Shadow };
        add(AT_THE_STOP, "asked for while no scenario has a tag from `[gate] tags`".into(), rule);
    }
    add("invoke", word(invoke), Rule::Keep);
    add("prompt", [std::slice::from_ref(prompt), follow_ups].concat().join("\n"), Rule::Free);
    if !files.is_empty() || !case.fixture.digest.is_empty() {
        add("workspace files", version(&(files, &case.fixture.digest)), Rule::Free);
    }
    if *network {
        add("network", "true".into(), Rule::Exemption);
    }
    if *siblings == Some(false) {
        add("siblings", "false".into(), Rule::Exemption);
    }
    if let Some(limit) = max_turns.map(|limit| limit.get()) {
        let rule = Rule::AtMost { limit, otherwise: case.usual_turns };
        add("max_turns", text::count(limit as usize, "turn"), rule);
    }
    if let Some(setup) = setup {
        add("setup", setup.join(" "), Rule::Keep);
    }
    for (name, replies) in mocks {
        add(&format!("mock {name}"), json(replies), Rule::Keep);
    }
    for (server, tools) in mcp {
        for (name, tool) in tools {
            add(&format!("mcp {server}.{name}"), json(tool), Rule::Fixed);
        }
    }
    for (name, value) in env {
        add(&format!("env {name}"), value.clone(), Rule::Fixed);
    }
    if !answers.is_empty() {
        add("answers", json(answers), Rule::Fixed);
    }
    if let Some(brief) = user {
        add("user", brief.clone(), Rule::Fixed);
    }
    if let Some(tools) = tools {
        add("tools", json(tools), Rule::Fixed);
    }
    for tag in tags {
        add(&format!("tag {tag}"), tag.clone(), Rule::Keep);
    }
    for (name, digest) in &case.programs {
        add(&format!("program {name}"), version(digest), Rule::Keep);
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

fn version(content: &impl Serialize) -> String {
    format!("content {}", digest::short(&digest::of_json(content)))
}
