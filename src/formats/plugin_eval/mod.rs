//! A case of `claude plugin eval`: a folder with `prompt.md` and `graders/`, `case.yaml`, or both.

mod grader;

use std::path::Path;

use serde_json::{Map, Value};

use self::grader::CaseGrader;
use super::find::names_in;
use super::ids::{self, Ids};
use super::mocks::Mocks;
use super::suite::{Owner, Suite, SuiteSkill};
use super::{EVALS, EXAM_LIMIT, Fields, Loaded, Unread, limits};
use crate::error::{Error, Result};
use crate::formats::frontmatter::{self, Frontmatter};
use crate::model::exam::{Check, Criterion, Exam, Invoke, Scenario};
use crate::root::Root;
use crate::text;

const PROMPT: &str = "prompt.md";
const CASE: &str = "case.yaml";
const GRADERS: &str = "graders";
/// How the blank case of `claude plugin eval init --bare` starts its prompt and its criterion.
const BLANK: &str = "TODO: describe what";

/// The file that stands for the case in a folder with these names in it.
pub fn main_among(names: &[String]) -> Option<&'static str> {
    [PROMPT, CASE].into_iter().find(|main| names.iter().any(|name| name == main))
}

/// Whether `name`, in a folder with these `names`, is what a case is written in or has written.
pub fn is_part_of_a_case(name: &str, names: &[String]) -> bool {
    [PROMPT, CASE, GRADERS, "mocks", "results"].contains(&name) && main_among(names).is_some()
}

pub fn is_main(path: &str) -> bool {
    [PROMPT, CASE].iter().any(|main| Path::new(path).ends_with(main))
}

pub fn load(
    root: &Root,
    path: &str,
    text: String,
    suite: Option<&Suite>,
) -> Result<(Loaded, Vec<Owner>)> {
    let file = root.path(path);
    let dir = file.parent().unwrap_or(&file);
    let mut case = CaseFolder { root, dir, inputs: vec![root.relative(dir)], text: String::new() };
    let (fields, graders) = case.read()?;
    let plugins = suite.and_then(Suite::plugin_evals).map(|folder| root.path(folder));
    let evals = plugins.as_deref().or_else(|| dir.ancestors().find(|above| above.ends_with(EVALS)));
    let name = evals
        .or(dir.parent())
        .and_then(|above| dir.strip_prefix(above).ok())
        .unwrap_or(dir)
        .to_string_lossy();
    let id = Ids::default().claim(fields.get("name").and_then(Value::as_str).unwrap_or(&name));
    let mut scenario = Scenario { id, ..Scenario::default() };
    let (refused, unread) = apply_settings(&fields, dir, &mut scenario);
    if scenario.prompt.trim().is_empty() {
        return Err(Error::new("this case has no prompt")
            .at(path, &text, 0..0)
            .hint(format!("write it in {PROMPT}, or as `execution.prompt` in {CASE}")));
    }
    let suite = match suite {
        Some(suite) => suite,
        None => &lone_skill(root, evals),
    };
    let typed = typed_skill(&scenario.prompt, suite);
    let owner = graded_skill(&graders, suite).or(typed).or_else(|| suite.owner(path, None));
    let mocks = Mocks::read(root, &evals.into_iter().chain([dir]).collect::<Vec<_>>());
    for grader in &graders {
        match grader.invocation(suite, owner) {
            Some(invoke) if [Invoke::Named, invoke].contains(&scenario.invoke) => {
                scenario.invoke = invoke;
            }
            _ => scenario.criteria.push(grader.criterion(&mocks)),
        }
    }
    // Mocks were neither served nor hashed, so a receipt from before them says nothing.
    let former = mocks.is_empty().then(|| as_first_read(&scenario));
    if scenario.invoke == Invoke::Named && (typed.is_none() || typed != owner) {
        scenario.invoke = Invoke::Free;
    }
    scenario.criteria.extend(refused);
    if graders.is_empty() {
        let why = format!("the case has no graders: add one as {GRADERS}/NAME.md");
        scenario.criteria.push(Check::unsupported(why).into());
    }
    mocks.give_to(&mut scenario);
    ids::tell_apart(&mut scenario.criteria);
    scenario.former = former.filter(|_| scenario.env.is_empty()).map(Box::new);

    let runs = fields.get("runs").and_then(Value::as_u64);
    let trials = runs.and_then(|runs| u32::try_from(runs).ok()?.try_into().ok());
    let exam = Exam { trials, scenarios: vec![scenario], ..Exam::default() };
    let (text, inputs) = (text + &case.text, [case.inputs, mocks.inputs].concat());
    Ok((Loaded { path: path.to_owned(), text, exam, inputs, unread }, vec![owner]))
}

/// Release 0.1 put the skill in play by name, and read neither limits nor tools.
fn as_first_read(scenario: &Scenario) -> Scenario {
    let mut former = Scenario { max_turns: None, tools: None, ..scenario.clone() };
    ids::tell_apart(&mut former.criteria);
    former
}

/// The suite of the skill that `evals` lies in.
fn lone_skill(root: &Root, evals: Option<&Path>) -> Suite {
    let dir = evals.and_then(Path::parent).filter(|dir| dir.join("SKILL.md").exists());
    let names = dir.and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
    let path = dir.map(|dir| root.relative(dir)).unwrap_or_default();
    let skills = [SuiteSkill { path, names: names.into_iter().collect() }].into();
    Suite { skills, fallback: Some(0), is_closed: true, ..Suite::default() }
}

/// The one skill that the graders want used, or else the one that they want left alone.
fn graded_skill(graders: &[CaseGrader], suite: &Suite) -> Owner {
    let named = |wanted| {
        let skills = 0..suite.skills.len();
        let picks: Vec<_> = graders.iter().filter_map(|grader| grader.pick(suite)).collect();
        skills.filter(|skill| picks.contains(&(*skill, wanted))).collect::<Vec<_>>()
    };
    let mut named = [Invoke::Auto, Invoke::Never].into_iter().map(named);
    named.find(|skills| !skills.is_empty()).filter(|skills| skills.len() == 1)?.pop()
}

/// The skill whose slash command the prompt starts with.
fn typed_skill(prompt: &str, suite: &Suite) -> Owner {
    let command = prompt.strip_prefix('/')?.split_whitespace().next()?;
    suite.called(command.rsplit(':').next()?)
}

struct CaseFolder<'a> {
    root: &'a Root,
    dir: &'a Path,
    inputs: Vec<String>,
    /// Of the graders, so that an agent that has read them is noticed.
    text: String,
}

impl CaseFolder<'_> {
    /// The case's settings in one flat table, and its graders.
    fn read(&mut self) -> Result<(Fields, Vec<CaseGrader>)> {
        let mut fields = Fields::new();
        if let Some((path, source)) = self.source(CASE)? {
            let yaml: Fields = super::from_yaml(&source).map_err(|why| {
                Error::new(format!(
                    "this is not a case: {}",
                    why.lines().next().unwrap_or_default()
                ))
                .at(&path, &source, 0..0)
                .hint("correct its YAML")
            })?;
            for (key, value) in yaml {
                match (key.as_str(), value) {
                    ("execution" | "context", Value::Object(inner)) => fields.extend(inner),
                    (_, value) => drop(fields.insert(key, value)),
                }
            }
        }
        if let Some((_, source)) = self.source(PROMPT)? {
            fields.extend(with_body(&source, |_| "prompt").fields);
        }
        let listed = match fields.remove(GRADERS) {
            Some(Value::Array(graders)) => graders,
            other => other.into_iter().filter(|value| !value.is_null()).collect(),
        };
        let mut graders: Vec<_> =
            listed.into_iter().map(|fields| CaseGrader { fields, invalid: None }).collect();
        self.inputs.push(self.root.relative(&self.dir.join(GRADERS)));
        for name in names_in(&self.dir.join(GRADERS)).iter().filter(|name| !name.starts_with('.')) {
            let Some(stem) = name.strip_suffix(".md") else { continue };
            let Some((_, source)) = self.source(&format!("{GRADERS}/{name}"))? else { continue };
            // Without frontmatter it is a note beside the graders, for Claude Code too.
            if source.starts_with("---") {
                let body_key = |fields: &Fields| match fields.get("type") {
                    Some(kind) if kind == "regex" => "pattern",
                    _ => "criteria",
                };
                let Frontmatter { mut fields, invalid, .. } = with_body(&source, body_key);
                fields.entry("name").or_insert(stem.into());
                graders.push(CaseGrader { fields: fields.into(), invalid });
                self.text.extend(["\n", &source]);
            }
        }
        Ok((fields, graders))
    }

    fn source(&mut self, name: &str) -> Result<Option<(String, String)>> {
        let file = self.dir.join(name);
        let path = self.root.relative(&file);
        self.inputs.push(path.clone());
        file.exists().then(|| Ok((path, text::read(&file, EXAM_LIMIT)?))).transpose()
    }
}

/// A Markdown file's frontmatter, with its body as one more field.
fn with_body(source: &str, key: impl Fn(&Fields) -> &'static str) -> Frontmatter {
    let mut read = Frontmatter::of(source);
    let body = frontmatter::body(source).trim();
    if !body.is_empty() {
        let key = key(&read.fields);
        read.fields.entry(key).or_insert(body.into());
    }
    read
}

/// Returns the limits that cannot be kept, and the keys that were passed over.
fn apply_settings(
    fields: &Fields,
    dir: &Path,
    scenario: &mut Scenario,
) -> (Vec<Criterion>, Vec<Unread>) {
    let (mut notes, mut cannot) = (Vec::new(), Vec::new());
    let (mut refused, mut unread) = (Vec::new(), Vec::new());
    for (key, value) in fields {
        let texts = || value.as_array().into_iter().flatten().filter_map(Value::as_str);
        match (key.as_str(), value.as_str()) {
            _ if value.is_null() || value.as_object().is_some_and(Map::is_empty) => {}
            ("name" | "runs" | "schema_version", _) => {}
            ("prompt", Some(prompt)) => {
                cannot.extend(
                    prompt.starts_with(BLANK).then(|| "the prompt is still blank".to_owned()),
                );
                prompt.clone_into(&mut scenario.prompt);
            }
            ("tags", one) => scenario.tags.extend(texts().chain(one).map(str::to_owned)),
            ("scaffold_script", Some(script)) if dir.join(script).is_file() => {
                scenario.setup = vec!["bash".into(), format!("{{exam}}/{script}")].try_into().ok();
            }
            ("add_dirs", None) => {
                for folder in texts() {
                    match folder.to_owned().try_into() {
                        Ok(place) => drop(scenario.attach.insert(place, folder.to_owned())),
                        Err(why) => cannot.push(format!("`add_dirs`: {why}")),
                    }
                }
            }
            ("scaffold_script", _) => cannot.push(format!("`{key}`: there is no file {value}")),
            ("add_dirs" | "history_file" | "append_system_prompt", _) => {
                cannot.push(format!("`{key}`: {value}"));
            }
            ("plugins", _) if texts().count() > 1 => {
                refused.push(format!("`{key}`: only one plugin is loaded, not {value}"));
            }
            (key, _) if limits::KEYS.contains(&key) => {
                refused.extend(limits::apply(key, value, scenario).err());
            }
            (key, text) => {
                Unread::note(key, value, &[dir.to_owned()], &mut unread);
                notes.push(format!(
                    "{key}: {}",
                    text.map_or(value.to_string(), |it| it.trim().into())
                ));
            }
        }
    }
    scenario.note = Some(notes.join("\n")).filter(|note| !note.is_empty());
    scenario.criteria.extend(cannot.into_iter().map(|what| Check::unsupported(what).into()));
    (refused.into_iter().map(|what| Check::unsupported(what).into()).collect(), unread)
}
