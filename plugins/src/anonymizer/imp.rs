//! Joins the processor to GStreamer: pads, queries, properties and messages.
//!
//! No lock is held across a push or a post, since either may call back into the element.

use std::sync::{LazyLock, Mutex};
use std::time::Instant;

use gst::{QueryViewMut, glib};
use gst_audio::subclass::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::base_transform::GenerateOutputSuccess;
use speech_privacy_dsp::EngineError;

use super::CAT;
use super::backlog::Outgoing;
use super::events::{self, Treatment};
use super::pcm::{self, Pcm};
use super::processor::Processor;
use super::settings::{self, OnError, Settings};
use super::stats::Stats;
use crate::stream_alias::StreamAlias;
use crate::{audit, lock};

#[derive(Default)]
pub struct Anonymizer {
    settings: Mutex<Settings>,
    /// Apart from `state`, so that a query or a property never waits for an engine.
    stats: Mutex<Stats>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Made at the first caps.
    processor: Option<Processor>,
    alias: StreamAlias,
    /// An error was posted, and no more audio leaves.
    halted: bool,
}

impl Anonymizer {
    fn latency(&self) -> gst::ClockTime {
        let hold = lock(&self.stats).hold;
        hold.unwrap_or_else(|| self.obj().max_hold())
    }

    /// Runs `work` on the processor, and pushes whatever that makes ready.
    fn advance(&self, work: impl FnOnce(&mut Processor)) -> Result<(), gst::FlowError> {
        let (outgoing, failure) = {
            let mut state = lock(&self.state);
            if state.halted {
                return Err(gst::FlowError::Error);
            }
            let processor = state.processor.as_mut().ok_or(gst::FlowError::NotNegotiated)?;
            work(processor);
            (processor.release(), processor.take_failure())
        };
        if let Some(cause) = failure {
            self.report(&cause)?;
        }
        // Every item is offered even after a refusal, so that an unlinked pad loses no GAP.
        outgoing.into_iter().map(|item| self.push(item)).fold(Ok(()), Result::and)
    }

    fn push(&self, item: Outgoing) -> Result<(), gst::FlowError> {
        match item {
            Outgoing::Audio { buffer, frames } => {
                lock(&self.stats).frames_out += frames as u64;
                self.obj().src_pad().push(buffer).map(drop)
            }
            Outgoing::Event(event) => {
                self.parent_sink_event(event);
                Ok(())
            }
        }
    }

    /// Acts on `on-error`. It returns an error if the stream must stop.
    fn report(&self, cause: &EngineError) -> Result<(), gst::FlowError> {
        lock(&self.stats).failed = true;
        let on_error = lock(&self.settings).on_error;
        if on_error == OnError::Silence {
            gst::element_imp_warning!(
                self,
                gst::StreamError::Failed,
                ("Anonymizing failed, so silence is sent instead: {cause}")
            );
            return Ok(());
        }
        lock(&self.state).halted = true;
        gst::element_imp_error!(self, gst::StreamError::Failed, ("Anonymizing failed: {cause}"));
        Err(gst::FlowError::Error)
    }

    /// For work that an event causes. The event goes on even if audio cannot, since an EOS that is
    /// held back hangs the pipeline, and the next buffer meets the same refusal anyway.
    fn advance_for_event(&self, work: impl FnOnce(&mut Processor)) {
        if let Err(flow) = self.advance(work) {
            gst::debug!(CAT, imp = self, "No audio was pushed before the event: {flow}");
        }
    }

    fn add_latency(&self, query: &mut gst::query::Latency) -> bool {
        let mut upstream = gst::query::Latency::new();
        if !self.obj().sink_pad().peer_query(&mut upstream) {
            return false;
        }
        let (live, min, max) = upstream.result();
        let own = self.latency();
        query.set(live, min.saturating_add(own), max.opt_saturating_add(own));
        true
    }
}

#[glib::object_subclass]
impl ObjectSubclass for Anonymizer {
    const NAME: &'static str = "GstSpeechAnonymizer";
    const ABSTRACT: bool = true;
    type Type = super::Anonymizer;
    type ParentType = gst_audio::AudioFilter;
    type Class = super::Class;
}

impl ObjectImpl for Anonymizer {
    fn constructed(&self) {
        self.parent_constructed();
        // SAFETY: the element is still being made, so no other thread can be using the pad.
        unsafe {
            self.obj().src_pad().set_activatemode_function(|_, _, mode, active| {
                if active && mode == gst::PadMode::Pull {
                    return Err(gst::loggable_error!(CAT, "Pull mode is not supported"));
                }
                Ok(())
            });
        }
    }

    fn properties() -> &'static [glib::ParamSpec] {
        static PROPERTIES: LazyLock<Vec<glib::ParamSpec>> = LazyLock::new(settings::properties);
        &PROPERTIES
    }

    fn set_property(&self, _id: usize, value: &glib::Value, pspec: &glib::ParamSpec) {
        let mut settings = lock(&self.settings);
        match pspec.name() {
            "channel-mode" => settings.channel_mode = value.get().expect("GObject checks types"),
            "on-error" => settings.on_error = value.get().expect("GObject checks types"),
            name => unreachable!("no writable property {name}"),
        }
    }

    fn property(&self, _id: usize, pspec: &glib::ParamSpec) -> glib::Value {
        match pspec.name() {
            "channel-mode" => lock(&self.settings).channel_mode.to_value(),
            "on-error" => lock(&self.settings).on_error.to_value(),
            "stats" => {
                let stats = *lock(&self.stats);
                stats.to_structure(self.latency()).to_value()
            }
            name => unreachable!("no property {name}"),
        }
    }
}

impl GstObjectImpl for Anonymizer {}

impl ElementImpl for Anonymizer {}

impl BaseTransformImpl for Anonymizer {
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn start(&self) -> Result<(), gst::ErrorMessage> {
        *lock(&self.stats) = Stats::default();
        audit::post_settings(self.obj().upcast_ref());
        self.parent_start()
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        let state = std::mem::take(&mut *lock(&self.state));
        if let Some(mut processor) = state.processor {
            processor.discard();
        }
        self.parent_stop()
    }

    /// Pushes its output itself, and so never reaches the code that honours passthrough. A buffer
    /// returned from here would also get the DISCONT of input that is still being held.
    fn generate_output(&self) -> Result<GenerateOutputSuccess, gst::FlowError> {
        let Some(buffer) = self.take_queued_buffer() else {
            return Ok(GenerateOutputSuccess::NoOutput);
        };
        // In reverse, buffers come last to first while each runs forward, so none joins the next.
        let reverse = self.obj().segment().rate() < 0.0;
        self.advance(|processor| {
            let began = Instant::now();
            processor.take_buffer(&buffer);
            if reverse {
                processor.drain();
            }
            let pcm = processor.pcm();
            let frames = buffer.size() / pcm.frame_bytes();
            lock(&self.stats).count_buffer(frames, pcm.rate_hz, began.elapsed());
        })?;
        Ok(GenerateOutputSuccess::NoOutput)
    }

    fn sink_event(&self, event: gst::Event) -> bool {
        match events::treatment(&event, self.obj().sink_pad()) {
            Treatment::Forward => {}
            Treatment::DrainThenForward => self.advance_for_event(Processor::drain),
            Treatment::DiscardThenForward => self.advance_for_event(Processor::discard),
            Treatment::Gap(gap) => {
                if lock(&self.state).processor.is_some() {
                    return self.advance(|processor| processor.take_gap(gap)).is_ok();
                }
            }
            Treatment::NewStream(start) => {
                self.advance_for_event(Processor::drain);
                let rebuilt = lock(&self.state).alias.rebuild(start, gst::StreamType::AUDIO);
                return self.parent_sink_event(rebuilt);
            }
            Treatment::Withhold => {
                gst::debug!(CAT, imp = self, "Withholding a {} event", event.type_());
                return true;
            }
        }
        self.parent_sink_event(event)
    }

    fn query(&self, direction: gst::PadDirection, query: &mut gst::QueryRef) -> bool {
        if direction == gst::PadDirection::Src {
            match query.view_mut() {
                QueryViewMut::Latency(latency) => return self.add_latency(latency),
                QueryViewMut::Scheduling(scheduling) => {
                    scheduling.add_scheduling_modes([gst::PadMode::Push]);
                    return true;
                }
                // A file's name often is the speaker's.
                QueryViewMut::Uri(_) => return false,
                _ => {}
            }
        }
        // BaseTransform tracks its position only through buffers that it pushes itself.
        if matches!(query.view(), gst::QueryView::Position(_)) {
            return self.obj().sink_pad().peer_query(query);
        }
        BaseTransformImplExt::parent_query(self, direction, query)
    }

    /// Proposes nothing. In passthrough the default would have upstream write the original voice
    /// into memory that downstream owns.
    fn propose_allocation(
        &self,
        _decide_query: Option<&gst::query::Allocation>,
        _query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        Ok(())
    }
}

impl AudioFilterImpl for Anonymizer {
    fn allowed_caps() -> &'static gst::Caps {
        static CAPS: LazyLock<gst::Caps> = LazyLock::new(pcm::caps);
        &CAPS
    }

    fn setup(&self, info: &gst_audio::AudioInfo) -> Result<(), gst::LoggableError> {
        let element = self.obj();
        let pcm = Pcm::new(info);
        let make_engine = |voice| element.make_engine(voice);
        let mode = lock(&self.settings).channel_mode;
        let earlier = lock(&self.state).processor.take();
        let mut processor = match earlier {
            Some(mut processor) => {
                processor.reconfigure(pcm, make_engine);
                processor
            }
            None => Processor::new(mode, pcm, make_engine),
        };
        let (hold, failure) = (processor.hold(), processor.take_failure());
        lock(&self.state).processor = Some(processor);
        if let Some(cause) = failure {
            self.report(&cause).map_err(|_| gst::loggable_error!(CAT, "No engine: {cause}"))?;
        }

        let reported = self.latency();
        lock(&self.stats).hold = hold;
        if self.latency() != reported {
            let _ = element.post_message(gst::message::Latency::builder().src(&*element).build());
        }
        self.parent_setup(info)
    }
}
