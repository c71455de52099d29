//! Which videos can be written, and the pipeline that writes one.

use std::fs::File;
use std::io::Seek;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use gst::prelude::*;

use super::soundtrack::Soundtrack;
use super::strip::strip;
use super::survey::{Frames, Tracks, demux, survey};
use super::timing::Timing;
use super::transcode::transcode;
use crate::containers::{Container, Part, ensure_lasts, matroska, mp4, parts_of};
use crate::format::Format;
use crate::pipeline::{Pipeline, file_sink, make_element, pad_of};

const MOST_TRACKS: usize = 32;
/// With the most tracks, one Matroska file in eight must be written again.
const MOST_ATTEMPTS: usize = 10;

pub struct Movie<'a> {
    input: &'a File,
    format: Format,
    part: Part,
    pictures: Vec<Frames>,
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

/// Lets `count` frames leave `pad`. The rest lie after a cut, and nothing is built from them.
fn end_after(pad: &gst::Pad, count: u64) {
    let seen = AtomicU64::new(0);
    pad.add_probe(gst::PadProbeType::BUFFER, move |_, _| {
        let is_needed = seen.fetch_add(1, Ordering::Relaxed) < count;
        if is_needed { gst::PadProbeReturn::Ok } else { gst::PadProbeReturn::Drop }
    });
}

impl<'a> Movie<'a> {
    /// Finds the tracks, if they can go into a file of this `format`.
    pub fn open(input: &'a File, format: Format) -> Result<Self> {
        let parts = parts_of(input)?;
        let part = parts[0].clone();
        ensure!(
            matches!(part.container, Container::Mp4 | Container::Matroska),
            "it is not MP4, Matroska or WebM, so only its sound can be written, as to wav"
        );
        let is_mp4 = part.container == Container::Mp4;
        ensure!(
            is_mp4 == matches!(format, Format::Mp4 | Format::Mov),
            "its picture can only be copied to {}",
            if is_mp4 { "mp4 or mov" } else { "mkv or webm" }
        );
        let Tracks { pictures, sounds } = survey(&part)?;
        let tracks = pictures.len() + sounds;
        ensure!(
            (1..=MOST_TRACKS).contains(&tracks),
            "it has {tracks} tracks, and may have 1 to {MOST_TRACKS}"
        );
        ensure!(
            parts.iter().all(|part| part.audio_tracks() <= sounds),
            "not all of its audio tracks can be read"
        );
        for frames in &pictures {
            ensure!(
                parts.len() == 1,
                "it is {} videos joined end to end, so only its sound can be written, as to wav",
                parts.len()
            );
            ensure!(
                !frames.is_in_pieces,
                "the picture is edited from several pieces; export it anew first"
            );
            let media = frames.caps.as_ref().and_then(|caps| caps.structure(0));
            ensure!(
                sounds > 0 || !media.is_some_and(|media| media.has_name("video/x-dv")),
                "it has no audio track, and the sound inside a DV picture cannot be read"
            );
        }
        Ok(Self { input, format, part, pictures, audio_tracks: sounds })
    }

    pub fn has_picture(&self) -> bool {
        !self.pictures.is_empty()
    }

    pub fn write(&self, soundtracks: &[Soundtrack], mut file: &File) -> Result<()> {
        let timings = self.mux(soundtracks, file)?;
        if self.part.container == Container::Mp4 {
            let edits = timings.iter().map(|timing| Timing::edit(timing, self.part.origin));
            let edits = edits.chain(soundtracks.iter().map(|track| Ok(track.edit())));
            mp4::tidy(file, &edits.collect::<Result<Vec<_>>>()?, Some(self.input))?;
        } else {
            for _ in (1..MOST_ATTEMPTS).take_while(move |_| matroska::has_short_uid(file)) {
                file.set_len(0)?;
                file.rewind()?;
                self.mux(soundtracks, file)?;
            }
            matroska::tidy(file, self.input)?;
        }
        ensure_lasts(file, &soundtracks.iter().map(Soundtrack::length).collect::<Vec<_>>())
    }

    /// Gives each picture's timing.
    fn mux(&self, soundtracks: &[Soundtrack], file: &File) -> Result<Vec<Arc<Mutex<Timing>>>> {
        let (pipeline, names) = (Pipeline::default(), self.format.element_names());
        let (encoder, muxer) = (names[0], make_element(names[1])?);
        pipeline.add_chain(&[muxer.clone(), file_sink(file)?])?;
        // A muxer starts once each of its pads has data, so all are asked for first.
        let inlet = |kind: &str| -> Result<gst::Pad> {
            let (queue, pad) = (make_element("queue")?, muxer.request_pad_simple(kind));
            pipeline.add(&queue)?;
            let outlet = pad_of(&queue, "src");
            withhold_tags(&outlet);
            outlet.link(&pad.context("the muxer takes no more tracks")?)?;
            Ok(pad_of(&queue, "sink"))
        };
        let timings = self
            .pictures
            .iter()
            .map(|frames| self.add_picture(frames, &pipeline, inlet("video_%u")?));
        let timings = timings.collect::<Result<Vec<_>>>()?;
        for soundtrack in soundtracks {
            let chain = soundtrack.source(encoder)?;
            pipeline.add_chain(&chain)?;
            pad_of(&chain[chain.len() - 1], "src").link(&inlet("audio_%u")?)?;
        }
        pipeline.run_to_end()?;
        Ok(timings)
    }

    /// Each picture has a demuxer of its own, so that none waits for another's encoder.
    fn add_picture(
        &self,
        frames: &Frames,
        pipeline: &Pipeline,
        inlet: gst::Pad,
    ) -> Result<Arc<Mutex<Timing>>> {
        let (timing, is_mp4) = (Arc::default(), self.part.container == Container::Mp4);
        let is_copied = frames.may_be_copied()
            && frames.caps.as_ref().is_some_and(|caps| inlet.query_caps(None).can_intersect(caps));
        let watched = Arc::clone(&timing);
        let deliver = move |pad: &gst::Pad| {
            strip(pad);
            if is_mp4 {
                Timing::watch(pad, Arc::clone(&watched));
            }
            pad.link(&inlet)
        };
        let mut decoder = None;
        if !is_copied {
            let [coded, recoded] = transcode(frames, self.format, pipeline)?;
            deliver(&recoded)?;
            decoder = Some(coded);
        }
        let (name, needed) = (frames.pad.clone(), frames.needed);
        demux(&self.part, pipeline, move |pad| {
            match &decoder {
                _ if pad.name() != name => return Ok(()),
                Some(decoder) => {
                    // Neither is linked to a sink yet, so the pipeline may start the demuxer first.
                    decoder.parent_element().map_or(Ok(()), |bin| bin.sync_state_with_parent())?;
                    pad.link(decoder)?
                }
                None => {
                    end_after(pad, needed);
                    deliver(pad)?
                }
            };
            Ok(())
        })?;
        Ok(timing)
    }
}
