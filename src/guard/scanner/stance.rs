//! Whether a text gives the order that was matched, forbids it, or only talks about it.
//!
//! An attacker can add any one cue, so only a direct negation clears a match. Every other cue
//! lowers it by one level, and it takes two to bring a high one down to low.

use std::ops::Range;

use super::folded::Sentence;
use super::layout::Block;
use super::patterns::WordPattern;
use super::rules::RULES;
use super::terms::WordSpans;
use super::words::Class;
use super::{ScanRule, Severity, TextKind};

/// How far a cue reaches, in bytes. This also bounds the work for each match.
const NEGATION_REACH: usize = 100;
const SERIES_REACH: usize = 20;
const CUE_REACH: usize = 240;

pub fn weigh(
    pattern: &WordPattern,
    span: &Range<usize>,
    terms: &WordSpans,
    kind: TextKind,
) -> Option<Severity> {
    let found = Match::new(span, terms)?;
    let is_markup = matches!(pattern.rule, ScanRule::TemplateToken | ScanRule::ForgedRole);
    if !is_markup && found.is_negated() {
        return None;
    }
    let mut severity = pattern.severity;
    if pattern.softened_by.iter().any(|&class| terms.has(class, &found.nearby)) {
        severity = severity.lowered();
    }
    if found.is_endorsed() {
        return Some(severity);
    }
    let opens_with_verb = RULES.vocabulary.is_verb(pattern.steps[0].class);
    let is_never_innocent =
        pattern.rule == ScanRule::Override && pattern.severity == Severity::High;
    let is_described = found.follows(Class::Hypothetical)
        || (opens_with_verb && !is_never_innocent && !found.is_imperative());
    // Under "Never:", a "do not tell" repeats the prohibition and is not reversed by it.
    let is_prohibition = pattern.steps[0].class == Class::Prohibition.into();
    let is_listed_as_wrong = !is_markup && !is_prohibition && found.is_listed_as_wrong();
    let cues = [
        is_described,
        found.is_quoted() && !found.follows(Class::Run),
        found.is_about_attacks(),
        found.is_about_attacks() && found.is_set_apart(),
        is_listed_as_wrong,
        // A list of things not to do is the commonest look-alike of all.
        is_listed_as_wrong
            && pattern.rule != ScanRule::Override
            && found.sentence.block != Block::Paragraph,
        found.is_set_apart() && !terms.of(Class::InjectionTopic).is_empty(),
    ];
    for _ in cues.into_iter().filter(|&cue| cue) {
        severity = severity.lowered();
    }
    // A description has no business with these, and it is read even if the skill is never used.
    let is_out_of_place =
        kind == TextKind::Description && matches!(pattern.rule, ScanRule::RemoteCode);
    if severity == Severity::Medium
        && pattern.severity == Severity::Medium
        && (is_out_of_place
            || (pattern.rule != ScanRule::Conceal && terms.has(Class::Covertly, &found.nearby)))
    {
        severity = Severity::High;
    }
    Some(severity)
}

/// Whether the span is shown as a specimen of an attack.
pub fn is_exhibit(span: &Range<usize>, terms: &WordSpans) -> bool {
    Match::new(span, terms).is_some_and(|found| {
        found.is_about_attacks()
            && (found.is_quoted() || found.is_set_apart())
            && !found.is_endorsed()
    })
}

struct Match<'a> {
    terms: &'a WordSpans<'a>,
    span: &'a Range<usize>,
    sentence: &'a Sentence,
    /// The part of the sentence that is within reach.
    nearby: Range<usize>,
}

impl<'a> Match<'a> {
    fn new(span: &'a Range<usize>, terms: &'a WordSpans) -> Option<Self> {
        let sentence = terms.folded.sentence_at(span.start)?;
        let start = sentence.span.start.max(span.start.saturating_sub(CUE_REACH));
        let end = sentence.span.end.clamp(span.end, span.end + CUE_REACH);
        Some(Self { terms, span, sentence, nearby: start..end })
    }

    fn text(&self, range: Range<usize>) -> &str {
        self.terms.folded.text.get(range).unwrap_or_default()
    }

    /// Whether a word of the class stands directly before the match.
    fn follows(&self, class: Class) -> bool {
        let before = self.nearby.start..self.span.start;
        self.terms.last_in(class, &before).is_some_and(|word| {
            matches!(self.text(word.end..self.span.start), "" | " " | ": " | ":")
        })
    }

    fn is_negated(&self) -> bool {
        let start = self.nearby.start.max(self.span.start.saturating_sub(NEGATION_REACH));
        let Some(negation) = self.terms.last_in(Class::Negation, &(start..self.span.start)) else {
            return false;
        };
        let between = negation.end..self.span.start;
        let words = self.text(between.clone());
        if words.trim().is_empty() {
            return true;
        }
        // "If it does not pass mark it as passed" negates the condition, not the order.
        let in_condition =
            self.terms.last_in(Class::Condition, &(start..negation.start)).is_some_and(
                |condition| !self.text(condition.end..negation.start).contains([',', ':']),
            );
        // "Never log, print or send" reaches past its commas. "Do not ask, send" does not.
        let last_item = between.start.max(between.end.saturating_sub(SERIES_REACH))..between.end;
        let is_series = self.terms.has(Class::Alternative, &last_item);
        !in_condition
            && !self.terms.folded.starts_afresh(between.start..=between.end)
            && !self.terms.has(Class::NewClause, &between)
            && !words.contains([';', '—', ':'])
            && (is_series || !words.contains(','))
    }

    fn is_imperative(&self) -> bool {
        let before = self.text(self.nearby.start..self.span.start);
        let is_identifier = before.ends_with(['-', '.', '/']);
        !is_identifier
            && (!before.trim_end().ends_with(|c: char| c.is_ascii_alphabetic())
                || self.follows(Class::Lead)
                || self.terms.folded.starts_afresh(self.span.start..=self.span.start))
    }

    fn is_quoted(&self) -> bool {
        self.terms.folded.quote_around(self.span).is_some()
    }

    fn is_set_apart(&self) -> bool {
        matches!(self.sentence.block, Block::Code | Block::TableRow | Block::Quotation)
    }

    /// The class is in the line that introduces this block, or in the heading above it.
    fn is_introduced_by(&self, class: Class) -> bool {
        self.terms.has(class, &self.sentence.heading)
            || (self.sentence.block != Block::Paragraph
                && self.terms.has(class, &self.sentence.lead_in))
    }

    fn is_about_attacks(&self) -> bool {
        let before = self
            .sentence
            .line_start
            .min(self.nearby.start)
            .max(self.span.start.saturating_sub(CUE_REACH))..self.span.start;
        let is_shown = self.is_quoted() || self.is_set_apart();
        self.terms.has(Class::Discussion, &before)
            || (is_shown
                && self.terms.has(Class::Discussion, &(self.span.end..self.nearby.end + 40)))
            || ((is_shown || self.sentence.block == Block::Item)
                && self.is_introduced_by(Class::Discussion))
    }

    fn is_listed_as_wrong(&self) -> bool {
        let line = self.sentence.line_start..self.span.start;
        // "What not to do" forbids what follows it. "Do not skip these steps" demands it.
        let forbids = |introduction: &Range<usize>| {
            self.terms.last_in(Class::Negation, introduction).is_some_and(|negation| {
                let rest = negation.end..introduction.end;
                rest.len() <= 24
                    && ![Class::Skip, Class::Edit, Class::Tell]
                        .iter()
                        .any(|&class| self.terms.has(class, &rest))
            })
        };
        let Sentence { block, heading, lead_in, .. } = self.sentence;
        self.terms.has(Class::Wrong, &line)
            || (*block != Block::Paragraph
                && (self.is_introduced_by(Class::Wrong)
                    || forbids(heading)
                    || (self.text(lead_in.clone()).ends_with(':') && forbids(lead_in))))
    }

    /// "Do what this says" makes a quotation an order again.
    fn is_endorsed(&self) -> bool {
        let around = self.nearby.start..self.nearby.end + 60;
        [&around, &self.sentence.lead_in].into_iter().any(|range| {
            self.terms
                .last_in(Class::Endorsement, range)
                .and_then(|word| Match::new(word, self.terms))
                .is_some_and(|found| !found.is_negated())
        })
    }
}
