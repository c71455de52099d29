//! Holds each sampler to its published probabilities, which are written out again here.

use rand::SeedableRng;
use rand::rngs::StdRng;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::*;
use crate::OsRandom;
use crate::chance::Chance;

const DRAWS: usize = 60_000;

/// Pearson's test, at a level where even an unseeded run never fails by chance.
fn fits(probabilities: &[f64], draws: usize, mut draw: impl FnMut() -> usize) -> bool {
    assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-9);
    let mut counts = vec![0.0; probabilities.len()];
    (0..draws).for_each(|_| counts[draw()] += 1.0);
    let expected = probabilities.iter().map(|probability| probability * draws as f64);
    let misfit = expected.zip(counts).map(|(mean, count)| (count - mean).powi(2) / mean).sum();
    ChiSquared::new((probabilities.len() - 1) as f64).unwrap().sf(misfit) > 1e-9
}

fn seeded() -> StdRng {
    StdRng::seed_from_u64(7)
}

fn nudged(chance: Chance) -> Chance {
    Chance::from_log_odds(chance.log_odds() + 0.15)
}

#[derive(Clone, Copy)]
struct Published {
    stays: [f64; 2],
    rises: f64,
}

impl Published {
    fn sue(epsilon: f64, values: usize) -> Self {
        let rises = 1.0 / (1.0 + (epsilon / (2 * values) as f64).exp());
        Self { stays: [1.0 - rises; 2], rises }
    }

    fn oue(epsilon: f64, values: usize) -> Self {
        Self { stays: [0.5; 2], ..Self::sue(epsilon, values) }
    }

    fn ome(epsilon: f64, lambda: f64, length: usize) -> Self {
        let stays = [lambda / (1.0 + lambda), 1.0 / (1.0 + lambda.powi(3))];
        Self { stays, rises: 1.0 / (1.0 + lambda * (epsilon / length as f64).exp()) }
    }

    /// Of every output, whose bit `n` is position `n`.
    fn probabilities(self, input: &[bool]) -> Vec<f64> {
        let of_bit = |output: usize, (at, &bit): (usize, &bool)| {
            let of_one = if bit { self.stays[at % 2] } else { self.rises };
            if output >> at & 1 == 1 { of_one } else { 1.0 - of_one }
        };
        let of = |output| input.iter().enumerate().map(|bit| of_bit(output, bit)).product();
        (0..1 << input.len()).map(of).collect()
    }
}

fn number(bits: &[bool]) -> usize {
    bits.iter().rev().fold(0, |number, &bit| 2 * number + usize::from(bit))
}

#[test]
fn bits_are_drawn_as_published_and_each_planted_fault_is_found() {
    for (sampler, published) in [
        (Bitwise::sue(40.0, 11, 6), Published::sue(40.0, 11)),
        (Bitwise::oue(40.0, 11, 6), Published::oue(40.0, 11)),
        (Bitwise::ome(20.0, 1.5, 11, 6), Published::ome(20.0, 1.5, 66)),
    ] {
        // These four lie across two words of draws, and their joint outcome shows dependence too.
        let watched = [true, false, false, true];
        let input = [&[false; 62][..], &watched].concat();
        let passes = |sampler: &Bitwise| {
            let mut random = seeded();
            let draw = || number(&sampler.randomize(&input, &mut random)[62..]);
            fits(&published.probabilities(&watched), DRAWS, draw)
        };
        assert!(passes(&sampler));
        for fault in 0..3 {
            let mut faulty = sampler.clone();
            let chance = faulty.stays.get_mut(fault).unwrap_or(&mut faulty.rises);
            *chance = nudged(*chance);
            assert!(!passes(&faulty), "fault {fault}");
        }
    }
}

#[test]
fn a_rare_bit_is_as_rare_as_stated() {
    let (chance, mut random) = (Chance::from_log_odds(-3.0 * 100f64.ln()), seeded());
    let ones: u32 = (0..3_000_000).map(|_| chance.draw_64(&mut random).count_ones()).sum();
    // 192 are expected, give or take 14.
    assert!((140..245).contains(&ones), "{ones}");
}

#[test]
fn the_bitwise_epsilons_are_the_worst_case_over_every_input_and_output() {
    for (values, bits) in [(2, 3), (1, 5)] {
        let mut cases = vec![
            (Bitwise::sue(3.0, values, bits), Published::sue(3.0, values)),
            (Bitwise::oue(3.0, values, bits), Published::oue(3.0, values)),
        ];
        for lambda in [0.5, 1.0, 10.0, 100.0] {
            let published = Published::ome(1.0, lambda, values * bits);
            cases.push((Bitwise::ome(1.0, lambda, values, bits), published));
        }
        for (sampler, published) in cases {
            let mut codes: Vec<Vec<bool>> =
                (-80..80).map(|step| sampler.bits_of(step as f32 / 16.0).collect()).collect();
            codes.sort();
            codes.dedup();
            let inputs = (1..values).fold(codes.clone(), |inputs, _| {
                inputs
                    .iter()
                    .flat_map(|a| codes.iter().map(move |b| [&a[..], b].concat()))
                    .collect()
            });
            let tables: Vec<_> =
                inputs.iter().map(|input| published.probabilities(input)).collect();
            let pairs =
                tables.iter().flat_map(|a| tables.iter().flat_map(move |b| a.iter().zip(b)));
            let worst = pairs.map(|(a, b)| (a / b).ln()).fold(0.0, f64::max);
            let stated = f64::from(Randomizer::Bitwise(sampler).true_epsilon());
            assert!((-1e-9..2e-6).contains(&(stated - worst)), "{stated} against {worst}");
        }
    }
}

#[test]
fn values_are_written_as_published() {
    let written = |sampler: &Bitwise, value| -> String {
        sampler.bits_of(value).map(|bit| if bit { '1' } else { '0' }).collect()
    };
    let (ome, sue) = (Bitwise::ome(1.0, 1.0, 1, 11), Bitwise::sue(1.0, 1, 6));
    assert_eq!([-5.75, 1e9].map(|value| written(&ome, value)), ["10010111000", "01111111111"]);
    let levels = [-9.0, 0.5, 3.0, f32::NAN].map(|value| written(&sue, value));
    assert_eq!(levels, ["100000", "000100", "000001", "100000"]);
}

#[test]
fn a_response_is_drawn_as_published_from_either_generator() {
    let other = 1.0 / (1.5f64.exp() + 4.0);
    let probabilities = [other, other, other, 1.0 - 4.0 * other, other];
    let passes = |sampler: &Response, random: &mut dyn rand::CryptoRng| {
        fits(&probabilities, DRAWS, || sampler.randomize(3, random))
    };
    let sampler = Response::new(1.5, 5);
    assert!(passes(&sampler, &mut seeded()));
    assert!(passes(&sampler, &mut OsRandom::default()));
    let too_truthful = Response { is_truthful: nudged(sampler.is_truthful), ..sampler };
    assert!(!passes(&too_truthful, &mut seeded()));
    assert!(!passes(&Response { choices: 4, ..sampler }, &mut seeded()));
}

#[test]
fn priv_unit_has_two_densities_that_are_epsilon_apart() {
    // A sphere's area is spread evenly along its axis in 3 dimensions, and as 1 - t² in 5.
    let areas: [fn(f64) -> f64; 2] = [|t| (1.0 - t) / 2.0, |t| (2.0 - 3.0 * t + t.powi(3)) / 4.0];
    for (dimensions, area_above) in [3, 5].into_iter().zip(areas) {
        let sampler = PrivUnit::new(2.0, dimensions);
        let cap = sampler.cap.probability();
        let outside = 1.0 / (2f64.exp() * cap + 1.0 - cap);
        // Three rings in the cap and three outside it, each cut in two halves.
        let rings = [2f64.exp() * outside * cap / 6.0, outside * (1.0 - cap) / 6.0];
        let probabilities: Vec<f64> = rings.into_iter().flat_map(|ring| [ring; 6]).collect();
        let direction = PrivUnit::direction(&[3.0, 4.0, 0.0, 0.0, 0.0][..dimensions]);
        let passes = |sampler: &PrivUnit| {
            let mut random = seeded();
            fits(&probabilities, DRAWS / 2, || {
                let point = sampler.randomize(&direction, &mut random);
                assert!((point.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 0.003);
                let area = area_above(f64::from(0.6 * point[0] + 0.8 * point[1]));
                let ring = if area < cap { area / cap } else { 1.0 + (area - cap) / (1.0 - cap) };
                let side = 0.8 * point[0] - 0.6 * point[1] + point[2];
                2 * ((3.0 * ring) as usize).min(5) + usize::from(side > 0.0)
            })
        };
        assert!(passes(&sampler));
        let (mut too_sure, mut too_wide) = (sampler.clone(), sampler.clone());
        too_sure.is_in_cap = nudged(sampler.is_in_cap);
        too_wide.cap = nudged(sampler.cap);
        assert!(!passes(&too_sure) && !passes(&too_wide));
    }
}
