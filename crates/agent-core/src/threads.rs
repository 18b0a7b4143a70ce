//! Sharing state between threads, and waiting in a way that needs no particular runtime.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Mutex;
use std::task::Poll;
use std::time::Duration;

use futures_channel::oneshot;
use futures_timer::Delay;
use skill_support::sync::lock;

/// Runs disk work on tokio's blocking threads.
#[cfg(feature = "tokio")]
pub(crate) async fn unblock<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        // Only a host's own callback can have panicked.
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this future.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// The future's output, or `None` if `stop` comes first. That is polled only if there is any waiting.
pub(crate) async fn unless<T>(stop: impl Future, future: impl Future<Output = T>) -> Option<T> {
    let (mut stop, mut future) = (pin!(stop), pin!(future));
    poll_fn(|context| match future.as_mut().poll(context) {
        Poll::Ready(output) => Poll::Ready(Some(output)),
        Poll::Pending => stop.as_mut().poll(context).map(|_| None),
    })
    .await
}

/// The future's output, or `None` if it takes longer than `limit`.
pub(crate) async fn timeout<T>(limit: Duration, future: impl Future<Output = T>) -> Option<T> {
    /// The timer would overflow on `Duration::MAX`.
    const MAX_DELAY: Duration = Duration::from_secs(365 * 24 * 3600);
    unless(async { Delay::new(limit.min(MAX_DELAY)).await }, future).await
}

/// Runs a host's code. A panic comes back as its message.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message").to_owned()
    })
}

/// A condition variable for futures.
#[derive(Default)]
pub(crate) struct Signal(Mutex<Vec<oneshot::Sender<()>>>);

impl Signal {
    /// Waits until `is_done`, which is asked at once and after each [`notify`](Self::notify).
    pub(crate) async fn wait_until(&self, is_done: impl Fn() -> bool) {
        while !is_done() {
            let (sender, notified) = oneshot::channel();
            self.add(sender);
            if !is_done() {
                _ = notified.await;
            }
        }
    }

    pub(crate) fn notify(&self) {
        // Dropping a sender wakes its receiver.
        let waiters = std::mem::take(&mut *lock(&self.0));
        drop(waiters);
    }

    fn add(&self, waiter: oneshot::Sender<()>) {
        let mut waiters = lock(&self.0);
        if waiters.len() == waiters.capacity() {
            waiters.retain(|waiter| !waiter.is_canceled());
        }
        waiters.push(waiter);
    }
}
