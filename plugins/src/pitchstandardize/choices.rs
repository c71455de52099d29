//! The engine's choices as GObject enumerations.

use gst::glib;
use speech_privacy_dsp::pitch;

/// Declares a GObject twin of an enumeration in [`pitch`], with conversions both ways.
macro_rules! mirror {
    ($name:ident as $type_name:literal { $($variant:ident = $nick:literal: $text:literal,)+ }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, glib::Enum)]
        #[enum_type(name = $type_name)]
        pub enum $name {
            $(#[enum_value(name = $text, nick = $nick)] $variant,)+
        }

        impl From<pitch::$name> for $name {
            fn from(choice: pitch::$name) -> Self {
                match choice { $(pitch::$name::$variant => Self::$variant,)+ }
            }
        }

        impl From<$name> for pitch::$name {
            fn from(choice: $name) -> Self {
                match choice { $($name::$variant => Self::$variant,)+ }
            }
        }
    };
}

mirror!(Formants as "GstPitchStandardizeFormants" {
    Preserve = "preserve": "Leave the formants where they are",
    Standardize = "standardize": "Move vocal-tract length and long-term spectrum to a reference",
});

mirror!(Shifter as "GstPitchStandardizeEngine" {
    PhaseVocoder = "phase-vocoder": "Move harmonics in the spectrum",
    OverlapAdd = "overlap-add": "Space the glottal pulses anew",
});
