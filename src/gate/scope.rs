//! What the gate is asked about, and how much it then asks for.

use crate::config::Config;
use crate::rules::standing::{Freshness, Policy, Require};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scope {
    /// A session's edits, at its close-out. The session supplies the subjects.
    Session,
    /// What is on any session's list, differs from HEAD, or has been examined before.
    Pending,
    /// What is staged, as it is staged.
    Staged,
    /// What has changed since the branch left this commit or branch.
    Since(String),
    All,
}

impl Scope {
    /// Which results count.
    pub fn policy(&self, config: &Config) -> Policy {
        let any = config.policy();
        match self {
            Self::Session | Self::Pending => Policy { tags: config.gate.tags.clone(), ..any },
            // The index keeps no modification time that a run could be compared with.
            Self::Staged => Policy { freshness: Freshness::Content, ..any },
            Self::Since(_) | Self::All => {
                Policy { agents: config.agent.names.clone(), confirmed_waivers: true, ..any }
            }
        }
    }

    /// Whether a red result will do.
    pub fn require(&self, config: &Config) -> Require {
        match self {
            Self::Session | Self::Pending => config.gate.require,
            Self::Staged | Self::Since(_) | Self::All => Require::Pass,
        }
    }
}

/// For `run --pending`, which must leave no scope a result to ask for, and plays `agents` too.
pub(super) fn run_policy(config: &Config, agents: &[String]) -> Policy {
    Policy { agents: [agents, &config.agent.names].concat(), ..config.policy() }
}
