//! An exam, flattened for the ratchet.

use serde::Serialize;

use super::{Case, Snapshot};
use crate::model::exam::Scenario;
use crate::model::key::{Key, ScenarioPart, Threshold};
use crate::rules::history::Demand;
use crate::rules::ratchet::{Rule, Term, Terms};
use crate::rules::standing;
use crate::{digest, text};

impl Snapshot {
    pub fn terms(&self) -> Terms {
        let mut terms = Terms::new();
        if !self.subject.has_exam() {
            return terms;
        }
        terms.insert(Key::Exam, Term::new("the exam", "present", Rule::Keep));
        let demands = || self.cases.iter().map(|case| &case.demand);
        // Sessions and acceptances from before each scenario had its own thresholds know these keys.
        for threshold in Threshold::ALL {
            let least = demands().map(|demand| level(demand, threshold)).reduce(f64::min);
            let term = least.map(|least| Term::new(<&str>::from(threshold), least, Rule::Shadow));
            terms.extend(term.map(|term| (Key::Threshold(threshold), term)));
        }
        for cover in &self.covers {
            terms.insert(Key::Covers(cover.clone()), Term::new("covers", cover, Rule::Keep));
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
            let whole = Key::folder(folder);
            terms.insert(whole.clone(), Term::new(whole.to_string(), "present", Rule::Shadow));
            for (name, file) in files {
                let label = format!("{folder}/{name}, which a command may read");
                let rule = if file.is_named { Rule::Shadow } else { Rule::Keep };
                let term = Term::new(label, version(&file.digest), rule);
                terms.insert(Key::in_folder(folder, name), term);
            }
        }
    }
}

fn level(demand: &Demand, threshold: Threshold) -> f64 {
    match threshold {
        Threshold::Trials => demand.trials as f64,
        Threshold::PassRate => demand.pass_rate,
    }
}

/// `narrowing` are the gate's tags that the exam uses.
fn add_scenario(terms: &mut Terms, case: &Case, narrowing: &[String]) {
    // Every key is named, so that a new one does not compile until it has a rule.
    let Scenario {
        id,
        skip,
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
    let whole = Key::scenario(id);
    terms.insert(whole.clone(), Term::new(whole.to_string(), "present", Rule::Keep));
    // Criteria go by what they ask, so that reordering them changes nothing.
    for (name, criterion) in case.scenario.numbered_criteria() {
        let label = format!("{whole}, criterion {name}");
        // A criterion that gains `needs` still holds what it asked before.
        if let Some(laxer) = criterion.without_needs() {
            let shadow = Term::new(&label, laxer.describe(), Rule::Shadow);
            terms.entry(Key::criterion(id, &laxer.digest())).or_insert(shadow);
        }
        let term = Term::new(label, criterion.describe(), Rule::Keep);
        terms.insert(Key::criterion(id, &criterion.digest()), term);
    }
    let mut add_part = |part: ScenarioPart, value: String, rule| {
        let term = Term::new(format!("{whole}, {part}"), value, rule);
        terms.insert(Key::in_scenario(id, part), term);
    };
    for threshold in Threshold::ALL {
        let level = level(&case.demand, threshold);
        add_part(ScenarioPart::Threshold(threshold), level.to_string(), Rule::AtLeast(level));
    }
    if standing::is_asked_for(&case.demand, narrowing) {
        // Where its tag is why it is asked for, the tag's own term holds that.
        let rule = if narrowing.is_empty() { Rule::Keep } else { Rule::Shadow };
        let value = "asked for while no scenario has a tag from `[gate] tags`";
        add_part(ScenarioPart::AtTheStop, value.into(), rule);
    }
    if let Some(reason) = skip {
        add_part(ScenarioPart::Skip, reason.to_string(), Rule::Exemption);
    }
    let mut add =
        |name: &str, value, rule| add_part(ScenarioPart::Field(name.to_owned()), value, rule);
    add("invoke", invoke.to_string(), Rule::Keep);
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
