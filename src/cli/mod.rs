//! One file a command. Only this layer prints, reads the environment, picks exit codes and starts
//! the async runtime.

mod audit;
mod calibrate;
mod completions;
mod context;
mod coverage;
mod demo;
mod doctor;
mod exam_file;
mod gate;
mod guard;
mod help;
mod hook;
mod import;
mod init;
mod later;
mod lint;
mod list;
mod man;
mod mark;
mod mock;
mod new;
mod prune;
mod rejudge;
mod report;
mod review;
mod run;
mod schema;
mod show;
mod status;
mod ui;
mod uninstall;
mod waive;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::context::Context;
use crate::error::Result;
use crate::model::record::Outcome;
use crate::process::reaper::{self, Reaper};

/// Exams for agent skills, and a gate that makes agents sit them.
#[derive(Parser)]
#[command(name = "skillexam", version, arg_required_else_help = true, max_term_width = help::WIDTH)]
#[command(after_help = "Examples:\n  skillexam demo\n  skillexam init\n  skillexam run --pending")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// Print one JSON object on stdout, and progress on stderr
    #[arg(long, global = true)]
    json: bool,
    /// Work on the personal skills under your home folder
    #[arg(long, global = true)]
    user: bool,
    /// Work on the project in this folder
    #[arg(long, global = true, value_name = "DIR", conflicts_with = "user")]
    root: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Init(init::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    List(list::Args),
    New(new::Args),
    Import(import::Args),
    Lint(lint::Args),
    Mark(mark::Args),
    Run(run::Args),
    Show(show::Args),
    Coverage(coverage::Args),
    Rejudge(rejudge::Args),
    Calibrate(calibrate::Args),
    Report(report::Args),
    Status(status::Args),
    Gate(gate::Args),
    Waive(waive::Args),
    Later(later::Args),
    Review(review::Args),
    Audit(audit::Args),
    Prune(prune::Args),
    Guard(guard::Args),
    Schema(schema::Args),
    Completions(completions::Args),
    Man(man::Args),
    Hook(hook::Args),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    /// Passed, or allowed.
    Success = 0,
    /// Failed, flaky, refused, or there are findings.
    Failure = 1,
    /// Wrong usage, settings or exam file.
    Usage = 2,
    /// Nothing was learnt, and nothing failed.
    Invalid = 3,
    Interrupted = 130,
}

impl Exit {
    fn failure_if(failed: bool) -> Self {
        if failed { Self::Failure } else { Self::Success }
    }
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        if outcome == Outcome::Invalid { Self::Invalid } else { Self::failure_if(outcome.is_red()) }
    }
}

pub fn main() -> ExitCode {
    // These skip the parser. A hook must be quick, and must not exit with 2 on a usage error,
    // which hosts read as a refusal. A mock's arguments are not ours.
    let words: Vec<_> = std::env::args_os()
        .skip(1)
        .map(|word: OsString| word.to_string_lossy().into_owned())
        .collect();
    match words.split_first() {
        Some((verb, rest))
            if verb == "hook" && !rest.iter().any(|word| word == "--help" || word == "-h") =>
        {
            hook::answer(rest);
            return ExitCode::SUCCESS;
        }
        Some((verb, rest)) if verb == "mock" && !rest.is_empty() => return mock::answer(rest),
        Some((verb, [socket])) if verb == crate::agent::mcp::RELAY_COMMAND => {
            return mock::relay(socket);
        }
        Some((verb, [])) if verb == reaper::COMMAND => {
            reaper::serve(std::io::stdin().lock());
            return ExitCode::SUCCESS;
        }
        _ => {}
    }
    let matches = help::in_groups(Cli::command()).get_matches();
    let Cli { command, global } = Cli::from_arg_matches(&matches).unwrap_or_else(|it| it.exit());
    let context = Context::new(global);
    let exit = dispatch(command, &context).unwrap_or_else(|error| {
        context.ui.fail(&error);
        if error.outage { Exit::Invalid } else { Exit::Usage }
    });
    ExitCode::from(exit as u8)
}

fn dispatch(command: Command, context: &Context) -> Result<Exit> {
    match command {
        Command::Demo(args) => demo::run(&args, context),
        Command::Init(args) => init::run(&args, context),
        Command::Uninstall(args) => uninstall::run(&args, context),
        Command::Doctor(args) => doctor::run(&args, context),
        Command::List(args) => list::run(&args, context),
        Command::Mark(args) => mark::run(&args, context),
        Command::Run(args) => run::run(&args, context),
        Command::Show(args) => show::run(&args, context),
        Command::Coverage(args) => coverage::run(&args, context),
        Command::Status(args) => status::run(&args, context),
        Command::Gate(args) => gate::run(&args, context),
        Command::Waive(args) => waive::run(&args, context),
        Command::Later(args) => later::run(&args, context),
        Command::Review(args) => review::run(&args, context),
        Command::Audit(args) => audit::run(&args, context),
        Command::Prune(args) => prune::run(&args, context),
        Command::New(args) => new::run(&args, context),
        Command::Import(args) => import::run(&args, context),
        Command::Lint(args) => lint::run(&args, context),
        Command::Schema(args) => schema::run(&args, context),
        Command::Rejudge(args) => rejudge::run(&args, context),
        Command::Calibrate(args) => calibrate::run(&args, context),
        Command::Report(args) => report::run(&args, context),
        Command::Guard(args) => guard::run(&args, context),
        Command::Completions(args) => completions::run(&args, context),
        Command::Man(args) => man::run(&args, context),
        Command::Hook(args) => hook::run(args),
    }
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _reaper = Reaper::start(&std::env::current_exe()?);
    let done = runtime.block_on(work);
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    done
}
