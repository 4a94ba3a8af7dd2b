//! Finds the instructions that scenarios depend on, in few trials.
//!
//! A scenario is first played with all of them taken out. A group without which it fails is cut in
//! two between its largest sections, and a group without which it passes is left alone.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use futures_util::future::{join, join_all};

/// An outage can look like trials that tell nothing, so only this many in a scenario are gone into.
const MOST_INCONCLUSIVE: usize = 8;

/// Instructions that are taken out together, by index.
pub type Group = Range<usize>;

/// How a scenario went without a group.
#[derive(Debug, Clone)]
pub enum Played {
    Passed,
    /// With the criteria that failed.
    Failed(Vec<String>),
    /// Invalid, for a reason that the missing text may have caused.
    Inconclusive(String),
    /// Invalid or not played, for a reason that any other group would meet too.
    Lost(String),
}

pub trait Player {
    /// The same `attempt` may be answered from an earlier proof.
    async fn play(&self, scenario: usize, without: Group, attempt: usize) -> Played;
    /// How often a scenario must fail for that to be no chance.
    fn failures_needed(&self, scenario: usize) -> usize;
}

/// What is known of one instruction. Each entry starts with a scenario.
#[derive(Debug, Default, Clone)]
pub struct Finding {
    pub caught_by: Vec<(usize, Vec<String>)>,
    pub doubts: Vec<(usize, String)>,
    /// The scenario fails without this group, but without no one instruction of it.
    pub only_with: Vec<(usize, Group)>,
}

/// One scenario's part of the search.
struct Hunt<'a, P> {
    player: &'a P,
    scenario: usize,
    seams: &'a [u8],
    findings: &'a RefCell<Vec<Finding>>,
    inconclusive: Cell<usize>,
}

/// `seams` has, for each instruction, how far it is from the one before: 0 for another file, a
/// heading's level, or more for no heading.
pub async fn search(player: &impl Player, scenarios: usize, seams: &[u8]) -> Vec<Finding> {
    let findings = &RefCell::new(vec![Finding::default(); seams.len()]);
    let hunts = (0..scenarios).filter(|_| !seams.is_empty()).map(|scenario| async move {
        let hunt = Hunt { player, scenario, seams, findings, inconclusive: Cell::new(0) };
        hunt.try_without(0..seams.len()).await
    });
    join_all(hunts).await;
    let findings = findings.take().into_iter().enumerate();
    join_all(findings.map(|(index, finding)| confirm(player, index, finding))).await
}

/// Keeps the failures that come again. Once one has, another scenario's is no longer in doubt.
async fn confirm(player: &impl Player, index: usize, mut finding: Finding) -> Finding {
    let mut suspects = std::mem::take(&mut finding.caught_by);
    // Whichever came first, so that a second proof asks for the same trials.
    suspects.sort();
    finding.doubts.sort();
    finding.only_with.sort_by_key(|(scenario, _)| *scenario);
    for (scenario, mut criteria) in suspects {
        let needed = player.failures_needed(scenario) - usize::from(!finding.caught_by.is_empty());
        for attempt in 1..needed {
            let again = match player.play(scenario, index..index + 1, attempt).await {
                Played::Failed(again) => again,
                Played::Passed => Vec::new(),
                Played::Inconclusive(why) | Played::Lost(why) => {
                    let why = format!("it failed without this, which is not confirmed: {why}");
                    finding.doubts.insert(0, (scenario, why));
                    Vec::new()
                }
            };
            criteria.retain(|criterion| again.contains(criterion));
            if criteria.is_empty() {
                break;
            }
        }
        finding.caught_by.extend((!criteria.is_empty()).then_some((scenario, criteria)));
    }
    finding
}

/// About how many more trials it takes to find and confirm one instruction among so many.
pub fn trials_for_a_catch(instructions: usize) -> usize {
    (instructions.max(1).next_power_of_two().ilog2() as usize * 3).div_ceil(2) + 1
}

impl<P: Player> Hunt<'_, P> {
    /// Each of these returns whether it has noted anything.
    async fn try_without(&self, group: Group) -> bool {
        let played = self.play(&group, 0).await;
        self.follow(group, played).await
    }

    async fn follow(&self, group: Group, played: Played) -> bool {
        match played {
            Played::Passed => false,
            Played::Failed(criteria) if group.len() == 1 => {
                self.note(&group, |it| it.caught_by.push((self.scenario, criteria.clone())))
            }
            Played::Failed(_) => Box::pin(self.narrow(group)).await,
            Played::Inconclusive(_) if group.len() > 1 && self.may_go_on() => {
                let (first, second) = self.halves(&group);
                let both = Box::pin(join(self.try_without(first), self.try_without(second)));
                both.await != (false, false)
            }
            Played::Inconclusive(why) | Played::Lost(why) => {
                self.note(&group, |it| it.doubts.push((self.scenario, why.clone())))
            }
        }
    }

    /// Where the first half passes, the second is cut in two without a trial of its own.
    async fn narrow(&self, failed: Group) -> bool {
        let (mut rest, mut untried) = (failed.clone(), Vec::new());
        let is_explained = loop {
            let (first, second) = self.halves(&rest);
            let played = self.play(&first, 0).await;
            if !matches!(played, Played::Passed) || second.len() == 1 {
                let both = join(self.follow(first, played), self.try_without(second));
                break both.await != (false, false);
            }
            untried.push(second.clone());
            rest = second;
        };
        is_explained || self.note_if_only_together(failed, untried).await
    }

    /// `parts` lie one inside the other.
    async fn note_if_only_together(&self, mut group: Group, parts: Vec<Group>) -> bool {
        match self.play(&group, 1).await {
            Played::Passed => return false,
            Played::Failed(_) => {}
            Played::Inconclusive(why) | Played::Lost(why) => {
                return self.note(&group, |it| it.doubts.push((self.scenario, why.clone())));
            }
        }
        for part in parts {
            match self.play(&part, 0).await {
                Played::Failed(_) => group = part,
                _ => break,
            }
        }
        self.note(&group, |it| it.only_with.push((self.scenario, group.clone())))
    }

    fn halves(&self, group: &Group) -> (Group, Group) {
        let middle = group.start + group.len() / 2;
        let cuts = group.start + 1..group.end;
        let cut = cuts.min_by_key(|at| (self.seams[*at], at.abs_diff(middle))).unwrap_or(middle);
        (group.start..cut, cut..group.end)
    }

    fn may_go_on(&self) -> bool {
        self.inconclusive.replace(self.inconclusive.get() + 1) < MOST_INCONCLUSIVE
    }

    async fn play(&self, group: &Group, attempt: usize) -> Played {
        self.player.play(self.scenario, group.clone(), attempt).await
    }

    fn note(&self, group: &Group, add: impl FnMut(&mut Finding)) -> bool {
        self.findings.borrow_mut()[group.clone()].iter_mut().for_each(add);
        true
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeSet, HashSet};

    use futures_util::FutureExt;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each scenario needs some instructions, and fails by chance in one of so many trials.
    struct StandIn {
        needs: Vec<BTreeSet<usize>>,
        noise: Option<(RefCell<fastrand::Rng>, usize)>,
        asked: RefCell<HashSet<(usize, Group, usize)>>,
    }

    impl Player for StandIn {
        async fn play(&self, scenario: usize, without: Group, attempt: usize) -> Played {
            assert!(self.asked.borrow_mut().insert((scenario, without.clone(), attempt)));
            let noise = self.noise.as_ref();
            let slips = noise.is_some_and(|(rng, one_in)| rng.borrow_mut().usize(..one_in) == 0);
            match slips || self.needs[scenario].range(without).next().is_some() {
                true => Played::Failed(vec!["c1".to_owned()]),
                false => Played::Passed,
            }
        }

        fn failures_needed(&self, _: usize) -> usize {
            2
        }
    }

    impl StandIn {
        fn new(needs: Vec<BTreeSet<usize>>) -> Self {
            Self { needs, noise: None, asked: RefCell::default() }
        }

        fn search(&self, seams: &[u8]) -> Vec<Finding> {
            let mut search = std::pin::pin!(search(self, self.needs.len(), seams));
            // `join_all` yields now and then, although nothing here waits.
            std::iter::repeat_with(|| search.as_mut().now_or_never()).flatten().next().unwrap()
        }
    }

    #[test]
    fn one_chance_failure_in_ten_catches_under_two_in_a_hundred() {
        let mut wrong = 0;
        for seed in 0..50 {
            let noise = Some((fastrand::Rng::with_seed(seed).into(), 10));
            let player =
                StandIn { noise, ..StandIn::new(vec![[3].into(), [17].into(), [30].into()]) };
            let found = player.search(&[7; 32]);
            wrong += found.iter().filter(|it| !it.caught_by.is_empty()).count() - 3;
        }
        assert!(wrong * 100 <= 2 * 29 * 50, "{wrong}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_finds_exactly_what_each_scenario_needs(
            seams in prop::collection::vec(0..9_u8, 40),
            needs in prop::collection::vec(prop::collection::btree_set(0..40_usize, 0..6), 0..4),
        ) {
            let player = StandIn::new(needs.clone());
            for (index, finding) in player.search(&seams).iter().enumerate() {
                let needing = (0..needs.len()).filter(|scenario| needs[*scenario].contains(&index));
                prop_assert!(finding.caught_by.iter().map(|(scenario, _)| *scenario).eq(needing));
                prop_assert!(finding.doubts.is_empty() && finding.only_with.is_empty());
            }
        }

        #[test]
        fn one_instruction_for_each_scenario_takes_under_half_the_trials(needs in [0..32_usize, 0..32, 0..32]) {
            let player = StandIn::new(needs.map(|index| [index].into()).into());
            player.search(&[7; 32]);
            prop_assert!(player.asked.borrow().len() <= 36);
        }
    }
}
