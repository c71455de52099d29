//! The audio elements. Each is the base class with a name and a method.

use std::sync::LazyLock;

use gst::glib;
use gst::prelude::*;
use gst::subclass::ElementMetadata;
use gst_audio::subclass::prelude::*;
use gst_base::subclass::BaseTransformMode;
use speech_privacy_anonymizer::{Method, Session};

use crate::anonymizer::{Anonymizer, properties_of};

macro_rules! audio_elements {
    ($($name:ident: $type_name:literal, $method:expr, $long_name:literal, $description:literal;)+) => {
        pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
            $(if const { $method.is_built() } {
                let element_type = $name::Element::static_type();
                gst::Element::register(Some(plugin), stringify!($name), gst::Rank::NONE, element_type)?;
            })+
            Ok(())
        }

        $(mod $name {
            use super::*;

            glib::wrapper! {
                pub struct Element(ObjectSubclass<Imp>) @extends Anonymizer,
                    gst_audio::AudioFilter, gst_base::BaseTransform, gst::Element, gst::Object;
            }

            #[derive(Default)]
            pub struct Imp;

            #[glib::object_subclass]
            impl ObjectSubclass for Imp {
                const NAME: &'static str = $type_name;
                type Type = Element;
                type ParentType = Anonymizer;
            }

            impl ObjectImpl for Imp {
                fn constructed(&self) {
                    self.parent_constructed();
                    self.obj().upcast_ref::<Anonymizer>().init($method, Session::new);
                }

                fn properties() -> &'static [glib::ParamSpec] {
                    static ALL: LazyLock<Vec<glib::ParamSpec>> = LazyLock::new(|| properties_of($method));
                    &ALL
                }

                fn set_property(&self, id: usize, value: &glib::Value, spec: &glib::ParamSpec) {
                    self.obj().upcast_ref::<Anonymizer>().imp().set_property(id, value, spec);
                }

                fn property(&self, id: usize, spec: &glib::ParamSpec) -> glib::Value {
                    self.obj().upcast_ref::<Anonymizer>().imp().property(id, spec)
                }
            }

            impl GstObjectImpl for Imp {}

            impl ElementImpl for Imp {
                fn metadata() -> Option<&'static ElementMetadata> {
                    static METADATA: LazyLock<ElementMetadata> = LazyLock::new(|| {
                        let authors = "The gst-speech-privacy authors";
                        ElementMetadata::new($long_name, "Filter/Effect/Audio", $description, authors)
                    });
                    Some(&METADATA)
                }
            }

            impl BaseTransformImpl for Imp {
                const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
                const PASSTHROUGH_ON_SAME_CAPS: bool = false;
                const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;
            }

            impl AudioFilterImpl for Imp {}
        })+
    };
}

audio_elements! {
    gananonymize: "GstGanAnonymize", Method::Gan, "Adversarial voice anonymizer",
        "Says the speaker's words again in a pseudo-voice, trained against an attribute. \
         Works in English only";
    vaeanonymize: "GstVaeAnonymize", Method::Vae, "VAE voice anonymizer",
        "Says the speaker's words again in a pseudo-voice. Without model=studio, works in English only";
    pitchstandardize: "GstPitchStandardize", Method::Pitch, "Pitch standardizer",
        "Moves every speaker's mean pitch to one target, as a light disguise. Works in any language";
}
