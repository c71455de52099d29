//! The elements that say the speaker's words again in a pseudo-voice. They differ only in their
//! own pack, and in what it can be asked.

mod choices;
mod session;
mod settings;
mod state;

use gst::glib;
use speech_privacy_neural::Pack;

pub use self::settings::{attribute_property, properties};
pub use self::state::State;

/// What one neural element has of its own.
pub struct Identity {
    pub long_name: &'static str,
    pub description: &'static str,
    pub pack: fn() -> Pack,
    pub properties: fn() -> Vec<glib::ParamSpec>,
}

/// Declares an element that hands everything to its [`State`], and its `register` function.
macro_rules! neural_element {
    ($element:ident as $type_name:literal, $factory_name:literal, $identity:ident) => {
        glib::wrapper! {
            pub struct $element(ObjectSubclass<imp::$element>)
                @extends crate::anonymizer::Anonymizer, gst_audio::AudioFilter,
                    gst_base::BaseTransform, gst::Element, gst::Object;
        }

        pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
            let element_type = <$element as glib::prelude::StaticType>::static_type();
            gst::Element::register(Some(plugin), $factory_name, gst::Rank::NONE, element_type)
        }

        mod imp {
            use std::sync::LazyLock;

            use gst::glib;
            use gst::prelude::*;
            use gst::subclass::ElementMetadata;
            use gst_audio::subclass::prelude::*;
            use gst_base::subclass::BaseTransformMode;
            use speech_privacy_dsp::{Engine, EngineError};

            use super::$identity as IDENTITY;
            use crate::anonymizer::{Anonymizer, AnonymizerImpl};

            pub struct $element(crate::neural::State);

            #[glib::object_subclass]
            impl ObjectSubclass for $element {
                const NAME: &'static str = $type_name;
                type Type = super::$element;
                type ParentType = Anonymizer;

                fn new() -> Self {
                    Self(crate::neural::State::new(IDENTITY.pack))
                }
            }

            impl ObjectImpl for $element {
                fn properties() -> &'static [glib::ParamSpec] {
                    static ALL: LazyLock<Vec<glib::ParamSpec>> = LazyLock::new(IDENTITY.properties);
                    &ALL
                }

                fn set_property(&self, _id: usize, value: &glib::Value, pspec: &glib::ParamSpec) {
                    self.0.set(pspec.name(), value, self.obj().upcast_ref());
                }

                fn property(&self, _id: usize, pspec: &glib::ParamSpec) -> glib::Value {
                    self.0.get(pspec.name())
                }
            }

            impl GstObjectImpl for $element {}

            impl ElementImpl for $element {
                fn metadata() -> Option<&'static ElementMetadata> {
                    static METADATA: LazyLock<ElementMetadata> = LazyLock::new(|| {
                        ElementMetadata::new(
                            IDENTITY.long_name,
                            "Filter/Effect/Audio",
                            IDENTITY.description,
                            "The gst-speech-privacy authors",
                        )
                    });
                    Some(&METADATA)
                }
            }

            impl BaseTransformImpl for $element {
                const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
                const PASSTHROUGH_ON_SAME_CAPS: bool = false;
                const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

                fn start(&self) -> Result<(), gst::ErrorMessage> {
                    self.0.start(self.obj().upcast_ref())?;
                    self.parent_start()
                }

                fn stop(&self) -> Result<(), gst::ErrorMessage> {
                    self.0.stop();
                    self.parent_stop()
                }
            }

            impl AudioFilterImpl for $element {}

            impl AnonymizerImpl for $element {
                fn make_engine(&self, voice: usize) -> Result<Box<dyn Engine>, EngineError> {
                    self.0.engine(voice)
                }

                fn max_hold(&self) -> std::time::Duration {
                    self.0.max_hold()
                }
            }
        }
    };
}

pub(crate) use neural_element;
