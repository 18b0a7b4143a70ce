//! The result of parsing, and its way into a [`SkillInfo`].

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use skill_support::text::truncate;
use skill_types::{
    Code, Diagnostic, Dialect, Extras, Location, Origin, SkillFields, SkillInfo, SkillKind,
    SkillName, SkillScope,
};

use crate::block::{self, FileParts, line_at};
use crate::entry::{self, Entry, indent_of};
use crate::field::Field;
use crate::read::{EntryReader, Item, can_defer};
use crate::{Body, Limits, apply_dialect, convert, naming, requirements, summary};

/// The typed fields of a file. A file without frontmatter has the defaults.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Frontmatter {
    /// `name`, as written.
    pub name: Option<String>,
    /// `description`.
    pub description: Option<String>,
    /// All the others.
    pub fields: SkillFields,
}

/// The deepest layer that any key needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Recovery {
    /// The frontmatter is valid YAML, or there is none.
    Yaml,
    /// A value that YAML rejects was taken as literal text.
    Literal,
    /// Keys were salvaged line by line, or the fences were guessed.
    Salvage,
}

/// A parsed file.
#[derive(Clone, Debug)]
pub struct Parsed<'a> {
    /// The typed fields.
    pub frontmatter: Frontmatter,
    text: Cow<'a, str>,
    pub(crate) layout: FileParts,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// Where a file lies, which completes its name and its [`SkillInfo`].
#[derive(Clone, Debug)]
pub struct FileContext<'a> {
    /// The name of the skill's folder, or of a command's file without `.md`.
    pub folder: &'a str,
    /// What qualifies the name: a plugin, a server, a command's folders.
    pub namespace: Option<&'a SkillName>,
    /// That as it was written, if it differs.
    pub written_namespace: Option<&'a str>,
    /// The file.
    pub location: Location,
    /// The scope of its root.
    pub scope: SkillScope,
    /// Its layout.
    pub kind: SkillKind,
    /// Whose format it is in.
    pub dialect: Dialect,
    /// What it shares with the rest of its root.
    pub origin: Arc<Origin>,
}

impl<'a> Parsed<'a> {
    pub(crate) fn new(text: Cow<'a, str>, limits: &Limits) -> Result<Self, Diagnostic> {
        let layout = block::locate(&text, limits)?;
        let (frontmatter, diagnostics) = match &layout.frontmatter {
            Some(range) => read_frontmatter(&text, range, &layout, limits),
            None => Default::default(),
        };
        Ok(Self { frontmatter, text, layout, diagnostics })
    }

    /// The whole file as text, with `\n` line ends.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The Markdown after the frontmatter, with `\n` line ends.
    pub fn body(&self) -> &str {
        &self.text[self.layout.body.clone()]
    }

    /// The body alone.
    pub fn into_body(self) -> Body<'a> {
        Body { text: self.text, range: self.layout.body }
    }

    /// The line of the file on which the body begins, counted from one.
    pub fn body_line(&self) -> usize {
        line_at(&self.text, self.layout.body.start)
    }

    /// The `description`, or else the body's first prose paragraph.
    pub fn description(&self) -> Cow<'_, str> {
        let written = self.frontmatter.description.as_deref();
        written.map_or_else(|| summary::summarize(self.body()).into(), Cow::Borrowed)
    }

    /// The whole frontmatter as strict YAML reads it, with no repair and no conversion. `None` if
    /// there is none, or it is damaged or past the `limits`.
    pub fn yaml(&self, limits: &Limits) -> Option<serde_json::Map<String, serde_json::Value>> {
        let range = self.layout.frontmatter.clone().filter(|_| self.layout.damage.is_none())?;
        crate::yaml::read_map(&self.text[range], limits).ok()
    }

    /// All that was repaired or ignored, by line.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all = [&self.diagnostics[..], &self.frontmatter.fields.extras.diagnostics].concat();
        all.sort_by_key(|diagnostic| diagnostic.line);
        all
    }

    /// The deepest layer that was needed.
    pub fn recovery(&self) -> Recovery {
        let layers = self.diagnostics().into_iter().map(|diagnostic| match diagnostic.code {
            Code::Salvaged | Code::DamagedFence | Code::DuplicateKey | Code::LimitExceeded => {
                Recovery::Salvage
            }
            Code::InvalidYaml => Recovery::Literal,
            _ => Recovery::Yaml,
        });
        layers.max().unwrap_or(Recovery::Yaml)
    }

    /// Whether no further text could change the frontmatter or the description.
    pub(crate) fn is_head_complete(&self) -> bool {
        self.layout.damage.is_none() && self.frontmatter.description.is_some()
    }

    /// Refuses a file that cannot be meant as a skill: a blank one, binary data, or a link as text.
    pub fn check_is_text(&self) -> Result<(), Diagnostic> {
        let is_junk = || self.text.trim().is_empty() || truncate(&self.text, 1024).contains('\0');
        if self.layout.frontmatter.is_none() && is_junk() {
            return Err(Diagnostic::new(Code::Unreadable, "the file is empty, or is not text"));
        }
        // A command may well be one line, but hardly one that only names a Markdown file.
        match link_as_text(&self.text) {
            Some(diagnostic) if self.text.trim_end().to_lowercase().ends_with(".md") => {
                Err(diagnostic)
            }
            _ => Ok(()),
        }
    }

    /// Names the skill. Fails if the file [is not text](Self::check_is_text), if neither the
    /// frontmatter nor the folder has a letter or a digit, or if the name is over 512 bytes.
    pub fn into_skill(mut self, place: FileContext<'_>) -> Result<SkillInfo, Diagnostic> {
        self.check_is_text().map_err(|diagnostic| place.location.place(diagnostic))?;
        let description = self.frontmatter.description.take().unwrap_or_else(|| {
            let message = "there is no `description`, so the body's first paragraph is used";
            self.diagnostics.push(Diagnostic::new(Code::NoDescription, message).on_line(1));
            summary::summarize(self.body())
        });
        let names = naming::names(self.frontmatter.name.as_deref(), &place);
        let names = names.map_err(|diagnostic| place.location.place(diagnostic))?;
        let display_name = self.frontmatter.name.unwrap_or_else(|| place.folder.to_owned());
        let FileContext { scope, location, origin, .. } = place;
        let mut skill = SkillInfo::with_origin(
            names.listed,
            display_name,
            description,
            scope,
            location,
            origin,
        );
        (skill.folder_name, skill.spelling) = (names.of_folder, names.spelling);
        skill.dialect = place.dialect;
        skill.kind = place.kind;
        skill.fields = self.frontmatter.fields;
        apply_dialect(&mut skill.fields, place.dialect);
        skill.file_diagnostics = self.diagnostics;
        Ok(skill)
    }
}

/// The diagnostic for a text that is nothing but a path. Where it cannot make links, git writes each as
/// such a file.
pub fn link_as_text(text: &str) -> Option<Diagnostic> {
    let path = Some(text).filter(|text| text.len() <= 1024)?.trim_end();
    let is_one_word = !path.contains(' ') && (path.contains('/') || path.ends_with(".md"));
    let is_path = (is_one_word || path.starts_with("../"))
        && !path.contains(|c: char| c.is_control() || "@$`*#<!".contains(c))
        && !path.contains("://");
    is_path.then(|| {
        let message = format!(
            "it holds only the path `{path}`, so it is likely a link that was checked out as text; \
             turn on git's `core.symlinks` and check it out again"
        );
        Diagnostic::new(Code::LinkAsText, message)
    })
}

fn read_frontmatter(
    text: &str,
    range: &Range<usize>,
    layout: &FileParts,
    limits: &Limits,
) -> (Frontmatter, Vec<Diagnostic>) {
    let block = &text[range.clone()];
    let first_line = line_at(text, range.start);
    let mut reader = EntryReader::new(limits);
    let mut now = entry::split(block, first_line);
    let later = now.extract_if(.., |entry| can_defer(entry)).collect();
    let deferred = DeferredEntries::new(&reader.read(block, now, later), first_line);
    if let Some(damage) = layout.damage {
        reader.diagnostics.push(damage.diagnostic(text, range));
        let near = truncate(text, range.start.saturating_add(limits.frontmatter_bytes));
        restrictions_outside(near, range).for_each(|entry| reader.read_stray(entry));
    }

    let EntryReader { items, mut diagnostics, .. } = reader;
    let (mut frontmatter, ready) = convert::typed(items, &mut diagnostics);
    let fields = &mut frontmatter.fields;
    fields.repaired.allowed_tools |= layout.damage.is_some() && !fields.allowed_tools.is_empty();
    fields.repaired.hooks |= layout.damage.is_some() && !fields.hooks.is_empty();
    if !ready.is_empty() || !deferred.text.is_empty() {
        fields.extras = deferred.into_extras(ready, *limits);
        if requirements::may_be_in(block) {
            fields.requirements = requirements::read(&fields.extras);
        }
    }
    (frontmatter, diagnostics)
}

/// When the fences are a guess, a restriction on either side of them still holds.
fn restrictions_outside<'a>(
    text: &'a str,
    frontmatter: &Range<usize>,
) -> impl Iterator<Item = Entry<'a>> {
    let mut place = (0, 1);
    block::outside_code(text).filter_map(move |(at, line)| {
        let key = entry::key_of(line).filter(|key| key.is_regular && indent_of(line) == 0)?;
        let is_prose = key.written.starts_with(char::is_uppercase);
        if frontmatter.contains(&at) || is_prose || !key.field.is_some_and(Field::restricts) {
            return None;
        }
        let further = entry::lines(&text[at + line.len()..]);
        let nested = further.take_while(|line| indent_of(line) > 0 || line.starts_with("- "));
        let end = at + line.len() + nested.map(str::len).sum::<usize>();
        place = (at, place.1 + line_at(&text[place.0..], at - place.0) - 1);
        Some(Entry { key: Some(key), line: place.1, text: &text[at..end] })
    })
}

/// The entries whose reading is put off, each on its own line of the file.
struct DeferredEntries {
    text: String,
    first_line: usize,
}

impl DeferredEntries {
    fn new(entries: &[Entry<'_>], first_line: usize) -> Self {
        let padding = entries.last().map_or(0, |last| 2 * (last.line - first_line));
        let mut text = String::with_capacity(
            padding + entries.iter().map(|entry| entry.text.len()).sum::<usize>(),
        );
        let mut next_line = first_line;
        for entry in entries {
            // Comment lines keep the numbering, and unlike blank ones cannot join a block of text.
            text.extend(std::iter::repeat_n("#\n", entry.line - next_line));
            text.push_str(entry.text);
            next_line = entry.line + line_at(entry.text, entry.text.len()) - 1;
        }
        Self { text, first_line }
    }

    fn into_extras(self, ready: Vec<Item<'_>>, limits: Limits) -> Extras {
        let owned = |item: Item<'_>| Item { key: item.key.into_owned().into(), ..item };
        let ready: Vec<Item<'static>> = ready.into_iter().map(owned).collect();
        Extras::lazy(move || {
            let mut reader = EntryReader::new(&limits);
            reader.read(&self.text, entry::split(&self.text, self.first_line), Vec::new());
            reader.items.extend(ready);
            reader.items.sort_by_key(|item| item.line);
            convert::extras(reader.items, reader.diagnostics)
        })
    }
}
