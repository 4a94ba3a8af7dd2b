//! One grader, as a criterion. What is not wholly understood is unsupported, never guessed at.

use serde_json::Value;

use super::BLANK;
use crate::formats::mocks::Mocks;
use crate::formats::suite::{Owner, Suite};
use crate::model::exam::{Call, Check, Criterion, FileCheck, Invoke, Pattern, TextCheck};
use crate::model::transcript::Role;

/// The agent whose tools the graders name.
const CLAUDE_CODE: &str = "claude-code";

pub struct CaseGrader {
    pub fields: Value,
    /// Why its frontmatter is not strict YAML.
    pub invalid: Option<String>,
}

impl CaseGrader {
    /// A grader on the use of the case's own skill becomes `invoke`, which works on every agent.
    pub fn invocation(&self, suite: &Suite, owner: Owner) -> Option<Invoke> {
        self.pick(suite).filter(|(skill, _)| Some(*skill) == owner).map(|(_, invoke)| invoke)
    }

    /// The one skill whose use it asks for or forbids.
    pub fn pick(&self, suite: &Suite) -> Option<(usize, Invoke)> {
        let grader = self.understood().ok()?;
        if grader["type"] != "tool_used" || grader["tool"] != "Skill" {
            return None;
        }
        let skill = match grader["input_match"].as_str() {
            Some(pattern) => Some(suite.matching(pattern)).filter(|all| all.len() == 1)?.pop()?,
            None => suite.fallback?,
        };
        match (grader["min"].as_u64(), grader["max"].as_u64()) {
            (None | Some(1), None) => Some((skill, Invoke::Auto)),
            (Some(0), Some(0)) => Some((skill, Invoke::Never)),
            _ => None,
        }
    }

    pub fn criterion(&self, mocks: &Mocks) -> Criterion {
        let id = self.fields["name"].as_str().and_then(|name| name.to_owned().try_into().ok());
        let check = self
            .understood()
            .and_then(|grader| check(grader, mocks))
            .and_then(|check| Ok(check.validate().map(|()| check)?));
        let kind = self.fields["type"].as_str().unwrap_or("untyped");
        let unsupported = |why| Check::unsupported(format!("this `{kind}` grader: {why}"));
        Criterion { id, check: check.unwrap_or_else(unsupported), turn: None }
    }

    /// The fields, unless one would be misread or passed over. A sentence survives loose reading.
    fn understood(&self) -> Result<&Value, String> {
        if self.fields["type"] == "llm" || self.fields["type"] == "baseline" {
            return Ok(&self.fields);
        }
        if let Some(why) = &self.invalid {
            return Err(format!(
                "it is not strict YAML, so put its texts in single quotes ({why})"
            ));
        }
        check_keys(&self.fields).map(|()| &self.fields)
    }
}

fn check_keys(table: &Value) -> Result<(), String> {
    for (key, value) in table.as_object().into_iter().flatten().filter(|(_, it)| !it.is_null()) {
        let fits = match key.as_str() {
            "name" | "description" | "weight" | "arm" | "criteria" | "target" => true,
            "type" | "pattern" | "flags" | "match" | "path" | "tool" | "input_match" => {
                value.is_string()
            }
            "min" | "max" => value.is_u64(),
            "exists" => value.is_boolean(),
            "before" | "after" => check_keys(value).is_ok(),
            _ => false,
        };
        if !fits {
            return Err(format!("`{key}: {value}` is not understood"));
        }
    }
    Ok(())
}

fn check(grader: &Value, mocks: &Mocks) -> Result<Check, String> {
    let text = |key: &str| grader[key].as_str().ok_or_else(|| format!("it has no `{key}`"));
    let count = |key: &str| grader[key].as_u64().map(|count| count as usize);
    match text("type")? {
        "llm" if text("criteria")?.starts_with(BLANK) => Err("it is still blank".to_owned()),
        "llm" => Ok(Check::judged(match grader["focus"]["path"].as_str() {
            Some(file) => format!("In the file {file}: {}", text("criteria")?),
            None => text("criteria")?.to_owned(),
        })),
        "regex" => {
            let pattern = Pattern::with_flags(text("pattern")?, text("flags").unwrap_or_default())?;
            let wanted = match text("match").unwrap_or("contains") {
                "contains" => true,
                "not_contains" | "count:0" => false,
                other => return Err(format!("`match: {other}`")),
            };
            let file = match &grader["target"] {
                target if target.is_null() || target == "last_message" => None,
                target if target == "mock_calls" => {
                    return Err("`target: mock_calls`: a `tool_used` grader checks a call".into());
                }
                target if target == "files" => {
                    return Err("`target: files`: a `file_exists` grader checks a path".into());
                }
                target => Some(target["path"].as_str().ok_or(format!("`target: {target}`"))?),
            };
            Check::text_in(file.map(str::to_owned), TextCheck::pattern(pattern, wanted))
                .ok_or_else(|| "its file lies outside the workspace".to_owned())
        }
        "file_exists" => Ok(Check::File(FileCheck {
            path: text("path")?.to_owned().try_into()?,
            exists: (grader["exists"] == false).then_some(false),
            ..FileCheck::default()
        })),
        "tool_used" => Ok(match (count("min"), count("max")) {
            (Some(0), Some(0)) => Check::NotCalled(limited(grader, mocks)?),
            (min, max @ Some(_)) => Check::Called(Call { min, max, ..limited(grader, mocks)? }),
            (min, None) => Check::Called(Call { min, ..call(grader, mocks)? }),
        }),
        "tool_order" => {
            let first = |key| call(&grader[key], mocks).map(|call| Call { first: true, ..call });
            Ok(Check::Order(vec![first("before")?, first("after")?]))
        }
        "baseline" => Err("it compares with a saved transcript".to_owned()),
        _ => Err("there is no such type".to_owned()),
    }
}

/// A tool's name, or a table with `tool` and `input_match`.
fn call(written: &Value, mocks: &Mocks) -> Result<Call, String> {
    let tool = written.as_str().or(written["tool"].as_str()).ok_or("it names no tool")?;
    let input = written["input_match"].as_str();
    let input: Option<Pattern> = input.map(|source| source.to_owned().try_into()).transpose()?;
    let role = match tool {
        "Bash" if input.as_ref().is_some_and(|pattern| pattern.contains("\"command\"")) => {
            return Err("`input_match` expects JSON, and is matched here with the command".into());
        }
        _ if tool.starts_with("mcp__") => {
            let mcp = mocks.find(tool);
            let mcp = mcp.ok_or(format!("`{tool}` has no mock: add mocks/SERVER/TOOL.md"))?;
            return Ok(Call { mcp: Some(mcp), input, ..Call::default() });
        }
        "Bash" => Some(Role::Shell),
        "Read" => Some(Role::Read),
        "Agent" | "Task" => Some(Role::Subagent),
        "Skill" => Some(Role::Skill),
        // A role would not tell Edit from Write, or Grep from Glob.
        _ => None,
    };
    let name = role.is_none().then(|| tool.to_owned());
    let agent = name.is_some().then(|| CLAUDE_CODE.to_owned());
    Ok(Call { role, name, agent, input, ..Call::default() })
}

/// A call that is forbidden or capped. An agent that lacks the tool would pass whatever it did, and
/// only the shell and the mocks are common to all.
fn limited(written: &Value, mocks: &Mocks) -> Result<Call, String> {
    let call = call(written, mocks)?;
    let is_common = call.role == Some(Role::Shell) || call.mcp.is_some();
    Ok(Call { agent: (!is_common).then(|| CLAUDE_CODE.to_owned()), ..call })
}
