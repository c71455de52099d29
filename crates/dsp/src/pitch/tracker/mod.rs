//! A streaming pitch tracker: normalized cross-correlation, then a search for a smooth path.

mod candidates;
mod path;

use multiversion::multiversion;

use self::candidates::Correlator;
use self::path::Path;
use super::framing::{ANALYSIS_LOOKAHEAD_S, Framing};
use crate::EngineError;
use crate::band::{self, Band};

/// Wide enough for several harmonics of telephone speech, which has none below 300 Hz.
const HIGH_EDGE_HZ: f32 = 1400.0;
/// The correlation above which a sound counts as voiced.
const VOICING_THRESHOLD: f32 = 0.45;
/// Sounds this far below the recent peak must be ever more periodic to count as voiced.
const QUIET_RATIO: f32 = 0.03;
const PEAK_MEMORY_S: f32 = 3.0;

/// A voiced frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Voiced {
    /// The base-2 logarithm of the pitch in Hz.
    pub octaves: f32,
    /// How alike neighbouring periods are, up to 1.
    pub correlation: f32,
    /// The root mean square in the pitch band.
    pub level: f32,
}

impl Voiced {
    /// How far the pitch can be trusted, from nearly 0 to 1.
    pub fn sureness(&self) -> f32 {
        ((self.correlation - 0.5) / 0.3).clamp(0.02, 1.0)
    }
}

pub struct Tracker {
    band: Band,
    correlator: Correlator,
    path: Path,
    peak_level: f32,
    peak_decay: f32,
}

impl Tracker {
    pub fn new(framing: Framing) -> Self {
        let decimation = band::decimation(framing.rate_hz);
        let correlator = Correlator::new(framing.rate() / decimation as f32);
        // The look-ahead that the correlation does not need goes to the path search.
        let needed = (correlator.frame_len() + Band::TAPS) / 2;
        let spare = (framing.lookahead / decimation).saturating_sub(needed);
        let hop = framing.hop / decimation;
        Self {
            band: Band::new(
                framing.rate_hz,
                HIGH_EDGE_HZ,
                framing.hop,
                correlator.frame_len() + spare % hop,
            ),
            correlator,
            path: Path::new(spare / hop),
            peak_level: 0.0,
            peak_decay: (-framing.hop_s() / PEAK_MEMORY_S).exp(),
        }
    }

    /// Takes a hop, and returns the pitch one look-ahead before its end.
    pub fn push(&mut self, hop: &[f32]) -> Option<Voiced> {
        let candidates = correlate(&mut self.band, &mut self.correlator, hop);
        self.peak_level = (self.peak_level * self.peak_decay).max(candidates.level).max(1e-6);
        let quietness = (1.0 - candidates.level / (QUIET_RATIO * self.peak_level)).max(0.0);
        let unvoiced_score = VOICING_THRESHOLD + (1.0 - VOICING_THRESHOLD) * quietness;
        let (frame, choice) = self.path.push(candidates, unvoiced_score);
        choice.map(|index| Voiced {
            octaves: frame.best[index].octaves,
            correlation: frame.best[index].correlation,
            level: frame.level,
        })
    }

    pub fn wipe(&mut self) {
        self.band.wipe();
        self.correlator.wipe();
        self.path.wipe();
        self.peak_level = 0.0;
    }
}

/// The tracker for analysis alone, whose answers several listeners can share.
pub struct PitchTracker {
    hop: usize,
    tracker: Tracker,
}

impl PitchTracker {
    /// By how many seconds the answer trails the input.
    pub const DELAY_S: f32 = ANALYSIS_LOOKAHEAD_S;

    /// A tracker that has heard nothing.
    pub fn new(rate_hz: u32) -> Result<Self, EngineError> {
        let framing = Framing::new(rate_hz)?;
        Ok(Self { hop: framing.hop, tracker: Tracker::new(framing) })
    }

    /// Takes a multiple of 5 ms, and answers unless the sound is unvoiced.
    pub fn push(&mut self, samples: &[f32]) -> Option<Voiced> {
        samples.chunks_exact(self.hop).fold(None, |_, hop| self.tracker.push(hop))
    }

    /// Forgets the signal.
    pub fn wipe(&mut self) {
        self.tracker.wipe();
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn correlate(band: &mut Band, correlator: &mut Correlator, hop: &[f32]) -> candidates::Candidates {
    let frame_len = correlator.frame_len();
    correlator.search(&band.push(hop)[..frame_len])
}
