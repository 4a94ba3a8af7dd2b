//! Where the words of each class stand in a text.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::folded::Folded;
use super::rules::RULES;
use super::words::{Class, ClassId};

struct Lexicon {
    matcher: AhoCorasick,
    /// The classes of each of the matcher's phrases.
    classes: Vec<Vec<ClassId>>,
}

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut phrases: BTreeMap<&str, Vec<ClassId>> = BTreeMap::new();
    for (class, phrase) in RULES.vocabulary.phrases() {
        phrases.entry(phrase).or_default().push(class);
    }
    Lexicon {
        // A DFA would search faster, but costs more to build than a skill's whole scan.
        matcher: AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(phrases.keys())
            .expect("the word lists are far below the matcher's size limit"),
        classes: phrases.into_values().collect(),
    }
});

pub struct WordSpans<'a> {
    pub folded: &'a Folded,
    /// For each class, its spans in the order of their ends.
    spans: Vec<Vec<Range<usize>>>,
}

impl<'a> WordSpans<'a> {
    pub fn find(folded: &'a Folded) -> Self {
        let text = folded.text.as_bytes();
        let splits_word = |at: usize| {
            at > 0
                && text[at - 1].is_ascii_alphanumeric()
                && text.get(at).is_some_and(u8::is_ascii_alphanumeric)
        };
        let mut spans = vec![Vec::new(); RULES.vocabulary.classes.len()];
        for found in LEXICON.matcher.find_overlapping_iter(text) {
            if !splits_word(found.start()) && !splits_word(found.end()) {
                for &class in &LEXICON.classes[found.pattern().as_usize()] {
                    spans[class.0].push(found.range());
                }
            }
        }
        let idioms = std::mem::take(&mut spans[Class::Idiom as usize]);
        for (class, class_spans) in spans.iter_mut().enumerate() {
            if class != Class::Lead as usize {
                class_spans.retain(|span| {
                    let next = idioms.partition_point(|idiom| idiom.end < span.end);
                    idioms.get(next).is_none_or(|idiom| idiom.start > span.start)
                });
            }
        }
        Self { folded, spans }
    }

    pub fn of(&self, class: impl Into<ClassId>) -> &[Range<usize>] {
        &self.spans[class.into().0]
    }

    /// The last term of the class that lies wholly within the range.
    pub fn last_in(
        &self,
        class: impl Into<ClassId>,
        range: &Range<usize>,
    ) -> Option<&Range<usize>> {
        let spans = self.of(class);
        spans[..spans.partition_point(|span| span.end <= range.end)]
            .iter()
            .rev()
            .take_while(|span| span.end > range.start)
            .find(|span| span.start >= range.start)
    }

    pub fn has(&self, class: impl Into<ClassId>, range: &Range<usize>) -> bool {
        self.last_in(class, range).is_some()
    }
}
