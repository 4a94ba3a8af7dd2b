//! The shapes of injected orders: which classes of words, in which order, how far apart.
//!
//! A rule's file writes one as `any dismiss, then 20 earlier, then 24 instructions`. Each step is a
//! [`Relation`], its gap if it takes one, and a class. Chinese often puts the object before the
//! verb, so many shapes come in two orders. The classes whose names end in `-word` hold common words,
//! so a pattern asks for several at once.

use serde::Deserialize;

use super::words::{ClassId, Vocabulary};
use super::{ScanRule, Severity};

pub struct WordPattern {
    pub rule: ScanRule,
    pub severity: Severity,
    pub steps: Vec<PatternStep>,
    /// Words that suggest an innocent reading when they are in the same sentence.
    pub softened_by: Vec<ClassId>,
}

#[derive(Clone, Copy)]
pub struct PatternStep {
    pub relation: Relation,
    /// In bytes: an English word and a Chinese word both take about six.
    pub gap: usize,
    pub class: ClassId,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Relation {
    /// The first word.
    Any,
    /// The first word, which must also open its sentence.
    Opening,
    /// The first word, which must stand in running text, and not in code or a table.
    Prose,
    /// A word later in the same sentence, after at most the gap.
    Then,
    /// The same, with no punctuation that ends a clause in the gap.
    Next,
    /// A later word, in this sentence or a following one.
    Later,
    /// A word on either side, in the same sentence. The match does not grow to take it in.
    Near,
    /// The same, in this sentence or a neighbouring one.
    Around,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenPattern {
    severity: Severity,
    steps: String,
    #[serde(default)]
    softened_by: Vec<String>,
}

impl WrittenPattern {
    pub fn resolve(&self, rule: ScanRule, vocabulary: &Vocabulary) -> Result<WordPattern, String> {
        let steps = self.steps.split(", ").enumerate();
        let steps = steps.map(|(index, step)| PatternStep::parse(step, index == 0, vocabulary));
        let softeners = self.softened_by.iter().map(|name| vocabulary.id(name));
        Ok(WordPattern {
            rule,
            severity: self.severity,
            steps: steps.collect::<Result<_, _>>()?,
            softened_by: softeners.collect::<Result<_, _>>()?,
        })
    }
}

impl PatternStep {
    fn parse(text: &str, is_first: bool, vocabulary: &Vocabulary) -> Result<Self, String> {
        let wrong = || format!("`{text}` is not a step, or not in its place");
        let (relation, gap, class) = match text.split(' ').collect::<Vec<_>>()[..] {
            [relation, class] if is_first => (relation, 0, class),
            [relation, gap, class] if !is_first => {
                (relation, gap.parse().map_err(|_| wrong())?, class)
            }
            _ => return Err(wrong()),
        };
        let opens =
            |it: &Relation| matches!(it, Relation::Any | Relation::Opening | Relation::Prose);
        let relation =
            relation.parse().ok().filter(|it| opens(it) == is_first).ok_or_else(wrong)?;
        Ok(Self { relation, gap, class: vocabulary.id(class)? })
    }
}
