//! A run as one HTML file. It has no script and loads nothing, so it works offline and a
//! transcript can do nothing in it. `page.html` is the layout; the files beside it gather its parts.

mod diff;
mod history;
mod quote;
mod transcript;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use askama::Template;
use jiff::{SignedDuration, Timestamp};

use self::diff::Changes;
use self::history::HistoryEntry;
use self::transcript::{ShownTranscript, TranscriptLoader};
use super::json::RunSummary;
use super::results::{self, SubjectResults, past};
use super::{audit, moment};
use crate::error::{Error, Result};
use crate::model::event::{CriterionReport, ScenarioReport, TrialReport};
use crate::model::record::{Outcome, Verdict};
use crate::model::transcript::Usage;
use crate::project::Project;
use crate::redact::Redactor;
use crate::store::copies;
use crate::text;

const AUDIT_SPAN: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Template)]
#[template(path = "page.html", config = "src/report/html/askama.toml")]
struct HtmlReport<'a> {
    run: &'a RunSummary,
    facts: Vec<(&'static str, String)>,
    agents: Vec<&'a str>,
    sections: Vec<SubjectSection<'a>>,
    costs: Vec<Cost<'a>>,
    audit_headline: String,
    audit_tables: Vec<audit::AuditTable>,
}

/// One subject.
struct SubjectSection<'a> {
    subject: &'a str,
    outcome: Outcome,
    rows: Vec<ScenarioRow<'a>>,
    history: Vec<HistoryEntry>,
    changes: Changes,
    findings: Vec<String>,
}

/// One scenario, with a cell for each agent.
struct ScenarioRow<'a> {
    id: &'a str,
    cells: Vec<Option<ScenarioResult<'a>>>,
}

struct ScenarioResult<'a> {
    /// Made of numbers, never of a user's text.
    anchor: String,
    result: &'a ScenarioReport,
    transcript: ShownTranscript,
}

struct Cost<'a> {
    subject: &'a str,
    agent: &'a str,
    trials: usize,
    seconds: f64,
    usage: Usage,
}

pub fn page(run: &RunSummary, project: &Project, redactor: &Redactor) -> Result<String> {
    let examined = copies::examined(&project.root, run.id.as_deref().unwrap_or_default());
    let ledger = history::ledger(&project.root, examined.receipts.as_deref());
    let started = run.started.unwrap_or_else(Timestamp::now);
    let agents = run.agents();
    let mut loader = TranscriptLoader::new(&project.root);
    let mut sections = Vec::new();
    for group in run.groups() {
        let (records, content) = (ledger.of(group.subject), examined.contents.get(group.subject));
        sections.push(SubjectSection {
            subject: group.subject,
            outcome: group.outcome,
            rows: rows(sections.len(), &group, &agents, &mut loader),
            history: history::strip(records, started),
            changes: Changes::since(
                history::last_pass(records, started),
                content,
                project,
                redactor,
            ),
            findings: group.exams.iter().flat_map(|exam| results::findings(exam)).collect(),
        });
    }
    let audit = crate::gate::audit::since(project, &ledger, Timestamp::now() - AUDIT_SPAN)?;
    let page = HtmlReport {
        run,
        facts: facts(run),
        agents,
        sections,
        costs: costs(run),
        audit_headline: audit::headline(&audit),
        audit_tables: audit::tables(&audit),
    };
    let page = page.render().map_err(|error| Error::new(error.to_string()))?;
    Ok(text::visible(&page).into_owned())
}

fn rows<'a>(
    section: usize,
    group: &SubjectResults<'a>,
    agents: &[&str],
    loader: &mut TranscriptLoader,
) -> Vec<ScenarioRow<'a>> {
    let mut rows = Vec::new();
    for results in &group.rows {
        let cells = agents.iter().enumerate().map(|(column, agent)| {
            let result = *results.iter().find(|result| result.agent == *agent)?;
            let anchor = format!("s{section}-{}-{column}", rows.len());
            Some(ScenarioResult { anchor, result, transcript: loader.show(result) })
        });
        let cells = cells.collect();
        rows.push(ScenarioRow { id: &results[0].id, cells });
    }
    rows
}

fn facts(run: &RunSummary) -> Vec<(&'static str, String)> {
    let trials = run.scenarios().flat_map(|scenario| &scenario.trials);
    let models: BTreeSet<_> = trials.filter_map(|trial| trial.model.as_deref()).collect();
    let mut facts = vec![
        ("Started", run.started.map(moment).unwrap_or_default()),
        ("Took", run.started.map(|_| format!("{:.1} s", run.seconds)).unwrap_or_default()),
        ("Agent", run.agents().join(", ")),
        ("Model", Vec::from_iter(models).join(", ")),
        ("Judge", run.judge.clone().unwrap_or_default()),
        ("Cost", run.started.map(|_| dollars(&run.usage)).unwrap_or_default()),
    ];
    facts.retain(|(_, value)| !value.is_empty());
    facts
}

fn costs(run: &RunSummary) -> Vec<Cost<'_>> {
    let costs = run.exams.iter().map(|exam| {
        let (subject, agent) = (&*exam.exam.subject, &*exam.exam.agent);
        let mut cost = Cost { subject, agent, trials: 0, seconds: 0.0, usage: Usage::default() };
        for TrialReport { seconds, usage, .. } in exam.scenarios.iter().flat_map(|s| &s.trials) {
            cost.trials += 1;
            cost.seconds += seconds;
            cost.usage += *usage;
        }
        cost
    });
    costs.collect()
}

fn dollars(usage: &Usage) -> String {
    usage.cost_usd.map_or("not reported".to_owned(), |cost| format!("${cost:.4}"))
}

impl SubjectSection<'_> {
    /// Worst first.
    fn cards(&self) -> Vec<&ScenarioResult<'_>> {
        let mut cards: Vec<_> = self.rows.iter().flat_map(|row| &row.cells).flatten().collect();
        cards.sort_by_key(|card| Reverse(card.result.outcome));
        cards
    }
}

impl ScenarioResult<'_> {
    fn remarks(&self) -> Vec<String> {
        results::remarks(self.result)
    }

    fn seconds(&self) -> f64 {
        results::seconds(self.result)
    }

    /// Those that were missed come first.
    fn criteria(&self) -> Vec<&CriterionReport> {
        let mut criteria: Vec<_> = self.result.criteria.iter().collect();
        criteria.sort_by_key(|criterion| criterion.verdict == Verdict::Pass);
        criteria
    }
}

/// For the template, which hands over references.
fn label(outcome: &Outcome) -> &'static str {
    past(*outcome)
}
