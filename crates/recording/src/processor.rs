//! All that is decided once for a run, and the way of one recording through it.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use speech_privacy_anonymizer::{ChannelMode, Downmix, Method, OnError, Session, Settings};
use speech_privacy_dsp::pitch::MeanPitchMeter;
use speech_privacy_media::{Decoder, Draft, Sink};
use speech_privacy_redact::Fill;

use crate::channels::Channels;
use crate::editor::{Editor, Gains};
use crate::job::{Analyzer, Job};
use crate::levels;
use crate::options::{MeanPitch, Options, properties};
use crate::span::{Action, Pseudonym, Span};
use crate::voice_assignment::VoiceAssignment;

pub struct Processor {
    options: Options,
    /// It keeps the model loaded.
    session: Session,
    pub analyzers: Vec<Box<dyn Analyzer>>,
}

impl Processor {
    /// Names a bad model, voice or key before any recording is read.
    pub fn new(mut options: Options) -> Result<Self> {
        options.settings.on_error = OnError::Fail;
        let (session, settings) = (Session::new(&options.settings)?, &options.settings);
        ensure!(
            session.key().is_some() || options.voice_per.is_none(),
            "--voice-per needs --key-file"
        );
        if options.mean_pitch == Some(MeanPitch::Whole) {
            ensure!(
                settings.source_pitch.is_none(),
                "--mean-pitch whole measures source-pitch, so leave out one of the two"
            );
            ensure!(
                settings.channel_mode == ChannelMode::Mix,
                "--mean-pitch whole measures one speaker, so it needs channel-mode=mix"
            );
        }
        Ok(Self { options, session, analyzers: Vec::new() })
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// `None` leaves it to each recording's sound.
    fn channel_mode(&self) -> Option<ChannelMode> {
        let Options { settings, mean_pitch, .. } = &self.options;
        let is_fixed = self.options.has_chosen("channel-mode")
            || settings.channel_mode == ChannelMode::Separate
            || *mean_pitch == Some(MeanPitch::Whole);
        is_fixed.then_some(settings.channel_mode)
    }

    /// Everything that shapes the output but the analyzers. It holds nothing of a key.
    pub(crate) fn settings(&self) -> Value {
        let Options { settings, format, mean_pitch, voice_per, .. } = &self.options;
        let mut all = json!({
            "method": settings.find("method").ok().and_then(|method| method.get(settings).to_text()),
            "properties": properties(settings),
            "detects_talkers": self.channel_mode().is_none(),
            "keyed": self.session.key().is_some(),
            "voice_per": voice_per,
            "mean_pitch": mean_pitch,
            "format": format.map(|format| format.to_string()),
        });
        if self.options.keeps_voices {
            (all["method"], all["properties"]) = (json!("none"), json!({}));
        }
        if self.options.fill == Fill::Tone {
            all["redact_with"] = json!("tone");
        }
        all
    }

    /// All analyzers' spans.
    pub(crate) fn analyze(&self, job: &Job) -> Result<Vec<Span>> {
        self.analyze_with(job, |_| true)
    }

    pub(crate) fn analyze_with(
        &self,
        job: &Job,
        is_asked: impl Fn(&dyn Analyzer) -> bool,
    ) -> Result<Vec<Span>> {
        let asked = self.analyzers.iter().filter(|analyzer| is_asked(analyzer.as_ref()));
        let spans = asked.map(|analyzer| analyzer.spans(job));
        let spans = spans.collect::<Result<Vec<_>>>()?.concat();
        for span in &spans {
            // The editor would pass over it, and so hide less than was meant.
            ensure!(
                0.0 <= span.start && span.start <= span.end,
                "{} has no valid times",
                span.origin()
            );
            ensure!(
                span.action != Action::Keep || span.line.is_some(),
                "only the user's own list may keep a voice"
            );
        }
        Ok(spans)
    }

    /// Writes the whole result to `draft`, and says whether it has a picture.
    pub(crate) fn edit(&self, job: &Job, spans: &[Span], draft: &Draft) -> Result<bool> {
        let mut seconds = 0.0;
        let has_picture = job.media.write(draft, |track, sink| {
            seconds = self.edit_track(job, spans, track, sink)?.max(seconds);
            Ok(())
        })?;
        // Such a span is in other units, or of another recording, so what it should hide is elsewhere.
        for span @ Span { start, .. } in spans {
            let name = job.media.input.name();
            ensure!(
                *start <= seconds,
                "{} starts at {start} s, and {name} lasts {seconds:.2} s",
                span.origin()
            );
        }
        Ok(has_picture)
    }

    /// Gives the track's length in seconds.
    fn edit_track(&self, job: &Job, spans: &[Span], mut track: Decoder, sink: Sink) -> Result<f64> {
        let Options { settings, mean_pitch, voice_per, kept_channels: kept, .. } = &self.options;
        let failure = || format!("cannot anonymize {}", job.media.input.name());
        let mut settings = settings.clone();
        if *mean_pitch == Some(MeanPitch::Whole) {
            settings.source_pitch =
                mean_pitch_of(track.again()?, &job.progress("Measuring pitch"))?;
        }
        let voices =
            VoiceAssignment::new(&self.session, *voice_per, job, spans).with_context(failure)?;
        let settings_for =
            |pseudonym: &Pseudonym| -> Settings { voices.assign(pseudonym, settings.clone()) };
        let mut channels = Channels::of(
            &track,
            self.channel_mode(),
            kept,
            spans,
            &job.progress("Comparing channels"),
        )
        .with_context(failure)?;
        if self.options.keeps_voices {
            channels.voices.clear();
        }
        let audio = track.audio().clone();
        let editor = |gains| Editor::new(&audio, &channels, spans, &settings_for, gains);
        let keeps = !kept.is_empty() || spans.iter().any(|span| span.action == Action::Keep);
        // The pitch method leaves levels as they were.
        let gains = if keeps && settings.method != Method::Pitch {
            levels::matched(&track, editor, &job.progress("Measuring levels"))
                .with_context(failure)?
        } else {
            Gains::UNITY
        };
        let (mut editor, progress) = (editor(gains), job.progress("Anonymizing"));
        editor.fill = self.options.fill;
        while let Some(frames) = track.next_frames(&progress)? {
            sink(&editor.push(&frames).with_context(failure)?)?;
        }
        sink(&editor.drain().with_context(failure)?)?;
        Ok(editor.seconds_taken())
    }
}

/// A recording with nothing voiced has no mean, and needs none.
fn mean_pitch_of(mut track: Decoder, progress: &dyn Fn(f64)) -> Result<Option<f32>> {
    let (rate_hz, channels) = (track.audio().rate_hz(), track.audio().channels());
    let (mut meter, mut downmix) =
        (MeanPitchMeter::new(rate_hz)?, Downmix::new(rate_hz, channels, 0..channels));
    while let Some(frames) = track.next_frames(progress)? {
        let mut mono = vec![0.0; frames.len() / channels];
        downmix.read(&frames, &mut mono);
        meter.push(&mono);
    }
    Ok(meter.mean_hz())
}
