//! The engines of one stream. Once one fails or panics, all that comes out is silence.

use std::ops::{Range, RangeInclusive};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use speech_privacy_dsp::{EngineError, Stream};

use crate::sample::{Sample, write_channels};
use crate::{ChannelMode, Downmix, Error, OnError, Session, Settings};

/// The sample rates that an [`Anonymizer`] takes.
pub const RATES_HZ: RangeInclusive<u32> = 8000..=192_000;
/// The numbers of channels that an [`Anonymizer`] takes.
pub const CHANNELS: RangeInclusive<usize> = 1..=8;

/// Frames converted at a time, so that a long buffer needs no copy of the original voice.
const BLOCK: usize = 512;
/// Spare room for output that is kept after a long buffer has passed.
const KEPT_FRAMES: usize = 1 << 15;

/// The channels of one speaker.
struct Voice {
    stream: Stream,
    channels: Range<usize>,
    downmix: Downmix,
    rendered: Vec<f32>,
}

/// Anonymizes one stream of interleaved frames.
///
/// Output frame `n` renders input frame `n`, and is ready at most [`delay`](Self::delay) frames
/// later. The sizes of the buffers make no difference to the sound.
pub struct Anonymizer {
    session: Arc<Session>,
    channels: usize,
    /// Empty after a failure.
    voices: Vec<Voice>,
    block: Box<[f32; BLOCK]>,
    /// Frames taken and not yet given.
    owed: usize,
    /// With what `on_error` was at the time.
    failure: Option<(String, OnError)>,
}

impl Anonymizer {
    /// Loads what the settings name, and prepares for a stream of this format.
    pub fn new(settings: &Settings, rate_hz: u32, channels: usize) -> Result<Self, Error> {
        Self::with_session(Session::new(settings)?.into(), rate_hz, channels)
    }

    /// For a host that loads before it knows the format, or has many streams in one voice.
    pub fn with_session(
        session: Arc<Session>,
        rate_hz: u32,
        channels: usize,
    ) -> Result<Self, Error> {
        let block = Box::new([0.0; BLOCK]);
        let mut new = Self { session, channels, voices: Vec::new(), block, owed: 0, failure: None };
        new.set_format(rate_hz, channels).map(|()| new)
    }

    /// Where live settings change, from any thread.
    pub fn session(&self) -> &Arc<Session> {
        &self.session
    }

    /// As [`Session::set`], but it does all the work now, and leaves none to `process`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        self.session.set(name, value)?;
        self.guarded(|this| {
            this.voices.iter_mut().for_each(|voice| voice.stream.catch_up());
            Ok(())
        });
        Ok(())
    }

    /// How many samples a frame has.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// Takes all of `input`, writes the frames that are ready, and says how many those were.
    ///
    /// Frames that do not fit in `output` wait for the next call, whose `input` may be empty. As
    /// long as `output` is no shorter than `input`, they take no new memory.
    ///
    /// # Errors
    ///
    /// If an engine fails, or `input` ends in the middle of a frame, all of `output` is zeros, and
    /// so it is for every later call. With [`OnError::Silence`], that is not an error.
    pub fn process<S: Sample>(&mut self, input: &[S], output: &mut [S]) -> Result<usize, Error> {
        if !input.len().is_multiple_of(self.channels) {
            self.fail("the input ends in the middle of a frame");
        }
        let mut written = self.write(output);
        for piece in input.chunks(BLOCK * self.channels) {
            let frames = piece.len() / self.channels;
            self.owed += frames;
            self.guarded(|Self { voices, block, .. }| {
                voices.iter_mut().try_for_each(|voice| {
                    voice.downmix.read(piece, &mut block[..frames]);
                    voice.stream.push(&block[..frames], &mut voice.rendered)
                })
            });
            written += self.write(&mut output[written * self.channels..]);
        }
        if self.failure.is_some() {
            // What the engines rendered just before is not trusted either.
            output.fill(S::default());
        }
        self.status().map(|()| written)
    }

    /// Ends a stretch of sound: makes all held frames ready, and writes them as
    /// [`process`](Self::process) does. Room for [`delay`](Self::delay) frames is enough.
    ///
    /// What comes next is a new stretch by the same speaker.
    pub fn drain<S: Sample>(&mut self, output: &mut [S]) -> Result<usize, Error> {
        self.end_stretch(|voice| voice.stream.drain(&mut voice.rendered));
        self.process(&[], output)
    }

    /// Wipes all held sound, as for a seek. What is known of the speaker stays, and so does a
    /// failure.
    pub fn reset(&mut self) {
        self.owed = 0;
        self.end_stretch(|voice| {
            voice.rendered.clear();
            voice.stream.reset();
            Ok(())
        });
    }

    /// The most frames by which output trails input. It is 0 after a failure.
    pub fn delay(&self) -> usize {
        self.voices.iter().map(|voice| voice.stream.hold()).max().unwrap_or(0)
    }

    /// How many frames wait for room in an output buffer.
    pub fn ready(&self) -> usize {
        self.voices.iter().map(|voice| voice.rendered.len()).min().unwrap_or(self.owed)
    }

    /// Goes on in another format, with the same speakers. Held frames are lost, so drain first.
    pub fn set_format(&mut self, rate_hz: u32, channels: usize) -> Result<(), Error> {
        if !RATES_HZ.contains(&rate_hz) || !CHANNELS.contains(&channels) {
            return Err(Error::Format(format!(
                "cannot take {channels} channels at {rate_hz} Hz; the limits are 1 to 8 channels, \
                 and 8000 to 192000 Hz"
            )));
        }
        self.reset();
        self.channels = channels;
        let width = match self.session.settings().channel_mode {
            ChannelMode::Mix => channels,
            ChannelMode::Separate => 1,
        };
        self.guarded(|this| {
            let mut earlier = std::mem::take(&mut this.voices).into_iter();
            for index in 0..channels / width {
                let stream = match earlier.next() {
                    Some(Voice { mut stream, .. }) => stream.set_rate(rate_hz).map(|()| stream),
                    None => Stream::new((this.session.make_engine)(index)?, rate_hz),
                }?;
                let own = index * width..(index + 1) * width;
                let downmix = Downmix::new(rate_hz, channels, own.clone());
                let rendered = Vec::with_capacity(stream.hold() + BLOCK);
                this.voices.push(Voice { stream, channels: own, downmix, rendered });
            }
            Ok(())
        });
        self.status()
    }

    /// Ends all engines for good, as a failure of theirs does. It is for faults that the host finds.
    pub fn fail(&mut self, cause: &str) {
        self.failure.get_or_insert_with(|| (cause.into(), self.session.settings().on_error));
        self.block.fill(0.0);
        for mut voice in self.voices.drain(..) {
            // A broken engine may panic again while it is wiped; it is dropped all the same.
            let _ = catch_unwind(AssertUnwindSafe(move || voice.stream.reset()));
        }
    }

    /// The cause of the failure, if there has been one.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_ref().map(|(cause, _)| cause.as_str())
    }

    /// Whether there has been a failure that `on_error` makes an error.
    pub fn is_in_error(&self) -> bool {
        matches!(self.failure, Some((_, OnError::Fail)))
    }

    fn status(&self) -> Result<(), Error> {
        match &self.failure {
            Some((cause, OnError::Fail)) => Err(Error::Failed(cause.clone())),
            _ => Ok(()),
        }
    }

    fn write(&mut self, output: &mut [impl Sample]) -> usize {
        let frames = self.ready().min(output.len() / self.channels);
        if frames > 0 {
            self.owed -= frames;
            for Voice { stream, channels, rendered, .. } in &mut self.voices {
                write_channels(&rendered[..frames], channels.clone(), self.channels, output);
                rendered.drain(..frames);
                rendered.shrink_to(stream.hold() + KEPT_FRAMES);
            }
        }
        frames
    }

    fn end_stretch(&mut self, work: impl FnMut(&mut Voice) -> Result<(), EngineError>) {
        self.block.fill(0.0);
        self.voices.iter_mut().for_each(|voice| voice.downmix.wipe());
        self.guarded(|this| this.voices.iter_mut().try_for_each(work));
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<(), EngineError>) {
        if self.failure.is_some() {
            return;
        }
        match catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(Ok(())) => {}
            Ok(Err(cause)) => self.fail(&cause.to_string()),
            // A panic's text may quote samples, so it is not passed on.
            Err(_) => self.fail("the engine panicked"),
        }
    }
}

/// Leaves no speech in freed memory.
impl Drop for Anonymizer {
    fn drop(&mut self) {
        self.reset();
    }
}
