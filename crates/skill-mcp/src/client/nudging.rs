//! Finds out soon whether a server has died of the first message.
//!
//! A server on an old Python SDK fails at the probe for the newer protocol, but its process ends only
//! once it has read another line. Until then it looks like one that is slow to start.

use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::json;

const PAUSE: Duration = Duration::from_secs(1);

/// A transport that sends a harmless line now and then, until the server has said anything.
pub(super) struct Nudging<T> {
    transport: T,
    has_heard: bool,
}

impl<T> Nudging<T> {
    pub(super) fn new(transport: T) -> Self {
        Self { transport, has_heard: false }
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Nudging<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        while !self.has_heard {
            if let Ok(message) = tokio::time::timeout(PAUSE, self.transport.receive()).await {
                self.has_heard = true;
                return message;
            }
            // Every revision of the protocol has a server ignore this for an unknown request.
            let params = json!({"requestId": "none"});
            let nudge =
                json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params});
            self.transport.send(serde_json::from_value(nudge).ok()?).await.ok()?;
        }
        self.transport.receive().await
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.transport.close().await
    }
}
