//! Properties, the session, and the message for each span.

use std::sync::{Arc, LazyLock, Mutex};

use gst::glib;
use gst::subclass::ElementMetadata;
use gst_audio::subclass::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::BaseTransformMode;
use speech_privacy_anonymizer::{self as anonymizer, ChannelMode, Error, Method, Session};
use speech_privacy_redact::{Finding, LIVE_DELAY, LiveRedactor};

use super::settings::{Models, Settings};
use crate::anonymizer::Anonymizer;
use crate::{audit, lock, properties};

const MESSAGE: &str = "speech-privacy-redaction";
/// The base class's, with another default, since a downmix would lose who says what.
const CHANNEL_MODE: &str = "channel-mode";

#[derive(Default)]
pub struct SpeechRedact {
    settings: Mutex<Settings>,
    /// The engines run under a lock, so their messages wait here for the next buffer to leave.
    unposted: Arc<Mutex<Vec<gst::Structure>>>,
}

fn message(finding: Finding, channel: usize, origin: Option<i64>) -> gst::Structure {
    let time = |seconds: f64| {
        let nanoseconds = origin?.saturating_add((seconds * 1e9) as i64);
        Some(gst::ClockTime::from_nseconds(nanoseconds.max(0).cast_unsigned()))
    };
    gst::Structure::builder(MESSAGE)
        .field("kind", finding.reason.name())
        .field("channel", channel as u32 + 1)
        .field("start", time(finding.start))
        .field("end", time(finding.end))
        .build()
}

impl SpeechRedact {
    fn base(&self) -> Anonymizer {
        self.obj().clone().upcast()
    }

    fn session(&self, common: &anonymizer::Settings) -> Result<Session, Error> {
        let settings = lock(&self.settings).clone();
        let (models, passed_over) =
            settings.load().map_err(|cause| Error::Setting(cause.to_string()))?;
        audit::warn_of_runtimes(self.obj().upcast_ref(), &passed_over);
        lock(&self.unposted).clear();
        let shared = (Arc::clone(&self.unposted), Arc::clone(&self.base().imp().origin));
        Ok(Session::with_engines(common, LIVE_DELAY, move |channel| {
            let (Models { recognizer, rules }, (unposted, origin)) =
                (models.clone(), shared.clone());
            let report =
                move |finding| lock(&unposted).push(message(finding, channel, *lock(&origin)));
            Ok(Box::new(LiveRedactor::new(
                recognizer,
                rules,
                settings.redact_with,
                Box::new(report),
            )))
        }))
    }

    fn post_messages(&self) {
        let (element, unposted) = (self.obj(), std::mem::take(&mut *lock(&self.unposted)));
        for fields in unposted {
            let _ =
                element.post_message(gst::message::Element::builder(fields).src(&*element).build());
        }
    }
}

#[glib::object_subclass]
impl ObjectSubclass for SpeechRedact {
    const NAME: &'static str = "GstSpeechRedact";
    type Type = super::SpeechRedact;
    type ParentType = Anonymizer;
}

impl ObjectImpl for SpeechRedact {
    fn constructed(&self) {
        self.parent_constructed();
        let element = self.obj().downgrade();
        // The method is not used, and this one needs no pack.
        self.base().init(Method::Pitch, move |common| {
            element.upgrade().expect("it is starting").imp().session(common)
        });
        self.obj().set_property_from_str(CHANNEL_MODE, "separate");
        self.obj().src_pad().add_probe(gst::PadProbeType::BUFFER, |pad, _| {
            pad.parent()
                .and_downcast::<super::SpeechRedact>()
                .inspect(|element| element.imp().post_messages());
            gst::PadProbeReturn::Ok
        });
    }

    fn properties() -> &'static [glib::ParamSpec] {
        static ALL: LazyLock<Vec<glib::ParamSpec>> = LazyLock::new(|| {
            let apart =
                anonymizer::Settings { channel_mode: ChannelMode::Separate, ..Default::default() };
            let mode = apart.find(CHANNEL_MODE).expect("it is a setting");
            let own = |one| properties::of_setting(one, &Settings::default(), properties::SHARED);
            let mode = properties::of_setting(mode, &apart, "GstSpeechAnonymizer");
            Settings::all().iter().map(own).chain([mode]).collect()
        });
        &ALL
    }

    fn set_property(&self, id: usize, value: &glib::Value, spec: &glib::ParamSpec) {
        if spec.name() == CHANNEL_MODE {
            return self.base().imp().set_property(id, value, spec);
        }
        let setting = properties::find(Settings::all(), spec);
        let value = properties::from_gvalue(value, &setting.kind);
        setting.set(&mut lock(&self.settings), value).expect("GObject checks types and ranges");
    }

    fn property(&self, id: usize, spec: &glib::ParamSpec) -> glib::Value {
        if spec.name() == CHANNEL_MODE {
            return self.base().imp().property(id, spec);
        }
        properties::to_gvalue(
            properties::find(Settings::all(), spec).get(&lock(&self.settings)),
            spec,
        )
    }
}

impl GstObjectImpl for SpeechRedact {}

impl ElementImpl for SpeechRedact {
    fn metadata() -> Option<&'static ElementMetadata> {
        static METADATA: LazyLock<ElementMetadata> = LazyLock::new(|| {
            let description =
                "Mutes spoken names and numbers, and keeps the voice. Works in English only";
            ElementMetadata::new(
                "Speech redactor",
                "Filter/Effect/Audio",
                description,
                "The gst-speech-privacy authors",
            )
        });
        Some(&METADATA)
    }
}

impl BaseTransformImpl for SpeechRedact {
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;
}

impl AudioFilterImpl for SpeechRedact {}
