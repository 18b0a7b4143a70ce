//! Runs one event of an async session: on the caller's task for as long as it needs no thread, and
//! from then on each step on one of tokio's blocking threads. While it waits it holds none.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use skill_expand::Cancel;
use tokio::sync::Notify;

use crate::callbacks::BoxFuture;
use crate::conversation::Conversation;
use crate::events::Events;
use crate::journal::Journal;
use crate::threads::unblock;

/// Runs the event on a copy of the conversation, which takes its place only once the event is over.
pub(crate) async fn run<T: Send + 'static>(
    conversation: &mut Conversation,
    event: impl for<'a> FnOnce(&'a mut Events<'_>) -> BoxFuture<'a, T> + Send + 'static,
) -> T {
    let (mut next, journal, cancel) =
        (conversation.clone(), Arc::<Journal>::default(), Cancel::default());
    let mut guard = CancelGuard {
        conversation,
        journal: Arc::clone(&journal),
        cancel: cancel.clone(),
        is_over: false,
    };
    let for_event = Arc::clone(&journal);
    let work = Box::pin(async move {
        let result = event(&mut Events::new(&mut next, cancel, Some(for_event))).await;
        (result, next)
    });
    let result;
    (result, *guard.conversation) = drive(work, &journal).await;
    guard.is_over = true;
    result
}

/// If it is dropped before the event is over, it cancels the event and records what that has really
/// done.
struct CancelGuard<'a> {
    conversation: &'a mut Conversation,
    journal: Arc<Journal>,
    cancel: Cancel,
    is_over: bool,
}

impl Drop for CancelGuard<'_> {
    fn drop(&mut self) {
        if !self.is_over {
            self.conversation.note_cancelled(self.journal.close());
            self.cancel.cancel();
        }
    }
}

async fn drive<T: Send + 'static>(mut work: BoxFuture<'static, T>, journal: &Journal) -> T {
    let on_task = poll_fn(|context| match work.as_mut().poll(context) {
        Poll::Pending if journal.wants_thread() => Poll::Ready(None),
        other => other.map(Some),
    });
    if let Some(result) = on_task.await {
        return result;
    }
    let woken = Arc::new(Woken::default());
    loop {
        let (waker, span) = (Waker::from(Arc::clone(&woken)), tracing::Span::current());
        let step;
        (step, work) = unblock(move || {
            (span.in_scope(|| work.as_mut().poll(&mut Context::from_waker(&waker))), work)
        })
        .await;
        match step {
            Poll::Ready(result) => return result,
            Poll::Pending => woken.0.notified().await,
        }
    }
}

#[derive(Default)]
struct Woken(Notify);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}
