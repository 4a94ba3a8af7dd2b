//! The names that links use. They are made of names, so a link still holds in the next report.

use std::fmt::{self, Display, Write};

#[derive(Debug, Clone)]
pub struct Anchor(String);

impl Anchor {
    pub fn of_subject(subject: &str) -> Self {
        Self("exam".to_owned()).child(subject)
    }

    /// Whatever a URL would change, and the `:` between names, is spelt as `~` and hex.
    pub fn child(&self, name: &str) -> Self {
        let mut anchor = format!("{self}:");
        for byte in name.bytes() {
            if byte.is_ascii_alphanumeric() || b"-_./".contains(&byte) {
                anchor.push(byte.into());
            } else {
                let _ = write!(anchor, "~{byte:02x}");
            }
        }
        Self(anchor)
    }

    pub fn criterion(&self, id: &str) -> Self {
        self.child("criterion").child(id)
    }
}

impl Display for Anchor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
