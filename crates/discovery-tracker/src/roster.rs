//! A catalog together with what all its sessions can share.

use std::sync::{Arc, OnceLock};

use skill_types::{Catalog, SkillName};

use crate::gate::Gate;

/// A catalog with its gates, which are prepared on the first touch. Make one for a catalog and
/// give a clone to each [`Tracker`](crate::Tracker), so that they share that work.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    catalog: Catalog,
    gate: Arc<OnceLock<Gate>>,
    awaited: Arc<[SkillName]>,
}

impl Roster {
    /// The skills.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Names the sources that have yet to answer. A resumed session does not report their skills
    /// as gone meanwhile.
    #[must_use]
    pub fn awaiting(self, namespaces: impl IntoIterator<Item = SkillName>) -> Self {
        Self { awaited: namespaces.into_iter().collect(), ..self }
    }

    /// Whether the name lies in the namespace of a source that has yet to answer.
    pub fn awaits(&self, name: &SkillName) -> bool {
        let namespace = name.as_str().split_once(':').map(|(namespace, _)| namespace);
        self.awaited.iter().any(|awaited| Some(awaited.as_str()) == namespace)
    }

    pub(crate) fn gate(&self) -> &Gate {
        self.gate.get_or_init(|| Gate::new(self.catalog.skills()))
    }
}

impl From<Catalog> for Roster {
    fn from(catalog: Catalog) -> Self {
        Self { catalog, gate: Arc::default(), awaited: Arc::default() }
    }
}
