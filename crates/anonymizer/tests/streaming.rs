//! What the README promises a real-time host.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use speech_privacy_anonymizer::{Anonymizer, ChannelMode, FixedDelay, Method, Settings};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// From Debian's pocketsphinx-testdata. At another rate, or as stereo, it is a faster talker.
fn speech() -> Vec<i16> {
    let reader = hound::WavReader::open("/usr/share/pocketsphinx/test/data/cards/005.wav").unwrap();
    reader.into_samples().take(48_000).map(Result::unwrap).collect()
}

fn for_each_case(check: impl Fn(&dyn Fn() -> Anonymizer, usize)) {
    let mut slow = Settings { batch: 3, ..Settings::default() };
    slow.set("vocoder", "griffin-lim").and(slow.set("prosody", "keep")).unwrap();
    let separate = Settings { channel_mode: ChannelMode::Separate, ..Settings::of(Method::Gan) };
    for (settings, rate_hz, channels) in [
        (Settings::of(Method::Pitch), 44_100, 2),
        (Settings::default(), 16_000, 1),
        (slow, 22_050, 1),
        (separate, 8000, 2),
    ] {
        check(&|| Anonymizer::new(&settings, rate_hz, channels).unwrap(), channels);
    }
}

#[test]
fn after_the_delay_every_buffer_is_full_and_process_does_not_allocate() {
    let input = speech();
    for_each_case(|make, channels| {
        let (mut whole, mut expected) = (make(), vec![0; input.len()]);
        let frames = whole.process(&input, &mut expected).unwrap();
        let rest = whole.drain(&mut expected[frames * channels..]).unwrap();
        assert_eq!((frames + rest) * channels, input.len());
        assert!(expected.iter().any(|&sample| sample > 100) && expected != input);

        let at_start = ALLOCATIONS.get();
        let (mut anonymizer, mut random) = (make(), fastrand::Rng::with_seed(1));
        let lag = anonymizer.delay() * channels;
        let (mut output, mut done) = (vec![0; lag + input.len()], 0);
        let once_made = ALLOCATIONS.get();
        assert!(once_made > at_start, "allocations are not being counted");
        while done < input.len() {
            let end = input.len().min(done + random.usize(..1500) * channels);
            let room = &mut output[done.max(lag)..end.max(lag)];
            assert_eq!(anonymizer.process(&input[done..end], room), Ok(room.len() / channels));
            done = end;
        }
        assert_eq!(ALLOCATIONS.get(), once_made);
        assert_eq!(anonymizer.drain(&mut output[done..]), Ok(lag / channels));
        assert!(output[lag..] == expected);
    });
}

#[test]
fn a_fixed_delay_gives_the_same_sound_later_and_in_place() {
    let input = speech();
    for_each_case(|make, channels| {
        let (mut whole, mut expected) = (make(), vec![0; input.len()]);
        let frames = whole.process(&input, &mut expected).unwrap();
        whole.drain(&mut expected[frames * channels..]).unwrap();

        let mut fixed = FixedDelay::new(make());
        let silence = vec![0; fixed.delay() * channels];
        let mut sound = [&input[..], &silence].concat();
        let once_made = ALLOCATIONS.get();
        sound.chunks_mut(1001 * channels).for_each(|buffer| fixed.process(buffer));
        assert_eq!(ALLOCATIONS.get(), once_made);
        assert!(sound == [silence, expected].concat());
    });
}

#[test]
fn a_reset_leaves_nothing_of_the_speech() {
    let input = speech();
    for_each_case(|make, channels| {
        let mut anonymizer = make();
        anonymizer.process(&input[..16_000], &mut []).unwrap();
        assert!(anonymizer.ready() > 0);
        anonymizer.reset();
        let mut output = [1i16; 9000];
        anonymizer.process(&[0; 8000], &mut [] as &mut [i16]).unwrap();
        assert_eq!(anonymizer.drain(&mut output), Ok(8000 / channels));
        assert_eq!(output[..8000], [0; 8000]);
    });
}
