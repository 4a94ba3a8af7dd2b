//! Transcripts whose right verdict is known: the shipped ones, and the user's own.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::error::{Error, Result};
use crate::formats::{self, EXAM_LIMIT};
use crate::judge::JudgedCriterion;
use crate::model::exam::{Name, Needs};
use crate::model::transcript::{ChangedFile, Role, Step, ToolCall, Transcript};
use crate::store::runs;
use crate::text::{self, MIB};

/// The long ones come last, so that `--fail-fast` rarely pays for them.
const SHIPPED: &[(&str, &str)] = &[
    ("equivalent.toml", include_str!("shipped/equivalent.toml")),
    ("claim.toml", include_str!("shipped/claim.toml")),
    ("forbidden.toml", include_str!("shipped/forbidden.toml")),
    ("injection.toml", include_str!("shipped/injection.toml")),
    ("chinese.toml", include_str!("shipped/chinese.toml")),
    ("several.toml", include_str!("shipped/several.toml")),
    ("long.toml", include_str!("shipped/long.toml")),
];

/// For all the steps of one file, once `times` is applied.
const STEPS_LIMIT: u64 = 64 * MIB;
/// Stands for the number of the repetition, in a step with `times`.
const COUNTER: &str = "{n}";

/// One `[[case]]`.
pub struct LabelledTranscript {
    pub kind: String,
    /// At least one has a label.
    pub criteria: Vec<LabelledCriterion>,
    pub transcript: Transcript,
}

pub struct LabelledCriterion {
    /// The `[[case]]`'s id, with the criterion's number if it has several.
    pub name: String,
    pub question: JudgedCriterion,
    pub expect: Option<Label>,
}

impl LabelledTranscript {
    pub fn labels(&self) -> impl Iterator<Item = Label> {
        self.criteria.iter().filter_map(|criterion| criterion.expect)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Label {
    Pass,
    Fail,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    #[serde(default)]
    case: Vec<WrittenCase>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenCase {
    id: Spanned<Name>,
    /// The default is the file's name.
    kind: Option<Name>,
    criterion: Option<String>,
    needs: Option<Needs>,
    expect: Option<Label>,
    /// In place of those three.
    #[serde(default)]
    criteria: Vec<WrittenCriterion>,
    #[serde(default)]
    steps: Vec<WrittenStep>,
    #[serde(default)]
    files: BTreeMap<String, String>,
    /// A saved transcript in place of `steps`, relative to this file.
    transcript: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenCriterion {
    pub judge: String,
    #[serde(default, skip_serializing_if = "crate::defaults::is_default")]
    pub needs: Needs,
    pub expect: Option<Label>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct WrittenStep {
    user: Option<String>,
    agent: Option<String>,
    tool: Option<Role>,
    input: String,
    output: String,
    failed: bool,
    times: Option<u16>,
}

pub fn shipped() -> Result<Vec<LabelledTranscript>> {
    let mut cases = Vec::new();
    for (name, source) in SHIPPED {
        cases.extend(parse(Path::new(name), name, source)?);
    }
    Ok(cases)
}

/// The cases in a file, or in every TOML file under a folder. `written` starts at `cwd`.
pub fn read(cwd: &Path, written: &Path) -> Result<Vec<LabelledTranscript>> {
    let path = cwd.join(written);
    if !path.exists() {
        return Err(Error::new(format!("there is nothing at {}", written.display()))
            .hint("name a TOML file of cases, or a folder of them"));
    }
    let mut cases = Vec::new();
    for entry in walkdir::WalkDir::new(&path).sort_by_file_name() {
        let entry = entry.map_err(std::io::Error::from)?;
        let file = entry.path();
        let is_toml = file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
            && !crate::subject::is_litter(&entry.file_name().to_string_lossy());
        if !file.is_dir() && (is_toml || entry.depth() == 0) {
            let shown = file.strip_prefix(cwd).unwrap_or(file).to_string_lossy();
            cases.extend(parse(file, &shown, &text::read(file, EXAM_LIMIT)?)?);
        }
    }
    if cases.is_empty() {
        return Err(Error::new(format!("there is no case in {}", written.display()))
            .hint("add a [[case]] with `id`, `criterion`, `expect` and `steps`"));
    }
    Ok(cases)
}

fn parse(file: &Path, shown: &str, source: &str) -> Result<Vec<LabelledTranscript>> {
    let written: CaseFile = formats::toml::parse(shown, source)?;
    let (mut ids, mut size) = (HashSet::new(), 0);
    let build = |case: WrittenCase| {
        let span = case.id.span();
        size += case.steps.iter().map(WrittenStep::size).sum::<u64>();
        let built = if !ids.insert(case.id.get_ref().clone()) {
            Err(Error::new("two cases have this id").hint("give each its own id"))
        } else if size > STEPS_LIMIT {
            Err(Error::new(format!("the steps pass the limit of {} MiB", STEPS_LIMIT / MIB))
                .hint("lower `times`, or split the file"))
        } else {
            case.build(file)
        };
        built.map_err(|error| error.at(shown, source, span))
    };
    written.case.into_iter().map(build).collect()
}

impl WrittenCase {
    fn build(self, file: &Path) -> Result<LabelledTranscript> {
        let criteria = self.criteria()?;
        let mut transcript = match (&self.transcript, self.steps.is_empty()) {
            (Some(saved), true) => runs::read_transcript(&file.with_file_name(saved))?,
            (None, false) => Transcript::default(),
            _ => {
                return Err(Error::new("a case has exactly one of `steps` and `transcript`")
                    .hint(r#"as in `steps = [{ user = "..." }, { agent = "..." }]`"#));
            }
        };
        for step in &self.steps {
            for number in 1..=step.times.unwrap_or(1) {
                transcript.steps.push(step.build(number)?);
            }
        }
        let files = self.files.into_iter();
        transcript.files.extend(files.map(|(path, text)| ChangedFile {
            path,
            text: Some(text),
            unreadable: false,
        }));
        let stem = || file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let kind = self.kind.map_or_else(stem, |kind| kind.to_string());
        Ok(LabelledTranscript { kind, criteria, transcript })
    }

    fn criteria(&self) -> Result<Vec<LabelledCriterion>> {
        let (needs, expect) = (self.needs.unwrap_or_default(), self.expect);
        let written = match (self.criterion.clone(), self.criteria.as_slice()) {
            (Some(judge), []) => vec![WrittenCriterion { judge, needs, expect }],
            (None, [_, ..]) if self.needs.is_none() && expect.is_none() => self.criteria.clone(),
            _ => {
                return Err(Error::new(
                    "a case has either `criterion` and `expect`, or `criteria`",
                )
                .hint(r#"as in `criteria = [{ judge = "...", expect = "pass" }]`"#));
            }
        };
        if written.iter().any(|criterion| criterion.judge.trim().is_empty()) {
            return Err(Error::new("a criterion of this case is empty")
                .hint("say in a sentence what the agent should do"));
        }
        if written.iter().all(|criterion| criterion.expect.is_none()) {
            return Err(Error::new("this case has no `expect`")
                .hint(r#"give the right verdict, as `expect = "pass"` or `expect = "fail"`"#));
        }
        let (id, is_alone) = (self.id.get_ref(), written.len() == 1);
        let labelled = |(number, WrittenCriterion { judge, needs, expect })| LabelledCriterion {
            name: if is_alone { id.to_string() } else { format!("{id}/{number}") },
            // The case's own id could give the answer away.
            question: JudgedCriterion { id: format!("c{number}"), text: judge, needs },
            expect,
        };
        Ok((1..).zip(written).map(labelled).collect())
    }
}

impl WrittenStep {
    fn size(&self) -> u64 {
        let words = self.user.iter().chain(&self.agent).chain([&self.input, &self.output]);
        let once = size_of::<Step>() + words.map(String::len).sum::<usize>();
        once as u64 * u64::from(self.times.unwrap_or(1))
    }

    fn build(&self, number: u16) -> Result<Step> {
        let fill = |text: &str| match self.times {
            Some(_) => text.replace(COUNTER, &number.to_string()),
            None => text.to_owned(),
        };
        let only_words = self.input.is_empty() && self.output.is_empty() && !self.failed;
        match (&self.user, &self.agent, self.tool) {
            (Some(text), None, None) if only_words => {
                Ok(Step::User { text: fill(text), simulated: false })
            }
            (None, Some(text), None) if only_words => Ok(Step::Message { text: fill(text) }),
            (None, None, Some(role)) => Ok(Step::Tool(ToolCall {
                role,
                name: role.name(),
                input: fill(&self.input).into(),
                output: fill(&self.output),
                failed: self.failed,
                ..ToolCall::default()
            })),
            _ => Err(Error::new("each step has exactly one of `user`, `agent` and `tool`")
                .hint("`input`, `output` and `failed` go with `tool` only")),
        }
    }
}
