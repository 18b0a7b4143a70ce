//! Serves one client over a pair of streams.

use std::io;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncRead, AsyncWrite};

use super::Server;
use super::handler::Handler;

impl Server {
    /// Serves one client over a pair of streams, until it hangs up.
    ///
    /// # Errors
    ///
    /// If the handshake or the streams fail. A client that merely hangs up is no error.
    pub async fn serve(
        self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> io::Result<()> {
        match Handler::new(self).serve((input, output)).await {
            Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error.to_string())),
        }
    }

    /// [`serve`](Self::serve) on standard input and output, for a program without a runtime.
    ///
    /// # Errors
    ///
    /// As `serve`, or if no runtime can be started.
    pub fn serve_stdio(self) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let served = runtime.block_on(async {
            let (input, output) = rmcp::transport::io::stdio_pipes();
            self.serve(input, output).await
        });
        // A read of standard input cannot be cancelled.
        runtime.shutdown_background();
        served
    }
}
