//! The ways to anonymize, each of which is one of the plugin's elements.

use anyhow::Result;
use speech_privacy_neural::Pack;

use super::property::Assignment;
use crate::pipeline::make_element;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Say the words again in a pseudo-voice (vaeanonymize)
    Vae,
    /// The same, 40 ms later, trained against a chosen attribute (gananonymize)
    Gan,
    /// Move the speaker's mean pitch to a standard one (pitchstandardize)
    Pitch,
}

impl Method {
    /// The method for a command that names none: `vae`, unless it sets what only another has.
    pub fn implied_by(assignments: &[Assignment]) -> Result<Self> {
        let vae = Self::Vae.element(&[])?;
        for other in [Self::Pitch, Self::Gan] {
            let element = other.element(&[])?;
            if assignments.iter().any(|one| one.fits(&element) && !one.fits(&vae)) {
                return Ok(other);
            }
        }
        Ok(Self::Vae)
    }

    /// The pack that its element has compiled in.
    pub fn own_pack(self) -> Option<fn() -> Pack> {
        match self {
            Self::Vae => Some(Pack::default_vae),
            Self::Gan => Some(Pack::default_gan),
            Self::Pitch => None,
        }
    }

    pub fn element_name(self) -> &'static str {
        match self {
            Self::Vae => "vaeanonymize",
            Self::Gan => "gananonymize",
            Self::Pitch => "pitchstandardize",
        }
    }

    /// The method's element, with `assignments` applied in order.
    pub fn element(self, assignments: &[Assignment]) -> Result<gst::Element> {
        let element = make_element(self.element_name())?;
        assignments.iter().try_for_each(|assignment| assignment.apply(&element))?;
        Ok(element)
    }
}
