//! What every anonymizer implements.

use std::num::NonZeroUsize;

/// How an engine consumes time. Lengths are in samples at `rate_hz`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Timing {
    /// The rate the engine runs at, which need not be the stream's.
    pub rate_hz: u32,
    /// Samples taken and given by each [`Engine::process_hop`].
    pub hop: usize,
    /// Output sample `n + delay` renders input sample `n`. Block fill is not included.
    pub delay: usize,
}

/// Why an engine gave no output. The text never holds samples, pitch, embeddings or keys.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EngineError {
    /// The engine cannot serve a stream at this rate.
    #[error("a sample rate of {0} Hz is not supported")]
    UnsupportedRate(u32),
    /// The engine failed for the reason given.
    #[error("{0}")]
    Failed(String),
}

/// A mono anonymizer: a hop in, a hop out.
///
/// An engine holds two kinds of state. *Signal history* is recent audio and whatever was derived
/// from it frame by frame. *Speaker knowledge*, such as the mean pitch and the pseudo-voice, lasts
/// until the engine is dropped.
pub trait Engine: Send {
    /// Prepares for a stream at `stream_rate_hz`, with no signal history and the same speaker
    /// knowledge. Called before the first hop and whenever the rate changes; it may allocate.
    fn configure(&mut self, stream_rate_hz: u32) -> Result<Timing, EngineError>;

    /// How many hops it would take at once. They wait for each other, which adds to the hold.
    fn batch(&self) -> NonZeroUsize {
        NonZeroUsize::MIN
    }

    /// Takes up changed controls now, so that the next hop need not lock or allocate to do so.
    fn catch_up(&mut self) {}

    /// Writes all of `output` from `input`, which is finite and bounded. Both are one hop long, or
    /// up to a [`batch`](Self::batch) of hops. Its memory must not grow, and it must not wait.
    fn process_hop(&mut self, input: &[f32], output: &mut [f32]) -> Result<(), EngineError>;

    /// Wipes signal history and keeps speaker knowledge.
    fn reset_signal(&mut self);
}
