//! What `new` and `import` share.

use super::Context;
use crate::authoring::own_exam::{OwnExam, SavedExam};
use crate::error::Result;
use crate::project::Project;
use crate::report::{Line, Tone};
use crate::subject::Subject;

pub fn tell_saved(context: &Context, exam: &OwnExam, saved: &SavedExam) {
    let (ui, subject) = (&context.ui, exam.subject);
    let done = if exam.is_new { "Created" } else { "Updated" };
    ui.say(Line::headed(Tone::Good, done).plain(&exam.path));
    match &saved.marked {
        Ok(true) => ui.say(Line::headed(Tone::Good, "Marked").plain(&subject.main)),
        Ok(false) => {}
        Err(error) => ui.warn(format!("no marker was added: {}", error.one_line())),
    }
    if !saved.is_searched {
        ui.warn(format!(
            "{} is not searched, so its exam will not run: see `roots` and `exclude` in skillexam.toml",
            subject.path
        ));
    }
}

/// The one subject that a path or a name means. Any file can be given an exam, as a rule file.
pub fn subject_named(context: &Context, target: &str) -> Result<(Project, Subject)> {
    let path = context.env.cwd.join(target);
    let (project, within) = context.project_around(path.exists().then_some(&path))?;
    let subject = match project.resolve_one(target, &context.env.cwd) {
        Ok(found) => found.clone(),
        Err(error) => {
            let named = Subject::at(&project.root, &project.root.path(&within));
            let is_exam = project.inventory.orphans.iter().any(|orphan| orphan.path == within);
            named.filter(|_| path.exists() && !is_exam).ok_or(error)?
        }
    };
    Ok((project, subject))
}
