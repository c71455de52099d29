//! A video's picture, copied as it is into a new file beside new sound. Nothing else is copied.

mod picture;
mod soundtrack;

use std::os::unix::fs::FileExt;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};
use gst::prelude::*;

use self::picture::Picture;
pub use self::soundtrack::Soundtrack;
use crate::containers::{matroska, mp4};
use crate::pipeline::{Pipeline, file_sink, file_source, make_element};
use crate::read::{Input, ensure_whole};
use crate::write::{Draft, Format};

const MOST_TRACKS: usize = 32;

pub struct Movie<'a> {
    input: &'a Input,
    format: Format,
    is_mp4: bool,
    video_tracks: usize,
    pub audio_tracks: usize,
}

/// Leaves a muxer nothing to describe a track with. `Drop` would make GStreamer 1.22 complain.
fn withhold_tags(pad: &gst::Pad) {
    pad.add_probe(gst::PadProbeType::EVENT_DOWNSTREAM, |_, info| {
        match info.event().map(|e| e.type_()) {
            Some(gst::EventType::Tag | gst::EventType::Toc) => gst::PadProbeReturn::Handled,
            _ => gst::PadProbeReturn::Ok,
        }
    });
}

impl<'a> Movie<'a> {
    /// Finds the tracks, if they can go into a file of this `format`.
    pub fn open(input: &'a Input, format: Format) -> Result<Self> {
        ensure_whole(input.file())?;
        let mut start = [0; 8];
        let _ = input.file().read_exact_at(&mut start, 0);
        let is_mp4 = match start {
            [0x1a, 0x45, 0xdf, 0xa3, ..] => false,
            _ if [b"ftyp", b"moov", b"mdat", b"wide"].iter().any(|name| start.ends_with(*name)) => {
                true
            }
            _ => bail!(
                "it is not MP4, Matroska or WebM, so only its sound can be written, as to wav"
            ),
        };
        ensure!(
            is_mp4 == matches!(format, Format::Mp4 | Format::Mov),
            "its picture can only be copied to {}",
            if is_mp4 { "mp4 or mov" } else { "mkv or webm" }
        );
        let mut movie = Self { input, format, is_mp4, video_tracks: 0, audio_tracks: 0 };
        let names = movie.track_names()?;
        let count = |kind| names.iter().filter(|name| name.starts_with(kind)).count();
        (movie.video_tracks, movie.audio_tracks) = (count("video"), count("audio"));
        let tracks = movie.video_tracks + movie.audio_tracks;
        ensure!(
            (1..=MOST_TRACKS).contains(&tracks),
            "it has {tracks} tracks, and may have 1 to {MOST_TRACKS}"
        );
        Ok(movie)
    }

    pub fn has_picture(&self) -> bool {
        self.video_tracks > 0
    }

    fn demuxer(&self, pipeline: &Pipeline) -> Result<gst::Element> {
        let demuxer = make_element(if self.is_mp4 { "qtdemux" } else { "matroskademux" })?;
        pipeline.add_chain(&[file_source(self.input.file())?, demuxer.clone()])?;
        Ok(demuxer)
    }

    fn track_names(&self) -> Result<Vec<String>> {
        let (pipeline, (sender, names)) = (Pipeline::default(), channel());
        self.demuxer(&pipeline)?.connect_no_more_pads(move |demuxer| {
            let _ = sender.send(demuxer.src_pads().iter().map(|pad| pad.name().into()).collect());
        });
        // With no track linked, it ends in an error just after it has found them.
        let ending = pipeline.run_to_end();
        names.try_recv().or_else(|_| ending.and_then(|()| bail!("it has no tracks")))
    }

    pub fn write(&self, soundtracks: &[Soundtrack], draft: &Draft) -> Result<()> {
        let (pipeline, names) = (Pipeline::default(), self.format.element_names());
        let (encoder, muxer) = (names[0], make_element(names[1])?);
        pipeline.add_chain(&[muxer.clone(), file_sink(draft.file())?])?;
        // A muxer starts once each of its pads has data, so all are asked for first.
        let inlet = |kind: &str| -> Result<gst::Element> {
            let (queue, pad) = (make_element("queue")?, muxer.request_pad_simple(kind));
            pipeline.add(&queue)?;
            let outlet = queue.static_pad("src").expect("a queue has a source pad");
            withhold_tags(&outlet);
            outlet.link(&pad.context("the muxer takes no more tracks")?)?;
            Ok(queue)
        };
        let queues =
            (0..self.video_tracks).map(|_| inlet("video_%u")).collect::<Result<Vec<_>>>()?;
        let (sender, pictures) = channel();
        if self.has_picture() {
            self.copy_pictures(&self.demuxer(&pipeline)?, queues, sender);
        }
        for soundtrack in soundtracks {
            let chain = soundtrack.source(encoder)?;
            pipeline.add_chain(&chain)?;
            chain[chain.len() - 1].link(&inlet("audio_%u")?)?;
        }
        pipeline.run_to_end()?;
        drop(pipeline);
        if !self.is_mp4 {
            return matroska::tidy(draft.file(), self.input.file());
        }
        let edits = pictures.try_iter().map(|picture| Picture::edit(&picture));
        let edits =
            edits.chain(soundtracks.iter().map(Soundtrack::edit)).collect::<Result<Vec<_>>>()?;
        mp4::tidy(draft.file(), &edits, Some(self.input.file()))
    }

    fn copy_pictures(
        &self,
        demuxer: &gst::Element,
        queues: Vec<gst::Element>,
        pictures: Sender<Arc<Mutex<Picture>>>,
    ) {
        let (queues, is_mp4, format) = (Mutex::new(queues.into_iter()), self.is_mp4, self.format);
        demuxer.connect_pad_added(move |demuxer, pad| {
            let next = || queues.lock().ok()?.next()?.static_pad("sink");
            let Some(inlet) = pad.name().starts_with("video").then(next).flatten() else { return };
            if is_mp4 {
                let _ = pictures.send(Picture::watch(pad));
            }
            if pad.link(&inlet).is_err() {
                let codec =
                    pad.current_caps().and_then(|caps| Some(caps.structure(0)?.name().to_string()));
                gst::element_error!(
                    demuxer,
                    gst::StreamError::Mux,
                    ("{format} cannot hold its picture ({})", codec.unwrap_or_default())
                );
            }
        });
    }
}
