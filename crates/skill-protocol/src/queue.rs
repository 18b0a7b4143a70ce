//! Taking turns in the order in which requests came, whichever task happens to run first.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use agent_core::BoxFuture;
use tokio::sync::{Mutex, OwnedMutexGuard};

/// A place in the line for one value.
pub(crate) enum Ticket<T> {
    Served(OwnedMutexGuard<T>),
    Waiting(BoxFuture<'static, OwnedMutexGuard<T>>),
}

impl<T: Send + 'static> Ticket<T> {
    /// tokio's mutex serves its waiters in the order of their first polls, so that poll happens here.
    pub(crate) fn take(value: &Arc<Mutex<T>>) -> Self {
        let mut turn = Box::pin(tokio::task::unconstrained(Arc::clone(value).lock_owned()));
        match turn.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(guard) => Self::Served(guard),
            Poll::Pending => Self::Waiting(turn),
        }
    }

    pub(crate) async fn turn(self) -> OwnedMutexGuard<T> {
        match self {
            Self::Served(guard) => guard,
            Self::Waiting(turn) => turn.await,
        }
    }
}

/// The guard of a ticket that may not have been needed.
pub(crate) async fn turn_of<T: Send + 'static>(
    ticket: Option<Ticket<T>>,
) -> Option<OwnedMutexGuard<T>> {
    Some(ticket?.turn().await)
}
