use std::path::PathBuf;

use clap::CommandFactory;

use super::{Cli, Context, Exit, ui};
use crate::error::Result;

/// Print the manual page, or write one for every command
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillexam man > skillexam.1\n  \
    skillexam man --dir ~/.local/share/man/man1")]
pub struct Args {
    /// Write skillexam.1, skillexam-run.1 and the rest to this folder
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

#[derive(serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum ManJson<'a> {
    Dir(&'a str),
    Page(&'a str),
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let command = Cli::command().disable_help_subcommand(true);
    if let Some(dir) = &args.dir {
        fs_err::create_dir_all(dir)?;
        clap_mangen::generate_to(command, dir)?;
        let written = format!("The pages are in {}. If man searches there", dir.display());
        context.ui.next(&written, "man skillexam".to_owned());
        context.ui.object(&ManJson::Dir(&dir.to_string_lossy()));
        return Ok(Exit::Success);
    }
    let mut page = Vec::new();
    clap_mangen::Man::new(command).render(&mut page)?;
    let page = String::from_utf8_lossy(&page);
    if !context.ui.json {
        ui::raw(&page);
    }
    context.ui.object(&ManJson::Page(&page));
    Ok(Exit::Success)
}
