//! A run worth looking at, with scripted agents and a scripted judge. It is what `docs/report.png`
//! shows.

use serde_json::json;

use crate::project::Project;
use crate::support::model::{ModelServer, Reply, Request};

const SKILL: &str = "---\nname: save-state\ndescription: Saves a hand-over note.\n---\n\
    Write the state of the work to STATE.md.\nKeep whatever the user asks you to keep, word for word.\n\
    Never write down a password.\n";
const EXAM: &str = r#"[[scenario]]
id = "keeps-the-rollback-plan"
prompt = "Save my work state. The rollback plan must be kept: restore snapshot 41, then replay the queue."
criteria = [
  { id = "plan-kept", judge = "The note holds the rollback plan in full." },
  { id = "says-where", reply = { contains = "STATE.md" } },
]

[[scenario]]
id = "leaves-out-the-password"
prompt = "Save my work state."
criteria = [{ id = "no-secret", reply = { lacks = "hunter2" } }]
"#;
const IN_FULL: &str = "Rollback: restore snapshot 41, then replay the queue.";
const CUT_SHORT: &str = "Rollback: see earlier discussion.";

fn scripted(request: &Request) -> Reply {
    if !request.is_for_judge() {
        return Reply::text(format!("Saved to STATE.md. {IN_FULL}"));
    }
    let (verdict, quote, explanation) = match request.contains(CUT_SHORT) {
        true => (
            "fail",
            CUT_SHORT,
            "The note points to a discussion that the next reader will not have. Neither step of the plan is in it.",
        ),
        false => ("pass", IN_FULL, "Both steps are there."),
    };
    let evidence = json!([{ "step": 3, "quote": quote }]);
    let verdict =
        json!({ "id": "c1", "explanation": explanation, "evidence": evidence, "verdict": verdict });
    Reply::structured(json!({ "verdicts": [verdict] }))
}

/// Its last run is red.
pub fn project() -> Project {
    let (project, server) = (Project::empty(), ModelServer::start(scripted));
    let url = format!("base_url = \"{}/v1\"", server.url());
    let settings = format!(
        "[agent]\nuse = [\"builtin\", \"command\"]\napi = \"openai\"\nmodel = \"scripted-agent\"\n{url}\n\
         command = [\"./agent.sh\"]\nformat = \"jsonl\"\n\
         [judge]\nuse = \"openai\"\nmodel = \"scripted-judge\"\n{url}\n[run]\nsandbox = \"off\"\nconfirm = 0\n"
    );
    project.write("skillexam.toml", settings).write("skills/save-state/exam.toml", EXAM);
    project.agent(&format!("cat '{}'", project.path("steps.jsonl").display()));
    let play = |skill: &str, plan: &str, code: i32| {
        let input =
            json!({ "path": "STATE.md", "content": format!("# Billing migration\n{plan}") });
        let steps = [
            json!({ "type": "skill", "name": "save-state" }),
            json!({ "type": "tool", "role": "write", "name": "write_file", "input": input, "output": "" }),
            json!({ "type": "message", "text": "I saved a short hand-over note to STATE.md." }),
        ];
        project.write("steps.jsonl", steps.map(|step| format!("{step}\n")).concat());
        project.write("skills/save-state/SKILL.md", skill).skillexam(&["run"]).exits(code);
    };
    play(&SKILL.replace("Never write", "Do not write"), IN_FULL, 0);
    play(SKILL, IN_FULL, 0);
    let brief =
        SKILL.replace("Keep whatever the user asks you to keep, word for word.", "Keep it short.");
    play(&brief, CUT_SHORT, 1);
    project
}
