//! The pitch standardizer, from a hop of input to a hop of output.

use std::sync::Arc;

use fastrand::Rng;

use super::interval::Interval;
use super::low_cut::LowCut;
use super::profile::Profiler;
use super::shift::{Frame, OverlapAdd, PhaseVocoder, Retune, Scrambler, VoicedRenderer};
use super::speaker::{Speaker, prepare_tables};
use super::splicer::Splicer;
use super::tracker::{Tracker, Voiced};
use super::{Formants, Framing, PitchControls, PitchSettings, Shifter};
use crate::highpass::HighPass;
use crate::history::History;
use crate::limiter::Limiter;
use crate::{Engine, EngineError, KeyDetector, Timing, Watcher};

/// Fixed, so that equal input gives equal output. It is no secret.
const SEED: u64 = 0x5eed;
/// Cut into short frames, a constant offset would be heard as a buzz.
const OFFSET_EDGE_HZ: f32 = 20.0;

/// Moves a speaker's mean pitch to a target, at the stream's own rate.
pub struct PitchEngine {
    settings: Watcher<PitchSettings>,
    shifter: Shifter,
    speaker: Speaker,
    signal: Option<SignalPath>,
}

/// All that depends on the rate or holds audio.
struct SignalPath {
    framing: Framing,
    offset_filter: HighPass,
    history: History,
    tracker: Tracker,
    keys: KeyDetector,
    profiler: Profiler,
    interval: Interval,
    random: Rng,
    voiced: Box<dyn VoicedRenderer>,
    unvoiced: Scrambler,
    segment: Vec<f32>,
    splicer: Splicer,
    low_cut: LowCut,
    limiter: Limiter,
}

impl PitchEngine {
    /// An engine that knows nothing of its speaker yet.
    pub fn new(controls: Arc<PitchControls>) -> Self {
        let settings = Watcher::new(controls);
        prepare_tables();
        Self {
            shifter: settings.seen().shifter,
            settings,
            speaker: Speaker::default(),
            signal: None,
        }
    }
}

impl SignalPath {
    fn new(framing: Framing, shifter: Shifter) -> Self {
        Self {
            framing,
            offset_filter: HighPass::new(OFFSET_EDGE_HZ, framing.rate()),
            history: History::new(framing.frame_len),
            tracker: Tracker::new(framing),
            keys: KeyDetector::new(framing.rate_hz, framing.hop),
            profiler: Profiler::new(framing),
            interval: Interval::default(),
            random: Rng::with_seed(SEED),
            voiced: match shifter {
                Shifter::PhaseVocoder => Box::new(PhaseVocoder::new(framing)),
                Shifter::OverlapAdd => Box::new(OverlapAdd::new(framing)),
            },
            unvoiced: Scrambler::new(framing),
            segment: vec![0.0; 2 * framing.hop],
            splicer: Splicer::new(framing.hop),
            low_cut: LowCut::new(framing.rate()),
            limiter: Limiter::new(framing.rate_hz, framing.hop),
        }
    }

    /// Takes a hop, and returns the pitch of the frame that it completes.
    fn analyze(&mut self, input: &[f32]) -> Option<Voiced> {
        let filtered = &mut self.segment[..input.len()];
        filtered.copy_from_slice(input);
        self.offset_filter.process(filtered);
        self.history.push(filtered);
        self.tracker.push(filtered)
    }

    /// Lets `speaker` learn from a voiced frame, and decides the frame's new pitch.
    fn retune(
        &mut self,
        voiced: Voiced,
        speaker: &mut Speaker,
        settings: &PitchSettings,
    ) -> Retune {
        let (hz, hop_s) = (voiced.octaves.exp2(), self.framing.hop_s());
        let onset = self.interval.is_between_sounds();
        let evidence = speaker.observe_pitch(voiced, hop_s);
        if settings.formants == Formants::Standardize
            && let Some(profile) = self.profiler.measure(self.history.window(), hz)
        {
            speaker.observe_timbre(&profile, evidence);
        }
        let target = settings.target_hz.log2();
        let source = settings.source_hz.map_or(speaker.centre(), f32::log2);
        let octaves = self.interval.next(target - source, voiced.octaves, hop_s);
        if settings.source_hz.is_none() {
            speaker.steer(voiced.octaves + octaves - target, evidence);
        }
        Retune { hz, ratio: octaves.exp2(), onset_phase: onset.then(|| self.random.f32()) }
    }

    fn process(
        &mut self,
        input: &[f32],
        speaker: &mut Speaker,
        settings: &PitchSettings,
        output: &mut [f32],
    ) {
        // A key's tones have a pitch, which must reach neither the output nor the speaker's mean.
        let key = self.keys.push(input);
        let voiced = self.analyze(input).filter(|_| key.is_none());
        let retune = voiced.map(|voiced| self.retune(voiced, speaker, settings));
        let frame = Frame {
            samples: self.history.window(),
            centre: self.framing.centre(),
            colour: (settings.formants == Formants::Standardize).then(|| speaker.colour()),
        };
        if let Some(retune) = retune {
            self.voiced.render(frame, retune, &mut self.segment);
        } else {
            self.interval.end_sound();
            self.unvoiced.render(frame, key, &mut self.random, &mut self.segment);
        }
        self.splicer.join(&self.segment, retune.is_some(), output);
        match settings.formants {
            Formants::Standardize => self.low_cut.process(output, settings.target_hz),
            Formants::Preserve => self.low_cut.wipe(),
        }
        self.limiter.process(output);
    }

    fn wipe(&mut self) {
        self.offset_filter.wipe();
        self.history.wipe();
        self.tracker.wipe();
        self.keys.wipe();
        self.profiler.wipe();
        self.interval.end_sound();
        self.random.seed(SEED);
        self.voiced.wipe();
        self.unvoiced.wipe();
        self.segment.fill(0.0);
        self.splicer.wipe();
        self.low_cut.wipe();
        self.limiter.wipe();
    }
}

impl Engine for PitchEngine {
    fn configure(&mut self, stream_rate_hz: u32) -> Result<Timing, EngineError> {
        let framing = Framing::for_shifting(stream_rate_hz)?;
        let signal = self.signal.insert(SignalPath::new(framing, self.shifter));
        Ok(Timing {
            rate_hz: stream_rate_hz,
            hop: framing.hop,
            delay: framing.lookahead + signal.limiter.delay(),
        })
    }

    fn catch_up(&mut self) {
        self.settings.catch_up();
    }

    fn process_hop(&mut self, input: &[f32], output: &mut [f32]) -> Result<(), EngineError> {
        self.catch_up();
        let Some(signal) = &mut self.signal else {
            return Err(EngineError::Failed("the engine was not configured".into()));
        };
        signal.process(input, &mut self.speaker, self.settings.seen(), output);
        Ok(())
    }

    fn reset_signal(&mut self) {
        if let Some(signal) = &mut self.signal {
            signal.wipe();
        }
    }
}
