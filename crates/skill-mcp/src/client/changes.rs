//! Hears from a server that its skills or prompts have changed.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::model::{
    ClientCapabilities, ClientConfig, ProtocolVersion, SKILLS_EXTENSION_ID, SubscriptionFilter,
};
use rmcp::service::NotificationContext;
use rmcp::{ClientHandler, Peer, RoleClient};
use tokio::sync::Notify;

use skill_support::sync::lock;

/// Whom to tell of a change. A source shares it with each of its connections.
pub(super) type Listener = Arc<Mutex<Option<Arc<dyn Fn() + Send + Sync>>>>;

/// A server that keeps sending notifications is listed no more often than this.
const PAUSE: Duration = Duration::from_secs(1);

/// Offers the server nothing: no roots, no sampling and no way to ask the user.
#[derive(Clone, Default)]
pub(super) struct Client {
    changed: Arc<Notify>,
}

impl Client {
    /// Tells the listener of each change, for as long as the future is polled.
    pub(super) async fn follow(&self, server: &Peer<RoleClient>, listener: &Listener) {
        let tell = async {
            loop {
                self.changed.notified().await;
                let listener = lock(listener).clone();
                if let Some(listener) = listener {
                    listener();
                }
                tokio::time::sleep(PAUSE).await;
            }
        };
        tokio::join!(tell, self.subscribe(server));
    }

    /// From 2026-07-28 on, a server tells only those who ask.
    async fn subscribe(&self, server: &Peer<RoleClient>) {
        let Some(info) = server.peer_info() else { return };
        let all = SubscriptionFilter::builder().prompts_list_changed().resources_list_changed();
        let wanted = all.build().supported_by(&info.capabilities);
        if info.protocol_version <= ProtocolVersion::LATEST_WITH_INITIALIZE
            || wanted == SubscriptionFilter::new()
        {
            return;
        }
        // A proxy or a restart ends a subscription, and something may change before the next.
        let mut is_first = true;
        while let Ok(mut subscription) = server.listen(wanted.clone()).await {
            if !std::mem::take(&mut is_first) {
                self.changed.notify_one();
            }
            while let Ok(Some(_)) = subscription.next().await {
                self.changed.notify_one();
            }
            tokio::time::sleep(30 * PAUSE).await;
        }
    }
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::default();
        let extensions = capabilities.extensions.get_or_insert_default();
        extensions.insert(SKILLS_EXTENSION_ID.into(), Default::default());
        ClientConfig::new(capabilities, crate::identity())
    }

    async fn on_prompt_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changed.notify_one();
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changed.notify_one();
    }
}
