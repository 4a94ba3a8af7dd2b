//! Ids for scenarios and criteria that came without a usable one.

use std::collections::HashMap;

use crate::model::exam::{Criterion, Name};
use crate::text;

const SLUG_LENGTH: usize = 40;

/// Hands out each name once.
#[derive(Default)]
pub struct Ids(HashMap<String, usize>);

impl Ids {
    /// `wanted`, or where that is taken `wanted-2`, `wanted-3`, ...
    pub fn claim(&mut self, wanted: &str) -> Name {
        let base = text::brief(&wanted.replace(char::is_control, " "), 180);
        let base = if base.is_empty() { "case".to_owned() } else { base };
        let mut name = base.clone();
        while self.0.contains_key(&name) {
            let uses = self.0.entry(base.clone()).or_default();
            *uses += 1;
            name = format!("{base}-{uses}");
        }
        self.0.insert(name.clone(), 1);
        name.try_into().unwrap_or_default()
    }
}

/// The first words of a sentence, in any script, joined by hyphens.
pub fn slug(sentence: &str) -> String {
    let mut slug = String::new();
    for word in sentence.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if slug.is_empty() {
            slug = word.chars().take(SLUG_LENGTH).collect();
        } else if slug.chars().count() + word.chars().count() < SLUG_LENGTH {
            slug.extend(["-", word]);
        } else {
            break;
        }
    }
    slug.to_lowercase()
}

/// Renames any criterion whose id is another's, or is one that a run gives out.
pub fn tell_apart(criteria: &mut [Criterion]) {
    let mut ids = Ids::default();
    ids.claim("invoke");
    for (index, _) in criteria.iter().enumerate().filter(|(_, criterion)| criterion.id.is_none()) {
        ids.claim(&format!("c{}", index + 1));
    }
    for id in criteria.iter_mut().filter_map(|criterion| criterion.id.as_mut()) {
        *id = ids.claim(id);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::formats::seeded())]

        #[test]
        fn every_claim_gets_its_own_name(wanted in prop::collection::vec("[a2\n -]{0,4}", 0..40)) {
            let mut ids = Ids::default();
            let names: HashSet<_> = wanted.iter().map(|name| ids.claim(name)).collect();
            prop_assert_eq!(names.len(), wanted.len());
            prop_assert!(names.iter().all(|name| !name.is_empty()));
        }
    }
}
