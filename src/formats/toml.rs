//! TOML files that users write: exams, and the settings.

use std::collections::HashSet;
use std::ops::Range;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::model::exam::{Exam, InnerPath, Scenario};
use crate::text;

pub fn parse<T: DeserializeOwned>(file: &str, source: &str) -> Result<T> {
    toml::from_str(source).map_err(|error| {
        let explained = explain(error.message());
        explained.at(file, source, error.span().unwrap_or_default())
    })
}

/// Turns serde's "unknown field `x`, expected one of `a`, `b`" into a suggestion.
fn explain(message: &str) -> Error {
    let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
    let (what, word, known) = match quoted.split_first() {
        Some((word, known)) if message.starts_with("unknown field") => ("key", word, known),
        Some((word, known)) if message.starts_with("unknown variant") => ("value", word, known),
        Some((key, _)) if message.starts_with("missing field") => {
            return Error::new(format!("the key `{key}` is missing"))
                .hint(format!("add `{key} = ...`"));
        }
        _ if message.ends_with("expected a string") => {
            return Error::new(text::brief(message, 400)).hint(
                r#"write a text in double quotes; a length of time has a unit, as in "90s""#,
            );
        }
        _ => return Error::new(text::brief(message, 400)),
    };
    Error::new(format!("unknown {what} `{}`", text::brief(word, 80))).suggest(word, known)
}

pub fn parse_exam(file: &str, source: &str) -> Result<Exam> {
    let exam: Exam = parse(file, source)?;
    let mut ids = HashSet::new();
    for (index, scenario) in exam.scenarios.iter().enumerate() {
        let checked = if ids.insert(&scenario.id) {
            check_scenario(scenario)
        } else {
            Err(Error::new(format!("two scenarios have the id `{}`", scenario.id))
                .hint("give each its own id"))
        };
        checked.map_err(|error| error.at(file, source, scenario_span(source, index)))?;
    }
    Ok(exam)
}

fn check_scenario(scenario: &Scenario) -> Result<()> {
    let refuse = |problem: String, fix: &str| {
        Err(Error::new(format!("scenario `{}` {problem}", scenario.id)).hint(fix))
    };
    if scenario.turns().any(|turn| turn.trim().is_empty()) {
        return refuse("has an empty prompt".into(), "write what the user would say");
    }
    let mut replies = scenario.answers.iter().map(|answer| &answer.reply).chain(&scenario.user);
    if replies.any(|words| words.trim().is_empty()) {
        return refuse("has an empty answer or `user`".into(), "write what the user would say");
    }
    if let Some(name) =
        scenario.mocks.keys().find(|name| name.contains('/') || name.starts_with('.'))
    {
        return refuse(format!("mocks `{name}`"), "name a mock as it is typed, such as `gh`");
    }
    if let Some((name, _)) = scenario.env.iter().find(|(_, value)| value.contains('\0')) {
        return refuse(format!("has a NUL character in `env.{name}`"), "remove it");
    }
    super::mcp::check(scenario)?;
    let mut ids = HashSet::new();
    for (id, criterion) in scenario.numbered_criteria() {
        if !ids.insert(id.clone()) {
            return refuse(format!("has two criteria with the id `{id}`"), "give each its own id");
        }
        let turns = scenario.turns().count() + scenario.answers.len();
        if let Some(turn) = criterion.turn.filter(|it| it.get() > turns && scenario.user.is_none())
        {
            let problem =
                format!("checks turn {turn}, and the user has only {}", text::count(turns, "turn"));
            return refuse(problem, "add `answers`, `user` or `follow_ups`, or lower `turn`");
        }
        let mut mocks = criterion.check.calls().iter().filter_map(|call| call.mock.as_deref());
        if let Some(mock) = mocks.find(|mock| !scenario.mocks.keys().any(|name| &**name == *mock)) {
            let problem = format!("checks calls to `{mock}`, which it does not mock");
            return refuse(problem, &format!("add `mocks.{mock} = [{{ stdout = \"...\" }}]`"));
        }
    }
    Ok(())
}

/// Where the scenario at `index` has its id. The file is read again, since only errors need this.
pub fn scenario_span(source: &str, index: usize) -> Range<usize> {
    scenario_spans(source).into_iter().nth(index).unwrap_or_default()
}

pub fn scenario_spans(source: &str) -> Vec<Range<usize>> {
    #[derive(Deserialize)]
    struct ScenarioIds {
        scenario: Vec<Id>,
    }
    #[derive(Deserialize)]
    struct Id {
        id: toml::Spanned<String>,
    }
    let ids = toml::from_str::<ScenarioIds>(source).map(|ids| ids.scenario).unwrap_or_default();
    ids.iter().map(|scenario| scenario.id.span()).collect()
}

/// A central exam's `subject`, found even if the rest of the file is broken.
pub fn subject_of(source: &str) -> Option<InnerPath> {
    #[derive(Deserialize)]
    struct Head {
        subject: InnerPath,
    }
    let head = source.lines().take_while(|line| !line.trim_start().starts_with("[["));
    let mut lines = head.filter(|line| line.contains("subject"));
    lines.find_map(|line| toml::from_str::<Head>(line).ok()).map(|head| head.subject)
}

/// Where `text` is first written in `source`, or else its start.
pub fn span_of(source: &str, text: &str) -> Range<usize> {
    source.find(text).map_or(0..0, |start| start..start + text.len())
}
