//! What in a host's settings keeps it from running hooks that are installed as they should be.

use super::Diagnosis;
use crate::host::{HookFile, Host};
use crate::install::{hook_files, text_of};
use crate::process::Env;
use crate::root::Root;

pub fn obstacles(root: &Root, host: &Host, env: &Env) -> Vec<Diagnosis> {
    let files = hook_files(root, host).into_iter().map(|file| (file, text_of(root, file)));
    let files: Vec<_> = files.collect();
    let mut findings = Vec::new();
    for (file, text) in &files {
        findings.extend(file.off_switch(host, text).map(|switch| turned_off(file.path, switch)));
        if file.is_loose_json(host, text) {
            let detail = format!("it is not strict JSON, so {} may ignore all of it", host.title);
            let fix = "take out its comments and trailing commas";
            findings.push(Diagnosis::warning(file.path, detail, fix));
        }
    }
    let personal = env.personal_root().filter(|personal| personal.base != root.base);
    findings.extend(personal.and_then(|personal| inherited_switch(&personal, host, &files)));
    findings
}

/// The user's own copy of a settings file holds in every project that does not overrule it.
fn inherited_switch(
    personal: &Root,
    host: &Host,
    files: &[(&HookFile, String)],
) -> Option<Diagnosis> {
    let is_layered = |own: &&HookFile| files.iter().any(|(file, _)| file.path == own.path);
    let own = host.home_files.iter().find(is_layered)?;
    let switch = own.off_switch(host, &text_of(personal, own))?;
    let overruled = files.iter().any(|(file, text)| file.sets(text, switch));
    (!overruled).then(|| turned_off(&format!("~/{}", own.path), switch))
}

fn turned_off(path: &str, switch: &str) -> Diagnosis {
    Diagnosis::problem(path, "it turns our hooks off", format!("remove `{switch}` from it"))
}
