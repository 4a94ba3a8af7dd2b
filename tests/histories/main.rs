//! Random histories of sessions, a person, a teammate and git, played through the hooks.
//!
//! At every stop, the hook's answer is compared with that of an [`oracle`] which knows only who
//! wrote which line, and what git says of commits and their parents.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `SKILLEXAM_HISTORIES=COUNT[:FIRST_SEED]` | Which histories to play. Commas join several ranges. `1:SEED` replays one, and shrinks it if it fails. |
//! | `SKILLEXAM_BINARY=PATH` | Another build to test, such as a release build. |
//! | `TMPDIR` | Where they are played. A tmpfs is faster. |

#[allow(dead_code)]
#[path = "../cli/project.rs"]
mod project;

mod actors;
mod git;
mod oracle;
mod report;
mod sandbox;
mod script;
mod steps;
mod stop;
mod tree;
mod world;

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

use report::{Failure, Outcome};
use sandbox::Templates;
use script::Script;

/// Played unless others are asked for. Each is a seed that has shown a fault of its own.
const DEFAULT_SEEDS: &[u64] = &[
    107, 215, 312, 377, 424, 589, 735, 794, 810, 917, 927, 1030, 1250, 1373, 1479, 1482, 1520,
    1574, 1798, 1975, 2108, 2397, 2511, 2576, 2596, 2606, 2942, 3304, 3597, 3706, 3846, 3913, 3927,
    4018, 4071, 4303, 4523, 4708, 4871, 5366, 5717, 5735, 6045, 6341, 6409, 9020, 9416, 9931,
];

#[test]
fn sessions_are_refused_for_their_own_changes_and_no_others() {
    let templates = Templates::new();
    let scripts: Vec<_> = seeds().into_iter().map(Script::new).collect();
    let outcomes = on_all_cores(&scripts, |script| actors::play(script, &templates));

    let mut failed: Vec<_> =
        outcomes.iter().filter(|outcome| outcome.failure.is_some()).cloned().collect();
    let seeds: Vec<_> = failed.iter().map(|outcome| outcome.played.seed).collect();
    if scripts.len() == 1 {
        failed = failed.into_iter().map(|outcome| shrink(outcome, &templates)).collect();
    }
    // Not `println!`, which the harness hides when the test passes.
    write!(std::io::stdout(), "{}", report::render(&outcomes, &failed)).unwrap();
    assert!(seeds.is_empty(), "these seeds failed: {seeds:?}");
}

fn seeds() -> Vec<u64> {
    let Ok(value) = std::env::var("SKILLEXAM_HISTORIES") else { return DEFAULT_SEEDS.to_vec() };
    let range = |range: &str| {
        let (count, first) = range.split_once(':').unwrap_or((range, "0"));
        let [count, first] = [count, first].map(|number| {
            number.parse::<u64>().expect("SKILLEXAM_HISTORIES is COUNT[:FIRST_SEED]")
        });
        first..first + count
    };
    value.split(',').flat_map(range).collect()
}

/// Drops moves and steps, for as long as the history still fails in the same way.
fn shrink(mut best: Outcome, templates: &Templates) -> Outcome {
    let fault = |outcome: &Outcome| outcome.failure.as_ref().map(|Failure { fault, .. }| *fault);
    for width in [6, 1] {
        for start in (0..best.played.size()).step_by(width).rev() {
            let mut parts = (start..best.played.size().min(start + width)).rev();
            let shorter = parts.try_fold(best.played.clone(), |script, part| script.without(part));
            let Some(shorter) = shorter else { continue };
            let outcome = actors::play(&shorter, templates);
            if fault(&outcome) == fault(&best) {
                best = outcome;
            }
        }
    }
    best
}

fn on_all_cores<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(indexes.map_while(|index| Some((index, work(items.get(index)?)))))
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
