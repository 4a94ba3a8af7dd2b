//! Values that are checked as they are read, so that an error can point at them.

use std::fmt;
use std::ops::Deref;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! text_value {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, Hash, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl Deref for $name {
            type Target = str;
            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

text_value!(
    /// A short name on one line.
    Name
);
text_value!(
    /// A relative path that stays inside the folder it starts from.
    InnerPath
);
text_value!(
    /// A regular expression.
    Pattern
);

text_value!(
    /// The name of an environment variable.
    Variable
);

text_value!(
    /// Why, in words for a person.
    Reason
);

impl TryFrom<String> for Reason {
    type Error = String;
    fn try_from(reason: String) -> Result<Self, String> {
        if reason.trim().is_empty() {
            return Err("give a reason, or take the key out".to_owned());
        }
        Ok(Self(reason))
    }
}

impl TryFrom<String> for Variable {
    type Error = String;
    fn try_from(name: String) -> Result<Self, String> {
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match name.as_str() {
            "PATH" => Err("`env` may not set PATH: put a program on it with `mocks`".to_owned()),
            _ if is_name => Ok(Self(name)),
            _ => Err("a variable's name is made of letters, digits and `_`".to_owned()),
        }
    }
}

impl TryFrom<String> for Name {
    type Error = String;
    fn try_from(name: String) -> Result<Self, String> {
        if name.trim().is_empty() || name.contains(char::is_control) || name.chars().count() > 200 {
            return Err("a name is one line of 1 to 200 characters".to_owned());
        }
        Ok(Self(name))
    }
}

impl TryFrom<String> for InnerPath {
    type Error = String;
    fn try_from(written: String) -> Result<Self, String> {
        let path = written.trim().replace('\\', "/");
        let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if path.is_empty() || path.starts_with('/') || parts.contains(&"..") {
            return Err(format!(
                "`{written}` leads outside its folder: write a relative path without `..`"
            ));
        }
        Ok(Self(if parts.is_empty() { ".".to_owned() } else { parts.join("/") }))
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;
    fn try_from(source: String) -> Result<Self, String> {
        // Only parsed here: hooks read exams too, and never need the compiled form.
        match regex_syntax::parse(&source) {
            Ok(_) => Ok(Self(source)),
            Err(error) => Err(format!(
                "this is not a regular expression: {}",
                error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ")
            )),
        }
    }
}

impl Pattern {
    /// From a JavaScript pattern and its flags, of which only `i`, `m` and `s` change what matches.
    pub fn with_flags(source: &str, flags: &str) -> Result<Self, String> {
        if let Some(flag) = flags.chars().find(|flag| !"imsdguv".contains(*flag)) {
            return Err(format!("the flag `{flag}`"));
        }
        let kept: String = "ims".chars().filter(|flag| flags.contains(*flag)).collect();
        if kept.is_empty() { source.to_owned() } else { format!("(?{kept}){source}") }.try_into()
    }

    pub fn compile(&self) -> Result<regex::Regex, String> {
        regex::Regex::new(&self.0).map_err(|error| error.to_string())
    }
}

/// A program and its arguments. No shell reads them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
pub struct Argv(Vec<String>);

impl TryFrom<Vec<String>> for Argv {
    type Error = &'static str;
    fn try_from(words: Vec<String>) -> Result<Self, Self::Error> {
        match words.first() {
            Some(program) if !program.is_empty() => Ok(Self(words)),
            _ => Err(r#"a command needs a program, as in ["python3", "check.py"]"#),
        }
    }
}

impl Deref for Argv {
    type Target = [String];
    fn deref(&self) -> &[String] {
        &self.0
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "u32")]
#[schemars(extend("minimum" = 1, "maximum" = 1000))]
pub struct Trials(u32);

impl Trials {
    pub const ONE: Self = Self(1);

    pub fn get(self) -> usize {
        self.0 as usize
    }
}

impl TryFrom<u32> for Trials {
    type Error = &'static str;
    fn try_from(trials: u32) -> Result<Self, Self::Error> {
        (1..=1000).contains(&trials).then_some(Self(trials)).ok_or("`trials` is from 1 to 1000")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(extend("exclusiveMinimum" = 0, "maximum" = 1))]
pub struct PassRate(f64);

impl PassRate {
    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for PassRate {
    type Error = &'static str;
    fn try_from(rate: f64) -> Result<Self, Self::Error> {
        let problem = "`pass_rate` is a share above 0 and at most 1, such as 0.8 for 80%";
        (rate > 0.0 && rate <= 1.0).then_some(Self(rate)).ok_or(problem)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "u32")]
#[schemars(extend("minimum" = 1, "maximum" = 1000))]
pub struct MaxTurns(u32);

impl MaxTurns {
    pub fn get(self) -> u32 {
        self.0
    }
}

impl TryFrom<u32> for MaxTurns {
    type Error = &'static str;
    fn try_from(turns: u32) -> Result<Self, Self::Error> {
        (1..=1000).contains(&turns).then_some(Self(turns)).ok_or("`max_turns` is from 1 to 1000")
    }
}

/// A length of time, such as `90s` or `5m`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Span(pub Duration);

impl TryFrom<String> for Span {
    type Error = &'static str;
    fn try_from(text: String) -> Result<Self, Self::Error> {
        let span = text.trim().to_lowercase().parse::<jiff::SignedDuration>().ok();
        let span = span.filter(|span| span.is_positive() && span.as_hours() <= 24);
        span.map(|span| Self(span.unsigned_abs()))
            .ok_or(r#"write a length of time of up to a day, such as "90s" or "5m""#)
    }
}

impl From<Span> for String {
    fn from(Span(length): Span) -> Self {
        format!("{:#}", jiff::SignedDuration::try_from(length).unwrap_or_default())
    }
}
