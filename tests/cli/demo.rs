use crate::project::Project;

#[test]
fn the_demo_plays_the_whole_story_and_says_that_it_is_scripted() {
    let run = Project::empty().skillexam(&["demo"]).exits(0);
    let story = [
        "replies in this demo are scripted",
        "2 passed",
        "The edit hook reminds the agent",
        "The stop hook refuses",
        "skillexam run --pending .claude/commands/save-state.md",
        "FAIL",
        "db host: pg-3",
        "2 passed",
        "The stop hook lets the agent finish",
        "2 of 5 instructions caught",
        "missed .claude/commands/save-state.md:8  - Read STATE.md back",
    ];
    let mut rest = run.stdout.as_str();
    for part in story {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in:\n{}", run.stdout)).1;
    }
}
