use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Context, Exit, ui};
use crate::error::Result;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    skillexam completions bash > ~/.local/share/bash-completion/completions/skillexam\n  \
    skillexam completions fish > ~/.config/fish/completions/skillexam.fish")]
pub struct Args {
    /// The shell that will load it
    #[arg(ignore_case = true)]
    shell: Shell,
}

#[derive(serde::Serialize)]
struct CompletionsJson<'a> {
    script: &'a str,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "skillexam", &mut script);
    let script = String::from_utf8_lossy(&script);
    if !context.ui.json {
        ui::raw(&script);
    }
    context.ui.object(&CompletionsJson { script: &script });
    Ok(Exit::Success)
}
