//! The skills that exist for one session. Every look-up goes through here, so that none can reach
//! a skill outside its view.

use std::fmt;
use std::sync::Arc;

use skill_types::{Catalog, Clash, SkillInfo, SkillName, fold_case};

use crate::prepared::{PreparedCatalog, SkillFlags};
use crate::sketch::Key;

/// A predicate on skills, such as which ones a session sees. It must always give the same answer
/// for the same skill.
pub type Filter = Arc<dyn Fn(&SkillInfo) -> bool + Send + Sync>;

/// A shared catalog as one session sees it, with the skills that only this session has. It copies
/// nothing of the shared one, and is cheap to clone.
#[derive(Clone, Default)]
pub struct Catalogs {
    /// These hide shared skills of the same names, and no filter hides them.
    private: PreparedCatalog,
    nested: PreparedCatalog,
    shared: PreparedCatalog,
    filter: Option<Filter>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layer {
    Private,
    Nested,
    Shared,
}

impl Catalogs {
    /// Sets the skills that all sessions share.
    #[must_use]
    pub fn with_shared(self, shared: impl Into<PreparedCatalog>) -> Self {
        Self { shared: shared.into(), ..self }
    }

    /// Sets the session's private skills, as [`Catalog::overlay`] names them.
    #[must_use]
    pub fn with_private(self, private: Catalog) -> Self {
        Self { private: private.into(), ..self }
    }

    /// Sets the skills of the session's nested roots, as [`Catalog::extension`] names them.
    #[must_use]
    pub fn with_nested(self, nested: Catalog) -> Self {
        Self { nested: nested.into(), ..self }
    }

    /// Narrows the shared and the nested skills.
    #[must_use]
    pub fn with_filter(self, filter: Option<Filter>) -> Self {
        Self { filter, ..self }
    }

    /// Every skill, gated and hidden ones included, in order of scope.
    pub fn skills(&self) -> impl Iterator<Item = &Arc<SkillInfo>> {
        self.layers().into_iter().flat_map(move |(layer, prepared)| {
            prepared.catalog().skills().iter().filter(move |skill| self.sees(layer, skill))
        })
    }

    /// The skills that lost their names to others.
    pub fn displaced(&self) -> impl Iterator<Item = &Arc<SkillInfo>> {
        self.clashes().map(|clash| &clash.skill)
    }

    /// The clashes in which those skills lost their names. The winner may lie outside the session's
    /// view.
    pub fn clashes(&self) -> impl Iterator<Item = &Clash> {
        self.layers().into_iter().flat_map(move |(layer, prepared)| {
            prepared.catalog().clashes().iter().filter(move |clash| self.sees(layer, &clash.skill))
        })
    }

    /// The private and the nested skills, which no shared index has.
    pub fn unshared(&self) -> Vec<Arc<SkillInfo>> {
        let nested = self.nested.catalog().skills().iter();
        let nested = nested.filter(|skill| self.sees(Layer::Nested, skill));
        self.private.catalog().skills().iter().chain(nested).cloned().collect()
    }

    /// The skill that has exactly this name.
    pub fn named(&self, name: &SkillName) -> Option<&Arc<SkillInfo>> {
        self.find(|catalog| catalog.skills().get(catalog.position(name)?))
    }

    /// Finds a skill by a name as someone typed it: first [as written](Self::get_as_written), and
    /// then by its normal form.
    pub fn get(&self, typed: &str) -> Option<&Arc<SkillInfo>> {
        if let Some(exact) = self.get_as_written(typed) {
            return Some(exact);
        }
        let folded = fold_case(typed);
        if self.layers().iter().any(|(_, prepared)| prepared.catalog().is_shadowed_name(&folded)) {
            return None;
        }
        let by_normal_name = typed.parse().ok().and_then(|name| self.named(&name));
        by_normal_name.or_else(|| self.find(|catalog| catalog.get_by_normal_form(typed)))
    }

    /// The skill that is listed under this name, or else whose author wrote it, in any letter case.
    pub fn get_as_written(&self, typed: &str) -> Option<&Arc<SkillInfo>> {
        let folded = fold_case(typed);
        self.find(|catalog| catalog.named(&folded)).or_else(|| {
            // A nested skill displaces none, so its name as written must not either.
            let [private, nested, shared] = self.layers();
            [private, shared, nested].into_iter().find_map(|(layer, prepared)| {
                prepared.catalog().written_as(&folded).filter(|skill| self.sees(layer, skill))
            })
        })
    }

    /// The skill to run when the user types a name that finds `skill`. That is `skill` itself,
    /// unless it is for the model alone and another skill lost this same name to it.
    pub fn for_user<'a>(&'a self, skill: &'a Arc<SkillInfo>, typed: &str) -> &'a Arc<SkillInfo> {
        let Some(stand_in) = self.find(|catalog| catalog.user_fallback_for(skill)) else {
            return skill;
        };
        let folded = fold_case(typed);
        let has_written = |skill: &SkillInfo| skill.written_names().any(|name| name == folded);
        let is_shared = if has_written(skill) {
            has_written(stand_in)
        } else {
            typed.parse().as_ref() == Ok(&skill.name)
        };
        if is_shared { stand_in } else { skill }
    }

    /// Up to three names close to one that was not found, among the skills that pass `offer`.
    pub fn similar_names(&self, typed: &str, offer: impl Fn(&SkillInfo) -> bool) -> Vec<SkillName> {
        let near = self.layers().into_iter().flat_map(|(layer, prepared)| {
            prepared.catalog().similar_names(typed, |skill| self.sees(layer, skill) && offer(skill))
        });
        near.take(3).collect()
    }

    /// The names of all the skills that were added, changed or removed since `older`. Unchanged
    /// skills may be among them.
    pub fn names_changed_since<'a>(
        &'a self,
        older: &'a Self,
    ) -> impl Iterator<Item = &'a SkillName> {
        older.layers().into_iter().zip(self.layers()).flat_map(|((_, old), (_, new))| {
            let (old, new) = (old.catalog(), new.catalog());
            let changed = if old.ptr_eq(new) { Vec::new() } else { vec![old, new] };
            let clashes = changed.into_iter().flat_map(Catalog::clashes);
            // For a skill that only the model may use, `/name` runs the loser of a clash, which may
            // have changed.
            let contested = clashes.filter_map(|clash| clash.holder.as_ref());
            let contested = contested.filter(|holder| !holder.fields.user_invocable);
            let (old, new) = old.changed_ranges(new);
            old.iter().chain(new).chain(contested).map(|skill| &skill.name)
        })
    }

    pub(crate) fn shared(&self) -> &PreparedCatalog {
        &self.shared
    }

    pub(crate) fn is_private(&self, skill: &SkillInfo) -> bool {
        let private = self.private.catalog();
        // This is asked of every shared skill, and a few names are quicker to compare than to hash.
        match private.skills() {
            few if few.len() <= 8 => few.iter().any(|own| own.name == skill.name),
            _ => private.position(&skill.name).is_some(),
        }
    }

    /// Whether the filter lets a shared or nested skill through.
    pub fn passes_filter(&self, skill: &SkillInfo) -> bool {
        self.filter.as_ref().is_none_or(|filter| filter(skill))
    }

    /// Whether a filter narrows them.
    pub fn is_filtered(&self) -> bool {
        self.filter.is_some()
    }

    /// [`skills`](Self::skills), each with its flags.
    pub(crate) fn with_flags(&self) -> impl Iterator<Item = (&Arc<SkillInfo>, SkillFlags)> {
        self.layers().into_iter().flat_map(move |(layer, prepared)| {
            let all = prepared.catalog().skills().iter().zip(prepared.flags().iter().copied());
            all.filter(move |(skill, _)| self.sees(layer, skill))
        })
    }

    /// [`skills`](Self::skills), each with its flags and its key for a sketch.
    pub(crate) fn keyed(&self) -> impl Iterator<Item = (&Arc<SkillInfo>, SkillFlags, Key)> {
        self.layers().into_iter().flat_map(move |(layer, prepared)| {
            let all = prepared.catalog().skills().iter().zip(prepared.flags()).zip(prepared.keys());
            let all = all.map(|((skill, flags), key)| (skill, *flags, *key));
            all.filter(move |(skill, ..)| self.sees(layer, skill))
        })
    }

    pub(crate) fn layers(&self) -> [(Layer, &PreparedCatalog); 3] {
        [
            (Layer::Private, &self.private),
            (Layer::Nested, &self.nested),
            (Layer::Shared, &self.shared),
        ]
    }

    pub(crate) fn sees(&self, layer: Layer, skill: &SkillInfo) -> bool {
        layer == Layer::Private || (self.passes_filter(skill) && !self.is_private(skill))
    }

    fn find<'a>(
        &'a self,
        look_up: impl Fn(&'a Catalog) -> Option<&'a Arc<SkillInfo>>,
    ) -> Option<&'a Arc<SkillInfo>> {
        let mut layers = self.layers().into_iter();
        layers.find_map(|(layer, prepared)| {
            look_up(prepared.catalog()).filter(|skill| self.sees(layer, skill))
        })
    }
}

impl From<PreparedCatalog> for Catalogs {
    fn from(shared: PreparedCatalog) -> Self {
        Self::default().with_shared(shared)
    }
}

impl From<Catalog> for Catalogs {
    fn from(shared: Catalog) -> Self {
        Self::default().with_shared(shared)
    }
}

impl fmt::Debug for Catalogs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut catalogs = f.debug_struct("Catalogs");
        catalogs.field("private", &self.private.catalog().skills().len());
        catalogs.field("nested", &self.nested.catalog().skills().len());
        catalogs.field("shared", &self.shared.catalog().skills().len()).finish_non_exhaustive()
    }
}
