//! The gate's decisions over random exams, records and policies.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::*;
use crate::model::record::{READING, ScenarioRecord, Signature, TrialRecord};

const SCENARIOS: [&str; 2] = ["plain", "smoke"];
const AGENTS: [&str; 2] = ["codex", "command"];
/// When the subject was last modified, in seconds.
const MODIFIED: i64 = 5;

/// What a record says. Its place in the list is its id.
#[derive(Debug, Clone)]
enum Fact {
    Run { agent: &'static str, started: i64, trials: Vec<(&'static str, Outcome)> },
    Waiver { by_agent: bool },
    Confirmation { of: usize },
    Release,
}

/// A fact, and whether it is about the subject as it is now.
type Facts = Vec<(Fact, bool)>;

fn version(is_current: bool) -> Version {
    let content = if is_current { "now" } else { "earlier" };
    Version { subject: "skill".into(), content: content.into(), fingerprint: content.into() }
}

fn second(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

/// Each scenario has its id as its one tag.
fn exam(scenarios: &[&str], trials: usize) -> Requirements {
    let demand = |id: &&str| Demand {
        id: id.to_string(),
        digest: format!("{id} now"),
        trials,
        pass_rate: 1.0,
        tags: vec![id.to_string()],
        ..Demand::default()
    };
    let demands = scenarios.iter().map(demand).collect();
    Requirements { version: version(true), demands, modified: second(MODIFIED) }
}

fn body(fact: &Fact, about: &Version) -> Body {
    let signature = |by_agent: bool| Signature {
        by: "Ada".into(),
        reason: "why".into(),
        agent_shell: by_agent.then(|| "codex".into()),
    };
    let scenario = |&(id, outcome): &(&str, Outcome)| ScenarioRecord {
        id: id.into(),
        digest: format!("{id} {}", about.content),
        trials: vec![TrialRecord { outcome, ..TrialRecord::default() }],
    };
    match fact {
        Fact::Run { agent, started, trials } => Body::Receipt(Receipt {
            started: second(*started),
            skillexam: "0".into(),
            reading: READING,
            agent: agent.to_string(),
            judge: None,
            outcome: None,
            modified: Default::default(),
            siblings: Vec::new(),
            scenarios: trials.iter().map(scenario).collect(),
        }),
        Fact::Waiver { by_agent } => Body::Waiver(signature(*by_agent)),
        Fact::Confirmation { of } => Body::Acceptance {
            signature: signature(false),
            loosenings: Vec::new(),
            waivers: vec![of.to_string()],
        },
        Fact::Release => Body::AutoRelease { session: "a".into(), cause: "no receipt".into() },
    }
}

fn record((id, (fact, is_current)): (usize, &(Fact, bool))) -> Record {
    let about = version(*is_current);
    Record { id: id.to_string(), at: second(id as i64), body: body(fact, &about), about }
}

fn exams() -> impl Strategy<Value = Requirements> {
    let scenarios = prop_oneof![1 => Just(Vec::new()), 9 => subsequence(&SCENARIOS, 1..=2)];
    (scenarios, 1..3_usize).prop_map(|(scenarios, trials)| exam(&scenarios, trials))
}

fn facts() -> impl Strategy<Value = Facts> {
    let outcome =
        prop_oneof![8 => Just(Outcome::Pass), 1 => select(&[Outcome::Fail, Outcome::Invalid])];
    let trials = (subsequence(&SCENARIOS, 1..=2), [outcome.clone(), outcome])
        .prop_map(|(scenarios, outcomes)| scenarios.into_iter().zip(outcomes).collect());
    let fact = prop_oneof![
        10 => (select(&AGENTS), MODIFIED - 1..MODIFIED + 3, trials)
            .prop_map(|(agent, started, trials)| Fact::Run { agent, started, trials }),
        1 => prop::bool::weighted(0.8).prop_map(|by_agent| Fact::Waiver { by_agent }),
        2 => (0..4_usize).prop_map(|of| Fact::Confirmation { of }),
        1 => Just(Fact::Release),
    ];
    prop::collection::vec((fact, prop::bool::weighted(0.8)), 0..12)
}

fn policies() -> impl Strategy<Value = Policy> {
    let some = |names: &[&str]| {
        subsequence(Vec::from_iter(names.iter().map(|it| it.to_string())), 0..=names.len())
    };
    let freshness = select(&[Freshness::Content, Freshness::Time]);
    (freshness, some(&["smoke", "unused"]), some(&AGENTS), any::<bool>(), some(&["command"]))
        .prop_map(|(freshness, tags, agents, confirmed_waivers, stand_ins)| Policy {
            freshness,
            tags,
            agents,
            confirmed_waivers,
            stand_ins,
        })
}

fn standing_of(exam: &Requirements, facts: &Facts, policy: &Policy) -> Standing {
    assess(exam, &Vec::from_iter(facts.iter().enumerate().map(record)), policy)
}

fn is_open(exam: &Requirements, facts: &Facts, policy: &Policy, require: Require) -> bool {
    standing_of(exam, facts, policy).objection("skill", require).is_none()
}

/// The agents of the trials of a scenario that had this outcome and that count, without the code
/// under test. No `touch` makes a failure stale.
fn counted(facts: &Facts, policy: &Policy, id: &str, outcome: Outcome) -> Vec<&'static str> {
    let agent = |(fact, is_current): &(Fact, bool)| {
        let Fact::Run { agent, started, trials } = fact else { return None };
        let is_stale =
            policy.freshness == Freshness::Time && *started < MODIFIED && outcome == Outcome::Pass;
        let is_stand_in = policy.stand_ins.iter().any(|it| it == agent);
        (*is_current && !is_stale && !is_stand_in && trials.contains(&(id, outcome)))
            .then_some(*agent)
    };
    facts.iter().filter_map(agent).collect()
}

fn has_failed(exam: &Requirements, facts: &Facts, policy: &Policy) -> bool {
    exam.demands.iter().any(|it| !counted(facts, policy, &it.id, Outcome::Fail).is_empty())
}

fn has_passed(exam: &Requirements, facts: &Facts, policy: &Policy) -> bool {
    let is_tagged = |demand: &Demand| policy.tags.contains(&demand.id);
    let is_narrowed = exam.demands.iter().any(is_tagged);
    let has_enough = |demand: &Demand| {
        let passes = counted(facts, policy, &demand.id, Outcome::Pass);
        let enough =
            |agent: &str| passes.iter().filter(|it| **it == agent).count() >= demand.trials;
        AGENTS.into_iter().any(enough) && policy.agents.iter().all(|agent| enough(agent))
    };
    let mut asked = exam.demands.iter().filter(|it| !is_narrowed || is_tagged(it));
    !exam.demands.is_empty() && !has_failed(exam, facts, policy) && asked.all(has_enough)
}

fn is_waived(facts: &Facts, policy: &Policy) -> bool {
    let is_confirmed =
        |id| facts.iter().any(|(fact, _)| matches!(fact, Fact::Confirmation { of } if *of == id));
    facts.iter().enumerate().any(|(id, fact)| match fact {
        (Fact::Waiver { by_agent }, true) => {
            !by_agent || !policy.confirmed_waivers || is_confirmed(id)
        }
        _ => false,
    })
}

fn close_outs() -> impl Strategy<Value = CloseOut> {
    let rarely = || prop::bool::weighted(0.2);
    (prop::bool::weighted(0.8), rarely(), rarely(), rarely(), 0..4_u32, 0..4_u32).prop_map(
        |(has_objections, deferred, will_resume, worth_waiting, refusals, max_blocks)| CloseOut {
            has_objections,
            deferred,
            will_resume,
            worth_waiting,
            refusals,
            max_blocks,
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_strict_gate_opens_for_a_pass_or_a_waiver_alone(exam in exams(), facts in facts(), policy in policies()) {
        let passed = has_passed(&exam, &facts, &policy);
        prop_assert_eq!(standing_of(&exam, &facts, &policy).state(true) == SubjectState::Passed, passed);
        prop_assert_eq!(is_open(&exam, &facts, &policy, Require::Pass), passed || is_waived(&facts, &policy));
    }

    #[test]
    fn requiring_only_a_run_adds_only_red_results(exam in exams(), facts in facts(), policy in policies()) {
        let standing = standing_of(&exam, &facts, &policy);
        prop_assert_eq!(standing.red.is_some(), has_failed(&exam, &facts, &policy));
        match standing.objection("skill", Require::Pass) {
            Some(Objection::Red { .. }) => {
                prop_assert!(standing.red.is_some() && standing.missing.is_empty());
                prop_assert_eq!(standing.objection("skill", Require::Run), None);
            }
            other => prop_assert_eq!(standing.objection("skill", Require::Run), other),
        }
    }

    #[test]
    fn what_opens_ci_opens_a_stop(exam in exams(), facts in facts(), stop in policies(), agents in subsequence(&AGENTS, 0..=2)) {
        let stop = Policy { agents: Vec::new(), confirmed_waivers: false, ..stop };
        let agents = agents.into_iter().map(str::to_owned).collect();
        let ci = Policy { tags: Vec::new(), agents, confirmed_waivers: true, ..stop.clone() };
        if is_open(&exam, &facts, &ci, Require::Pass) {
            prop_assert!(is_open(&exam, &facts, &stop, Require::Pass));
        }
    }

    /// The stop hook reads only the passing receipts for the present content, and `gate` reads all.
    #[test]
    fn runs_of_other_content_change_nothing(exam in exams(), facts in facts(), policy in policies()) {
        let is_old_run = |it: &(Fact, bool)| matches!(it, (Fact::Run { .. }, false));
        let records = facts.iter().enumerate().filter(|(_, it)| !is_old_run(it)).map(record);
        let without = assess(&exam, &Vec::from_iter(records), &policy);
        prop_assert_eq!(format!("{without:?}"), format!("{:?}", standing_of(&exam, &facts, &policy)));
    }

    #[test]
    fn the_run_that_a_refusal_asks_for_ends_it(exam in exams(), mut facts in facts(), policy in policies()) {
        let policy = Policy { stand_ins: Vec::new(), ..policy };
        let standing = standing_of(&exam, &facts, &policy);
        if let Some(Objection::NoReceipt { agents, .. }) = standing.objection("skill", Require::Run) {
            let missing = SCENARIOS.into_iter().filter(|id| standing.missing.iter().any(|it| it == id));
            let trials: Vec<_> = missing.map(|id| (id, Outcome::Pass)).collect();
            let players = AGENTS.into_iter().filter(|it| agents.contains(*it) || (agents.is_empty() && *it == "codex"));
            for agent in players {
                let run = Fact::Run { agent, started: MODIFIED, trials: trials.clone() };
                facts.extend(vec![(run, true); exam.demands[0].trials]);
            }
            prop_assert!(is_open(&exam, &facts, &policy, Require::Run));
        }
    }

    #[test]
    fn being_changed_only_turns_unexamined_into_pending(exam in exams(), facts in facts(), policy in policies()) {
        let standing = standing_of(&exam, &facts, &policy);
        match standing.state(false) {
            SubjectState::Unexamined => prop_assert_eq!(standing.state(true), SubjectState::Pending),
            state => prop_assert!(state != SubjectState::Pending && standing.state(true) == state),
        }
    }

    #[test]
    fn a_stop_is_refused_max_blocks_times_and_never_let_go_unrecorded(close_out in close_outs()) {
        let CloseOut { has_objections, deferred, will_resume, worth_waiting, refusals, max_blocks } = close_out;
        let is_final = has_objections && !deferred && !will_resume && !worth_waiting;
        let ruling = close_out.rule();
        prop_assert_eq!(ruling == Ruling::Allow, !has_objections);
        prop_assert_eq!(ruling == Ruling::Refuse, is_final && refusals < max_blocks);
        prop_assert_eq!(ruling == Ruling::AutoRelease, is_final && refusals >= max_blocks);
    }
}
