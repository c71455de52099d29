//! Seeded random damage to files. `TEST_SCALE=100` makes every random test a hundred times as long.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use fastrand::Rng;

#[rustfmt::skip]
const TOKENS: [&[u8]; 22] = [
    b"\"", b"\n", b"\r", b"\t", b",", b";", b":", b" ", b"[", b"]", b"{}", b"null", b"<NA>", b"../",
    "é".as_bytes(), "İ".as_bytes(), "\u{feff}".as_bytes(), b"\0\0\0\0", b"\0\0\0\x01",
    b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
];
#[rustfmt::skip]
const NUMBERS: [&str; 13] = [
    "0", "1", "2", "-1", "0.5", "1e-45", "3e38", "1e308", "65537", "4294967296",
    "18446744073709551615", "[]", "\"\"",
];

/// The seeds of a random test that usually has so many `rounds`.
pub fn seeds(rounds: u64) -> std::ops::Range<u64> {
    let scale = std::env::var("TEST_SCALE").map_or(1.0, |text| text.parse().expect("a number"));
    0..(rounds as f64 * scale).ceil() as u64
}

/// Gives `accepts` damaged copies of `samples`. It must not panic, and must take the samples.
pub fn fuzz(samples: &[impl AsRef<[u8]>], rounds: u64, accepts: impl Fn(&[u8]) -> bool) {
    for (number, sample) in samples.iter().enumerate() {
        assert!(accepts(sample.as_ref()), "sample {number} is refused as it is");
    }
    let mut verdicts = [0; 2];
    for seed in seeds(rounds) {
        let mut random = Rng::with_seed(seed);
        let mut bytes = samples[random.usize(..samples.len())].as_ref().to_vec();
        (0..random.usize(1..4)).for_each(|_| damage(&mut bytes, &mut random));
        let verdict = catch_unwind(AssertUnwindSafe(|| accepts(&bytes))).unwrap_or_else(|panic| {
            println!("seed {seed} gave \"{}\"", bytes.escape_ascii());
            resume_unwind(panic)
        });
        verdicts[usize::from(verdict)] += 1;
    }
    // Otherwise the damage never gets past the first check, or never matters.
    assert!(!verdicts.contains(&0), "refused and accepted: {verdicts:?}");
}

fn damage(bytes: &mut Vec<u8>, random: &mut Rng) {
    let start = random.usize(..=bytes.len());
    let longest = 1 << random.usize(..7);
    let end = (start + random.usize(1..=longest)).min(bytes.len());
    let token = TOKENS[random.usize(..TOKENS.len())];
    let (part, new) = match random.u8(..10) {
        0 => (start..bytes.len(), Vec::new()),
        1 => (start..end, Vec::new()),
        2 => (start..start, bytes[start..end].repeat(random.usize(1..4))),
        3 => (start..start, token.into()),
        4 => (start..(start + token.len()).min(bytes.len()), token.into()),
        5..=7 => {
            let first =
                (start..bytes.len()).find(|&at| bytes[at].is_ascii_digit()).unwrap_or(start);
            let digits = bytes[first..].iter().take_while(|byte| b"0123456789.e-".contains(byte));
            (first..first + digits.count(), NUMBERS[random.usize(..NUMBERS.len())].into())
        }
        _ => {
            let part = start..end.min(start + 1);
            (part.clone(), bytes[part].iter().map(|byte| byte ^ (1 << random.u8(..8))).collect())
        }
    };
    bytes.splice(part, new);
}
