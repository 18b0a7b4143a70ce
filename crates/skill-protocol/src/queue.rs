//! Taking turns in the order in which requests came, whichever task happens to run first.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use agent_core::BoxFuture;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A place in the queue for a lock. It resolves to the lock's guard.
pub(crate) type Ticket<Guard> = BoxFuture<'static, Guard>;

/// tokio's locks serve their waiters in the order of their first polls, so that poll happens here.
pub(crate) fn ticket<Guard: Send + 'static>(
    lock: impl Future<Output = Guard> + Send + 'static,
) -> Ticket<Guard> {
    let mut lock = Box::pin(tokio::task::unconstrained(lock));
    match lock.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(guard) => Box::pin(std::future::ready(guard)),
        Poll::Pending => lock,
    }
}

/// The guard of a ticket that may not have been needed.
pub(crate) async fn turn_of<Guard>(ticket: Option<Ticket<Guard>>) -> Option<Guard> {
    Some(ticket?.await)
}

/// The queue that every request passes. Concurrent ones pass side by side, but never ahead of an
/// earlier one that must run alone.
pub(crate) struct GlobalQueue(Arc<Semaphore>);

impl GlobalQueue {
    const PLACES: u32 = 1 << 28;

    pub(crate) fn new() -> Self {
        Self(Semaphore::new(Self::PLACES as usize).into())
    }

    pub(crate) fn ticket(&self, is_concurrent: bool) -> Ticket<Option<OwnedSemaphorePermit>> {
        let places = if is_concurrent { 1 } else { Self::PLACES };
        let permit = Arc::clone(&self.0).acquire_many_owned(places);
        ticket(async { permit.await.ok() })
    }
}
