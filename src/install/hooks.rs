//! Our entries in a host's settings. Everything else in the file stays as it is.

use std::collections::HashSet;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};

use crate::error::{Error, Result};
use crate::host::{Answer, Event, HOSTS, HookEntry, HookFile, HookFormat, Host, is_our_command};
use crate::process::Env;
use crate::text::shell_word;

/// Above the longest that the stop hook waits for a running exam.
const STOP_TIMEOUT_SECONDS: u32 = 120;
const NOT_INSTALLED: &str = "skillexam is not on the PATH, so edits to skills are not gated. Install it, then run `skillexam doctor`.";
pub(super) const CORRECT_IT: &str = "correct the file, then run this again; nothing was changed";

/// The line that a host runs. It ends with 0 whatever happens, since some hosts take a missing or
/// crashed program for a refusal.
pub fn command(host: &Host, file: &HookFile, event: Event, env: &Env) -> String {
    let call = format!("{} hook {} {}", shell_word(&file.program(env)), host.name, event.name());
    // A host runs identical lines only once. The events that count, or speak, also say where they
    // come from, so that the hook can tell a repeat by itself.
    match event {
        Event::SessionStart if file.shared => {
            let answer = Answer { to_user: vec![NOT_INSTALLED.to_owned()], ..Answer::default() };
            let reply = host.hooks.reply(Some(event), &Default::default(), &answer);
            let warning = reply.map(|reply| reply.to_string()).unwrap_or_default();
            format!("{call} --from {} || printf '%s\\n' '{warning}'", file.origin)
        }
        Event::SessionStart | Event::Stop => format!("{call} --from {} || true", file.origin),
        _ => format!("{call} || true"),
    }
}

pub fn are_in(text: &str) -> bool {
    let calls = |host: &&Host| text.contains(&format!(" hook {} ", host.name));
    (text.contains("skillexam") && HOSTS.iter().any(calls)) || HookFormat::is_our_script(text)
}

pub fn add(file: &HookFile, text: &str, host: &Host, env: &Env) -> Result<String> {
    if let Some(script) = file.script(host, env) {
        if !text.trim().is_empty() && !HookFormat::is_our_script(text) {
            return Err(Error::new(format!("{} is not a file that skillexam wrote", file.path))
                .hint("rename it, then run this again; nothing was changed"));
        }
        // Git may have checked it out with other line ends.
        let same = crate::text::decode(text.as_bytes()).as_ref() == Some(&script);
        return Ok(if same { text.to_owned() } else { script });
    }
    let (bom, root) = parse(file, text)?;
    let wrong_shape = |what: &str| Error::new(format!("{}: {what}", file.path)).hint(CORRECT_IT);
    let settings =
        root.object_value_or_create().ok_or_else(|| wrong_shape("it is not a JSON object"))?;
    if matches!(file.format, HookFormat::Flat { .. }) && settings.get("version").is_none() {
        settings.append("version", 1.into());
    }
    let hooks = settings
        .object_value_or_create("hooks")
        .ok_or_else(|| wrong_shape("`hooks` is not an object"))?;
    for entry in file.entries {
        let list = hooks
            .array_value_or_create(entry.native)
            .ok_or_else(|| wrong_shape(&format!("`hooks.{}` is not a list", entry.native)))?;
        let command = command(host, file, entry.event, env);
        if ours_in(file, &list) != [(command.clone(), entry.matcher.map(str::to_owned))] {
            remove_ours(file, &list);
            list.append(element(file.format, entry, command));
        }
        if let Some(key) = entry.limit_key {
            lift_limit(file, &list, key);
        }
    }
    let end = if text.trim().is_empty() && !root.to_string().ends_with('\n') { "\n" } else { "" };
    Ok(format!("{bom}{root}{end}"))
}

/// `None` if nothing but our hooks was in the file.
pub fn remove(file: &HookFile, text: &str) -> Result<Option<String>> {
    let untouched = Ok(Some(text.to_owned()));
    if matches!(file.format, HookFormat::Script(_)) {
        return if HookFormat::is_our_script(text) { Ok(None) } else { untouched };
    }
    if !are_in(text) {
        return untouched;
    }
    let (bom, root) = parse(file, text)?;
    let Some(settings) = root.object_value() else { return untouched };
    let Some(hooks) = settings.object_value("hooks") else { return untouched };
    let mut emptied = false;
    for event in hooks.properties() {
        if event
            .array_value()
            .is_some_and(|list| remove_ours(file, &list) && list.elements().is_empty())
        {
            event.remove();
            emptied = true;
        }
    }
    if let Some(hooks) = settings.get("hooks").filter(|_| emptied && hooks.properties().is_empty())
    {
        hooks.remove();
    }
    let left = root.to_string();
    let bare: String = left.split_whitespace().collect();
    Ok((!matches!(&*bare, "{}" | r#"{"version":1}"#)).then(|| format!("{bom}{left}")))
}

/// Our command line for one of the host's events, with its matcher.
pub fn installed(
    file: &HookFile,
    text: &str,
    native: &str,
) -> Result<Option<(String, Option<String>)>> {
    let (_, root) = parse(file, text)?;
    let list = root
        .object_value()
        .and_then(|settings| settings.object_value("hooks")?.array_value(native));
    Ok(list.and_then(|list| ours_in(file, &list).pop()))
}

/// A limit that the user has set stays.
fn lift_limit(file: &HookFile, list: &CstArray, key: &str) {
    for handler in list.elements().iter().flat_map(|element| handlers(file, element)) {
        if our_command(file, &handler).is_some() && handler.get(key).is_none() {
            handler.append(key, CstInputValue::Null);
        }
    }
}

/// What goes in an event's list.
fn element(format: HookFormat, entry: &HookEntry, command: String) -> CstInputValue {
    let object = |fields: Vec<(&str, Option<CstInputValue>)>| {
        let present = fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        CstInputValue::Object(present.collect())
    };
    let matcher = ("matcher", entry.matcher.map(Into::into));
    let (timeout_key, ticks) = format.timeout();
    let mut handler = vec![
        ("type", Some("command".into())),
        (format.command_key(), Some(command.into())),
        (timeout_key, (entry.event == Event::Stop).then(|| (STOP_TIMEOUT_SECONDS * ticks).into())),
    ];
    if matches!(format, HookFormat::Grouped { .. }) {
        return object(vec![matcher, ("hooks", Some(CstInputValue::Array(vec![object(handler)])))]);
    }
    handler.push(matcher);
    object(handler)
}

pub(super) fn parse<'a>(file: &HookFile, text: &'a str) -> Result<(&'a str, CstRootNode)> {
    let json = text.trim_start_matches('\u{feff}');
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(json, &options).map_err(|error| {
        Error::new(format!("this is not valid JSON: {}", error.kind()))
            .at(file.path, json, error.range().start..error.range().end)
            .hint(CORRECT_IT)
    })?;
    if let Some(key) = repeated_key(&root) {
        return Err(Error::new(format!("{}: `{key}` is there twice", file.path)).hint(CORRECT_IT));
    }
    Ok((&text[..text.len() - json.len()], root))
}

/// We would change the first of the two, and the host would read the last.
fn repeated_key(root: &CstRootNode) -> Option<String> {
    let keys = |object: &CstObject| {
        object.properties().into_iter().filter_map(|field| field.name()?.decoded_value().ok())
    };
    let settings = root.object_value()?;
    let events = settings.object_value("hooks").into_iter().flat_map(|hooks| keys(&hooks));
    let events = events.map(|event| format!("hooks.{event}"));
    let mut seen = HashSet::new();
    keys(&settings).filter(|key| key == "hooks").chain(events).find(|key| !seen.insert(key.clone()))
}

fn handlers(file: &HookFile, element: &CstNode) -> Vec<CstObject> {
    if !matches!(file.format, HookFormat::Grouped { .. }) {
        return Vec::from_iter(element.as_object());
    }
    let handlers = element.as_object().and_then(|group| group.array_value("hooks"));
    handlers.iter().flat_map(CstArray::elements).filter_map(|handler| handler.as_object()).collect()
}

fn string(object: &CstObject, key: &str) -> Option<String> {
    object.get(key)?.value()?.as_string_lit()?.decoded_value().ok()
}

fn our_command(file: &HookFile, handler: &CstObject) -> Option<String> {
    string(handler, file.format.command_key()).filter(|command| is_our_command(command))
}

/// Each of our commands in an event's list, with its matcher.
fn ours_in(file: &HookFile, list: &CstArray) -> Vec<(String, Option<String>)> {
    let mut ours = Vec::new();
    for element in list.elements() {
        let matcher = element.as_object().and_then(|element| string(&element, "matcher"));
        let handlers = handlers(file, &element);
        let commands = handlers.iter().filter_map(|handler| our_command(file, handler));
        ours.extend(commands.map(|command| (command, matcher.clone())));
    }
    ours
}

/// Returns whether there were any.
fn remove_ours(file: &HookFile, list: &CstArray) -> bool {
    let mut removed = false;
    for element in list.elements() {
        let (ours, others): (Vec<_>, Vec<_>) = handlers(file, &element)
            .into_iter()
            .partition(|handler| our_command(file, handler).is_some());
        removed |= !ours.is_empty();
        if !ours.is_empty() && others.is_empty() {
            element.remove();
        } else {
            ours.into_iter().for_each(CstObject::remove);
        }
    }
    removed
}
