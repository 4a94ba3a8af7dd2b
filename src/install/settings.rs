//! The first `skillexam.toml`.

use std::collections::BTreeSet;

use super::{Edit, existing};
use crate::config::Config;
use crate::error::Result;
use crate::root::Root;
use crate::subject::{Inventory, Kind};

const TEMPLATE: &str = r#"# Settings for skillexam. Every key is optional.

# Searched as well as every agent's standard folders.
{roots}

# [agent]
# use = "claude-code"   # the default is the first agent installed
# model = "sonnet"

# [judge]
# model = "opus"        # by default the agent's own CLI judges, so no API key is needed

[run]
coverage = true         # after a pass, the judge names edited instructions that no criterion claims

# [gate]
# require = "pass"      # by default a red result opens the gate, and is recorded
"#;

/// A file that is there is checked, and left as it is.
pub fn edit(root: &Root) -> Result<Edit> {
    let mut edit = existing(root.settings(), "settings".to_owned())?;
    if edit.before.is_some() {
        Config::load(root)?;
        return Ok(edit);
    }
    let roots = if root.is_personal() {
        "# roots = []".to_owned()
    } else {
        format!("roots = {}", roots(root)?)
    };
    edit.after = Some(TEMPLATE.replace("{roots}", &roots));
    Ok(edit)
}

/// The places, beyond the standard ones, where a search of everything finds subjects.
fn roots(root: &Root) -> Result<toml_edit::Array> {
    let standard = Inventory::take(root, &Config::parse("roots = []".to_owned())?)?;
    let everything = Inventory::take(root, &Config::default())?;
    let others = everything.subjects.iter().filter(|subject| standard.get(&subject.path).is_none());
    let places = others.map(|subject| match subject.path.split_once('/') {
        // A lone rule file deep in the source is no reason to search all of it at every hook.
        Some((top, _)) if subject.kind != Kind::Rule || subject.path.contains("rules/") => top,
        _ => &subject.path,
    });
    let exams = everything.subjects.iter().flat_map(|subject| &subject.ungated);
    let known = standard.subjects.iter().flat_map(|subject| &subject.ungated);
    let known: BTreeSet<_> = known.map(|exam| &exam.path).collect();
    let suites =
        exams.filter(|exam| !known.contains(&exam.path)).filter_map(|it| it.share.as_ref());
    // The top of the project is always looked at for evals.
    let suites = suites.filter_map(|share| Some(share.suite.folder.split_once('/')?.0));
    let places: BTreeSet<_> = places.chain(suites).chain(["skills"]).collect();
    let outermost = places.iter().filter(|place| {
        !places.iter().any(|outer| outer != *place && crate::root::within(place, outer))
    });
    Ok(outermost.copied().collect())
}
