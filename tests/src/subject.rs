//! What the suites test.

use std::fmt;
use std::sync::Arc;

use gst::prelude::*;
use speech_privacy_dsp::{Engine, EngineError};

use crate::custom_element::{self, EngineFactory};
use crate::{Rig, init, tiny_studio};

/// Every audio element of the plugin, once for each way in which it can process sound.
pub fn subjects() -> Vec<Subject> {
    let mut all = Vec::new();
    for engine in ["phase-vocoder", "overlap-add"] {
        for formants in ["preserve", "standardize"] {
            let element = Subject::element("pitchstandardize");
            all.push(element.with("engine", engine).with("formants", formants));
        }
    }
    let vae = Subject::element("vaeanonymize");
    all.push(vae.with("vocoder", "griffin-lim").with("prosody", "keep").with("batch", 3));
    all.extend(["onnxruntime", "builtin"].map(|backend| vae.with("backend", backend)));
    all.push(Subject::element("gananonymize"));
    let studios = [&*tiny_studio::ENGLISH, &*tiny_studio::MULTILINGUAL];
    all.extend(studios.map(|pack| vae.with("model", pack.display()).with("backend", "builtin")));
    all
}

/// A recipe for an element. It prints as it would be written in a pipeline.
#[derive(Clone)]
pub struct Subject {
    name: String,
    engines: Option<EngineFactory>,
    properties: Vec<(String, String)>,
}

impl Subject {
    /// An element of the plugin.
    pub fn element(name: &str) -> Self {
        init();
        Self { name: name.into(), engines: None, properties: Vec::new() }
    }

    /// The base class around engines from `factory`, which is given the voice's number.
    pub fn from_engine<E: Engine + 'static>(
        name: &str,
        factory: impl Fn(usize) -> E + Send + Sync + 'static,
    ) -> Self {
        Self::from_fallible_engine(name, move |voice| Ok(Box::new(factory(voice))))
    }

    /// As [`from_engine`](Self::from_engine), for a factory that can fail.
    pub fn from_fallible_engine(
        name: &str,
        factory: impl Fn(usize) -> Result<Box<dyn Engine>, EngineError> + Send + Sync + 'static,
    ) -> Self {
        Self { engines: Some(Arc::new(factory)), ..Self::element(name) }
    }

    /// The same with one more property set.
    pub fn with(&self, property: &str, value: impl ToString) -> Self {
        let mut subject = self.clone();
        subject.properties.push((property.into(), value.to_string()));
        subject
    }

    /// The element's name, without properties.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it answers only speech with sound.
    pub fn is_neural(&self) -> bool {
        ["vaeanonymize", "gananonymize"].contains(&self.name())
    }

    pub fn make(&self) -> gst::Element {
        let element = match &self.engines {
            Some(factory) => custom_element::make(Arc::clone(factory)),
            None => gst::ElementFactory::make(&self.name).build().expect("the element exists"),
        };
        for (property, value) in &self.properties {
            element.set_property_from_str(property, value);
        }
        element
    }

    /// Runs mono samples through a new element, to the end of the stream.
    pub fn run(&self, rate_hz: u32, samples: &[f32]) -> Vec<f32> {
        let mut rig = Rig::new(self, rate_hz);
        rig.push(samples);
        rig.finish().samples()
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        self.properties.iter().try_for_each(|(property, value)| write!(f, " {property}={value}"))
    }
}
