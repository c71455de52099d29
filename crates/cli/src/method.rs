//! The ways to anonymize, each of which is one of the plugin's elements.

use anyhow::Result;

use crate::pipeline::make_element;
use crate::property::Assignment;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Method {
    /// Move the speaker's mean pitch to a standard one (pitchstandardize)
    Pitch,
}

impl Method {
    /// The method's element, with `assignments` applied in order.
    pub fn element(self, assignments: &[Assignment]) -> Result<gst::Element> {
        let element = make_element(match self {
            Self::Pitch => "pitchstandardize",
        })?;
        assignments.iter().try_for_each(|assignment| assignment.apply(&element))?;
        Ok(element)
    }
}
