//! Mutants reach the real CLIs' models, and count as loaded.

use std::sync::Arc;

use super::{CLAUDE, Trial, done};
use crate::cli::Cli;
use crate::support::model::{Reply, Request};

#[test]
#[ignore = "needs the agent CLIs: run scripts/live-tests"]
fn a_proof_tells_a_tested_line_from_an_untested_one() {
    for cli in [CLAUDE, Cli::Codex] {
        let trial = Trial::new(cli, "");
        let scenario = format!("invoke = \"auto\"\n{}", super::DONE);
        trial.skill("skills/save", "", "Be brief.\n\nEnd with the word FINIS.", &scenario);
        *trial.script.lock().unwrap() =
            Arc::new(move |request: &Request| match request.tool_calls() {
                0 => cli.use_skill("save"),
                _ if request.contains("the word FINIS") => done(),
                _ => Reply::text("No."),
            });
        let run = trial.rig.skillexam(&["coverage", "--prove", "--json"]);
        let found = run.assert_success().json();
        assert_eq!(
            [0, 1].map(|at| &found["instructions"][at]["state"]),
            ["missed", "caught"],
            "{run}"
        );
    }
}
