//! The builtin agent's question tool.

use serde_json::json;

use crate::agent::dialogue::{Answered, Dialogue};
use crate::llm::{ToolRequest, ToolSpec};
use crate::model::transcript::{self, Ending, Role, Step, ToolCall, Transcript};

pub const NAME: &str = "ask_user";

pub fn tool() -> ToolSpec {
    let properties = json!({ "question": { "type": "string" } });
    ToolSpec {
        name: NAME.into(),
        description: "Ask the user a question, and wait for the answer.".into(),
        parameters: json!({ "type": "object", "properties": properties, "required": ["question"] }),
    }
}

pub async fn ask(
    request: &ToolRequest,
    dialogue: &mut Dialogue<'_>,
    transcript: &mut Transcript,
) -> Result<Answered, Ending> {
    let answered = dialogue.answer(&transcript::questions_in(&request.input), transcript).await;
    transcript.steps.push(Step::Tool(ToolCall {
        role: Role::Question,
        name: NAME.to_owned(),
        input: request.input.clone(),
        output: answered.as_ref().map(|answered| answered.replies.join("\n")).unwrap_or_default(),
        failed: answered.is_err(),
        ..ToolCall::default()
    }));
    answered
}
