//! Tells a tightening from a loosening.
//!
//! An exam, the settings, the hooks and the red records are each flattened into *terms*. A term
//! carries the rule for how it may change, so one comparison serves them all.

mod pairing;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::key::Key;
use crate::model::record::{Body, Change, Record};

pub type Terms = BTreeMap<Key, Term>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Term {
    /// What a person would call it. A term that replaces another has the same label.
    pub label: String,
    pub value: String,
    pub rule: Rule,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// May be added, but not changed or removed.
    Keep,
    /// A strictness, which may rise.
    AtLeast(f64),
    /// An allowance, which may fall. Without the term it is `otherwise`.
    AtMost { limit: u32, otherwise: u32 },
    /// May not be added, changed or removed.
    Fixed,
    /// May be removed, but not added.
    Exemption,
    /// May change in any way.
    Free,
    /// Other terms hold this now. It only answers to an earlier term of its key that had a rule.
    Shadow,
}

impl Term {
    pub fn new(label: impl Into<String>, value: impl ToString, rule: Rule) -> Self {
        Self { label: label.into(), value: value.to_string(), rule }
    }
}

/// The keys whose terms differ.
pub fn changed_keys<'a>(before: &'a Terms, after: &'a Terms) -> impl Iterator<Item = &'a Key> {
    let added = after.keys().filter(|key| !before.contains_key(*key));
    let state = |terms: &'a Terms, key: &Key| terms.get(key).map(|term| (&term.value, term.rule));
    before.keys().chain(added).filter(move |key| state(before, key) != state(after, key))
}

/// The changes as a person is shown them, and accepts them.
pub fn compare(subject: &str, before: &Terms, after: &Terms) -> Vec<Change> {
    pairing::join(changes(subject, before, after), before, after)
}

/// One change for each key, judged by that key's terms alone.
fn changes(subject: &str, before: &Terms, after: &Terms) -> Vec<Change> {
    // A whole scenario that comes or goes is one change, not one for each of its parts.
    let stands_alone = |key: &&Key| {
        key.whole().is_none_or(|whole| before.contains_key(&whole) == after.contains_key(&whole))
    };
    let change = |key: &Key| {
        let (old, new) = (before.get(key), after.get(key));
        let term = old.or(new).filter(|term| term.rule != Rule::Shadow)?;
        let [before, after] = [old, new].map(|term| term.map(|term| term.value.clone()));
        (before != after).then(|| Change {
            subject: subject.to_owned(),
            key: key.clone(),
            what: term.label.clone(),
            before,
            after,
            loosens: loosens(old, new),
            is_exact: matches!(term.rule, Rule::Fixed | Rule::AtMost { .. }),
        })
    };
    changed_keys(before, after).filter(stands_alone).filter_map(change).collect()
}

/// Whether `whole` is the key of an exam's threshold, and `key` that of a scenario's share in it.
pub fn stands_for(whole: &Key, key: &Key) -> bool {
    key.for_every_scenario().as_ref() == Some(whole)
}

pub fn loosens(old: Option<&Term>, new: Option<&Term>) -> bool {
    match (old.map(|term| term.rule), new.map(|term| term.rule)) {
        _ if old.map(|term| &term.value) == new.map(|term| &term.value) => false,
        (Some(Rule::AtLeast(old)), Some(Rule::AtLeast(new))) => new < old,
        (Some(Rule::AtLeast(old)), Some(Rule::Shadow)) => {
            new.and_then(|term| term.value.parse::<f64>().ok()).is_none_or(|new| new < old)
        }
        (Some(Rule::AtMost { limit: old, .. }), Some(Rule::AtMost { limit: new, .. }))
        | (Some(Rule::AtMost { limit: old, otherwise: new }), None)
        | (None, Some(Rule::AtMost { limit: new, otherwise: old })) => new > old,
        (Some(Rule::Keep | Rule::AtLeast(_) | Rule::Fixed), _)
        | (_, Some(Rule::Exemption | Rule::Fixed)) => true,
        _ => false,
    }
}

/// Takes out each change that a person has accepted in one of `records`.
pub fn drop_accepted<'a>(changes: &mut Vec<Change>, records: impl IntoIterator<Item = &'a Record>) {
    let mut accepted = BTreeMap::<_, Vec<_>>::new();
    for record in records {
        if let Body::Acceptance { loosenings, .. } = &record.body {
            for change in loosenings {
                accepted
                    .entry((change.subject.clone(), change.key.clone()))
                    .or_default()
                    .push(change);
            }
        }
    }
    changes.retain(|change| {
        // What was accepted for the whole exam holds for each of its scenarios.
        let keys = change.key.for_every_scenario().into_iter().chain([change.key.clone()]);
        let earlier = keys.filter_map(|key| accepted.get(&(change.subject.clone(), key)));
        !earlier.flatten().any(|accepted| goes_no_further(change, accepted))
    });
}

fn goes_no_further(change: &Change, accepted: &Change) -> bool {
    let level = |change: &Change| change.after.as_ref()?.parse::<f64>().ok();
    let is_milder = accepted.after.is_none()
        || level(change).zip(level(accepted)).is_some_and(|(level, accepted)| level >= accepted);
    accepted.after == change.after || (is_milder && !change.is_exact)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A key, its label and its kind of rule. Labels are shared, as those of a list's entries are.
    const SLOTS: &[(&str, &str, Rule)] = &[
        ("exclude > a", "exclude", Rule::Exemption),
        ("exclude > b", "exclude", Rule::Exemption),
        ("exclude > c", "exclude", Rule::Exemption),
        ("mixed > a", "mixed", Rule::Keep),
        ("mixed > b", "mixed", Rule::Fixed),
        ("mixed > c", "mixed", Rule::Free),
        ("mixed > d", "mixed", Rule::Exemption),
        ("scenario a > criterion 1", "c1", Rule::Keep),
        ("scenario a > criterion 2", "c1", Rule::Keep),
        ("scenario a > max_turns", "max_turns", Rule::AtMost { limit: 0, otherwise: 1 }),
        ("scenario a > trials", "a, trials", Rule::AtLeast(0.0)),
        ("scenario b > trials", "b, trials", Rule::AtLeast(0.0)),
        ("exam > trials", "trials", Rule::Shadow),
    ];

    /// A slot's level, or `None` where it has no term.
    type Level = Option<u32>;

    fn terms(levels: &[Level]) -> Terms {
        let term = |((key, label, rule), level): (&(&str, &str, Rule), &Level)| {
            let level = (*level)?;
            let rule = match *rule {
                Rule::AtLeast(_) => Rule::AtLeast(level.into()),
                Rule::AtMost { otherwise, .. } => Rule::AtMost { limit: level, otherwise },
                rule => rule,
            };
            Some((key.parse().unwrap(), Term::new(*label, level, rule)))
        };
        SLOTS.iter().zip(levels).filter_map(term).collect()
    }

    /// What each rule's description says, without the code under test.
    fn is_looser(rule: Rule, old: Level, new: Level) -> bool {
        match rule {
            Rule::Keep => old.is_some() && old != new,
            Rule::AtLeast(_) => new < old,
            Rule::AtMost { otherwise, .. } => new.unwrap_or(otherwise) > old.unwrap_or(otherwise),
            Rule::Fixed => old != new,
            Rule::Exemption => new.is_some() && old != new,
            Rule::Free | Rule::Shadow => false,
        }
    }

    /// Any change to one slot, or none.
    fn moves() -> impl Strategy<Value = Vec<(Level, Level)>> {
        let level = || prop::option::weighted(0.6, 0..3_u32);
        prop::collection::vec((level(), level()), SLOTS.len())
    }

    /// Only the slot `loosened` may get looser. The others keep every move that is no loosening.
    fn sides(moves: &[(Level, Level)], loosened: Option<usize>) -> (Terms, Terms) {
        let (before, after): (Vec<_>, Vec<_>) = (moves.iter().enumerate())
            .map(|(slot, &(old, new))| {
                let is_allowed = Some(slot) == loosened || !is_looser(SLOTS[slot].2, old, new);
                (old, if is_allowed { new } else { old })
            })
            .unzip();
        (terms(&before), terms(&after))
    }

    fn loosenings((before, after): &(Terms, Terms)) -> usize {
        compare("subject", before, after).iter().filter(|change| change.loosens).count()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn one_loosened_term_is_reported_whatever_changed_with_it(moves in moves()) {
            for (slot, &(old, new)) in moves.iter().enumerate() {
                let expected = usize::from(is_looser(SLOTS[slot].2, old, new));
                prop_assert_eq!(loosenings(&sides(&moves, Some(slot))), expected, "{:?}", SLOTS[slot]);
            }
        }

        #[test]
        fn each_key_has_its_own_verdict(moves in moves()) {
            let (before, after): (Vec<_>, Vec<_>) = moves.iter().copied().unzip();
            let found = changes("subject", &terms(&before), &terms(&after));
            for (&(key, _, rule), &(old, new)) in SLOTS.iter().zip(&moves) {
                let own = found.iter().filter(|change| change.key.to_string() == key);
                let expected = (old != new && rule != Rule::Shadow).then(|| is_looser(rule, old, new));
                prop_assert_eq!(Vec::from_iter(own.map(|it| it.loosens)), Vec::from_iter(expected), "{}", key);
            }
        }

        #[test]
        fn no_mix_of_loosenings_cancels_out(moves in moves()) {
            let (before, after): (Vec<_>, Vec<_>) = moves.iter().copied().unzip();
            let mut slots = SLOTS.iter().zip(&moves);
            let any = slots.any(|((_, _, rule), &(old, new))| is_looser(*rule, old, new));
            prop_assert_eq!(loosenings(&(terms(&before), terms(&after))) > 0, any);
            prop_assert_eq!(loosenings(&sides(&moves, None)), 0);
        }
    }
}
