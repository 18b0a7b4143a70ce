//! The native part of the Python package `skillgate`. It carries JSON to and from
//! [`skill_protocol::embedded`], and does all its work without the GIL.

use std::sync::{Arc, Mutex, MutexGuard};
use std::task::Wake;
use std::time::Duration;

use pyo3::prelude::*;
use skill_protocol::{Failure, agent_core, embedded};
use skill_support::sync::lock;

pyo3::import_exception!(skillgate._errors, SkillgateError);

fn raised(failure: Failure) -> PyErr {
    SkillgateError::new_err((failure.code, failure.message))
}

#[pyclass(frozen)]
struct Library {
    library: agent_core::Library,
    #[pyo3(get)]
    notices: String,
}

#[pymethods]
impl Library {
    #[new]
    fn new(py: Python<'_>, options: &[u8]) -> PyResult<Self> {
        let (library, notices) = py.detach(|| embedded::open_library(options)).map_err(raised)?;
        Ok(Self { library, notices })
    }

    fn session(&self, py: Python<'_>, options: &[u8]) -> PyResult<Handle> {
        py.detach(|| embedded::Handle::session(&self.library, options)).map(Handle).map_err(raised)
    }

    fn chat(&self, py: Python<'_>, options: &[u8]) -> PyResult<Handle> {
        py.detach(|| embedded::Handle::chat(&self.library, options)).map(Handle).map_err(raised)
    }
}

#[pyclass(frozen)]
struct Handle(embedded::Handle);

#[pymethods]
impl Handle {
    fn tools(&self) -> String {
        self.0.tools()
    }

    fn send(&self, request: &[u8]) -> PyResult<Exchange> {
        Ok(Exchange(Some(self.0.send(request).map_err(raised)?).into()))
    }
}

/// It holds `None` once it is closed.
#[pyclass(frozen)]
struct Exchange(Mutex<Option<embedded::Exchange>>);

impl Exchange {
    fn lock(&self) -> MutexGuard<'_, Option<embedded::Exchange>> {
        lock(&self.0)
    }
}

#[pymethods]
impl Exchange {
    /// It comes back soon in any case, since Python handles a signal only between calls.
    fn wait(&self, py: Python<'_>) -> Option<String> {
        py.detach(|| self.lock().as_mut()?.next_within(Duration::from_millis(50)))
    }

    fn poll(&self, py: Python<'_>, wake: Py<PyAny>) -> Option<String> {
        let waker = Arc::new(Callback(wake)).into();
        py.detach(|| {
            let mut exchange = self.lock();
            let exchange = exchange.as_mut()?;
            exchange.next_within(embedded::Exchange::BRIEFLY).or_else(|| exchange.poll(&waker))
        })
    }

    fn reply(&self, py: Python<'_>, reply: &[u8]) -> PyResult<()> {
        py.detach(|| self.lock().as_ref().map_or(Ok(()), |it| it.reply(reply))).map_err(raised)
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| *self.lock() = None);
    }
}

struct Callback(Py<PyAny>);

impl Wake for Callback {
    fn wake(self: Arc<Self>) {
        // If the interpreter or the event loop has ended, no one is waiting.
        Python::try_attach(|py| drop(self.0.call0(py)));
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Exchange, Handle, Library};
}
