//! One line of the doctor's report.

use serde::Serialize;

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
}
