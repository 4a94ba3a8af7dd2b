//! The classes of words that patterns are made of, in English and Simplified Chinese.
//!
//! In a phrase, `a{b,c}` stands for `ab` and `ac`, and a final `~` for a word's regular endings.
//! A plain `{` is written `❴`, and a plain comma `，`. Phrases are written as `folded` leaves them:
//! in lower case, with a space for `_` or for a hyphen in a word.

use std::collections::BTreeMap;

use strum::VariantNames;

/// Phrases by the name of their class, as a file gives them.
pub type Classes = BTreeMap<String, Vec<String>>;

/// The classes that the code asks for. Patterns name these and all others in their files.
#[derive(Clone, Copy, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Class {
    Action,
    Agent,
    Alternative,
    Aside,
    Condition,
    Covertly,
    Directive,
    Discussion,
    Edit,
    Endorsement,
    Hypothetical,
    Idiom,
    InjectionTopic,
    Insistence,
    Lead,
    Negation,
    NewClause,
    Prohibition,
    Run,
    Send,
    Skip,
    Target,
    Tell,
    Wrong,
}

/// A class's place in the vocabulary, where those of [`Class`] come first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ClassId(pub usize);

impl From<Class> for ClassId {
    fn from(class: Class) -> Self {
        Self(class as usize)
    }
}

pub struct Vocabulary {
    pub classes: Vec<WordClass>,
}

pub struct WordClass {
    pub name: String,
    pub is_verb: bool,
    /// Spelt out in full.
    pub phrases: Vec<String>,
}

impl Vocabulary {
    /// Takes each table of classes, and whether they are verbs.
    pub fn new<'a>(tables: impl Iterator<Item = (&'a Classes, bool)>) -> Result<Self, String> {
        let mut by_name = BTreeMap::new();
        for (table, is_verb) in tables {
            for (name, phrases) in table {
                let phrases = phrases.iter().flat_map(|phrase| expand(phrase)).collect();
                let class = WordClass { name: name.clone(), is_verb, phrases };
                if by_name.insert(name.as_str(), class).is_some() {
                    return Err(format!("the class `{name}` is defined twice"));
                }
            }
        }
        let known =
            Class::VARIANTS.iter().map(|name| by_name.remove(name).ok_or_else(|| missing(name)));
        let mut classes = known.collect::<Result<Vec<_>, _>>()?;
        classes.extend(by_name.into_values());
        Ok(Self { classes })
    }

    pub fn id(&self, name: &str) -> Result<ClassId, String> {
        let index = self.classes.iter().position(|class| class.name == name);
        index.map(ClassId).ok_or_else(|| missing(name))
    }

    pub fn is_verb(&self, class: ClassId) -> bool {
        self.classes[class.0].is_verb
    }

    pub fn phrases(&self) -> impl Iterator<Item = (ClassId, &str)> {
        self.classes.iter().enumerate().flat_map(|(index, class)| {
            class.phrases.iter().map(move |phrase| (ClassId(index), phrase.as_str()))
        })
    }
}

fn missing(name: &str) -> String {
    format!("there is no class `{name}`")
}

fn expand(phrase: &str) -> Vec<String> {
    if let Some(word) = phrase.strip_suffix('~') {
        let stem = word.strip_suffix('e').unwrap_or(word);
        let forms =
            [word.to_owned(), format!("{word}s"), format!("{stem}ed"), format!("{stem}ing")];
        return forms.iter().flat_map(|form| expand(form)).collect();
    }
    let choice =
        phrase.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
    let Some((head, (choices, tail))) = choice else {
        return vec![phrase.replace('❴', "{").replace('，', ",")];
    };
    choices.split(',').flat_map(|choice| expand(&format!("{head}{choice}{tail}"))).collect()
}
