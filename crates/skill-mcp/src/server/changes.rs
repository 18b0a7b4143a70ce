//! Follows the catalog, so that clients can be told to list again.

use agent_core::skill_types::Catalog;
use agent_core::{Effect, Session, blocking};

/// The catalog as a client last heard of it.
#[derive(Clone)]
pub(super) struct Changes {
    session: Session,
    catalog: Catalog,
}

/// The skills have changed, and with them the resources.
pub(super) struct Change {
    pub(super) affects_prompts: bool,
}

impl Changes {
    pub(super) fn from_now(session: blocking::Session) -> Self {
        let mut session = Session::from(session);
        // Nobody reads its reminders.
        session.set_concise(true);
        Self { catalog: session.library().scan().catalog, session }
    }

    pub(super) async fn next(&mut self) -> Change {
        loop {
            let affects_prompts =
                self.session.poll().await.effects.contains(&Effect::CommandsChanged);
            let catalog = self.session.library().scan().catalog;
            if affects_prompts || !catalog.ptr_eq(&self.catalog) {
                self.catalog = catalog;
                return Change { affects_prompts };
            }
            self.session.changed().await;
        }
    }
}
