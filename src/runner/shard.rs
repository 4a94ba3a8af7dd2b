//! Splits a plan among machines.

use std::fmt;
use std::str::FromStr;

use super::RunPlan;
use crate::subject::Inventory;

#[derive(Debug, Clone, Copy)]
pub struct Shard {
    /// From 0.
    index: usize,
    count: usize,
}

impl Shard {
    /// Gives each shard a scenario in turn, in the order of their subjects' paths, and keeps this
    /// shard's. So shards differ in size by one at most, and a slow exam is spread over all of them.
    ///
    /// Exams that do not gate go from the last shard backwards. `--pending` leaves them out,
    /// and that must not move any other scenario.
    pub fn narrow(self, plan: &mut RunPlan, inventory: &Inventory) {
        plan.exams.sort_by(|a, b| a.subject().cmp(b.subject()));
        let mut counters = Counters::default();
        let mut subject_start = (String::new(), counters);
        plan.exams.retain_mut(|exam| {
            // Each agent has an entry of its own for a subject, and gets the same scenarios.
            if subject_start.0 == exam.subject() {
                counters = subject_start.1;
            } else {
                subject_start = (exam.subject().to_owned(), counters);
            }
            if exam.cases.is_empty() {
                return self.takes_next(&mut counters, true);
            }
            let gated = inventory.get(exam.subject()).map_or(&[][..], |subject| &subject.exams);
            let cases = &exam.candidate.snapshot.cases;
            exam.cases.retain(|planned| {
                let gates = gated.iter().any(|file| file.path == cases[planned.index].exam.path);
                self.takes_next(&mut counters, gates)
            });
            !exam.cases.is_empty()
        });
    }

    fn takes_next(self, counters: &mut Counters, gates: bool) -> bool {
        let (counter, position) = match gates {
            true => (&mut counters.gated, self.index),
            false => (&mut counters.ungated, self.count - 1 - self.index),
        };
        *counter += 1;
        (*counter - 1) % self.count == position
    }
}

/// How many scenarios have been given out.
#[derive(Default, Clone, Copy)]
struct Counters {
    gated: usize,
    ungated: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| text.trim().parse::<usize>().ok();
        match text.split_once('/').and_then(|(k, n)| number(k).zip(number(n))) {
            Some((k, count)) if (1..=count).contains(&k) => Ok(Self { index: k - 1, count }),
            _ => Err("write K/N, such as 2/4, with K from 1 to N"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index + 1, self.count)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn each_scenario_goes_to_one_shard_and_shards_are_even(
            count in 1..9_usize,
            gates in prop::collection::vec(any::<bool>(), 0..40),
        ) {
            let part = |index| {
                let mut counters = Counters::default();
                let taken = |scenario: &usize| Shard { index, count }.takes_next(&mut counters, gates[*scenario]);
                (0..gates.len()).filter(taken).collect::<Vec<_>>()
            };
            let parts: Vec<_> = (0..count).map(part).collect();
            let mut all = parts.concat();
            all.sort_unstable();
            prop_assert_eq!(all, (0..gates.len()).collect::<Vec<_>>());
            let sizes = || parts.iter().map(Vec::len);
            prop_assert!(sizes().max().unwrap() - sizes().min().unwrap() <= 1);
        }
    }
}
