//! The ways to anonymize, each of which is one of the plugin's elements.

use anyhow::Result;

use super::property::Assignment;
use crate::pipeline::make_element;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Say the words again in a pseudo-voice (vaeanonymize)
    Vae,
    /// Move the speaker's mean pitch to a standard one (pitchstandardize)
    Pitch,
}

impl Method {
    /// The method for a command that names none: `vae`, unless it sets what only `pitch` has.
    pub fn implied_by(assignments: &[Assignment]) -> Result<Self> {
        let (vae, pitch) = (Self::Vae.element(&[])?, Self::Pitch.element(&[])?);
        let is_for_pitch = |one: &Assignment| one.fits(&pitch) && !one.fits(&vae);
        Ok(if assignments.iter().any(is_for_pitch) { Self::Pitch } else { Self::Vae })
    }

    /// The method's element, with `assignments` applied in order.
    pub fn element(self, assignments: &[Assignment]) -> Result<gst::Element> {
        let element = make_element(match self {
            Self::Vae => "vaeanonymize",
            Self::Pitch => "pitchstandardize",
        })?;
        assignments.iter().try_for_each(|assignment| assignment.apply(&element))?;
        Ok(element)
    }
}
