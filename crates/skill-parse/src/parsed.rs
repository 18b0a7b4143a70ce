//! The result of parsing, and its way into a [`SkillInfo`].

use std::borrow::Cow;

use skill_support::text::truncate;
use skill_types::{Code, Diagnostic, SkillInfo};

use crate::block::{self, FileParts, line_at};
use crate::frontmatter::read_frontmatter;
use crate::{Body, FileContext, Frontmatter, Limits, apply_dialect, naming, summary};

/// How much repair a frontmatter needed, from none to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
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
        if self.layout.damage.is_some() {
            return None;
        }
        let range = self.layout.frontmatter.clone()?;
        crate::yaml::read_map(&self.text[range], limits).ok()
    }

    /// A diagnostic for everything that was repaired or ignored, in order of line.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all =
            [&self.diagnostics[..], &self.frontmatter.fields.extras.get().diagnostics].concat();
        all.sort_by_key(|diagnostic| diagnostic.line);
        all
    }

    /// The most repair that any key needed.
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

    /// Checks that the file can be meant as a skill.
    ///
    /// # Errors
    ///
    /// If it is blank, binary data, or a link that was checked out as text.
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

    /// Names the skill, and makes its [`SkillInfo`].
    ///
    /// # Errors
    ///
    /// If the file [is not text](Self::check_is_text), if neither the frontmatter nor the folder
    /// has a letter or a digit, or if the name is over 512 bytes.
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
