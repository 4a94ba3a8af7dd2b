//! A scripted model on loopback, speaking the wire protocol of every agent and judge.
//!
//! The script is a closure, so that one server can play a host's session, the agent that it
//! examines and the judge at once, and tell them apart by what they ask.

mod anthropic;
mod gemini;
mod http;
mod openai_chat;
mod openai_responses;
mod protocol;
mod reply;
mod request;
mod server;
mod strict;

pub use reply::Reply;
pub use request::Request;
pub use server::ModelServer;
pub use strict::Service;

/// Plays `replies` in order within the conversation of `request`; the last one repeats.
///
/// The position is read from the request's own history, so parallel trials do not disturb each
/// other, and a retry gets the same reply again.
pub fn in_order(request: &Request, replies: &[Reply]) -> Reply {
    nth_or_last(replies, request.assistant_turns())
}

fn nth_or_last(replies: &[Reply], position: usize) -> Reply {
    let reply = replies.get(position).or(replies.last());
    reply.expect("a script needs at least one reply").clone()
}
