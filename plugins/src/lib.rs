//! The `speechprivacy` GStreamer plugin: elements that make a speaker harder to recognize.
//!
//! Every audio element is a subclass of [`anonymizer::Anonymizer`], which joins
//! [`speech_privacy_anonymizer`] to a pipeline.

#![warn(missing_docs)]

use std::sync::{Mutex, MutexGuard, PoisonError};

use gst::glib;

pub mod anonymizer;
pub mod audit;
mod elements;
#[cfg(feature = "text")]
mod ldptextembed;
mod properties;
#[cfg(feature = "redact")]
mod speechredact;
mod stream_alias;

/// A panic elsewhere must not make a property or a state change panic too.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn plugin_init(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    #[cfg(feature = "text")]
    ldptextembed::register(plugin)?;
    #[cfg(feature = "redact")]
    speechredact::register(plugin)?;
    elements::register(plugin)
}

#[allow(missing_docs)]
mod definition {
    use super::plugin_init;

    gst::plugin_define!(
        speechprivacy,
        env!("CARGO_PKG_DESCRIPTION"),
        plugin_init,
        concat!(env!("CARGO_PKG_VERSION"), "-", env!("COMMIT_ID")),
        // GStreamer 1.20 knows the licence only by this name.
        "MPL",
        env!("CARGO_PKG_NAME"),
        "gst-speech-privacy",
        "Unknown package origin",
        env!("BUILD_REL_DATE")
    );
}

pub use definition::plugin_register_static;
