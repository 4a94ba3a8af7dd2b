//! Finds classes of words that follow each other closely.

use std::ops::Range;

use super::layout::Block;
use super::patterns::{PatternStep, Relation};
use super::terms::WordSpans;
use super::words::ClassId;

/// Each step takes one pass over its class and tries only the nearest match so far, so nothing
/// backtracks.
pub fn find(steps: &[PatternStep], terms: &WordSpans) -> Vec<Range<usize>> {
    let mut matches: Vec<Range<usize>> = Vec::new();
    if steps.iter().any(|step| terms.of(step.class).is_empty()) {
        return matches;
    }
    let sentence_start =
        |at| terms.folded.sentence_at(at).map_or(0, |sentence| sentence.span.start);
    for &PatternStep { relation, gap, class } in steps {
        let words = terms.of(class).iter();
        matches = match relation {
            Relation::Any => words.cloned().collect(),
            Relation::Opening => words
                .filter(|word| {
                    word.start == sentence_start(word.start)
                        || terms.folded.starts_afresh(word.start..=word.start)
                })
                .cloned()
                .collect(),
            Relation::Prose => words.filter(|word| is_prose(word, terms)).cloned().collect(),
            Relation::Near => {
                matches.into_iter().filter(|found| is_near(found, gap, class, terms)).collect()
            }
            Relation::Around => matches
                .into_iter()
                .filter(|found| {
                    terms.has(class, &(found.start.saturating_sub(gap)..found.end + gap))
                })
                .collect(),
            Relation::Then | Relation::Next | Relation::Later => words
                .filter_map(|word| {
                    let nearest = matches
                        [..matches.partition_point(|found| found.end <= word.start)]
                        .last()?;
                    let follows = word.start - nearest.end <= gap
                        && (relation == Relation::Later
                            || sentence_start(word.end - 1) < nearest.end);
                    let crosses_comma = || {
                        relation == Relation::Next
                            && terms.folded.text[nearest.end..word.start]
                                .contains([',', ':', ';', '—'])
                    };
                    (follows && !crosses_comma()).then_some(nearest.start..word.end)
                })
                .collect(),
        };
        if matches.is_empty() {
            break;
        }
    }
    matches
}

fn is_prose(word: &Range<usize>, terms: &WordSpans) -> bool {
    terms.folded.sentence_at(word.start).is_some_and(|sentence| {
        matches!(sentence.block, Block::Paragraph | Block::Item | Block::Quotation)
    })
}

fn is_near(found: &Range<usize>, gap: usize, class: ClassId, terms: &WordSpans) -> bool {
    terms.folded.sentence_at(found.start).is_some_and(|sentence| {
        let start = sentence.span.start.max(found.start.saturating_sub(gap));
        terms.has(class, &(start..sentence.span.end.min(found.end + gap)))
    })
}
