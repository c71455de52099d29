//! Whatever a damaged file is taken for, using it does not panic.

use ndarray::Array2;
use rand::SeedableRng;
use rand::rngs::StdRng;
use speech_privacy_fuzz::fuzz;
use speech_privacy_ldp::*;

const WIDTH: usize = 4;
const MECHANISMS: [Mechanism; 3] = [Mechanism::Label, Mechanism::PrivUnit, Mechanism::Sue];

fn fits() -> [Fit; 3] {
    let rows = Array2::from_shape_fn((8, WIDTH), |(row, column)| {
        ((row * 7 + column * column) as f32).sin()
    });
    let labels: Vec<_> = (0..8).map(|row| ["yes", "no"][row % 2].into()).collect();
    let fits =
        [Fit::label_model(&rows, &labels), Fit::principal(&rows, 3), Fit::principal(&rows, 2)];
    fits.map(Result::unwrap)
}

fn release(mechanism: Mechanism, fit: Fit, label: &str) -> Result<Release, Invalid> {
    let settings = Settings { mechanism, bits: 4, ..Settings::default() };
    let privatizer = Privatizer::new(&settings, Some(fit), WIDTH)?;
    let release = privatizer.release(&[0.5, -0.5, 0.5, 0.5], &mut StdRng::seed_from_u64(1));
    Ok(Release { label: Some(label.into()), ..release })
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

#[test]
fn a_fit_that_is_accepted_gives_releases_that_can_be_read() {
    fuzz(&fits().map(|fit| fit.to_json()), 3000, |bytes| {
        let Ok(fit) = Fit::from_json(&text(bytes)) else { return false };
        for release in MECHANISMS.into_iter().flat_map(|one| release(one, fit.clone(), "yes")) {
            assert_eq!(Release::from_json(&release.to_json()).unwrap(), release);
        }
        true
    });
}

#[test]
fn releases_and_classifiers() {
    for (mechanism, fit) in MECHANISMS.into_iter().zip(fits()) {
        let [yes, no] = ["yes", "no"].map(|label| release(mechanism, fit.clone(), label).unwrap());
        let classifier = Classifier::train(&[yes.clone(), no.clone()]).unwrap();
        fuzz(&[yes.to_json()], 2000, |bytes| {
            Release::from_json(&text(bytes)).is_ok_and(|read| classifier.predict(&read).is_ok())
        });
        fuzz(&[yes.to_json()], 100, |bytes| {
            let read = Release::from_json(&text(bytes));
            read.and_then(|read| Classifier::train(&[read, no.clone()])).is_ok()
        });
        fuzz(&[classifier.to_json()], 200, |bytes| {
            Classifier::from_json(&text(bytes)).is_ok_and(|read| read.predict(&yes).is_ok())
        });
    }
}

#[test]
fn a_budget_file_that_is_accepted_keeps_the_next_sum() {
    let (file, cost) =
        (tempfile::NamedTempFile::new().unwrap(), Settings::default().true_epsilon(None).unwrap());
    let open = || Budget::open(None, Some(file.path().into()), Epsilon::default());
    open().unwrap().spend(cost).unwrap();
    fuzz(&[std::fs::read(&file).unwrap()], 300, |bytes| {
        std::fs::write(&file, bytes).unwrap();
        let Ok(mut budget) = open() else { return false };
        if budget.spend(cost).is_ok() {
            assert!(budget.spent() >= cost && open().unwrap().spent() == budget.spent());
        }
        true
    });
}
