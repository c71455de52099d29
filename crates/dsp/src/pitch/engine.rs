//! The pitch standardizer, from a hop of input to a hop of output.

use std::sync::Arc;

use super::colour::Colour;
use super::interval::Interval;
use super::shift::{Frame, PhaseVocoder, Retune, Scrambler, VoicedRenderer};
use super::tracker::Tracker;
use super::{Framing, PitchControls, Shifter};
use crate::history::History;
use crate::limiter::Limiter;
use crate::spectrum::fade;
use crate::{Engine, EngineError, Timing};

/// Moves a speaker's mean pitch to a target, at the stream's own rate.
pub struct PitchEngine {
    controls: Arc<PitchControls>,
    shifter: Shifter,
    interval: Interval,
    signal: Option<SignalPath>,
}

/// All that depends on the rate or holds audio.
struct SignalPath {
    framing: Framing,
    history: History,
    tracker: Tracker,
    voiced: Box<dyn VoicedRenderer>,
    unvoiced: Scrambler,
    was_voiced: bool,
    segment: Vec<f32>,
    /// The second half of the last segment, faded out.
    tail: Vec<f32>,
    /// Voiced segments agree in phase, so their amplitudes add; for unvoiced ones, powers do.
    voiced_fade: Vec<f32>,
    unvoiced_fade: Vec<f32>,
    limiter: Limiter,
}

impl PitchEngine {
    /// An engine that knows nothing of its speaker yet.
    pub fn new(controls: Arc<PitchControls>) -> Self {
        Self {
            shifter: controls.get().shifter,
            controls,
            interval: Interval::default(),
            signal: None,
        }
    }
}

impl SignalPath {
    fn new(framing: Framing, shifter: Shifter) -> Self {
        let hop = framing.hop;
        let voiced_fade: Vec<f32> = (0..hop)
            .map(|n| fade((n as f32 + 0.5) / hop as f32))
            .collect();
        Self {
            framing,
            history: History::new(2 * framing.lookahead),
            tracker: Tracker::new(framing),
            voiced: match shifter {
                _ => Box::new(PhaseVocoder::new(framing)),
            },
            unvoiced: Scrambler::new(framing),
            was_voiced: false,
            segment: vec![0.0; 2 * hop],
            tail: vec![0.0; hop],
            unvoiced_fade: voiced_fade
                .iter()
                .map(|gain| if 0.0f32 > 0.0 { *gain } else { gain.sqrt() })
                .collect(),
            voiced_fade,
            limiter: Limiter::new(framing.rate_hz, hop),
        }
    }

    /// Renders the current frame and fades into it from the one before.
    fn render(&mut self, retune: Option<Retune>, colour: &Colour, output: &mut [f32]) {
        let frame = Frame {
            samples: self.history.window(),
            colour,
        };
        let fade_in = if let Some(retune) = retune {
            self.voiced.render(frame, retune, &mut self.segment);
            &self.voiced_fade
        } else {
            self.unvoiced.render(frame, &mut self.segment);
            &self.unvoiced_fade
        };
        self.was_voiced = retune.is_some();
        let (first, second) = self.segment.split_at(self.framing.hop);
        for (((slot, tail), sample), gain) in
            output.iter_mut().zip(&self.tail).zip(first).zip(fade_in)
        {
            *slot = tail + sample * gain;
        }
        for ((tail, sample), gain) in self.tail.iter_mut().zip(second).zip(fade_in.iter().rev()) {
            *tail = sample * gain;
        }
        self.limiter.process(output);
    }

    fn wipe(&mut self) {
        self.history.wipe();
        self.tracker.wipe();
        self.voiced.wipe();
        self.unvoiced.wipe();
        self.was_voiced = false;
        self.segment.fill(0.0);
        self.tail.fill(0.0);
        self.limiter.wipe();
    }
}

impl Engine for PitchEngine {
    fn configure(&mut self, stream_rate_hz: u32) -> Result<Timing, EngineError> {
        let framing = Framing::new(stream_rate_hz)?;
        let signal = self.signal.insert(SignalPath::new(framing, self.shifter));
        Ok(Timing {
            rate_hz: stream_rate_hz,
            hop: framing.hop,
            delay: framing.lookahead + signal.limiter.delay(),
        })
    }

    fn process_hop(&mut self, input: &[f32], output: &mut [f32]) -> Result<(), EngineError> {
        let Some(signal) = &mut self.signal else {
            return Err(EngineError::Failed("the engine was not configured".into()));
        };
        let settings = self.controls.get();
        signal.history.push(input);
        let voiced = signal.tracker.push(input);
        let octaves = self
            .interval
            .next(voiced, &settings, signal.framing.hop_s());
        let retune = voiced.map(|voiced| Retune {
            hz: voiced.octaves.exp2(),
            ratio: octaves.exp2(),
            onset: !signal.was_voiced,
        });
        signal.render(retune, &Colour::UNCHANGED, output);
        Ok(())
    }

    fn reset_signal(&mut self) {
        if let Some(signal) = &mut self.signal {
            signal.wipe();
        }
    }
}
