//! The report files that `run` and `report` are asked for.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::ValueEnum;

use crate::cli::{Context, ui};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::report::json::RunSummary;
use crate::report::{Line, Tone, html, junit, markdown};
use crate::root::{self, Root};
use crate::{runner, store};

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum ReportFormat {
    Html,
    #[value(alias = "md")]
    Markdown,
    Junit,
    Json,
}

/// `FORMAT[=PATH]`.
#[derive(Debug, Clone)]
pub struct Request {
    pub format: ReportFormat,
    path: Option<PathBuf>,
}

/// The reports to write. A file of `None` is stdout.
pub struct Reports(Vec<(ReportFormat, Option<PathBuf>)>);

impl Reports {
    /// Finds out now, before any money is spent, whether there is a place for each.
    /// `stem` names the files that are given no path.
    pub fn prepare(
        requests: &[Request],
        stem: &str,
        context: &Context,
        root: &Root,
    ) -> Result<Self> {
        let mut reports: Vec<(ReportFormat, Option<PathBuf>)> = Vec::new();
        for request in requests {
            let file = match &request.path {
                _ if request.is_for_stdout() => None,
                Some(path) => Some(root::tidy(&from_home(path, context))),
                None => Some(store::state_dir(root)?.join(request.format.file_name(stem))),
            };
            if reports.iter().any(|(_, taken)| *taken == file) {
                return Err(Error::new("two reports would be written to the same place")
                    .hint("give each its own path"));
            }
            if let Some(file) = &file {
                if file.is_dir() {
                    let example = file.join(request.format.file_name(stem));
                    return Err(Error::new(format!("{} is a folder", file.display()))
                        .hint(format!("name the report's file, such as {}", example.display())));
                }
                file.parent().map(fs_err::create_dir_all).transpose().map_err(|error| {
                    Error::new(error.to_string())
                        .hint("give the report a path that you can write to")
                })?;
            }
            reports.push((request.format, file));
        }
        Ok(Self(reports))
    }

    pub fn write(&self, context: &Context, project: &Project, run: &mut RunSummary) -> Result<()> {
        let mut written = std::mem::take(&mut run.reports);
        let done = self.write_with(context, &project.root, &mut written, |format, so_far| {
            run.reports = so_far.to_vec();
            format.render(context, project, run)
        });
        run.reports = written;
        done
    }

    /// Adds each file to `paths`. One that cannot be written does not stop the others.
    pub fn write_with(
        &self,
        context: &Context,
        root: &Root,
        paths: &mut Vec<String>,
        mut render: impl FnMut(ReportFormat, &[String]) -> Result<String>,
    ) -> Result<()> {
        let mut done = Ok(());
        for (format, file) in &self.0 {
            let written = render(*format, paths).and_then(|text| match file {
                // Not replaced by a rename, since it may be a pipe or a device.
                Some(file) => fs_err::write(file, text).map_err(|e| Error::outage(e.to_string())),
                None => {
                    ui::raw(&text);
                    Ok(())
                }
            });
            if let Some(file) = file.as_ref().filter(|_| written.is_ok()) {
                self.announce(context, file);
                paths.push(root.relative(file));
            }
            done = done.and(written);
        }
        done
    }

    fn announce(&self, context: &Context, file: &Path) {
        let shown = file.strip_prefix(&context.env.cwd).unwrap_or(file);
        let line = Line::headed(Tone::Strong, "Report").plain(shown.to_string_lossy());
        if self.0.iter().any(|(_, file)| file.is_none()) {
            context.ui.aside(line);
        } else {
            context.ui.progress(line);
        }
    }
}

/// A shell leaves the `~` of `html=~/report.html` alone.
fn from_home(path: &Path, context: &Context) -> PathBuf {
    match (path.strip_prefix("~"), &context.env.home) {
        (Ok(inside), Some(home)) => home.join(inside),
        _ => context.env.cwd.join(path),
    }
}

impl ReportFormat {
    fn file_name(self, stem: &str) -> String {
        match self {
            Self::Html => format!("{stem}.html"),
            Self::Markdown => format!("{stem}.md"),
            Self::Junit => "junit.xml".to_owned(),
            Self::Json => format!("{stem}.json"),
        }
    }

    fn render(self, context: &Context, project: &Project, run: &RunSummary) -> Result<String> {
        match self {
            Self::Html => {
                html::page(run, project, &runner::redactor(&project.config, &context.env))
            }
            Self::Markdown => Ok(markdown::page(run)),
            Self::Junit => junit::document(run),
            Self::Json => json_file(run),
        }
    }
}

/// What `--json` would print.
pub fn json_file(fields: &impl serde::Serialize) -> Result<String> {
    let mut object = serde_json::to_value(fields)?;
    object["schema"] = crate::model::event::SCHEMA.into();
    Ok(format!("{object:#}\n"))
}

impl Request {
    pub const DEFAULT: Self = Self { format: ReportFormat::Html, path: None };

    pub fn is_for_stdout(&self) -> bool {
        self.path.as_deref() == Some(Path::new("-"))
    }
}

impl FromStr for Request {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, path) = text.split_once('=').map_or((text, None), |(a, b)| (a, Some(b)));
        let format = ReportFormat::from_str(name.trim(), true).map_err(
            |_| "write html, markdown, junit or json, or one with a path, such as html=report.html",
        )?;
        if path == Some("") {
            return Err("write a path after the `=`, or leave both out");
        }
        Ok(Self { format, path: path.map(PathBuf::from) })
    }
}
