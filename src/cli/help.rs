//! The first page of `--help`, which lists the commands in groups.

use std::fmt::Write;

use clap::Command;

pub const WIDTH: usize = 100;

const GROUPS: &[(&str, &[&str])] = &[
    ("Start here", &["demo", "init", "new", "run", "status"]),
    ("Every day", &["list", "show", "lint", "coverage", "import", "rejudge"]),
    ("The gate", &["gate", "later", "waive", "review", "mark", "doctor"]),
    ("For a team", &["report", "audit", "calibrate", "prune"]),
    ("Imported skills", &["guard"]),
    ("The rest", &["uninstall", "schema", "completions", "man", "hook"]),
];

/// clap has one heading for all commands, so each group is laid out as a program of its own.
pub fn in_groups(program: Command) -> Command {
    let header = *program.get_styles().get_header();
    let mut page = "{about-with-newline}\n{usage-heading} {usage}\n\n".to_owned();
    for (title, names) in GROUPS {
        let commands = names.iter().enumerate().filter_map(|(order, name)| {
            let about = program.find_subcommand(name)?.get_about()?;
            Some(Command::new(*name).about(about.clone()).display_order(order))
        });
        let list = Command::new(*title)
            .subcommands(commands)
            .disable_help_subcommand(true)
            .max_term_width(WIDTH)
            .help_template("{subcommands}")
            .render_help();
        let _ = writeln!(page, "{header}{title}:{header:#}\n{}", list.ansi());
    }
    program.help_template(format!("{page}{header}Options:{header:#}\n{{options}}{{after-help}}"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_is_in_one_group() {
        let program = crate::cli::Cli::command();
        let mut commands: Vec<_> = program.get_subcommands().map(|it| it.get_name()).collect();
        let mut grouped: Vec<_> = super::GROUPS.iter().flat_map(|it| it.1).copied().collect();
        commands.sort();
        grouped.sort();
        assert_eq!(grouped, commands);
    }
}
