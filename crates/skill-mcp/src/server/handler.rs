//! Routes each request to a thread that may block.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, DiscoverResult, GetPromptRequestParams,
    GetPromptResponse, GetSkillRequestParams, GetSkillResult, InitializeRequestParams,
    InitializeResult, ListPromptsResult, ListResourcesResult, ListSkillsResult, ListToolsResult,
    PaginatedRequestParams, ReadResourceDirectoryRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::Server;
use super::arguments::ClientKind;
use super::changes::Changes;

type Answer<T> = Result<T, ErrorData>;
type Context = RequestContext<RoleServer>;
type Paging = Option<PaginatedRequestParams>;

pub(super) struct Handler {
    server: Server,
    /// The catalog when the client came, so that no change slips by before it subscribes.
    changes: Changes,
    /// Never sent to. Background work ends when it is dropped with the connection.
    connected: tokio::sync::watch::Sender<()>,
}

impl Handler {
    pub(super) fn new(server: Server) -> Self {
        Self {
            changes: Changes::from_now(server.library.blocking_session()),
            server,
            connected: tokio::sync::watch::Sender::new(()),
        }
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Server) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let server = self.server.clone();
        let done = tokio::task::spawn_blocking(move || work(&server)).await;
        done.map_err(|error| ErrorData::internal_error(error.to_string(), None))?
    }

    /// The server's instructions. They are built only for the handshake, since `get_info` runs on
    /// most requests.
    async fn instructions(&self) -> Answer<Option<String>> {
        self.run(|server| Ok(server.instructions())).await
    }
}

fn cursor(paging: &Paging) -> Option<&str> {
    paging.as_ref()?.cursor.as_deref()
}

fn client_of(context: &Context) -> ClientKind {
    #[cfg(feature = "http")]
    if let Some(client) = super::client_header::remembered(context) {
        return client;
    }
    context.client_info().map(|info| ClientKind::named(&info.name)).unwrap_or_default()
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_skills_with_directory_read();
        ServerConfig::new(capabilities.build()).with_server_info(crate::identity())
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Answer<InitializeResult> {
        let mut greeting = self.negotiate_initialize(&request)?;
        #[cfg(feature = "http")]
        super::client_header::remember(ClientKind::named(&request.client_info.name), &context);
        context.peer.set_peer_info(request);
        greeting.instructions = self.instructions().await?;
        Ok(greeting)
    }

    async fn discover(&self, _: Context) -> Answer<DiscoverResult> {
        let mut info = self.get_info();
        info.instructions = self.instructions().await?;
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    async fn list_skills(&self, paging: Paging, _: Context) -> Answer<ListSkillsResult> {
        self.run(move |server| server.list_skills(cursor(&paging))).await
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        _: Context,
    ) -> Answer<GetSkillResult> {
        self.run(move |server| server.get_skill(&request.uri)).await
    }

    async fn list_resources(&self, paging: Paging, _: Context) -> Answer<ListResourcesResult> {
        self.run(move |server| server.list_resources(cursor(&paging))).await
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Answer<ReadResourceResponse> {
        self.run(move |server| server.read_resource(&request.uri)).await.map(Into::into)
    }

    async fn read_resource_directory(
        &self,
        request: ReadResourceDirectoryRequestParams,
        _: Context,
    ) -> Answer<ListResourcesResult> {
        self.run(move |server| server.read_directory(&request.uri)).await
    }

    async fn list_tools(&self, _: Paging, _: Context) -> Answer<ListToolsResult> {
        Ok(ListToolsResult::with_all_items(self.server.list_tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: Context,
    ) -> Answer<CallToolResponse> {
        let CallToolRequestParams { name, arguments, .. } = request;
        self.run(move |server| server.call_tool(&name, arguments.unwrap_or_default()))
            .await
            .map(Into::into)
    }

    async fn list_prompts(&self, paging: Paging, context: Context) -> Answer<ListPromptsResult> {
        let client = client_of(&context);
        self.run(move |server| server.list_prompts(cursor(&paging), client)).await
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Answer<GetPromptResponse> {
        self.run(move |server| server.get_prompt(&request)).await.map(Into::into)
    }

    /// Clients from before 2026-07-28 are told of changes unasked.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (mut changes, mut connected) = (self.changes.clone(), self.connected.subscribe());
        tokio::spawn(async move {
            loop {
                let change = tokio::select! {
                    change = changes.next() => change,
                    _ = connected.changed() => return,
                };
                if change.affects_prompts {
                    drop(context.peer.notify_prompt_list_changed().await);
                }
                drop(context.peer.notify_resource_list_changed().await);
            }
        });
    }

    fn accepted_subscription_filter(
        &self,
        wanted: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(wanted.supported_by(&self.get_info().capabilities))
    }

    /// Clients from 2026-07-28 on subscribe to changes.
    async fn listen(&self, context: SubscriptionContext) -> Answer<()> {
        let mut changes = self.changes.clone();
        loop {
            let change = tokio::select! {
                change = changes.next() => change,
                () = context.cancelled() => return Ok(()),
            };
            // The sink refuses what the client has not subscribed to.
            if change.affects_prompts {
                drop(context.sink().notify_prompt_list_changed().await);
            }
            drop(context.sink().notify_resource_list_changed().await);
        }
    }
}
