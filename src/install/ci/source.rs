//! Where a workflow gets skillexam. `install.sh` tells the kinds apart in the same way.

use std::str::FromStr;

const KINDS: &str = "write the URL or path of a .whl or .tgz package, a git URL such as \
                     https://HOST/OWNER/skillexam#TAG, npm:SPEC or pypi:SPEC";

#[derive(Debug, Clone)]
pub struct Source {
    pub text: String,
    pub is_git: bool,
}

impl FromStr for Source {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let (place, pin) = text.split_once('#').unwrap_or((text, ""));
        let name = place.split('?').next().unwrap_or_default();
        let spec = text.strip_prefix("npm:").or_else(|| text.strip_prefix("pypi:"));
        let is_file = spec.is_none() && (name.ends_with(".whl") || name.ends_with(".tgz"));
        let is_git = spec.is_none() && !is_file;
        let address = text.split_once("://").map(|(_, rest)| rest);
        let is_broken = match address {
            Some(_) => text.contains(char::is_whitespace),
            None => is_git || spec == Some("") || text.contains(char::is_control),
        };
        if is_broken {
            return Err(KINDS);
        }
        let login = address.and_then(|rest| rest.split('/').next()?.rsplit_once('@'));
        if login.is_some_and(|(login, _)| login.contains(':')) {
            return Err("leave the password out, since the workflows are committed");
        }
        if is_file && !pin.is_empty() && !is_checksum(pin) {
            return Err(
                "a package is pinned with #sha256= and the 64 digits that sha256sum prints",
            );
        }
        Ok(Self { text: text.to_owned(), is_git })
    }
}

fn is_checksum(pin: &str) -> bool {
    let is_digit = |c| matches!(c, '0'..='9' | 'a'..='f');
    pin.strip_prefix("sha256=").is_some_and(|hash| hash.len() == 64 && hash.chars().all(is_digit))
}
