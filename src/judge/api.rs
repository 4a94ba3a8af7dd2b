//! A judge reached over a model API.

use async_trait::async_trait;

use super::{Backend, JudgeReply, JudgeRequest, gave_up};
use crate::config::{Api, JudgeConfig};
use crate::error::Result;
use crate::llm::{Chat, Client, Endpoint};
use crate::model::transcript::Fault;
use crate::process::{Deadline, Env};

pub fn client(api: Api, model: &str, judge: &JudgeConfig, env: &Env) -> Result<Client> {
    let endpoint = Endpoint {
        section: "judge",
        api,
        model: Some(model),
        base_url: judge.base_url.as_deref(),
        api_key_env: judge.api_key_env.as_deref(),
        params: &judge.params,
    };
    Client::new(&endpoint, env)
}

#[async_trait(?Send)]
impl Backend for Client {
    async fn ask(&self, request: &JudgeRequest, deadline: &Deadline) -> Result<JudgeReply, Fault> {
        let mut chat = Chat {
            system: request.system.clone(),
            schema: Some(request.schema.clone()),
            shared: request.shared,
            ..Chat::default()
        };
        chat.add_user(&request.user);
        let reply = deadline.limit(Client::ask(self, &chat)).await.map_err(gave_up)??;
        Ok(JudgeReply { text: reply.text, model: reply.model, usage: reply.usage })
    }
}
