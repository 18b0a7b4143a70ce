//! An immutable set of skills with distinct names.

use std::collections::hash_map::Entry;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashMapExt};

use crate::resolve::{self, Resolved};
use crate::{Clash, ClashOutcome, NameSettings, SkillInfo, SkillName, SkillScope, fold_case};

/// Skills with distinct names, in order of priority. Immutable, and cheap to clone and share.
#[derive(Clone, Debug, Default)]
pub struct Catalog(Arc<Inner>);

#[derive(Debug, Default)]
struct Inner {
    resolved: Resolved,
    rules: NameSettings,
    /// Skills by their other names, built at the first look-up that needs it. `None` marks an
    /// ambiguous name.
    aliases: OnceLock<HashMap<String, Option<Arc<SkillInfo>>>>,
    /// Skills by the names that their authors wrote, where those differ from the listed ones.
    /// `None` marks the name of a shadowed skill that nothing reaches.
    written: OnceLock<HashMap<String, Option<Arc<SkillInfo>>>>,
    /// Each skill's bare name on a line, for [`Catalog::similar_names`]. The skills themselves lie far apart
    /// in memory, so that a pass over a large catalog would mostly wait for them.
    bare_names: OnceLock<String>,
}

impl Catalog {
    /// Makes a catalog, and decides which skill gets each contested name. Within a scope, pass the
    /// skills in order of preference.
    ///
    /// Across scopes, the loser is shadowed, and stays reachable as `scope:name`. Within a scope,
    /// both are listed: the skill whose folder has the name keeps it, or else the first, and the
    /// other is named after its folder. If that name is taken too, the loser becomes
    /// `category:name` when both are in one root, and is shadowed when they are not.
    pub fn resolve(skills: Vec<Arc<SkillInfo>>, rules: &NameSettings) -> Self {
        let resolved = resolve::resolve(skills, rules);
        Self(Arc::new(Inner { resolved, rules: rules.clone(), ..Inner::default() }))
    }

    /// A catalog of other skills, under the same [`NameSettings`].
    #[must_use]
    pub fn with_skills(&self, skills: Vec<Arc<SkillInfo>>) -> Self {
        Self::resolve(skills, &self.0.rules)
    }

    /// A second catalog, to be searched before this one, such as a session's private skills. Its
    /// skills hide those of the same name here. One that would hide a managed skill, or a skill
    /// whose name is spelled differently, becomes `scope:name` instead.
    #[must_use]
    pub fn overlay(&self, skills: Vec<Arc<SkillInfo>>) -> Self {
        let visibility = self.0.rules.visibility.clone();
        let mut rules = NameSettings { visibility, ..NameSettings::default() };
        for skill in &skills {
            for name in [&skill.name, &skill.folder_name] {
                let keeps_name = |held: &Arc<SkillInfo>| {
                    held.origin.managed
                        || (*name == skill.name && held.own_spelling() != skill.own_spelling())
                };
                if self.named(name.as_str()).is_some_and(keeps_name)
                    || self.0.rules.reserved.contains(name)
                {
                    rules.reserved.insert(name.clone());
                }
            }
        }
        Self::resolve(skills, &rules)
    }

    /// A second catalog whose skills hide no existing one, such as those of nested roots.
    /// `holder_of` finds the skill that already has a name. A newcomer that wants such a name is
    /// qualified by the folders from `folders_of`, as in `pkg/api:name`.
    pub fn extension(
        &self,
        skills: impl IntoIterator<Item = Arc<SkillInfo>>,
        holder_of: impl Fn(&SkillName) -> Option<Arc<SkillInfo>>,
        folders_of: impl Fn(&SkillInfo) -> Vec<String>,
    ) -> Self {
        let rules = &self.0.rules;
        let mut first_with_name = HashMap::new();
        let (mut placed, mut renamed) = (Vec::new(), Vec::new());
        for mut skill in skills {
            let wanted = skill.name.clone();
            let first = first_with_name.entry(wanted.clone()).or_insert_with(|| Arc::clone(&skill));
            let mut holder = holder_of(&wanted);
            if holder.is_none() && first.origin.owner != skill.origin.owner {
                holder = Some(Arc::clone(first));
            }
            if holder.is_some() || rules.reserved.contains(&wanted) {
                let folders = folders_of(&skill);
                let qualify =
                    |name: &SkillName| name.under_folders(folders.iter().map(String::as_str));
                let qualified = Arc::make_mut(&mut skill);
                qualified.visibility = rules.visibility.of(qualified, &wanted);
                qualified.folder_name = qualify(&qualified.folder_name);
                qualified.name = qualify(&wanted);
                let skill = Arc::clone(&skill);
                renamed.push(Clash { skill, wanted, holder, outcome: ClashOutcome::Renamed });
            }
            placed.push(skill);
        }
        let mut resolved = resolve::resolve(placed, rules);
        resolved.clashes.append(&mut renamed);
        Self(Arc::new(Inner { resolved, rules: rules.clone(), ..Inner::default() }))
    }

    /// The skills, by scope and then in the order given.
    pub fn skills(&self) -> &[Arc<SkillInfo>] {
        &self.0.resolved.skills
    }

    /// The skills that did not get the name that they asked for.
    pub fn clashes(&self) -> &[Clash] {
        &self.0.resolved.clashes
    }

    /// The place in [`skills`](Self::skills) of the skill with exactly this name.
    pub fn position(&self, name: &SkillName) -> Option<usize> {
        self.0.resolved.positions.get(name).copied()
    }

    /// Finds a skill by a name as someone typed it, in any letter case. It tries the listed names,
    /// then the names as their authors wrote them, then [the normal
    /// form](Self::get_by_normal_form).
    pub fn get(&self, typed: &str) -> Option<&Arc<SkillInfo>> {
        let folded = fold_case(typed);
        if let Some(exact) = self.named(&folded).or_else(|| self.written_as(&folded)) {
            return Some(exact);
        }
        if self.is_shadowed_name(&folded) {
            return None;
        }
        self.get_by_normal_form(typed)
    }

    /// Whether only a shadowed skill was written with this [case-folded](fold_case) name. Its
    /// normal form must then not lead to a different skill.
    pub fn is_shadowed_name(&self, folded: &str) -> bool {
        self.written().get(folded).is_some_and(Option::is_none)
    }

    /// The skill that is listed under exactly this name.
    pub fn named(&self, name: &str) -> Option<&Arc<SkillInfo>> {
        self.skills().get(*self.0.resolved.positions.get(name)?)
    }

    /// The skill whose author wrote this [folded](fold_case) name, if it is not listed so.
    pub fn written_as(&self, folded: &str) -> Option<&Arc<SkillInfo>> {
        let with_normal_qualifier = || {
            let (qualifier, bare) = folded.rsplit_once(':')?;
            self.written().get(&format!("{}:{bare}", qualifier.parse::<SkillName>().ok()?))
        };
        self.written().get(folded).or_else(with_normal_qualifier)?.as_ref()
    }

    /// The skill that `/name` runs if `skill` is for the model alone: one that lost the same name
    /// to it, and that the user may invoke.
    pub fn user_fallback_for(&self, skill: &SkillInfo) -> Option<&Arc<SkillInfo>> {
        if skill.fields.user_invocable || skill.origin.managed {
            return None;
        }
        let losers = self.clashes().iter().filter(|clash| {
            clash.holder.as_ref().is_some_and(|holder| holder.location == skill.location)
                && clash.outcome == ClashOutcome::Shadowed
                && clash.skill.name != clash.wanted
        });
        losers.map(|clash| &clash.skill).find(|loser| loser.user_may_use())
    }

    /// Finds a skill by the normal form of a typed name: its own name, `scope:name`, and, while they
    /// are free, its folder's name or a plugin skill's bare name.
    pub fn get_by_normal_form(&self, typed: &str) -> Option<&Arc<SkillInfo>> {
        let name: SkillName = typed.parse().ok()?;
        if let Some(skill) = self.named(name.as_str()) {
            return Some(skill);
        }
        let in_scope = name.as_str().split_once(':').and_then(|(scope, rest)| {
            self.named(rest).filter(|skill| skill.scope.as_str() == scope)
        });
        if in_scope.is_some() || self.0.rules.reserved.contains(&name) {
            return in_scope;
        }
        self.0.aliases.get_or_init(|| self.aliases()).get(name.as_str())?.as_ref()
    }

    /// Up to three names that resemble one that was not found, best first, among the skills that
    /// pass `offer`.
    pub fn similar_names(&self, typed: &str, offer: impl Fn(&SkillInfo) -> bool) -> Vec<SkillName> {
        const CLOSE_ENOUGH: f64 = 0.8;
        let Ok(typed) = skill_support::text::truncate(typed, 128).parse::<SkillName>() else {
            return Vec::new();
        };
        let line = |skill: &Arc<SkillInfo>| {
            format!("{}\n", skill_support::text::truncate(skill.name.bare(), 128))
        };
        let names = self.0.bare_names.get_or_init(|| self.skills().iter().map(line).collect());
        let scores = names.lines().map(|name| strsim::jaro_winkler(typed.bare(), name));
        let scored = scores.zip(self.skills());
        let mut close: Vec<_> =
            scored.filter(|(score, skill)| *score >= CLOSE_ENOUGH && offer(skill)).collect();
        close.sort_by(|a, b| b.0.total_cmp(&a.0));
        close.into_iter().take(3).map(|(_, skill)| skill.name.clone()).collect()
    }

    /// Whether the two are clones of one catalog.
    pub fn ptr_eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The ranges of this catalog and of a newer one that hold every skill that was added, changed
    /// or removed. They may hold unchanged skills too.
    pub fn changed_ranges<'a>(
        &'a self,
        newer: &'a Self,
    ) -> (&'a [Arc<SkillInfo>], &'a [Arc<SkillInfo>]) {
        if self.ptr_eq(newer) {
            return (&[], &[]);
        }
        let is_same = |(old, new): &(&Arc<SkillInfo>, &Arc<SkillInfo>)| Arc::ptr_eq(old, new);
        let (old, new) = (self.skills(), newer.skills());
        let start = old.iter().zip(new).take_while(is_same).count();
        let (old, new) = (&old[start..], &new[start..]);
        let end = old.iter().rev().zip(new.iter().rev()).take_while(is_same).count();
        (&old[..old.len() - end], &new[..new.len() - end])
    }

    fn written(&self) -> &HashMap<String, Option<Arc<SkillInfo>>> {
        self.0.written.get_or_init(|| {
            let (renamed, lost): (Vec<_>, Vec<_>) =
                self.clashes().iter().partition(|clash| clash.skill.name != clash.wanted);
            let with_names = self.skills().iter().chain(renamed.iter().map(|clash| &clash.skill));
            let mut written = HashMap::new();
            for skill in with_names.clone() {
                for name in skill.other_names_as_written() {
                    written.entry(name.to_owned()).or_insert_with(|| Some(Arc::clone(skill)));
                }
            }
            for name in lost.iter().flat_map(|clash| clash.skill.other_names_as_written()) {
                written.entry(name.to_owned()).or_insert(None);
            }
            for skill in with_names.filter(|skill| skill.spelling.is_some()) {
                for name in skill.written_names_by_qualifier() {
                    written.entry(name).or_insert_with(|| Some(Arc::clone(skill)));
                }
            }
            written.retain(|name, _| !self.0.rules.reserved.contains(name.as_str()));
            written
        })
    }

    fn aliases(&self) -> HashMap<String, Option<Arc<SkillInfo>>> {
        let mut aliases = HashMap::new();
        let shadowed = self.clashes().iter().filter(|clash| clash.skill.name != clash.wanted);
        let by_name = shadowed.map(|clash| (&clash.skill.name, &clash.skill));
        let others =
            self.skills().iter().flat_map(|it| it.names().skip(1).map(move |name| (name, it)));
        for (name, skill) in by_name.chain(others) {
            aliases.entry(name.to_string()).or_insert_with(|| Some(Arc::clone(skill)));
        }
        let is_remote = |skill: &SkillInfo| skill.untrusted_source().is_some();
        let mut of_plugins =
            Vec::from_iter(self.skills().iter().filter(|skill| skill.scope == SkillScope::Plugin));
        // A bare name goes first to a skill whose author wrote it so.
        of_plugins.sort_by_key(|skill| {
            let written = skill.own_spelling().and_then(|name| name.rsplit(':').next());
            written.is_some_and(|written| written != skill.name.bare())
        });
        for skill in of_plugins {
            match aliases.entry(skill.name.bare().to_owned()) {
                Entry::Vacant(free) => {
                    free.insert(Some(Arc::clone(skill)));
                }
                // Which server answered first must not decide whose instructions are loaded.
                Entry::Occupied(mut taken) if taken.get().as_deref().is_some_and(is_remote) => {
                    taken.insert(if is_remote(skill) { None } else { Some(Arc::clone(skill)) });
                }
                Entry::Occupied(_) => {}
            }
        }
        aliases
    }
}

impl FromIterator<SkillInfo> for Catalog {
    fn from_iter<I: IntoIterator<Item = SkillInfo>>(skills: I) -> Self {
        Self::resolve(skills.into_iter().map(Arc::new).collect(), &NameSettings::default())
    }
}
