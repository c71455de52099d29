//! Whatever goes wrong, none of the input comes out.

use std::time::Duration;

use speech_privacy_anonymizer::{
    Anonymizer, ChannelMode, Error, FixedDelay, OnError, Session, Settings,
};
use speech_privacy_dsp::{Engine, EngineError, Timing};

const HOP: usize = 160;
const GOOD_HOPS: usize = 5;

type Fault = fn(&mut [f32]) -> Result<(), EngineError>;

const FAULTS: [(Fault, &str); 3] = [
    (|_| Err(EngineError::Failed("out of cheese".into())), "out of cheese"),
    (|hop| panic!("secret {}", hop[0]), "the engine panicked"),
    (
        |hop| {
            hop[7] = f32::NAN;
            Ok(())
        },
        "the engine gave samples that are not finite",
    ),
];

/// Copies its input, so that any leak shows. It fails once, and would then work again.
struct Copier {
    hops: usize,
    fault: Option<Fault>,
}

impl Engine for Copier {
    fn configure(&mut self, rate_hz: u32) -> Result<Timing, EngineError> {
        Ok(Timing { rate_hz, hop: HOP, delay: 0 })
    }

    fn process_hop(&mut self, input: &[f32], output: &mut [f32]) -> Result<(), EngineError> {
        output.copy_from_slice(input);
        self.hops += 1;
        self.fault.filter(|_| self.hops == GOOD_HOPS + 1).map_or(Ok(()), |fault| fault(output))
    }

    fn reset_signal(&mut self) {}
}

/// The last of its separate channels fails.
fn failing(fault: Fault, on_error: OnError, channels: usize) -> Anonymizer {
    let settings =
        Settings { on_error, channel_mode: ChannelMode::Separate, ..Settings::default() };
    let session = Session::with_engines(&settings, Duration::ZERO, move |channel| {
        Ok(Box::new(Copier { hops: 0, fault: (channel == channels - 1).then_some(fault) }))
    });
    Anonymizer::with_session(session.into(), 16_000, channels).unwrap()
}

/// The output starts as a copy of the input, as a careless host's might.
fn process(anonymizer: &mut Anonymizer, samples: usize) -> (Result<usize, Error>, Vec<f32>) {
    let (input, mut output) = (vec![0.5; samples], vec![0.5; samples]);
    (anonymizer.process(&input, &mut output), output)
}

#[test]
fn a_failure_zeroes_every_channel_and_nothing_clears_it() {
    for (fault, cause) in FAULTS {
        let (mut anonymizer, error) =
            (failing(fault, OnError::Fail, 2), Error::Failed(cause.into()));
        assert_eq!(process(&mut anonymizer, 2 * HOP), (Ok(HOP), vec![0.5; 2 * HOP]));
        // The first blocks of this call are written before the fault.
        assert_eq!(process(&mut anonymizer, 4000), (Err(error.clone()), vec![0.0; 4000]));
        anonymizer.reset();
        anonymizer.session().set("on-error", "silence").unwrap();
        assert_eq!(anonymizer.set_format(8000, 1), Err(error.clone()));
        assert_eq!(process(&mut anonymizer, 4000), (Err(error), vec![0.0; 4000]));
    }
}

#[test]
fn silence_keeps_the_length_of_the_stream() {
    for (fault, cause) in FAULTS {
        let mut anonymizer = failing(fault, OnError::Silence, 1);
        assert_eq!(process(&mut anonymizer, HOP + 9).0, Ok(HOP));
        assert_eq!(anonymizer.failure(), None);
        assert_eq!(process(&mut anonymizer, 4000), (Ok(4000), vec![0.0; 4000]));
        let mut rest = [0.5; 20];
        assert_eq!((anonymizer.drain(&mut rest), rest), (Ok(9), [0.0; 20]));
        assert_eq!(anonymizer.failure(), Some(cause));
    }
}

#[test]
fn frames_that_waited_for_room_are_dropped_by_a_failure_while_draining() {
    for (fault, cause) in FAULTS {
        let mut anonymizer = failing(fault, OnError::Fail, 1);
        assert_eq!(anonymizer.process(&[0.5; GOOD_HOPS * HOP + 1], &mut []), Ok(0));
        assert_eq!(anonymizer.ready(), GOOD_HOPS * HOP);
        let mut output = [0.5; 1000];
        assert_eq!(anonymizer.drain(&mut output), Err(Error::Failed(cause.into())));
        assert_eq!(output, [0.0; 1000]);
    }
}

#[test]
fn a_fixed_delay_leaves_nothing_in_the_buffer_in_which_it_fails() {
    for (fault, cause) in FAULTS {
        for on_error in [OnError::Fail, OnError::Silence] {
            let mut fixed = FixedDelay::new(failing(fault, on_error, 1));
            for _ in 0..2 {
                let mut buffer = [0.5; 4000];
                fixed.process(&mut buffer);
                assert_eq!((buffer, fixed.anonymizer().failure()), ([0.0; 4000], Some(cause)));
            }
            assert_eq!(fixed.anonymizer().is_in_error(), on_error == OnError::Fail);
        }
    }
}

#[test]
fn input_that_splits_a_frame_is_a_failure() {
    let (result, output) = process(&mut failing(FAULTS[0].0, OnError::Fail, 2), 2 * HOP + 1);
    assert!(result.unwrap_err().to_string().contains("middle of a frame"));
    assert_eq!(output, [0.0; 2 * HOP + 1]);
}

#[test]
fn an_engine_that_cannot_be_made_is_a_failure_like_any_other() {
    let start = |on_error| {
        let settings = Settings { on_error, ..Settings::default() };
        let session = Session::with_engines(&settings, Duration::ZERO, |_| panic!("secret"));
        Anonymizer::with_session(session.into(), 16_000, 1)
    };
    assert_eq!(start(OnError::Fail).err(), Some(Error::Failed("the engine panicked".into())));
    assert_eq!(process(&mut start(OnError::Silence).unwrap(), 99), (Ok(99), vec![0.0; 99]));
}

#[test]
fn a_format_out_of_range_is_refused_and_changes_nothing() {
    let mut anonymizer = failing(FAULTS[0].0, OnError::Silence, 1);
    for (rate_hz, channels) in [(7999, 1), (192_001, 1), (16_000, 0), (16_000, 9)] {
        assert!(matches!(anonymizer.set_format(rate_hz, channels), Err(Error::Format(_))));
    }
    assert_eq!(process(&mut anonymizer, HOP), (Ok(HOP), vec![0.5; HOP]));
}
