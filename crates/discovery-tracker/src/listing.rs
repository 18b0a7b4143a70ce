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
pub(crate) fn longest_suggested(budget: &Budget) -> usize {
    budget.limit().saturating_mul(2).clamp(MIN_DESCRIPTION_BYTES, 4096)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReminderKind {
    First,
    Update,
    Suggestion,
}

/// Skills of an earlier rank keep their descriptions longer when a listing is over budget.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tier {
    Priority,
    Project,
    Other,
}

/// The ranks, in the order in which they lose detail.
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
    /// `has_priority` ranks the skill with those that are pinned or gated.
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
    fn write(&self, level: Level, access: &ModelAccess, out: &mut Draft) -> Detail {
        out.extend(["- ", self.skill.name.as_str()]);
        let (detail, has_path) = match level {
            _ if self.skill.visibility == Visibility::NameOnly => (Detail::Full, false),
            Level::Name => (Detail::NameOnly, false),
            Level::Described { longest, has_path } => {
                let Text { description, path } = self.text(access);
                let excerpt = description.excerpt(longest);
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
        self.text.iter_mut().for_each(|text| text.push_str(part));
    }

    fn extend<const N: usize>(&mut self, parts: [&str; N]) {
        parts.into_iter().for_each(|part| self.push_str(part));
    }
}

#[derive(Clone, Copy)]
enum Level {
    Described { longest: usize, has_path: bool },
    Name,
}

/// A level for each [`Tier`].
type Levels = [Level; 3];

const WHOLE: Level = Level::Described { longest: usize::MAX, has_path: false };

/// One reminder in the making.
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
    /// How many of the chosen skills.
    priority: usize,
    /// The other skills of the scopes before this one, or of all.
    until: Option<SkillScope>,
    /// How many of the removed skills.
    removed: usize,
}

impl<'a> Reminder<'a> {
    pub(crate) fn fit(self) -> (Option<String>, ListingReport) {
        let selection = self.select();
        let shown = self.shown(selection);
        let levels = self.levels(&shown, selection);
        let mut report = ListingReport { budget: self.budget.limit(), ..ListingReport::default() };
        let mut listed = Vec::with_capacity(shown.len());
        let note = |entry: &Entry<'_>, detail| listed.push((entry.skill.name.clone(), detail));
        let remaining = String::with_capacity(self.budget.max_bytes().min(512 * (shown.len() + 1)));
        let text = self.render(&shown, selection, levels, Some(remaining), note);
        if let Some(text) = &text {
            report.tokens = self.budget.count(text);
            report.listed = BTreeMap::from_iter(listed);
        }
        for scope in self.entries.chunk_by(|a, b| a.scope == b.scope) {
            *report.omitted.entry(scope[0].scope).or_default() += scope.len();
        }
        for entry in shown.iter().filter(|_| text.is_some()) {
            report.omitted.entry(entry.scope).and_modify(|count| *count -= 1);
        }
        report.omitted.retain(|_, count| *count > 0);
        (text, report)
    }

    /// What the line of each skill that [`fit`](Self::fit) names takes.
    pub(crate) fn tokens_by_skill(&self) -> BTreeMap<SkillName, usize> {
        let selection = self.select();
        let shown = self.shown(selection);
        let levels = self.levels(&shown, selection);
        let tokens = |entry: &Entry<'_>| {
            let mut line = Draft { text: Some(String::new()), len: 0 };
            entry.write(levels[entry.tier as usize], self.access, &mut line);
            self.budget.count(&line.text.unwrap_or_default())
        };
        shown.iter().map(|entry| (entry.skill.name.clone(), tokens(entry))).collect()
    }

    fn shown(&self, selection: Selection) -> Vec<&Entry<'a>> {
        let mut priority = 0..selection.priority;
        let is_shown = |entry: &&Entry<'_>| match entry.tier {
            Tier::Priority => priority.next().is_some(),
            _ => selection.until.is_none_or(|until| entry.scope < until),
        };
        self.entries.iter().filter(is_shown).collect()
    }

    /// Everything if all the names fit. Else the chosen skills, then whole scopes while they fit.
    fn select(&self) -> Selection {
        let fits = |selection, levels| self.fits(&self.shown(selection), selection, levels);
        let names = [Level::Name; 3];
        if fits(self.all(), names) {
            return self.all();
        }
        let none = Selection { priority: 0, until: Some(SkillScope::Local), removed: 0 };
        let priority = self.entries.iter().filter(|entry| entry.tier == Tier::Priority).count();
        let mut best = Selection {
            priority: largest(0, priority, |priority| fits(Selection { priority, ..none }, names)),
            ..none
        };
        let levels = [WHOLE, Level::Name, Level::Name];
        let scopes = self.entries.chunk_by(|a, b| a.scope == b.scope).map(|it| Some(it[0].scope));
        for until in scopes.skip(1).chain([None]) {
            if !fits(Selection { until, ..best }, levels) {
                break;
            }
            best.until = until;
        }
        // Removed skills are named all together or not at all, as a scope is.
        Some(Selection { removed: self.removed.names.len(), ..best })
            .filter(|all| fits(*all, levels))
            .unwrap_or(best)
    }

    /// The most detail that fits. Every path goes before any description is cut. Then descriptions
    /// are cut in one rank after another, and evenly within each.
    fn levels(&self, shown: &[&Entry<'_>], selection: Selection) -> Levels {
        let fits = |levels| self.fits(shown, selection, levels);
        let longest = self.longest();
        let mut levels = [Level::Described { longest, has_path: true }; 3];
        let of_tier = |tier| shown.iter().filter(move |entry| entry.tier == tier);
        let tiers = LEAST_FIRST.into_iter().filter(|tier| of_tier(*tier).next().is_some());
        for tier in tiers.clone() {
            if fits(levels) {
                return levels;
            }
            levels[tier as usize] = Level::Described { longest, has_path: false };
        }
        for tier in tiers {
            if fits(levels) {
                return levels;
            }
            let cut_to = |longest| {
                let mut levels = levels;
                levels[tier as usize] = Level::Described { longest, has_path: false };
                levels
            };
            if fits(cut_to(MIN_DESCRIPTION_BYTES)) {
                let lengths = of_tier(tier).map(|entry| entry.text(self.access).description.len());
                let max = lengths.max().unwrap_or(0).min(longest);
                return cut_to(largest(MIN_DESCRIPTION_BYTES, max, |longest| {
                    fits(cut_to(longest))
                }));
            }
            levels[tier as usize] = Level::Name;
        }
        levels
    }

    /// The most that is shown of one description if there is room.
    fn longest(&self) -> usize {
        match self.kind {
            ReminderKind::Suggestion => longest_suggested(self.budget),
            ReminderKind::First | ReminderKind::Update => usize::MAX,
        }
    }

    /// Leaves out the last entries, all but one at most, until the rest need not be cut.
    pub(crate) fn keep_those_that_fit_whole(&mut self) {
        let whole = [Level::Described { longest: self.longest(), has_path: false }; 3];
        while self.entries.len() > 1 && !self.fits(&self.shown(self.all()), self.all(), whole) {
            self.entries.pop();
        }
    }

    fn all(&self) -> Selection {
        Selection { priority: self.entries.len(), until: None, removed: self.removed.names.len() }
    }

    fn fits(&self, shown: &[&Entry<'_>], selection: Selection, levels: Levels) -> bool {
        self.render(
            shown,
            selection,
            levels,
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
        levels: Levels,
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
            let detail = entry.write(levels[entry.tier as usize], self.access, &mut out);
            has_cut |= !detail.has_whole_description();
            note(entry, detail);
            if out.len > max {
                return None;
            }
        }
        let unnamed = self.entries.len() - shown.len();
        if unnamed > 0 {
            let more = if shown.is_empty() { "" } else { " more" };
            let are = if unnamed == 1 { "skill is" } else { "skills are" };
            let what =
                if self.kind == ReminderKind::Update { "new or changed" } else { "available" };
            out.push_str(&format!("{unnamed}{more} {are} {what} but not listed here.\n"));
        }
        let can_search = self.access.has_search_tool && self.kind != ReminderKind::Suggestion;
        if can_search && (unnamed > 0 || has_cut) {
            let start =
                "Describe the task to the `search_skills` tool to find a skill for it, then ";
            out.extend([start, load, ".\n"]);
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
        out.push_str(CLOSING);
        let text = out.text.unwrap_or_default();
        (out.len <= max && self.budget.fits(&text)).then_some(text)
    }
}
