//! One line of the doctor's report.

use serde::Serialize;

use crate::error::Error;

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub check: String,
    pub health: Health,
    pub detail: String,
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// A limit of the host, which nothing here can mend.
    Note,
    Warning,
    Problem,
}

impl Diagnosis {
    pub fn ok(check: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { check: check.into(), health: Health::Ok, detail: detail.into(), fix: None }
    }

    pub fn warning(
        check: impl Into<String>,
        detail: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { health: Health::Warning, fix: Some(fix.into()), ..Self::ok(check, detail) }
    }

    pub fn problem(
        check: impl Into<String>,
        detail: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { health: Health::Problem, ..Self::warning(check, detail, fix) }
    }

    /// A problem whose fix is the error's hints.
    pub fn of_error(check: &str, error: &Error) -> Self {
        let detail = Error { hints: Vec::new(), ..error.clone() }.one_line();
        let fix = Some(error.hints.join("\n")).filter(|fix| !fix.is_empty());
        Self { health: Health::Problem, fix, ..Self::ok(check, detail) }
    }

    pub fn one_line(&self) -> String {
        format!("{}: {}; {}.", self.check, self.detail, self.fix.as_deref().unwrap_or_default())
    }
}
