//! The four tools of the builtin agent, and a scenario's MCP mocks.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Map, Value, json};

use crate::agent::PreparedTrial;
use crate::agent::headless::CallOutcome;
use crate::agent::mcp::{Offer, Server};
use crate::formats::frontmatter::{self, Frontmatter};
use crate::llm::{ToolRequest, ToolSpec};
use crate::model::exam::McpName;
use crate::model::transcript::{Ending, Fault, Role, Step, ToolCall, Transcript};
use crate::process::sandbox::Sandbox;
use crate::process::{self, End};
use crate::root;
use crate::store::ledger::names_in;
use crate::subject::{Kind, SKILL_FILE};
use crate::text::{self, MIB};

/// How much of a tool's output the model is given.
const OUTPUT_SHOWN: usize = 50_000;
const SKILLS: &str = ".agents/skills";

const TOOLS: &[(&str, Role, &str, &[&str])] = &[
    ("read", Role::Read, "Read a text file.", &["path"]),
    ("write", Role::Write, "Create or replace a text file.", &["path", "content"]),
    ("shell", Role::Shell, "Run a shell command.", &["command"]),
    ("skill", Role::Skill, "Load a skill's instructions.", &["name"]),
];

/// The longest name of a tool that every model API takes.
const LONGEST_NAME: usize = 64;

pub struct Toolbox<'a> {
    trial: &'a PreparedTrial<'a>,
    pub skills: BTreeMap<String, Skill>,
    /// By the name that the model is given.
    mocked: BTreeMap<String, (&'a Server, Offer)>,
}

pub struct Skill {
    pub description: String,
    instructions: String,
}

impl<'a> Toolbox<'a> {
    pub fn new(trial: &'a PreparedTrial<'a>) -> Self {
        let skill = |place: &str, text: &str| Skill {
            description: text::squeeze(
                &Frontmatter::of(text).text("description").unwrap_or_default(),
            ),
            instructions: format!(
                "Loaded from {place}.\n\n{}",
                trial.expand(frontmatter::body(text).trim())
            ),
        };
        let mut skills = BTreeMap::new();
        for name in names_in(&trial.workspace.join(SKILLS)) {
            let place = format!("{SKILLS}/{name}");
            if let Ok(text) = text::read(&trial.workspace.join(&place).join(SKILL_FILE), MIB) {
                skills.insert(name, skill(&place, &text));
            }
        }
        if let Some(staged) = trial
            .staged
            .as_ref()
            .filter(|staged| !matches!(staged.subject.kind, Kind::Rule | Kind::Plugin))
        {
            skills.insert(staged.subject.name.clone(), skill(&staged.place, &staged.text));
        }
        let mut mocked = BTreeMap::new();
        for server in &trial.mcp.all {
            for offer in trial.mcp.tools(&server.name) {
                let name = mcp_name(server, &offer.name, |name| mocked.contains_key(name));
                mocked.insert(name, (server, offer));
            }
        }
        Self { trial, skills, mocked }
    }

    pub fn offered(&self) -> Vec<ToolSpec> {
        let mocked = self.mocked.iter().map(|(name, (_, offer))| ToolSpec {
            name: name.clone(),
            description: offer.description.clone(),
            parameters: offer.schema.clone().into(),
        });
        own_tools().chain(mocked).collect()
    }

    /// Returns what the model is told. A tool that fails is the model's business; `Err` ends the trial.
    pub async fn call(
        &self,
        request: &ToolRequest,
        transcript: &mut Transcript,
    ) -> Result<String, Ending> {
        let own = TOOLS.iter().find(|tool| tool.0 == request.name).map(|tool| tool.1);
        let mocked = self.mocked.get(&request.name);
        let role = own.or(request.name.starts_with("mcp__").then_some(Role::Mcp));
        let role = role.unwrap_or_default();
        let input = &request.input;
        let ran = |result: Result<String, String>| match result {
            Ok(output) => (CallOutcome::Done, output),
            Err(problem) => (CallOutcome::Failed, problem),
        };
        let result = match (role, field(input, "command")) {
            (Role::Read, _) => Ok(ran(self.read(input))),
            (Role::Write, _) => Ok(ran(self.write(input))),
            (Role::Shell, Ok(command)) => self.shell(command).await,
            (Role::Shell, Err(problem)) => Ok((CallOutcome::Refused, problem)),
            (Role::Skill, _) => Ok(ran(self.skill(input))),
            _ => Ok(match mocked {
                Some((server, offer)) if input.is_object() => {
                    ran(self.trial.mcp.call(&server.name, &offer.name, input.clone()))
                }
                Some(_) => {
                    (CallOutcome::Refused, "The arguments are not a JSON object.".to_owned())
                }
                None => {
                    (CallOutcome::Refused, format!("There is no tool called `{}`.", request.name))
                }
            }),
        };
        let (outcome, output) = result.clone().unwrap_or((CallOutcome::Failed, String::new()));
        let output = text::cut_middle(&output, OUTPUT_SHOWN).into_owned();
        let mut call = ToolCall {
            role,
            name: request.name.clone(),
            input: input.clone(),
            output: output.clone(),
            ..ToolCall::default()
        };
        outcome.mark(&mut call);
        transcript.steps.push(Step::Tool(call));
        self.trial.mcp.settle(transcript);
        if role == Role::Skill && outcome == CallOutcome::Done {
            transcript.load(field(input, "name").unwrap_or_default());
        }
        result.map(|_| output)
    }

    fn read(&self, input: &Value) -> Result<String, String> {
        text::read(&self.inside(input)?, 16 * MIB).map_err(|error| error.message)
    }

    fn write(&self, input: &Value) -> Result<String, String> {
        let (path, content) = (self.inside(input)?, field(input, "content")?);
        if path.exists() && !path.is_file() {
            return Err("That is not a regular file.".to_owned());
        }
        let folder = path.parent().unwrap_or(self.trial.workspace);
        fs_err::create_dir_all(folder)
            .and_then(|()| fs_err::write(&path, content))
            .map_err(|error| error.to_string())?;
        Ok(format!("Wrote {} bytes.", content.len()))
    }

    fn skill(&self, input: &Value) -> Result<String, String> {
        let name = field(input, "name")?;
        let skill = self.skills.get(name).ok_or(format!("There is no skill called `{name}`."))?;
        Ok(skill.instructions.clone())
    }

    async fn shell(&self, command: &str) -> Result<(CallOutcome, String), Ending> {
        let trial = self.trial;
        let argv = ["/bin/sh", "-c", command].map(String::from).to_vec();
        let output =
            match process::run(trial.contained(argv, "", &trial.access), &trial.deadline).await {
                Ok(output) => output,
                Err(error) => return Ok((CallOutcome::Refused, error.to_string())),
            };
        let printed = format!("{}{}", output.stdout, output.stderr);
        match output.end {
            End::Exited(Some(0)) => Ok((CallOutcome::Done, printed)),
            End::Exited(_) if Sandbox::failed_to_start(&output.stderr) => {
                Err(Ending::Error(Fault::new(format!("the sandbox {}", output.complaint()))))
            }
            End::Exited(code) => {
                Ok((CallOutcome::Failed, format!("{printed}\n[exit code {}]", code.unwrap_or(-1))))
            }
            _ => Err(crate::agent::ending_of("the agent's shell", &output)),
        }
    }

    /// These tools run outside the sandbox, so links are resolved before the path is trusted.
    fn inside(&self, input: &Value) -> Result<PathBuf, String> {
        let written = field(input, "path")?;
        let path = root::real(&root::tidy(&self.trial.workspace.join(written)));
        if !path.starts_with(self.trial.workspace) || path.ancestors().any(|part| part.is_symlink())
        {
            return Err(format!("`{written}` is outside the workspace."));
        }
        Ok(path)
    }
}

pub fn own_tools() -> impl Iterator<Item = ToolSpec> {
    TOOLS.iter().map(|&(name, _, description, fields)| {
        let properties =
            fields.iter().map(|field| ((*field).to_owned(), json!({ "type": "string" })));
        let properties: Map<_, _> = properties.collect();
        ToolSpec {
            name: name.to_owned(),
            description: description.to_owned(),
            parameters: json!({ "type": "object", "properties": properties, "required": fields }),
        }
    })
}

/// Claude Code's name for the tool, which is the one that skills write, as far as APIs allow it.
fn mcp_name(server: &Server, tool: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let tool = tool.replace(|c| !McpName::allows(c), "_");
    let [full, short] = [&server.full_name, &server.name].map(|it| format!("mcp__{it}__{tool}"));
    let cut = format!("{:.55}_{:.8}", short, crate::digest::of(&short));
    let fits = |name: &String| name.len() <= LONGEST_NAME && !is_taken(name);
    [full, short].into_iter().find(fits).unwrap_or(cut)
}

fn field<'a>(input: &'a Value, name: &str) -> Result<&'a str, String> {
    input[name].as_str().ok_or(format!("The argument `{name}` is missing."))
}
