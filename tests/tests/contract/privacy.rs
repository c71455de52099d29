//! Nothing that identifies the speaker passes beside the sound.

use std::collections::BTreeSet;

use gst::prelude::*;
use gst::{BufferFlags, ClockTime, EventType};
use gst_base::prelude::*;
use speech_privacy_tests::{Rig, assert_same, buffer_of, subjects, time_of};

use crate::{RATE_HZ, for_each_subject, phrase};

const NAME: &str = "Ada Example";

fn tags() -> gst::TagList {
    let mut tags = gst::TagList::new();
    tags.make_mut().add::<gst::tags::Artist>(&NAME, gst::TagMergeMode::Append);
    tags
}

fn named_stream() -> gst::Stream {
    let stream =
        gst::Stream::new(Some(NAME), None, gst::StreamType::AUDIO, gst::StreamFlags::empty());
    stream.set_tags(Some(&tags()));
    stream
}

/// The share of samples, silent ones aside, that came out as they went in.
fn unchanged_share(input: &[f32], output: &[f32]) -> f32 {
    assert_eq!(input.len(), output.len());
    let same = input.iter().zip(output).filter(|&(a, b)| *a != 0.0 && (a - b).abs() < 1e-6);
    same.count() as f32 / input.len() as f32
}

#[test]
fn the_suites_cover_every_audio_element_of_the_plugin() {
    let mut tested: BTreeSet<_> = subjects().iter().map(|one| one.name().to_owned()).collect();
    // It keeps the voice, which these suites take for a leak, so it has a suite of its own.
    tested.insert("speechredact".into());
    let features = gst::Registry::get().features_by_plugin("speechprivacy");
    let audio_elements = features
        .iter()
        .filter_map(|feature| feature.downcast_ref::<gst::ElementFactory>())
        .filter(|factory| factory.klass().contains("Audio"))
        .map(|factory| factory.name().to_string());
    assert_eq!(audio_elements.collect::<BTreeSet<_>>(), tested);
}

#[test]
fn forced_passthrough_lets_no_input_out() {
    for subject in subjects() {
        let mut rig = Rig::new(&subject, RATE_HZ);
        let transform = rig.element.clone().downcast::<gst_base::BaseTransform>().unwrap();
        transform.set_passthrough(true);
        transform.set_in_place(true);
        rig.push(phrase());
        let output = rig.finish().samples();
        assert_same(&output, &subject.run(RATE_HZ, phrase()));
        assert!(unchanged_share(phrase(), &output) < 0.01, "{subject}");
    }
}

#[test]
fn upstream_is_never_offered_downstreams_memory() {
    for_each_subject(|subject| {
        let mut rig = Rig::new(subject, RATE_HZ);
        rig.element.downcast_ref::<gst_base::BaseTransform>().unwrap().set_passthrough(true);
        rig.push(phrase());
        let sink = rig.element.static_pad("sink").unwrap();
        let mut query = gst::query::Allocation::new(sink.current_caps().as_ref(), true);
        sink.query(&mut query);
        assert_eq!(query.allocation_params().count() + query.allocation_pools().count(), 0);
    });
}

#[test]
fn reverse_playback_is_anonymized_and_keeps_its_order() {
    for subject in subjects() {
        let mut rig = Rig::new(&subject, RATE_HZ);
        rig.segment(-1.0);
        let pieces: Vec<_> = phrase().chunks(1000).enumerate().rev().collect();
        let start = |index: usize| time_of(index * 1000, RATE_HZ);
        for &(index, piece) in &pieces {
            rig.push_at(start(index), BufferFlags::empty(), piece);
        }
        let output = rig.finish();
        let places: Vec<_> = pieces.iter().map(|&(index, _)| (start(index), 1000)).collect();
        assert_eq!(output.stretches(RATE_HZ), places);
        let input: Vec<f32> = pieces.iter().flat_map(|(_, piece)| piece.to_vec()).collect();
        assert!(unchanged_share(&input, &output.samples()) < 0.01, "{subject}");
    }
}

#[test]
fn output_buffers_are_fresh() {
    for_each_subject(|subject| {
        let mut rig = Rig::new(subject, RATE_HZ);
        let mut input = buffer_of(phrase(), ClockTime::ZERO, BufferFlags::MARKER);
        let clock = gst::Caps::new_empty_simple("timestamp/x-ntp");
        gst::ReferenceTimestampMeta::add(input.make_mut(), &clock, ClockTime::SECOND, None);
        gst_audio::AudioLevelMeta::add(input.make_mut(), 30, true);
        rig.harness.push(input.clone()).unwrap();
        let output = rig.finish();
        assert_eq!(output.samples().len(), phrase().len());
        for buffer in output.buffers() {
            assert_eq!(buffer.iter_meta::<gst::Meta>().count(), 0);
            assert!(!buffer.flags().contains(BufferFlags::MARKER));
            assert!(buffer.peek_memory(0).parent().is_none());
            assert_ne!(buffer.peek_memory(0).as_ptr(), input.peek_memory(0).as_ptr());
        }
    });
}

#[test]
fn only_listed_events_pass() {
    for_each_subject(|subject| {
        let mut rig = Rig::new(subject, RATE_HZ);
        let note = || gst::Structure::builder("note").field("speaker", NAME).build();
        let collection = gst::StreamCollection::builder(Some(NAME)).stream(named_stream()).build();
        for event in [
            gst::event::Tag::new(tags()),
            gst::event::Toc::new(&gst::Toc::new(gst::TocScope::Global), false),
            gst::event::StreamCollection::new(&collection),
            gst::event::SinkMessage::new("note", &gst::message::Application::new(note())),
            gst::event::Protection::new("system", &gst::Buffer::new()),
            gst::event::CustomDownstream::new(note()),
            gst::event::CustomDownstreamOob::new(note()),
            gst::event::CustomDownstreamSticky::new(note()),
            gst::event::CustomBoth::new(note()),
        ] {
            rig.event(event);
        }
        rig.push(phrase());
        let passed: Vec<_> = rig.finish().events().map(|event| event.type_()).collect();
        assert_eq!(
            passed,
            [EventType::StreamStart, EventType::Caps, EventType::Segment, EventType::Eos]
        );
    });
}

#[test]
fn stream_start_is_rebuilt() {
    for_each_subject(|subject| {
        let group = gst::GroupId::next();
        let announce = |rig: &mut Rig, id: &str| {
            rig.event(
                gst::event::StreamStart::builder(id).group_id(group).stream(named_stream()).build(),
            );
            let output = rig.take_output();
            let gst::EventView::StreamStart(start) = output.events().last().unwrap().view() else {
                panic!("no STREAM_START came out");
            };
            let stream = start.stream().unwrap();
            assert_eq!((start.group_id(), stream.tags()), (Some(group), None));
            assert_eq!(stream.stream_id().unwrap(), start.stream_id());
            assert!(!start.stream_id().contains(id));
            start.stream_id().to_owned()
        };
        let mut rig = Rig::without_caps(subject);
        let alias = announce(&mut rig, NAME);
        assert_eq!(announce(&mut rig, NAME), alias);
        assert_ne!(announce(&mut rig, "another"), alias);
        // An alias that followed from the original could be used to test guesses at it.
        assert_ne!(announce(&mut Rig::without_caps(subject), NAME), alias);
    });
}

#[test]
fn nothing_is_posted_about_the_speech() {
    for_each_subject(|subject| {
        let mut rig = Rig::new(subject, RATE_HZ);
        rig.take_messages();
        rig.push(phrase());
        rig.finish();
        let messages = rig.take_messages();
        assert!(messages.is_empty(), "{messages:?}");
    });
}
