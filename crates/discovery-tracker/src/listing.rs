//! The wording of reminders, and fitting them to a budget.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use skill_types::{SkillInfo, SkillName, SkillScope, Visibility};

use crate::budget::{Budget, largest};
use crate::description::Description;
use crate::prepared::SkillFlags;
use crate::{Detail, ListingReport, ModelAccess};

const OPENING: &str = "<system-reminder>\n";
const CLOSING: &str = "</system-reminder>";

/// A description below this many bytes says too little to be worth its room.
const MIN_DESCRIPTION_BYTES: usize = 60;

/// The most that a suggestion shows of one description: the 1,024 characters that the specification
/// allows, in any script, unless that is over half the budget.
pub(crate) fn max_suggested_bytes(budget: &Budget) -> usize {
    budget.limit().saturating_mul(2).clamp(MIN_DESCRIPTION_BYTES, 4096)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReminderKind {
    First,
    Update,
    Suggestion,
}

/// Skills in an earlier tier keep their descriptions longer when a listing is over budget.
/// `Priority` is for pinned, gated and private skills.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tier {
    Priority,
    Project,
    Other,
}

/// The tiers, in the order in which they lose detail.
const LEAST_FIRST: [Tier; 3] = [Tier::Other, Tier::Project, Tier::Priority];

pub(crate) struct Entry<'a> {
    skill: &'a SkillInfo,
    /// A copy, since fitting passes over all the entries often, and the skills lie far apart.
    scope: SkillScope,
    tier: Tier,
    /// Only prepared if there is a chance of showing it.
    text: OnceCell<Box<Text<'a>>>,
}

struct Text<'a> {
    description: Description<'a>,
    /// `None` if the model has no such path.
    path: Option<String>,
}

impl<'a> Entry<'a> {
    /// `has_priority` puts the skill in the first tier, with those that are pinned or gated.
    pub(crate) fn new(skill: &'a SkillInfo, flags: SkillFlags, has_priority: bool) -> Self {
        let tier = if has_priority || flags.is_pinned_or_gated {
            Tier::Priority
        } else if flags.scope.is_project() {
            Tier::Project
        } else {
            Tier::Other
        };
        Self { skill, scope: flags.scope, tier, text: OnceCell::new() }
    }

    fn text(&self, access: &ModelAccess) -> &Text<'a> {
        self.text.get_or_init(|| {
            let description = Description::of(self.skill);
            Box::new(Text { description, path: access.path_of(self.skill) })
        })
    }

    /// Writes the entry's line, and says what it shows.
    fn write(&self, format: Format, access: &ModelAccess, out: &mut Draft) -> Detail {
        out.extend(["- ", self.skill.name.as_str()]);
        let (detail, has_path) = match format {
            _ if self.skill.visibility == Visibility::NameOnly => (Detail::Full, false),
            Format::Name => (Detail::NameOnly, false),
            Format::Described { max_bytes, has_path } => {
                let Text { description, path } = self.text(access);
                let excerpt = description.excerpt(max_bytes);
                let (kept, of) = (excerpt.kept(), description.len());
                out.push_str(if kept == 0 { "" } else { ": " });
                out.extend(excerpt.parts());
                let has_path = (has_path || !access.has_skill_tool) && path.is_some();
                let is_full = kept == of && has_path == path.is_some();
                let shortened = Detail::Shortened { kept, of, has_path };
                (if is_full { Detail::Full } else { shortened }, has_path)
            }
        };
        if (has_path || !access.has_skill_tool)
            && let Some(path) = &self.text(access).path
        {
            out.extend([" (", path, ")"]);
        }
        out.push_str("\n");
        detail
    }
}

/// The skills that the model can no longer use.
#[derive(Default)]
pub(crate) struct Removed<'a> {
    pub(crate) names: Vec<&'a SkillName>,
    /// How many more there are, which must not be named.
    pub(crate) unnamed: usize,
}

pub(crate) fn without_tags(reminder: &str) -> &str {
    reminder.trim_start_matches(OPENING).trim_end_matches(CLOSING).trim_end()
}

/// A reminder being written, or merely measured: fitting one takes a dozen tries.
struct Draft {
    text: Option<String>,
    len: usize,
}

impl Draft {
    fn push_str(&mut self, part: &str) {
        self.len += part.len();
        if let Some(text) = &mut self.text {
            text.push_str(part);
        }
    }

    fn extend<const N: usize>(&mut self, parts: [&str; N]) {
        for part in parts {
            self.push_str(part);
        }
    }
}

#[derive(Clone, Copy)]
enum Format {
    Described { max_bytes: usize, has_path: bool },
    Name,
}

/// The format of each [`Tier`].
type Formats = [Format; 3];

const WHOLE: Format = Format::Described { max_bytes: usize::MAX, has_path: false };

/// The content of one reminder, before it is fitted to the budget.
pub(crate) struct Reminder<'a> {
    pub(crate) kind: ReminderKind,
    /// In order of scope.
    pub(crate) entries: Vec<Entry<'a>>,
    pub(crate) removed: Removed<'a>,
    pub(crate) budget: &'a Budget,
    pub(crate) access: &'a ModelAccess,
}

/// Which entries a reminder names.
#[derive(Clone, Copy)]
struct Selection {
    /// How many skills of the first tier.
    priority: usize,
    /// The other skills are named if their scope comes before this one. `None` names them all.
    until: Option<SkillScope>,
    /// How many of the removed skills.
    removed: usize,
}

impl<'a> Reminder<'a> {
    pub(crate) fn fit(self) -> (Option<String>, ListingReport) {
        let selection = self.select();
        let shown = self.shown(selection);
        let formats = self.formats(&shown, selection);
        let mut report = ListingReport { budget: self.budget.limit(), ..ListingReport::default() };
        let mut listed = Vec::with_capacity(shown.len());
        let note = |entry: &Entry<'_>, detail| listed.push((entry.skill.name.clone(), detail));
        let buffer = String::with_capacity(self.budget.max_bytes().min(512 * (shown.len() + 1)));
        let text = self.render(&shown, selection, formats, Some(buffer), note);
        for scope in self.entries.chunk_by(|a, b| a.scope == b.scope) {
            *report.omitted.entry(scope[0].scope).or_default() += scope.len();
        }
        if let Some(text) = &text {
            report.tokens = self.budget.count(text);
            report.listed = BTreeMap::from_iter(listed);
            for entry in &shown {
                report.omitted.entry(entry.scope).and_modify(|count| *count -= 1);
            }
        }
        report.omitted.retain(|_, count| *count > 0);
        (text, report)
    }

    /// What the line of each skill that [`fit`](Self::fit) names takes.
    pub(crate) fn tokens_by_skill(&self) -> BTreeMap<SkillName, usize> {
        let selection = self.select();
        let shown = self.shown(selection);
        let formats = self.formats(&shown, selection);
        let tokens = |entry: &Entry<'_>| {
            let mut line = Draft { text: Some(String::new()), len: 0 };
            entry.write(formats[entry.tier as usize], self.access, &mut line);
            self.budget.count(&line.text.unwrap_or_default())
        };
        shown.iter().map(|entry| (entry.skill.name.clone(), tokens(entry))).collect()
    }

    fn shown(&self, selection: Selection) -> Vec<&Entry<'a>> {
        let mut shown = Vec::new();
        let mut priority_left = selection.priority;
        for entry in &self.entries {
            if entry.tier != Tier::Priority {
                if selection.until.is_none_or(|until| entry.scope < until) {
                    shown.push(entry);
                }
            } else if priority_left > 0 {
                priority_left -= 1;
                shown.push(entry);
            }
        }
        shown
    }

    /// Chooses the entries to name: all, if their names fit. Otherwise the first tier, and then
    /// whole scopes for as long as they fit.
    fn select(&self) -> Selection {
        let fits = |selection, formats| self.fits(&self.shown(selection), selection, formats);
        let names = [Format::Name; 3];
        if fits(self.all(), names) {
            return self.all();
        }
        let none = Selection { priority: 0, until: Some(SkillScope::Local), removed: 0 };
        let priority = self.entries.iter().filter(|entry| entry.tier == Tier::Priority).count();
        let mut best = Selection {
            priority: largest(0, priority, |priority| fits(Selection { priority, ..none }, names)),
            ..none
        };
        let formats = [WHOLE, Format::Name, Format::Name];
        let scopes = self.entries.chunk_by(|a, b| a.scope == b.scope).map(|it| Some(it[0].scope));
        for until in scopes.skip(1).chain([None]) {
            if !fits(Selection { until, ..best }, formats) {
                break;
            }
            best.until = until;
        }
        // Removed skills are named all together or not at all, as a scope is.
        let with_removed = Selection { removed: self.removed.names.len(), ..best };
        if fits(with_removed, formats) { with_removed } else { best }
    }

    /// The most detailed formats that fit. Every path goes before any description is cut. Then
    /// descriptions are cut in one tier after another, and evenly within each.
    /// are cut in one rank after another, and evenly within each.
    fn formats(&self, shown: &[&Entry<'_>], selection: Selection) -> Formats {
        let fits = |formats| self.fits(shown, selection, formats);
        let max_bytes = self.max_bytes();
        let mut formats = [Format::Described { max_bytes, has_path: true }; 3];
        let of_tier = |tier| shown.iter().filter(move |entry| entry.tier == tier);
        let tiers = LEAST_FIRST.into_iter().filter(|tier| of_tier(*tier).next().is_some());
        for tier in tiers.clone() {
            if fits(formats) {
                return formats;
            }
            formats[tier as usize] = Format::Described { max_bytes, has_path: false };
        }
        for tier in tiers {
            if fits(formats) {
                return formats;
            }
            let cut_to = |max_bytes| {
                let mut formats = formats;
                formats[tier as usize] = Format::Described { max_bytes, has_path: false };
                formats
            };
            if fits(cut_to(MIN_DESCRIPTION_BYTES)) {
                let lengths = of_tier(tier).map(|entry| entry.text(self.access).description.len());
                let max = lengths.max().unwrap_or(0).min(max_bytes);
                return cut_to(largest(MIN_DESCRIPTION_BYTES, max, |max_bytes| {
                    fits(cut_to(max_bytes))
                }));
            }
            formats[tier as usize] = Format::Name;
        }
        formats
    }

    /// The most that is shown of one description if there is room.
    fn max_bytes(&self) -> usize {
        match self.kind {
            ReminderKind::Suggestion => max_suggested_bytes(self.budget),
            ReminderKind::First | ReminderKind::Update => usize::MAX,
        }
    }

    /// Leaves out the last entries, all but one at most, until the rest need not be cut.
    pub(crate) fn keep_those_that_fit_whole(&mut self) {
        let whole = [Format::Described { max_bytes: self.max_bytes(), has_path: false }; 3];
        while self.entries.len() > 1 && !self.fits(&self.shown(self.all()), self.all(), whole) {
            self.entries.pop();
        }
    }

    fn all(&self) -> Selection {
        Selection { priority: self.entries.len(), until: None, removed: self.removed.names.len() }
    }

    fn fits(&self, shown: &[&Entry<'_>], selection: Selection, formats: Formats) -> bool {
        self.render(
            shown,
            selection,
            formats,
            self.budget.has_counter().then(String::new),
            |_, _| (),
        )
        .is_some()
    }

    /// The reminder, if it fits. Gives up as soon as it cannot. Without a `text` to write into, it is
    /// only measured in bytes, and comes back empty.
    fn render(
        &self,
        shown: &[&Entry<'_>],
        selection: Selection,
        formats: Formats,
        text: Option<String>,
        mut note: impl FnMut(&Entry<'_>, Detail),
    ) -> Option<String> {
        let max = self.budget.max_bytes();
        let mut out = Draft { text, len: 0 };
        out.push_str(OPENING);
        let load = self.access.how_to_load();
        if !shown.is_empty() {
            let start = match self.kind {
                ReminderKind::First => "These skills are available. When one fits the task, ",
                ReminderKind::Update => {
                    "These skills are new or have changed. When one fits the task, "
                }
                ReminderKind::Suggestion => {
                    "These skills may bear on the user's message. If one does, "
                }
            };
            out.extend([start, load, " first.\n"]);
        }
        let mut has_cut = false;
        for entry in shown {
            let detail = entry.write(formats[entry.tier as usize], self.access, &mut out);
            has_cut |= !detail.has_whole_description();
            note(entry, detail);
            if out.len > max {
                return None;
            }
        }
        self.write_footer(shown.len(), has_cut, selection, &mut out);
        out.push_str(CLOSING);
        let text = out.text.unwrap_or_default();
        (out.len <= max && self.budget.fits(&text)).then_some(text)
    }

    /// Writes what follows the entries: how many were left out, how to search, and what is gone.
    fn write_footer(&self, shown: usize, has_cut: bool, selection: Selection, out: &mut Draft) {
        let unnamed = self.entries.len() - shown;
        if unnamed > 0 {
            let more = if shown == 0 { "" } else { " more" };
            let are = if unnamed == 1 { "skill is" } else { "skills are" };
            let what =
                if self.kind == ReminderKind::Update { "new or changed" } else { "available" };
            out.push_str(&format!("{unnamed}{more} {are} {what} but not listed here.\n"));
        }
        let can_search = self.access.has_search_tool && self.kind != ReminderKind::Suggestion;
        if can_search && (unnamed > 0 || has_cut) {
            let start =
                "Describe the task to the `search_skills` tool to find a skill for it, then ";
            out.extend([start, self.access.how_to_load(), ".\n"]);
        }
        if selection.removed > 0 {
            let names: Vec<_> = self.removed.names.iter().map(|name| name.as_str()).collect();
            out.extend(["These skills are no longer available: ", &names.join(", "), "\n"]);
        }
        match self.removed.names.len() - selection.removed + self.removed.unnamed {
            0 => {}
            1 => out.push_str("1 skill is no longer available.\n"),
            count => out.push_str(&format!("{count} skills are no longer available.\n")),
        }
    }
}
