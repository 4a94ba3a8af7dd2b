//! The guide as steps that a test can play.
//!
//! A block marked `sh session` is typed, and exits with 0, or with 1 if it is marked `fails` too. One marked
//! `text prompt` is said to the agent. `text output` is some of what the step before it printed.

const GUIDE: &str = include_str!("../../docs/guide.md");
/// The steps from here on need Claude Code.
const WITH_AN_AGENT: &str = "\n## A real plugin\n";

pub enum Action {
    Type { script: String, code: i32 },
    Say(&'static str),
}

pub struct Step {
    pub action: Action,
    shown: Vec<&'static str>,
}

pub fn without_an_agent() -> Vec<Step> {
    steps(GUIDE.split_once(WITH_AN_AGENT).unwrap().0)
}

pub fn with_an_agent() -> Vec<Step> {
    steps(GUIDE.split_once(WITH_AN_AGENT).unwrap().1)
}

fn steps(part: &'static str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for block in part.split("\n```").skip(1).step_by(2) {
        let (mark, text) = block.split_once('\n').unwrap();
        let typed = |code| Action::Type { script: format!("set -e\n{text}\n"), code };
        let action = match mark {
            "sh session" => typed(0),
            "sh session fails" => typed(1),
            "text prompt" => Action::Say(text),
            "text output" => {
                steps.last_mut().unwrap().shown.extend(text.lines());
                continue;
            }
            _ => continue,
        };
        steps.push(Step { action, shown: Vec::new() });
    }
    assert!(!steps.is_empty());
    steps
}

impl Step {
    /// Spacing aside, and with anything in the place of `...`.
    #[track_caller]
    pub fn assert_printed(&self, printed: &str) {
        let squeezed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        for line in &self.shown {
            let pattern = regex::escape(&squeezed(line)).replace(r"\.\.\.", ".*");
            let pattern = regex::Regex::new(&pattern).unwrap();
            let is_there = printed.lines().any(|line| pattern.is_match(&squeezed(line)));
            assert!(is_there, "the guide shows {line:?}, which is not in\n{printed}");
        }
    }
}
