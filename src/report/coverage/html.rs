//! The subjects' text with each instruction's state, as one page that loads nothing and has no script.

use std::collections::HashMap;

use askama::Template;

use super::{add_a_scenario, caveat, headline, idle_in, idleness};
use crate::error::{Error, Result};
use crate::model::coverage::{
    Conflict, Coverage, InstructionReport, Lines, Listing, Method, Quote, State, Tester,
};
use crate::report::advice::Commands;
use crate::report::html::Anchor;
use crate::text;

#[derive(Template)]
#[template(path = "coverage.html", config = "src/report/html/askama.toml")]
struct Page<'a> {
    coverage: &'a Coverage,
    headline: String,
    subjects: Vec<SubjectView<'a>>,
}

struct SubjectView<'a> {
    listing: &'a Listing,
    anchor: Anchor,
    headline: String,
    /// By file and line.
    reports: HashMap<(&'a str, usize), &'a InstructionReport>,
    /// By scenario and criterion.
    tested: HashMap<(&'a str, &'a str), Vec<&'a Lines>>,
    conflicts: Vec<&'a Conflict>,
    idle: Vec<&'a str>,
}

pub fn page(coverage: &Coverage) -> Result<String> {
    let subjects = coverage.subjects.iter().map(|it| SubjectView::new(coverage, it)).collect();
    let page =
        Page { coverage, headline: headline(coverage, coverage.instructions.iter()), subjects };
    let page = page.render().map_err(|error| Error::new(error.to_string()))?;
    Ok(text::visible(&page).into_owned())
}

impl Page<'_> {
    fn class(&self) -> &'static str {
        match self.coverage {
            it if it.has_untested() => "flaky",
            it if it.is_incomplete() => "unknown",
            _ => "pass",
        }
    }
}

impl<'a> SubjectView<'a> {
    fn new(coverage: &'a Coverage, listing: &'a Listing) -> Self {
        let own = || coverage.of(&listing.subject);
        let mut tested = HashMap::<_, Vec<_>>::new();
        for (report, tester) in own().flat_map(|it| it.by.iter().map(move |by| (it, by))) {
            tested.entry((&*tester.scenario, &*tester.criterion)).or_default().push(&report.place);
        }
        Self {
            listing,
            anchor: Anchor::of_subject(&listing.subject),
            headline: headline(coverage, own()),
            reports: own().map(|it| ((&*it.place.file, it.place.line), it)).collect(),
            tested,
            conflicts: coverage
                .conflicts
                .iter()
                .filter(|it| it.subject == listing.subject)
                .collect(),
            idle: idle_in(coverage, listing),
        }
    }

    fn files(&self) -> Vec<&'a [Quote]> {
        self.listing.passages.chunk_by(|one, next| one.place.file == next.place.file).collect()
    }

    fn scenarios(&self) -> Vec<&'a [(Tester, String)]> {
        self.listing
            .criteria
            .chunk_by(|(one, _), (next, _)| one.scenario == next.scenario)
            .collect()
    }

    fn is_idle(&self, Tester { scenario, .. }: &Tester) -> bool {
        self.idle.contains(&scenario.as_str())
    }

    fn report(&self, Quote { place, .. }: &Quote) -> Option<&'a InstructionReport> {
        self.reports.get(&(&*place.file, place.line)).copied()
    }

    fn tested_by(&self, it: &Tester) -> Vec<&'a Lines> {
        self.tested.get(&(&*it.scenario, &*it.criterion)).cloned().unwrap_or_default()
    }

    fn line_anchor(&self, place: &Lines) -> Anchor {
        self.anchor.child(&place.file).child(&place.line.to_string())
    }

    fn criterion_anchor(&self, tester: &Tester) -> Anchor {
        self.anchor.child(&tester.scenario).criterion(&tester.criterion)
    }

    /// From the subject's folder, where it lies in that.
    fn short(&self, place: &Lines) -> String {
        let place = place.to_string();
        let inside = place.strip_prefix(&format!("{}/", self.listing.subject));
        inside.unwrap_or(crate::root::file_name(&place)).to_owned()
    }

    fn command(&self) -> String {
        add_a_scenario(&Commands::anywhere(), self.listing)
    }
}

/// One of the run report's, whose colour and sign it takes.
fn class(state: &State) -> &'static str {
    match state {
        State::Claimed | State::Caught => "pass",
        State::Unclaimed | State::Missed => "fail",
        State::Unknown => "unknown",
    }
}
