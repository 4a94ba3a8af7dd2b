//! All printing. A closed pipe is no error: the work goes on, and the exit code still tells.

use std::io::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Serialize;

use crate::error::{Error, Place};
use crate::report::{Line, Tone};
use crate::text::visible;

const SCHEMA: u32 = 1;

pub struct Ui {
    pub json: bool,
    /// `--json` promises one object, so an error that comes after it adds no other.
    answered: std::cell::Cell<bool>,
}

#[derive(Serialize)]
struct FailureJson<'a> {
    error: ErrorJson<'a>,
}

#[derive(Serialize)]
struct ErrorJson<'a> {
    message: &'a str,
    file: Option<&'a str>,
    line: Option<usize>,
    hints: &'a [String],
}

impl Ui {
    pub fn new(json: bool) -> Self {
        Self { json, answered: false.into() }
    }

    /// A line of the command's result. With `--json` the object is the result, and this is dropped.
    pub fn say(&self, line: impl Into<Line>) {
        if !self.json {
            let _ = writeln!(anstream::stdout(), "{}", line.into().render());
        }
    }

    pub fn say_all(&self, lines: impl IntoIterator<Item = Line>) {
        lines.into_iter().for_each(|line| self.say(line));
    }

    /// A line that is shown either way: on stdout, or beside `--json` on stderr.
    pub fn progress(&self, line: Line) {
        if self.json { self.aside(line) } else { self.say(line) }
    }

    pub fn aside(&self, line: impl Into<Line>) {
        let _ = writeln!(anstream::stderr(), "{}", line.into().render());
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.aside(Line::of(Tone::Doubtful, "warning: ").plain(message));
    }

    /// The command to run next, with what it is for.
    pub fn next(&self, purpose: &str, command: String) {
        self.say(Line::from(format!("{purpose}: ")).and(Tone::Command, command));
    }

    /// An error that the command goes on after.
    pub fn error(&self, error: &Error) {
        self.aside(Line::of(Tone::Bad, "error: ").and(Tone::Strong, &error.message));
        if let Some(place) = &error.place {
            self.aside(snippet(place));
        }
        for hint in &error.hints {
            self.aside(Line::of(Tone::Command, "hint: ").plain(hint));
        }
    }

    /// The error that ends the command.
    pub fn fail(&self, error: &Error) {
        self.error(error);
        let (file, line) = error.place.as_ref().map(|place| (&*place.file, place.line)).unzip();
        let error = ErrorJson { message: &error.message, file, line, hints: &error.hints };
        self.object(&FailureJson { error });
    }

    /// The result for `--json`. Without that flag, nothing.
    pub fn object(&self, fields: &impl Serialize) {
        #[derive(Serialize)]
        struct Versioned<T> {
            schema: u32,
            #[serde(flatten)]
            fields: T,
        }
        if self.json && !self.answered.replace(true) {
            let mut stdout = std::io::BufWriter::new(std::io::stdout().lock());
            let _ =
                serde_json::to_writer_pretty(&mut stdout, &Versioned { schema: SCHEMA, fields });
            let _ = writeln!(stdout);
        }
    }
}

/// The line is drawn with hidden characters spelt out, so its column is given apart, as in the file.
fn snippet(Place { file, line, column, text, span }: &Place) -> String {
    let offset = |at| visible(&text[..at]).len();
    let underline = AnnotationKind::Primary.span(offset(span.start)..offset(span.end));
    let source = Snippet::source(visible(text)).line_start(*line).annotation(underline);
    let drawn = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(source)]);
    format!(" --> {file}:{line}:{column}\n{drawn}")
}

/// Text that is for another program, and is already safe in its format.
pub fn raw(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
    let _ = std::io::stdout().flush();
}
