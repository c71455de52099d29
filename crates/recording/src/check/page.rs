//! The findings on timelines, in one page that needs no network and holds no original sound.

use std::io::Cursor;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::{Environment, Value, context};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use speech_privacy_anonymizer::Sample;
use speech_privacy_media::Input;

use super::{Fault, FaultKind, Verdict, clock, tracks_of};
use crate::detection::feed::Feed;

const RATE_HZ: u32 = 16_000;
const CONTEXT_SECONDS: f64 = 1.0;
const LONGEST_CLIP: f64 = 8.0;
/// About 50 MB. Later findings are played from their files.
const MOST_CLIPS: usize = 150;
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn around(fault: &Fault) -> Option<Range<f64>> {
    let times = fault.times.as_ref()?;
    let start = (times.start - CONTEXT_SECONDS).max(0.0);
    Some(start..(times.end + CONTEXT_SECONDS).min(start + LONGEST_CLIP))
}

/// The first track's sound at each of `times`, as a `data:` URL.
fn clips(path: &Path, times: &[Range<f64>]) -> Result<Vec<String>> {
    let (input, mut clips, mut done) = (Input::open(path)?, vec![Vec::new(); times.len()], 0);
    for track in tracks_of(&input, path, None)?.into_iter().take(1) {
        let all = (0..track.audio().channels()).collect();
        Feed::new(track, &[all], RATE_HZ)?.run(&|_| {}, |_, sound| {
            let place = |time: f64| {
                ((time * f64::from(RATE_HZ)) as usize).saturating_sub(done).min(sound.len())
            };
            clips
                .iter_mut()
                .zip(times)
                .for_each(|(clip, own)| clip.extend(&sound[place(own.start)..place(own.end)]));
            done += sound.len();
            Ok(())
        })?;
    }
    let encode = |clip: Vec<f32>| {
        let spec = hound::WavSpec {
            channels: 1,
            sample_rate: RATE_HZ,
            bits_per_sample: 16,
            sample_format: hound::SampleFormat::Int,
        };
        let mut bytes = Cursor::new(Vec::new());
        let mut file = hound::WavWriter::new(&mut bytes, spec)?;
        clip.into_iter().try_for_each(|sample| file.write_sample(i16::from_f32(sample)))?;
        file.finalize()?;
        Ok(format!("data:audio/wav;base64,{}", BASE64_STANDARD.encode(bytes.into_inner())))
    };
    clips.into_iter().map(encode).collect()
}

fn section(verdict: &Verdict, folder: &Path, room: &mut usize) -> Result<Value> {
    let Verdict { path, seconds, faults } = verdict;
    // Where some of the original was found, more may be in any clip.
    let is_clean =
        !faults.iter().any(|one| matches!(one.kind, FaultKind::Original | FaultKind::Kept));
    let times: Vec<_> =
        faults.iter().filter_map(around).take(if is_clean { *room } else { 0 }).collect();
    *room -= times.len();
    let mut clips = if times.is_empty() { Vec::new() } else { clips(path, &times)? }.into_iter();
    let relative = pathdiff::diff_paths(std::path::absolute(path)?, folder).unwrap_or_default();
    let link = percent_encode(relative.as_os_str().as_bytes(), IN_PATH);
    let mut row = |fault: &Fault| {
        let sound = around(fault).map(|own| {
            clips.next().unwrap_or_else(|| format!("{link}#t={:.1},{:.1}", own.start, own.end))
        });
        let [left, right] = fault
            .times
            .as_ref()
            .map_or([0.0; 2], |own| [own.start, own.end].map(|time| 100.0 * time / seconds));
        context! { text => fault.to_string(), fails => fault.fails(), sound, left, width => right - left }
    };
    let faults: Vec<_> = faults.iter().map(&mut row).collect();
    Ok(
        context! { name => relative.to_string_lossy(), passes => verdict.passes(), length => clock(*seconds), is_clean, faults },
    )
}

/// The page that is to be saved at `place`.
pub fn page(verdicts: &[Verdict], scope: &str, place: &Path) -> Result<String> {
    let (folder, mut room) = (std::path::absolute(place)?.with_file_name(""), MOST_CLIPS);
    // A recording with no result is known only by its original's name.
    let shown = verdicts
        .iter()
        .filter(|one| one.faults.iter().all(|fault| fault.kind != FaultKind::Absent));
    let files = shown.map(|one| section(one, &folder, &mut room)).collect::<Result<Vec<_>>>()?;
    let values = context! { absent => verdicts.len() - files.len(), passes => verdicts.iter().all(Verdict::passes), scope, files };
    // The name's ending makes it escape every value.
    Ok(Environment::new().render_named_str("page.html", include_str!("page.html"), values)?)
}
