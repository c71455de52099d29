use ndarray::{Array2, Axis};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use speech_privacy_ldp::*;

const WIDTH: usize = 24;

/// Unit vectors in three clouds.
fn clouds(count: usize, seed: u64) -> (Array2<f32>, Vec<String>) {
    let mut random = StdRng::seed_from_u64(seed);
    let mut rows = Array2::from_shape_fn((count, WIDTH), |(row, column)| {
        f32::from(column == row % 3) + random.random_range(-0.2..0.2)
    });
    rows /= &rows.pow2().sum_axis(Axis(1)).sqrt().insert_axis(Axis(1));
    (rows, (0..count).map(|row| ["yes", "no", "perhaps"][row % 3].into()).collect())
}

fn settings(mechanism: Mechanism, epsilon: f64) -> Settings {
    Settings { mechanism, epsilon, max_true_epsilon: Epsilon::MAX, ..Settings::default() }
}

fn fit_for(mechanism: Mechanism) -> Fit {
    let (rows, labels) = clouds(90, 1);
    let words: Vec<_> = (0..90).map(|number| format!("word {number}")).collect();
    let fit = match mechanism {
        Mechanism::Label => Fit::label_model(&rows, &labels),
        Mechanism::Codebook => Fit::codebook(&rows, &words, 9),
        Mechanism::PrivUnit => Fit::discriminant(&rows, &labels),
        _ => Fit::principal(&rows, 3),
    };
    Fit::from_json(&fit.unwrap().to_json()).unwrap()
}

#[test]
fn an_honest_mechanism_leaks_what_was_asked_for() {
    for mechanism in [Mechanism::PrivUnit, Mechanism::Label, Mechanism::Codebook, Mechanism::Sue] {
        let fit = fit_for(mechanism);
        for asked in [0.001, 0.1, 1.0, 8.0, 30.0] {
            let stated = settings(mechanism, asked).true_epsilon(Some(&fit)).unwrap();
            assert_eq!(f64::from(stated), asked, "{mechanism}");
        }
    }
}

#[test]
fn ome_is_refused_at_the_papers_settings_whatever_epsilon_is_asked_for() {
    for epsilon in [0.5, 10.0] {
        let ome =
            Settings { mechanism: Mechanism::Ome, epsilon, lambda: 100.0, ..Settings::default() };
        assert_eq!(f64::from(ome.true_epsilon(None).unwrap()).round(), 3797.0);
        let refusal = Privatizer::new(&ome, None, 384).err().unwrap().to_string();
        assert!(refusal.contains("379") && refusal.contains("max-true-epsilon"), "{refusal}");
    }
}

#[test]
fn a_server_learns_from_every_mechanism_only_if_epsilon_allows() {
    let (rows, labels) = clouds(450, 2);
    for mechanism in Mechanism::ALL {
        let accuracy = |epsilon| {
            let settings = Settings { bits: 4, ..settings(mechanism, epsilon) };
            let privatizer = Privatizer::new(&settings, Some(fit_for(mechanism)), WIDTH).unwrap();
            let mut random = StdRng::seed_from_u64(3);
            let release = |(row, label): (ndarray::ArrayView1<f32>, &String)| {
                let release = privatizer.release(row.as_slice().unwrap(), &mut random);
                let line = Release { label: Some(label.clone()), ..release }.to_json();
                Release::from_json(&line).unwrap()
            };
            let releases: Vec<_> = rows.axis_iter(Axis(0)).zip(&labels).map(release).collect();
            let (known, new) = releases.split_at(250);
            let server =
                Classifier::from_json(&Classifier::train(known).unwrap().to_json()).unwrap();
            new.iter().filter(|new| server.predict(new).ok() == new.label.as_deref()).count() / 2
        };
        let (loose, tight) = (accuracy(200.0), accuracy(0.01));
        assert!(loose > 65 && tight < 45, "{mechanism}: {loose}% and {tight}%");
    }
}

#[test]
fn an_embedding_that_is_no_number_still_gives_an_ordinary_release() {
    for mechanism in Mechanism::ALL {
        let privatizer =
            Privatizer::new(&settings(mechanism, 1.0), Some(fit_for(mechanism)), WIDTH);
        for value in [0.0, f32::NAN, f32::INFINITY] {
            let release =
                privatizer.as_ref().unwrap().release(&[value; WIDTH], &mut OsRandom::default());
            assert_eq!(Release::from_json(&release.to_json()).unwrap(), release);
        }
    }
}

/// Devices and servers of different versions must agree on these.
#[test]
fn stored_formats_and_encodings_stay_as_they_are() {
    let fit = r#"{"version":1,"kind":"labels","names":["a","b"],"map":{"weights":[[1,0],[0,1]],"bias":[0,0]}}"#;
    let privatizer =
        Privatizer::new(&settings(Mechanism::Label, 30.0), Fit::from_json(fit).ok(), 2);
    let release = privatizer.unwrap().release(&[0.6, 0.8], &mut OsRandom::default());
    assert_eq!(
        release.to_json(),
        r#"{"version":1,"mechanism":"label","true_epsilon":30.0,"encoding":"ef477006a7e5","value":"b"}"#
    );
    let classifier = r#"{"version":1,"inputs":{"encoding":"ef477006a7e5","vocabulary":["a","b"]},
        "labels":["no","yes"],"layers":[{"weights":[[1,0],[0,1]],"bias":[0,0]}]}"#;
    let classifier = Classifier::from_json(classifier).unwrap();
    assert_eq!(classifier.predict(&release).unwrap(), "yes");
    let unfitted = Privatizer::new(&Settings::default(), None, 384).unwrap();
    let unfitted = unfitted.release(&[0.05; 384], &mut OsRandom::default());
    assert_eq!(unfitted.encoding, "038520f860f5");
    assert!(classifier.predict(&unfitted).unwrap_err().to_string().contains("another mechanism"));
}
