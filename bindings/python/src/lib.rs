//! `speech_privacy._native`. Samples cross as bytes, which no other thread can change meanwhile.

use std::sync::Mutex;

use pyo3::create_exception;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use speech_privacy_anonymizer::{Anonymizer, Error, Sample, Settings};

create_exception!(
    speech_privacy,
    AnonymizerError,
    PyRuntimeError,
    "The model cannot be loaded, or anonymizing has failed for good."
);

fn raised(error: Error) -> PyErr {
    match error {
        Error::Setting(_) | Error::Voice(_) | Error::Format(_) => {
            PyValueError::new_err(error.to_string())
        }
        _ => AnonymizerError::new_err(error.to_string()),
    }
}

/// With no input, it drains.
fn render<const WIDTH: usize>(
    anonymizer: &mut Anonymizer,
    input: Option<&[u8]>,
) -> Result<Vec<u8>, Error>
where
    [u8; WIDTH]: Sample,
{
    let (channels, input) = (anonymizer.channels(), input.map(|bytes| bytes.as_chunks().0));
    // With no room, the frames wait, and their number is known.
    match input {
        Some(input) => anonymizer.process::<[u8; WIDTH]>(input, &mut []),
        None => anonymizer.drain::<[u8; WIDTH]>(&mut []),
    }?;
    let mut output = vec![[0; WIDTH]; anonymizer.ready() * channels];
    anonymizer.process(&[], &mut output)?;
    Ok(output.into_flattened())
}

#[pyclass(frozen, module = "speech_privacy._native")]
struct Stream(Mutex<Anonymizer>);

impl Stream {
    /// Releases the GIL, also while it waits for another thread.
    fn with<T: Send>(&self, py: Python, work: impl FnOnce(&mut Anonymizer) -> T + Send) -> T {
        py.detach(|| {
            work(&mut self.0.lock().unwrap_or_else(|poisoned| {
                let mut anonymizer = poisoned.into_inner();
                anonymizer.fail("the library panicked");
                anonymizer
            }))
        })
    }
}

#[pymethods]
impl Stream {
    #[new]
    fn new(
        py: Python,
        settings: Vec<(String, String)>,
        rate: u32,
        channels: usize,
    ) -> PyResult<Self> {
        let pairs = settings.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let made = py.detach(|| Anonymizer::new(&Settings::from_pairs(pairs)?, rate, channels));
        Ok(Self(made.map_err(raised)?.into()))
    }

    fn render<'py>(
        &self,
        py: Python<'py>,
        samples: Option<&[u8]>,
        is_int16: bool,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let render = if is_int16 { render::<2> } else { render::<4> };
        let rendered = self.with(py, |anonymizer| render(anonymizer, samples));
        Ok(PyByteArray::new(py, &rendered.map_err(raised)?))
    }

    fn set(&self, py: Python, name: &str, value: &str) -> PyResult<()> {
        self.with(py, |anonymizer| anonymizer.set(name, value)).map_err(raised)
    }

    fn reset(&self, py: Python) {
        self.with(py, Anonymizer::reset);
    }

    fn delay(&self, py: Python) -> usize {
        self.with(py, |anonymizer| anonymizer.delay())
    }

    fn failure(&self, py: Python) -> Option<String> {
        self.with(py, |anonymizer| anonymizer.failure().map(Into::into))
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{AnonymizerError, Stream};
}
