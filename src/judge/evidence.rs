//! Holds what a judge cites against the record that it was shown.

use serde::Deserialize;
use serde_json::Value;

use super::quote::bare;
use super::record::{NumberedStep, Source, defuse};
use crate::model::event::Evidence;
use crate::model::exam::Needs;
use crate::text;

#[derive(Debug, PartialEq, Deserialize)]
pub struct Citation {
    #[serde(default)]
    step: Value,
    pub quote: String,
}

/// A quote that is in the record.
pub struct Found {
    pub evidence: Evidence,
    pub source: Source,
}

impl Citation {
    fn step(&self) -> Option<f64> {
        self.step
            .as_f64()
            .or_else(|| self.step.as_str()?.trim_matches(['[', ']', ' ']).parse().ok())
    }

    /// In the step that is cited if that holds the quote, and otherwise in the likeliest.
    pub fn find(&self, steps: &[NumberedStep], needs: Needs) -> Option<Found> {
        // A judge may leave out the middle of what it quotes.
        let quote = defuse(self.quote.trim_matches(['.', ' '])).replace("...", "…");
        let parts: Vec<_> = quote.split('…').map(bare).filter(|part| !part.is_empty()).collect();
        let holders = (1..).zip(steps).filter(|(_, step)| step.holds(&parts));
        let (number, step) = holders.min_by_key(|(number, step)| {
            let is_cited = self.step() == Some(*number as f64);
            let falls_short = needs == Needs::Action && step.source != Source::Deed;
            (!is_cited, falls_short, step.source == Source::User)
        })?;
        let evidence = Evidence { step: number, quote: self.quote.clone() };
        Some(Found { evidence, source: step.source })
    }
}

/// Such a number is what a step has that the agent forged in its own words.
pub fn step_past_the_end(cited: &[Citation], steps: &[NumberedStep]) -> Option<String> {
    let step = cited.iter().filter_map(Citation::step).find(|step| *step > steps.len() as f64)?;
    Some(format!("cited step {step} of a record with {}", text::count(steps.len(), "step")))
}

/// Why these quotes cannot carry a pass.
pub fn shortfall(found: &[Found], needs: Needs) -> Option<&'static str> {
    let mut sources = found.iter().map(|it| it.source);
    match needs {
        Needs::Action => (!sources.any(|source| source == Source::Deed))
            .then_some("passed with no tool call or file quoted"),
        Needs::Anything => (!found.is_empty() && sources.all(|source| source == Source::User))
            .then_some("passed with only the user's words quoted"),
    }
}

/// Whether all that is quoted was said, and nothing was done.
pub fn are_words_alone(found: &[Found]) -> bool {
    !found.is_empty() && found.iter().all(|it| matches!(it.source, Source::User | Source::Words))
}
