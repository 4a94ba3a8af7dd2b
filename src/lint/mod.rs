//! Faults in exams and subjects that can be seen without a model.

mod advice;
mod exams;
mod links;
mod patterns;
mod rules;
mod subjects;
mod tools;
mod workspaces;

use std::collections::HashSet;
use std::ops::Range;

use globset::GlobSet;
use serde::Serialize;

use self::rules::LintRule;
pub use self::rules::LintSeverity;
use self::tools::Tools;
use crate::config::{self, Config};
use crate::error::{Error, Result};
use crate::formats::toml;
use crate::project::Project;
use crate::root::{self, SETTINGS};
use crate::runner::RunPlan;
use crate::subject::Subject;

#[derive(Debug, Serialize)]
pub struct LintFinding {
    pub rule: &'static str,
    pub severity: LintSeverity,
    pub file: String,
    pub line: usize,
    pub message: String,
    pub fix: String,
}

pub struct LintReport {
    /// How many were looked at.
    pub subjects: usize,
    /// By file and line.
    pub findings: Vec<LintFinding>,
    /// How many more the settings allow.
    pub allowed: usize,
}

/// Looks at what lies `within` a path from the root, and at the subject that holds that path.
pub fn lint(project: &Project, within: &str) -> Result<LintReport> {
    let wanted = |path: &str| root::within(path, within) || root::within(within, path);
    let is_wanted = |subject: &&Subject| {
        wanted(&subject.path)
            || subject.exams.iter().chain(&subject.ungated).any(|it| wanted(&it.path))
    };
    let subjects: Vec<_> = project.inventory.subjects.iter().filter(is_wanted).collect();
    let allowances = allowances(&project.config)?;
    let inventory = &project.inventory;
    let (mut findings, tools) = (Vec::new(), Tools::new(project));
    for subject in &subjects {
        subjects::check(&project.root, subject, &mut findings);
        exams::check(project, subject, &tools, &mut findings);
    }
    for (rule, problems) in [
        (rules::ORPHANED_EXAM, &inventory.orphans),
        (rules::STRAY_EVALS, &inventory.strays),
        (rules::UNREADABLE, &inventory.unreadable),
    ] {
        let problems = problems.iter().filter(|problem| wanted(&problem.path));
        findings.extend(problems.map(|it| LintFinding::of_error(rule, &it.path, &it.error)));
    }
    let all = findings.len();
    findings.retain(|finding| !finding.is_allowed(&allowances));
    findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    Ok(LintReport { subjects: subjects.len(), allowed: all - findings.len(), findings })
}

/// What would make a planned run show less than its author thinks.
pub fn before_run(project: &Project, plan: &RunPlan) -> Vec<String> {
    // A mistake under [lint] is for `lint` to report, and stops no run.
    let allowances = allowances(&project.config).unwrap_or_default();
    let (tools, mut seen) = (Tools::new(project), HashSet::new());
    let exams = plan.exams.iter().filter(|exam| {
        exam.to_play().any(|(case, _)| tools::may_use_tools(&case.scenario))
            && seen.insert(exam.subject())
    });
    let warnings = exams.filter_map(|exam| {
        let findings = tools.check(&exam.candidate.snapshot).into_iter();
        let gaps = findings.filter(|finding| !finding.is_allowed(&allowances));
        let gaps: Vec<_> =
            gaps.map(|gap| format!("\n  {}\n    fix: {}", gap.message, gap.fix)).collect();
        let head = format!("{} is examined without some of its tools", exam.subject());
        (!gaps.is_empty()).then(|| format!("{head}:{}", gaps.concat()))
    });
    let mut warnings: Vec<_> = warnings.collect();
    let mut seen = HashSet::new();
    for exam in plan.exams.iter().filter(|exam| seen.insert(exam.subject())) {
        let cases = || exam.to_play().map(|(case, _)| case);
        let flaws = cases().flat_map(|case| {
            let error = |flaw: patterns::Flaw| (flaw.rule, Error::new(flaw.message).hint(flaw.fix));
            let flaws = patterns::flaws(&case.scenario).into_iter().map(error);
            flaws.map(|(rule, error)| LintFinding::of_error(rule, &case.exam.path, &error))
        });
        let findings = flaws.chain(workspaces::unstaged(cases()));
        let findings = findings.filter(|finding| !finding.is_allowed(&allowances));
        warnings.extend(findings.map(|it| format!("{}: {} ({})", it.file, it.message, it.fix)));
    }
    warnings
}

fn allowances(config: &Config) -> Result<Vec<(GlobSet, &[String])>> {
    let source = config.source.as_deref().unwrap_or_default();
    let placed = |error: Error, near| error.at(SETTINGS, source, toml::span_of(source, near));
    let by_path = config.lint.allow_in.iter().map(|(path, rules)| (path.as_str(), rules));
    let read = by_path.chain([("**", &config.lint.allow)]).map(|(path, names)| {
        if let Some(name) = names.iter().find(|name| !rules::NAMES.contains(&name.as_str())) {
            let error = Error::new(format!("unknown rule `{name}`")).suggest(name, rules::NAMES);
            return Err(placed(error, name.as_str()));
        }
        let paths = config::path_set(&[path.to_owned()]).map_err(|error| placed(error, path))?;
        Ok((paths, names.as_slice()))
    });
    read.collect()
}

impl LintFinding {
    fn is_allowed(&self, allowances: &[(GlobSet, &[String])]) -> bool {
        allowances.iter().any(|(paths, rules)| {
            rules.iter().any(|rule| rule == self.rule) && paths.is_match(&self.file)
        })
    }

    fn of_error(rule: LintRule, file: &str, error: &Error) -> Self {
        let (file, line) = error.place.as_ref().map_or((file, 1), |it| (&it.file, it.line));
        let fix = match error.hints.as_slice() {
            [] => "correct the file, or remove it".to_owned(),
            hints => hints.join("; "),
        };
        let LintRule { name, severity } = rule;
        Self {
            rule: name,
            severity,
            file: file.to_owned(),
            line,
            message: error.message.clone(),
            fix,
        }
    }
}

/// A file that is being looked at, and where its findings go.
struct LintedFile<'a> {
    file: &'a str,
    line_starts: Vec<usize>,
    findings: &'a mut Vec<LintFinding>,
}

impl<'a> LintedFile<'a> {
    fn new(file: &'a str, text: &str, findings: &'a mut Vec<LintFinding>) -> Self {
        let line_starts = text.match_indices('\n').map(|(at, _)| at + 1).collect();
        Self { file, line_starts, findings }
    }

    fn report(
        &mut self,
        rule: LintRule,
        at: &Range<usize>,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) {
        self.findings.push(LintFinding {
            rule: rule.name,
            severity: rule.severity,
            file: self.file.to_owned(),
            line: self.line_starts.partition_point(|start| *start <= at.start) + 1,
            message: message.into(),
            fix: fix.into(),
        });
    }
}

/// The place of a finding about a whole file.
const TOP: &Range<usize> = &(0..0);
