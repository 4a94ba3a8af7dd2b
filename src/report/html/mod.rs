//! A run as one HTML file, which loads nothing. Its one script only adds a search to the filter, and
//! the page's policy lets no other run. `page.html` is the layout; the files beside it gather its parts.

mod anchor;
mod card;
mod cost;
mod diff;
mod history;
mod loader;
mod picture;
mod quote;
mod section;
mod transcript;

use std::collections::BTreeSet;

use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};

pub(super) use self::anchor::Anchor;
use self::card::Card;
use self::cost::CostRow;
use self::diff::Changes;
use self::loader::TranscriptLoader;
use self::quote::PieceKind;
use self::section::Section;
use self::transcript::View;
use super::comparison::Finding;
use super::json::RunSummary;
use super::results::past;
use super::{audit, length_of_time, moment};
use crate::error::{Error, Result};
use crate::model::record::{Outcome, Verdict};
use crate::project::Project;
use crate::redact::Redactor;
use crate::store::copies;
use crate::text;

const AUDIT_SPAN: SignedDuration = SignedDuration::from_hours(7 * 24);
const SCRIPT: &str = include_str!("filter.js");
/// With more scenarios than this, the table at the top lists only those that need a look.
const SMALL_RUN: usize = 12;
/// How many cards are open at first.
const MOST_OPEN: usize = 3;
/// More would push the results off the screen.
const MOST_NOTICES: usize = 3;

#[derive(Template)]
#[template(path = "page.html", config = "src/report/html/askama.toml")]
struct HtmlReport<'a> {
    run: &'a RunSummary,
    agents: Vec<&'a str>,
    sections: Vec<Section<'a>>,
    costs: Vec<CostRow<'a>>,
    audit_headline: String,
    audit_tables: Vec<audit::AuditTable>,
}

pub fn page(run: &RunSummary, project: &Project, redactor: &Redactor) -> Result<String> {
    let examined = copies::examined(&project.root, run.id.as_deref().unwrap_or_default());
    let ledger = history::ledger(&project.root, examined.receipts.as_deref());
    let started = run.started.unwrap_or_else(Timestamp::now);
    let mut loader = TranscriptLoader::new(&project.root);
    let mut sections = Vec::new();
    for group in run.groups() {
        let (records, content) = (ledger.of(group.subject), examined.contents.get(group.subject));
        let history = history::strip(records, started, group.outcome);
        let last_pass = history::last_pass(records, started);
        let changes = Changes::since(last_pass, content, project, redactor);
        let skipped = run.skipped.iter().filter(|it| it.subject == group.subject).count();
        sections.push(Section::new(group, history, changes, skipped, &mut loader));
    }
    open_the_worst(&mut sections);
    let audit = crate::gate::audit::since(project, &ledger, Timestamp::now() - AUDIT_SPAN)?;
    let page = HtmlReport {
        run,
        agents: run.agents(),
        sections,
        costs: cost::rows(run),
        audit_headline: audit::headline(&audit),
        audit_tables: audit::tables(&audit),
    };
    let page = page.render().map_err(|error| Error::new(error.to_string()))?;
    Ok(text::visible(&page).into_owned())
}

/// Where many need a look, none is opened, so that they can be seen as a list.
fn open_the_worst(sections: &mut [Section]) {
    let cards = sections.iter_mut().flat_map(|section| &mut section.rows).flatten();
    let mut cards: Vec<_> = cards.collect();
    let is_alone = cards.len() == 1;
    cards.retain(|card| is_alone || card.needs_a_look());
    if cards.len() <= MOST_OPEN {
        cards.into_iter().for_each(|card| card.is_open = true);
    }
}

impl<'a> HtmlReport<'a> {
    fn cards(&self) -> impl Iterator<Item = &Card<'a>> {
        self.sections.iter().flat_map(|section| &section.rows).flatten()
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let run = self.run;
        let trials = run.scenarios().flat_map(|scenario| &scenario.trials);
        let models: BTreeSet<_> = trials.filter_map(|trial| trial.model.as_deref()).collect();
        let took = match run.seconds {
            ..120.0 => format!("{:.1} s", run.seconds),
            seconds => length_of_time(seconds as i64),
        };
        let scenarios = match (self.scenarios() + run.skipped.len(), self.agents.len()) {
            (scenarios, agents @ 2..) => format!("{scenarios} × {agents} agents"),
            (scenarios, _) => scenarios.to_string(),
        };
        let mut facts = vec![
            ("Started", run.started.map(moment).unwrap_or_default()),
            ("Took", run.started.map(|_| took).unwrap_or_default()),
            ("Scenarios", scenarios),
            ("Agent", self.agents.join(", ")),
            ("Model", Vec::from_iter(models).join(", ")),
            ("Judge", run.judge.clone().unwrap_or_default()),
            ("Cost", run.started.map(|_| cost::dollars(&run.usage)).unwrap_or_default()),
        ];
        facts.retain(|(_, value)| !value.is_empty());
        facts
    }

    fn outcomes(&self) -> Vec<(Outcome, usize)> {
        section::outcomes(self.cards())
    }

    fn differing(&self) -> usize {
        self.cards().filter(|card| !card.shifts.is_empty()).count()
    }

    fn scenarios(&self) -> usize {
        self.sections.iter().map(|section| section.rows.len()).sum()
    }

    /// Those in view, and those that are folded.
    fn notices(&self) -> (Vec<String>, Vec<String>) {
        let mut notices = self.run.notices();
        let in_view = if notices.len() > MOST_NOTICES { MOST_NOTICES - 1 } else { notices.len() };
        let folded = notices.split_off(in_view);
        (notices, folded)
    }

    fn is_small(&self) -> bool {
        self.scenarios() <= SMALL_RUN
    }

    /// A subject's rows in the table at the top.
    fn listed<'s>(&self, section: &'s Section<'a>) -> Vec<&'s [Card<'a>]> {
        let is_small = self.is_small();
        let rows = section.rows.iter().map(Vec::as_slice);
        rows.filter(|row| is_small || row.iter().any(Card::needs_a_look)).collect()
    }
}

fn script_digest() -> String {
    STANDARD.encode(Sha256::digest(SCRIPT))
}

/// For the templates, which hand over references.
fn label(outcome: &Outcome) -> &'static str {
    past(*outcome)
}

fn played_by<'r, 'a>(row: &'r [Card<'a>], agent: &str) -> Option<&'r Card<'a>> {
    row.iter().find(|card| card.result.agent == agent)
}

fn class_of(finding: &Finding) -> String {
    finding.to_string().replace(' ', "-")
}
