//! A judge reached over a model API.

use async_trait::async_trait;

use super::{Backend, JudgeReply, JudgeRequest, gave_up};
use crate::config::{Api, JudgeConfig};
use crate::error::Result;
use crate::llm::{Chat, Client, Endpoint};
use crate::model::transcript::Fault;
use crate::process::{Deadline, Env};

pub struct ApiJudge {
    client: Client,
    sends_schema: bool,
}

impl ApiJudge {
    pub fn new(api: Api, model: &str, judge: &JudgeConfig, env: &Env) -> Result<Self> {
        let endpoint = Endpoint {
            section: "judge",
            api,
            model: Some(model),
            base_url: judge.base_url.as_deref(),
            api_key_env: judge.api_key_env.as_deref(),
            params: &judge.params,
        };
        Ok(Self { client: Client::new(&endpoint, env)?, sends_schema: judge.sends_schema() })
    }
}

#[async_trait(?Send)]
impl Backend for ApiJudge {
    fn detour(&self) -> Option<String> {
        self.client.detour()
    }

    async fn ask(&self, request: &JudgeRequest, deadline: &Deadline) -> Result<JudgeReply, Fault> {
        let mut chat = Chat {
            system: request.system.clone(),
            schema: self.sends_schema.then(|| request.schema.clone()),
            shared: request.shared,
            ..Chat::default()
        };
        chat.add_user(&request.user);
        let reply = deadline.limit(self.client.ask(&chat)).await.map_err(gave_up)??;
        Ok(JudgeReply { text: reply.text, model: reply.model, usage: reply.usage })
    }
}
