//! The native part of the npm package `skillgate`. It carries JSON to and from
//! [`skill_protocol::embedded`].

use std::sync::{Arc, Mutex, PoisonError};
use std::task::Wake;

use napi::bindgen_prelude::{AsyncTask, Function};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Error, Result, Status, Task};
use napi_derive::napi;
use skill_protocol::{Failure, agent_core, embedded};

/// The TypeScript side takes the code off again.
fn thrown(failure: Failure) -> Error {
    let Failure { code, message, .. } = failure;
    Error::from_reason(format!("{code}: {message}"))
}

/// A library.
#[napi]
#[derive(Debug)]
pub struct Library {
    library: agent_core::Library,
    notices: String,
}

/// Opens a library on one of Node's worker threads.
#[napi]
pub fn open_library(options: String) -> AsyncTask<Opening> {
    AsyncTask::new(Opening(options))
}

/// The options of a library that is being opened.
#[derive(Debug)]
pub struct Opening(String);

impl Task for Opening {
    type Output = Library;
    type JsValue = Library;

    fn compute(&mut self) -> Result<Library> {
        let (library, notices) = embedded::open_library(self.0.as_bytes()).map_err(thrown)?;
        Ok(Library { library, notices })
    }

    fn resolve(&mut self, _: Env, library: Library) -> Result<Library> {
        Ok(library)
    }
}

#[napi]
#[expect(clippy::needless_pass_by_value, reason = "napi hands over a string by value")]
impl Library {
    /// What did not load.
    #[napi]
    pub fn notices(&self) -> &str {
        &self.notices
    }

    /// Opens a session.
    #[napi(catch_unwind)]
    pub fn session(&self, options: String) -> Result<Handle> {
        embedded::Handle::session(&self.library, options.as_bytes()).map(Handle::of).map_err(thrown)
    }

    /// Opens a chat.
    #[napi(catch_unwind)]
    pub fn chat(&self, options: String) -> Result<Handle> {
        embedded::Handle::chat(&self.library, options.as_bytes()).map(Handle::of).map_err(thrown)
    }
}

/// A session or a chat, with the one request that it has under way. An object for each request
/// would keep its memory until the garbage collector came.
#[napi]
pub struct Handle {
    handle: embedded::Handle,
    exchange: Option<embedded::Exchange>,
    callback: Arc<Callback>,
}

impl Handle {
    fn of(handle: embedded::Handle) -> Self {
        Self { handle, exchange: None, callback: Arc::default() }
    }
}

#[napi]
#[expect(clippy::needless_pass_by_value, reason = "napi hands over its arguments by value")]
impl Handle {
    /// The tools for the model.
    #[napi]
    pub fn tools(&self) -> String {
        self.handle.tools()
    }

    /// Starts a request.
    #[napi(catch_unwind)]
    pub fn send(&mut self, request: String) -> Result<()> {
        self.exchange = Some(self.handle.send(request.as_bytes()).map_err(thrown)?);
        Ok(())
    }

    /// The next call or the answer, if it comes at once.
    #[napi(catch_unwind)]
    pub fn wait_briefly(&mut self) -> Option<String> {
        self.exchange.as_mut()?.next_within(embedded::Exchange::BRIEFLY)
    }

    /// The same without waiting. After `null`, `wake` is called when it is worth asking again, and
    /// the process stays alive until then.
    #[napi(catch_unwind)]
    pub fn poll(&mut self, wake: Function<'_, (), ()>) -> Result<Option<String>> {
        self.callback.replace(Some(wake.build_threadsafe_function().build()?));
        let waker = Arc::clone(&self.callback).into();
        Ok(self.exchange.as_mut().and_then(|exchange| exchange.poll(&waker)))
    }

    /// Answers a call.
    #[napi(catch_unwind)]
    pub fn reply(&self, reply: String) -> Result<()> {
        self.exchange.as_ref().map_or(Ok(()), |it| it.reply(reply.as_bytes())).map_err(thrown)
    }

    /// Ends the request. One that has not been answered is undone.
    #[napi(catch_unwind)]
    pub fn close(&mut self) {
        self.exchange = None;
        self.callback.replace(None);
    }
}

type JsFunction = ThreadsafeFunction<(), (), (), Status, false>;

/// A waker may be kept long after its request, and the function in it keeps the process alive. So
/// the function can be taken out.
#[derive(Default)]
struct Callback(Mutex<Option<JsFunction>>);

impl Callback {
    fn replace(&self, function: Option<JsFunction>) -> Option<JsFunction> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), function)
    }
}

impl Wake for Callback {
    fn wake(self: Arc<Self>) {
        if let Some(function) = self.replace(None) {
            function.call((), ThreadsafeFunctionCallMode::NonBlocking);
        }
    }
}
