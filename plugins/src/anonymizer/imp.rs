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
use speech_privacy_anonymizer::Error;

use super::CAT;
use super::backlog::Outgoing;
use super::control::{self, Control};
use super::events::{self, Treatment};
use super::pcm;
use super::processor::{Origin, Processor};
use super::stats::Stats;
use crate::stream_alias::StreamAlias;
use crate::{audit, lock};

#[derive(Default)]
pub struct Anonymizer {
    pub(super) control: Control,
    /// Apart from `state`, so that a query or a property never waits for an engine.
    stats: Mutex<Stats>,
    state: Mutex<State>,
    pub(crate) origin: Origin,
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
        let hold = hold.map_or_else(|| self.control.max_delay(), Into::into);
        (hold + self.control.max_wait()).try_into().unwrap_or(gst::ClockTime::MAX)
    }

    /// Runs `work` on the processor, and pushes whatever that makes ready.
    fn advance(
        &self,
        work: impl FnOnce(&mut Processor) -> Result<(), Error>,
    ) -> Result<(), gst::FlowError> {
        let (outgoing, failure) = {
            let mut state = lock(&self.state);
            if state.halted {
                return Err(gst::FlowError::Error);
            }
            let processor = state.processor.as_mut().ok_or(gst::FlowError::NotNegotiated)?;
            let outgoing = work(processor).and_then(|()| processor.release());
            (outgoing, self.new_failure(processor))
        };
        let outgoing = outgoing.map_err(|error| self.halt(&error))?;
        self.warn_of(failure);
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

    /// The cause of a failure, the first time that it is seen.
    fn new_failure(&self, processor: &Processor) -> Option<String> {
        let cause = processor.pcm.anonymizer.failure()?;
        (!std::mem::replace(&mut lock(&self.stats).failed, true)).then(|| cause.into())
    }

    fn warn_of(&self, failure: Option<String>) {
        let Some(cause) = failure else { return };
        gst::element_imp_warning!(
            self,
            gst::StreamError::Failed,
            ("Anonymizing failed, so silence is sent instead: {cause}")
        );
    }

    fn halt(&self, error: &Error) -> gst::FlowError {
        lock(&self.stats).failed = true;
        lock(&self.state).halted = true;
        gst::element_imp_error!(self, gst::StreamError::Failed, ("{error}"));
        gst::FlowError::Error
    }

    /// For work that an event causes. The event goes on even if audio cannot, since an EOS that is
    /// held back hangs the pipeline, and the next buffer meets the same refusal anyway.
    fn advance_for_event(&self, work: impl FnOnce(&mut Processor) -> Result<(), Error>) {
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
        static PROPERTIES: LazyLock<Vec<glib::ParamSpec>> =
            LazyLock::new(control::common_properties);
        &PROPERTIES
    }

    fn set_property(&self, _id: usize, value: &glib::Value, pspec: &glib::ParamSpec) {
        let text = match self.control.set(pspec, value) {
            Ok(()) => return,
            Err(Error::Voice(cause)) => format!("The voice stays as it was: {cause}"),
            Err(error) => error.to_string(),
        };
        gst::element_imp_warning!(self, gst::LibraryError::Settings, ("{text}"));
    }

    fn property(&self, _id: usize, pspec: &glib::ParamSpec) -> glib::Value {
        if pspec.name() != "stats" {
            return self.control.get(pspec);
        }
        let stats = *lock(&self.stats);
        stats.to_structure(self.latency()).to_value()
    }
}

impl GstObjectImpl for Anonymizer {}

impl ElementImpl for Anonymizer {}

impl BaseTransformImpl for Anonymizer {
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn start(&self) -> Result<(), gst::ErrorMessage> {
        let refusal = |error| gst::error_msg!(gst::LibraryError::Settings, ("{error}"));
        let session = self.control.start().map_err(refusal)?;
        *lock(&self.stats) = Stats::default();
        audit::post_start(self.obj().upcast_ref(), session.passed_over());
        self.parent_start()
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        self.control.stop();
        *lock(&self.state) = State::default();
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
            let result = processor
                .take_buffer(&buffer)
                .and_then(|()| if reverse { processor.drain() } else { Ok(()) });
            let frames = buffer.size() / processor.pcm.frame_bytes();
            lock(&self.stats).count_buffer(frames, processor.pcm.info.rate(), began.elapsed());
            result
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
        let stopped = || gst::loggable_error!(CAT, "The element has stopped");
        let session =
            self.control.session().filter(|_| !lock(&self.state).halted).ok_or_else(stopped)?;
        let earlier = lock(&self.state).processor.take();
        let processor =
            Processor::new(session, earlier, info, self.origin.clone()).map_err(|error| {
                let _ = self.halt(&error);
                gst::loggable_error!(CAT, "No engine: {error}")
            })?;
        let (hold, failure) = (processor.hold(), self.new_failure(&processor));
        lock(&self.state).processor = Some(processor);
        self.warn_of(failure);

        let reported = self.latency();
        lock(&self.stats).hold = hold;
        if self.latency() != reported {
            let element = self.obj();
            let _ = element.post_message(gst::message::Latency::builder().src(&*element).build());
        }
        self.parent_setup(info)
    }
}
