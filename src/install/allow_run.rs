//! The rules that let `skillexam run` out of a host's sandbox.

use jsonc_parser::cst::{CstArray, CstNode, CstObject};

use super::hooks::{self, CORRECT_IT};
use super::{Edit, existing, hook_files, text_of};
use crate::error::{Error, Result};
use crate::host::{Grant, HOSTS, HookFile, Host, ListEntries, SandboxRule};
use crate::process::Env;
use crate::report::advice::Commands;
use crate::root::Root;
use crate::text::{self, MIB};

/// The hosts that have such a rule.
pub fn hosts() -> impl Iterator<Item = &'static Host> {
    HOSTS.iter().copied().filter(|host| host.sandbox_rule.is_some())
}

/// What the rule allows, or how to get it. `asked` is whether `--allow-run` was given.
pub fn note(
    root: &Root,
    host: &Host,
    env: &Env,
    asked: bool,
    commands: &Commands,
) -> Option<String> {
    let allows = SandboxRule::ALLOWS;
    let written = path(root, host).filter(|_| asked).map(str::to_owned);
    if let Some(file) = in_force(root, host, env).or(written) {
        return Some(format!("{file} {allows}."));
    }
    let allow = commands.line(&format!("init --host {} --allow-run", host.name));
    is_needed(root, host, env).then(|| {
        format!(
            "Its sandbox stops the agent that an exam starts. `{allow}` writes a rule that {allows}."
        )
    })
}

/// The file that holds the host's rule in this root, if the host has one.
fn path(root: &Root, host: &Host) -> Option<&'static str> {
    match host.sandbox_rule.as_ref()?.grant {
        Grant::File { path, .. } => Some(path),
        Grant::Settings { .. } => own_settings(root, host).map(|file| file.path),
    }
}

/// The file by which the rule is in force here: the project's, or else the user's.
pub fn in_force(root: &Root, host: &Host, env: &Env) -> Option<String> {
    let grant = &host.sandbox_rule.as_ref()?.grant;
    let holder = |root: &Root| match grant {
        Grant::File { path, text: ours } => {
            let theirs = text::read(&root.path(path), MIB).ok()?;
            theirs.lines().any(|line| Some(line) == ours.lines().next_back()).then_some(*path)
        }
        Grant::Settings { lists, .. } => {
            let holds = |file: &&HookFile| {
                let settings = file.settings(&text_of(root, file));
                lists.iter().all(|list| {
                    let held = settings[list.table][list.key].as_array();
                    list.entries
                        .iter()
                        .all(|ours| held.is_some_and(|it| it.contains(&(*ours).into())))
                })
            };
            hook_files(root, host).into_iter().find(holds).map(|file| file.path)
        }
    };
    let home = if root.is_personal() { "~/" } else { "" };
    let own = holder(root).map(|path| format!("{home}{path}"));
    own.or_else(|| Some(format!("~/{}", holder(&env.personal_root()?)?)))
}

/// Whether the host's shell has a sandbox here.
pub fn is_needed(root: &Root, host: &Host, env: &Env) -> bool {
    let Some(rule) = &host.sandbox_rule else { return false };
    let Grant::Settings { switch, .. } = rule.grant else { return true };
    let said_in = |root: &Root| {
        let mut files = hook_files(root, host).into_iter().rev();
        files.find_map(|file| file.settings(&text_of(root, file)).pointer(switch)?.as_bool())
    };
    rule.confines(env) || said_in(root).or_else(|| said_in(&env.personal_root()?)) == Some(true)
}

/// `edits` already has the host's hook files.
pub(super) fn add(root: &Root, host: &Host, edits: &mut Vec<Edit>) -> Result<()> {
    match host.sandbox_rule.as_ref().map(|rule| &rule.grant) {
        Some(Grant::File { path, text }) => {
            let mut edit = rule_file(root, host, path)?;
            edit.after.get_or_insert_with(|| (*text).to_owned());
            edits.push(edit);
        }
        Some(Grant::Settings { lists, .. }) => {
            if let Some((file, edit)) = settings_edit(root, host, edits) {
                edit.what.push_str(", and lets exams out of its sandbox");
                edit.after = edit.after.as_ref().map(|it| with(file, it, lists)).transpose()?;
            }
        }
        None => {}
    }
    Ok(())
}

pub(super) fn remove_file(root: &Root, host: &Host) -> Result<Option<Edit>> {
    let grant = host.sandbox_rule.as_ref().map(|rule| &rule.grant);
    let Some(Grant::File { path, text: ours }) = grant else { return Ok(None) };
    let mut edit = rule_file(root, host, path)?;
    edit.after.take_if(|text| text.lines().eq(ours.lines()));
    Ok(Some(edit))
}

/// `text` without our entries, and without the lists and tables that held nothing else.
pub(super) fn without(root: &Root, host: &Host, file: &HookFile, text: &str) -> Result<String> {
    let grant = host.sandbox_rule.as_ref().map(|rule| &rule.grant);
    let is_ours = own_settings(root, host).is_some_and(|own| own.path == file.path);
    let Some(Grant::Settings { lists, .. }) = grant.filter(|_| is_ours && hooks::are_in(text))
    else {
        return Ok(text.to_owned());
    };
    let (bom, json) = hooks::parse(file, text)?;
    for list in *lists {
        json.object_value().and_then(|settings| take_out(&settings, list));
    }
    Ok(format!("{bom}{json}"))
}

fn take_out(settings: &CstObject, list: &ListEntries) -> Option<()> {
    let table = settings.object_value(list.table)?;
    let held = table.array_value(list.key)?;
    let mut ours = held.elements();
    ours.retain(|element| string(element).is_some_and(|entry| list.entries.contains(&&*entry)));
    let emptied = !ours.is_empty() && ours.len() == held.elements().len();
    ours.into_iter().for_each(CstNode::remove);
    table.get(list.key).filter(|_| emptied)?.remove();
    settings.get(list.table).filter(|_| table.properties().is_empty())?.remove();
    Some(())
}

fn with(file: &HookFile, text: &str, lists: &[ListEntries]) -> Result<String> {
    let (bom, json) = hooks::parse(file, text)?;
    for ListEntries { table, key, entries } in lists {
        let find =
            || json.object_value()?.object_value_or_create(table)?.array_value_or_create(key);
        let held: CstArray = find().ok_or_else(|| {
            Error::new(format!("{}: `{table}.{key}` is not a list", file.path)).hint(CORRECT_IT)
        })?;
        let known: Vec<_> = held.elements().iter().filter_map(string).collect();
        for entry in entries.iter().filter(|entry| !known.iter().any(|it| it == *entry)) {
            held.append((*entry).into());
        }
    }
    Ok(format!("{bom}{json}"))
}

fn string(element: &CstNode) -> Option<String> {
    element.as_string_lit()?.decoded_value().ok()
}

/// The file that is not committed comes last. Leaving a sandbox is each person's own choice.
fn own_settings(root: &Root, host: &Host) -> Option<&'static HookFile> {
    hook_files(root, host).pop()
}

fn settings_edit<'a>(
    root: &Root,
    host: &Host,
    edits: &'a mut [Edit],
) -> Option<(&'static HookFile, &'a mut Edit)> {
    let file = own_settings(root, host)?;
    Some((file, edits.iter_mut().find(|edit| edit.path == root.path(file.path))?))
}

fn rule_file(root: &Root, host: &Host, path: &str) -> Result<Edit> {
    existing(root.path(path), format!("lets exams out of the sandbox of {}", host.title))
}
