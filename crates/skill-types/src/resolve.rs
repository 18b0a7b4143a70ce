//! Decides which skill gets a name that several ask for.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use crate::spelling_clash::{self, Separated};
use crate::{Code, Diagnostic, Location, SkillInfo, SkillKind, SkillName, SkillScope, SkillStates};

/// The inputs, apart from the skills themselves, that decide how skills are named and hidden.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NameSettings {
    /// The host's built-in commands. A skill that asks for one becomes `scope:name`.
    pub reserved: BTreeSet<SkillName>,
    /// States from the settings. An entry follows a skill whose name had to be qualified.
    pub visibility: SkillStates,
    /// Skills of plugins that are not listed while an identical copy is.
    pub duplicates: Vec<Duplicate>,
}

/// A plugin's skill, of which a copy is installed outside the plugin.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Duplicate {
    /// The name of the plugin's skill. The copy has its last part.
    pub name: SkillName,
    /// Where the copy is.
    pub copy: Location,
}

impl Duplicate {
    /// The plugin's skill `name` has an identical copy at `copy`.
    pub fn new(name: SkillName, copy: Location) -> Self {
        Self { name, copy }
    }
}

/// A skill that did not get the name that it asked for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Clash {
    /// The skill, under the name that now reaches it, if any does.
    pub skill: Arc<SkillInfo>,
    /// The name that it asked for.
    pub wanted: SkillName,
    /// The skill that has that name. `None` if the host reserves it.
    pub holder: Option<Arc<SkillInfo>>,
    /// What became of the skill.
    pub outcome: ClashOutcome,
}

/// What became of the loser of a [`Clash`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClashOutcome {
    /// It is listed under another name.
    Renamed,
    /// It is not listed.
    Shadowed,
}

impl Clash {
    /// The clash as a diagnostic.
    pub fn diagnostic(&self) -> Diagnostic {
        let Self { skill, wanted, .. } = self;
        let holder = match &self.holder {
            Some(holder) => format!("the {} skill at {}", holder.scope, holder.location.to_text()),
            None => "a built-in command".to_owned(),
        };
        let (code, fate) = match self.outcome {
            ClashOutcome::Renamed => (Code::Renamed, format!("is listed as `{}`", skill.name)),
            ClashOutcome::Shadowed if skill.name == *wanted => (Code::Shadowed, "is unused".into()),
            ClashOutcome::Shadowed => (Code::Shadowed, format!("answers to `{}`", skill.name)),
        };
        let message = format!("`{wanted}` is taken by {holder}; this one {fate}");
        skill.location.place(Diagnostic::new(code, message))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Resolved {
    pub(crate) skills: Vec<Arc<SkillInfo>>,
    pub(crate) positions: HashMap<SkillName, usize>,
    pub(crate) clashes: Vec<Clash>,
}

/// The order in which skills claim their names. Skills of one tier do not shadow each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    tier: (bool, SkillScope),
    kind: SkillKind,
    differs_from_folder: bool,
    index: usize,
}

pub(crate) fn resolve(mut skills: Vec<Arc<SkillInfo>>, rules: &NameSettings) -> Resolved {
    let priorities_of = |skills: &[Arc<SkillInfo>]| -> Vec<Priority> {
        let priority = |(index, skill): (usize, &Arc<SkillInfo>)| Priority {
            tier: (!skill.origin.managed, skill.scope),
            kind: skill.kind,
            differs_from_folder: skill.name != skill.folder_name,
            index,
        };
        skills.iter().enumerate().map(priority).collect()
    };
    let mut priorities = priorities_of(&skills);
    if !priorities.is_sorted_by_key(|priority| priority.tier.1) {
        skills.sort_by_key(|skill| skill.scope);
        priorities = priorities_of(&skills);
    }
    let separated = spelling_clash::separate(&mut skills);
    priorities.sort();

    let positions = HashMap::with_capacity(skills.len());
    let mut names =
        Resolver { skills, positions, rules, losses: Vec::new(), all_names: OnceCell::new() };
    for tier in priorities.chunk_by(|a, b| a.tier == b.tier) {
        // Every skill of a tier claims its own name before any loser is given another.
        let mut losers = Vec::new();
        for Priority { index, .. } in tier {
            if !names.claim_own(*index) {
                losers.push(*index);
            }
        }
        for loser in losers {
            names.place_loser(loser);
        }
    }
    names.note_separated(separated);
    names.apply_states();
    names.shadow_duplicates();
    names.finish()
}

struct Resolver<'a> {
    skills: Vec<Arc<SkillInfo>>,
    positions: HashMap<SkillName, usize>,
    rules: &'a NameSettings,
    losses: Vec<Loss>,
    /// The names that the skills ask for, and all else that their authors called them.
    all_names: OnceCell<BTreeSet<String>>,
}

struct Loss {
    index: usize,
    wanted: SkillName,
    holder: Option<usize>,
    outcome: ClashOutcome,
}

impl Resolver<'_> {
    fn claim(&mut self, name: SkillName, index: usize) -> bool {
        if self.rules.reserved.contains(&name) {
            return false;
        }
        let Entry::Vacant(free) = self.positions.entry(name) else { return false };
        free.insert(index);
        true
    }

    fn claim_own(&mut self, index: usize) -> bool {
        self.claim(self.skills[index].name.clone(), index)
    }

    /// Finds another name for a skill that lost its own, or shadows it.
    fn place_loser(&mut self, index: usize) {
        let skill = &self.skills[index];
        let wanted = skill.name.clone();
        let holder = self.positions.get(&wanted).copied();
        let scoped = wanted.under(&skill.scope.into());
        let (choices, as_shadowed) = match holder.map(|holder| &self.skills[holder]) {
            None => (vec![scoped], None),
            Some(holder) if holder.scope != skill.scope => (Vec::new(), Some(scoped)),
            Some(holder) if holder.origin.managed != skill.origin.managed => (Vec::new(), None),
            // The user's `/name` reaches it, and its powers need a name of their own.
            Some(holder) if !holder.fields.user_invocable && skill.kind == SkillKind::Command => {
                (Vec::new(), "command".parse().ok().map(|kind| wanted.under(&kind)))
            }
            Some(_) => {
                let rival = self.positions.get(&skill.folder_name).map(|&at| &self.skills[at]);
                let same_root = rival.is_some_and(|rival| rival.origin.root == skill.origin.root);
                let in_category = if same_root { in_category(skill) } else { None };
                (self.by_folder(skill).into_iter().chain(in_category).collect(), None)
            }
        };
        let granted = choices.into_iter().find(|name| self.claim(name.clone(), index));
        let outcome =
            if granted.is_some() { ClashOutcome::Renamed } else { ClashOutcome::Shadowed };
        if let Some(name) = granted.or(as_shadowed) {
            let skill = Arc::make_mut(&mut self.skills[index]);
            skill.name = name;
            skill.visibility = self.rules.visibility.of(skill, &wanted);
        }
        self.losses.push(Loss { index, wanted, holder, outcome });
    }

    /// The normal form of its folder's name, numbered if that is what another skill's author wrote.
    fn by_folder(&self, skill: &SkillInfo) -> Option<SkillName> {
        let folder = &skill.folder_name;
        if *folder == skill.name || skill.is_written_as(folder) {
            return Some(folder.clone());
        }
        let written = self.all_names.get_or_init(|| {
            let others = self.skills.iter().flat_map(|skill| skill.other_names_as_written());
            let own = self.skills.iter().map(|skill| skill.name.as_str());
            own.chain(others).map(str::to_owned).collect()
        });
        let numbered = (2..).map(|number| folder.numbered(number));
        let mut choices = [folder.clone()].into_iter().chain(numbered);
        choices.find(|name| !written.contains(name.as_str()))
    }

    /// Records a clash for each skill that was renamed because of its spelling, unless it lost that
    /// name too and so has one already.
    fn note_separated(&mut self, separated: Vec<Separated>) {
        let losers: BTreeSet<usize> = self.losses.iter().map(|loss| loss.index).collect();
        for Separated { index, wanted, holder } in separated {
            if !losers.contains(&index) {
                let outcome = ClashOutcome::Renamed;
                self.losses.push(Loss { index, wanted, holder: Some(holder), outcome });
            }
        }
    }

    fn apply_states(&mut self) {
        if self.rules.visibility.is_empty() {
            return;
        }
        for skill in &mut self.skills {
            let visibility = self.rules.visibility.of(skill, &skill.name);
            if visibility != skill.visibility {
                Arc::make_mut(skill).visibility = visibility;
            }
        }
    }

    /// Shadows each plugin skill that has an identical copy. If the settings hide only one of the
    /// two, both stay, so that the user still gets the other.
    fn shadow_duplicates(&mut self) {
        for Duplicate { name, copy } in &self.rules.duplicates {
            let (Some(&index), Some(&holder)) =
                (self.positions.get(name), self.positions.get(name.bare()))
            else {
                continue;
            };
            let (skill, held) = (&self.skills[index], &self.skills[holder]);
            if held.location == *copy && held.visibility == skill.visibility {
                let (wanted, outcome) = (held.name.clone(), ClashOutcome::Shadowed);
                self.losses.push(Loss { index, wanted, holder: Some(holder), outcome });
                self.positions.remove(name);
            }
        }
    }

    fn finish(self) -> Resolved {
        let Self { mut skills, mut positions, mut losses, .. } = self;
        losses.sort_by_key(|loss| loss.index);
        let is_shadowed = |loss: &&Loss| loss.outcome == ClashOutcome::Shadowed;
        let shadowed: Vec<usize> =
            losses.iter().filter(is_shadowed).map(|loss| loss.index).collect();
        let clash = |Loss { index, wanted, holder, outcome }| Clash {
            skill: Arc::clone(&skills[index]),
            holder: holder.map(|holder: usize| Arc::clone(&skills[holder])),
            wanted,
            outcome,
        };
        let clashes = losses.into_iter().map(clash).collect();
        if !shadowed.is_empty() {
            let is_listed = |(index, _): &(usize, _)| shadowed.binary_search(index).is_err();
            skills =
                skills.into_iter().enumerate().filter(is_listed).map(|(_, skill)| skill).collect();
            for position in positions.values_mut() {
                *position -= shadowed.partition_point(|at| at < position);
            }
        }
        Resolved { skills, positions, clashes }
    }
}

/// `category:name`, for a skill that lies in category folders.
fn in_category(skill: &SkillInfo) -> Option<SkillName> {
    let inside = skill.location.file()?.strip_prefix(skill.origin.root.as_ref()?).ok()?;
    let categories = inside.parent()?.parent()?.iter().rev();
    let parts = categories.filter_map(|part| SkillName::from_title(&part.to_string_lossy()).ok());
    Some(parts.fold(skill.name.clone(), |name, part| name.under(&part)))
}
