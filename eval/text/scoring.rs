//! What the server learns, and what an attacker does.

use anyhow::Result;
use ndarray::{Array2, Axis};
use rand::SeedableRng;
use rand::rngs::StdRng;
use speech_privacy_ldp::learn::{Labels, Network, stacked};
use speech_privacy_ldp::{Classifier, Privatizer, Release};

use crate::task::Task;

/// The server trains on each half in turn, and is tested on the other.
fn halves(count: usize) -> [[Vec<usize>; 2]; 2] {
    [0, 1].map(|turn| [turn, 1 - turn].map(|first| (first..count).step_by(2).collect()))
}

fn accuracy(right: usize, count: usize) -> String {
    let share = right as f64 / count as f64;
    let interval = 1.96 * (share * (1.0 - share) / count as f64).sqrt();
    format!("{:.1} ±{:.1}", 100.0 * share, 100.0 * interval)
}

/// The percentage of releases whose likeliest source, among all, is the true one. Ties are shared.
fn reidentified(evidence: &Array2<f32>, secrets: &Array2<f32>) -> f64 {
    let scores = evidence.dot(&secrets.t());
    let chances = scores.rows().into_iter().enumerate().map(|(source, row)| {
        let best = row.fold(f32::MIN, |best, &score| best.max(score));
        let is_best = |score: f32| score >= best - 1e-7 * best.abs();
        f64::from(is_best(row[source])) / row.iter().filter(|&&score| is_best(score)).count() as f64
    });
    100.0 * chances.sum::<f64>() / scores.nrows() as f64
}

pub fn commonest(task: &Task) -> String {
    let count = |label| task.labels.iter().filter(|&other| other == label).count();
    accuracy(task.labels.iter().map(count).max().unwrap_or(0), task.labels.len())
}

pub fn not_private(task: &Task) -> String {
    let Task { embeddings, labels, .. } = task;
    let mut right = 0;
    for [known, new] in halves(labels.len()) {
        let taught: Vec<_> = known.iter().map(|&at| labels[at].clone()).collect();
        let Ok(taught) = Labels::new(&taught) else { continue };
        let rows = embeddings.select(Axis(0), &known);
        let network = Network::with_hidden_layer(&rows, &taught, &mut StdRng::seed_from_u64(0));
        let guess = |at| network.predict(embeddings.row(at)).ok().map(|index| &taught.names[index]);
        right += new.into_iter().filter(|&at| guess(at) == Some(&labels[at])).count();
    }
    let directions = embeddings / &embeddings.pow2().sum_axis(Axis(1)).sqrt().insert_axis(Axis(1));
    format!("{} / {:.1}", accuracy(right, labels.len()), reidentified(&directions, &directions))
}

pub fn private(task: &Task, privatizer: &Privatizer, seed: u64) -> Result<String> {
    let mut random = StdRng::seed_from_u64(seed);
    let (mut releases, mut secrets, mut evidence) = (Vec::new(), Vec::new(), Vec::new());
    for (embedding, label) in task.embeddings.rows().into_iter().zip(&task.labels) {
        let release = privatizer.release(&embedding.to_vec(), &mut random);
        secrets.push(privatizer.secret(&embedding.to_vec()));
        evidence.push(privatizer.evidence(&release.value));
        releases.push(Release { label: Some(label.clone()), ..release });
    }
    let mut right = 0;
    for [known, new] in halves(releases.len()) {
        let taught: Vec<_> = known.iter().map(|&at| releases[at].clone()).collect();
        let server = Classifier::train(&taught)?;
        for at in new {
            right += usize::from(server.predict(&releases[at])? == task.labels[at]);
        }
    }
    let attack = reidentified(&stacked(&evidence)?, &stacked(&secrets)?);
    Ok(format!("{} / {attack:.1}", accuracy(right, releases.len())))
}

#[test]
fn the_attacker_scores_for_the_true_source_and_shares_ties() {
    let secrets = ndarray::array![[1.0, 0.0], [1.0, 0.0], [0.0, 1.0], [-1.0, 0.0]];
    assert_eq!(reidentified(&secrets, &secrets), 75.0);
    assert_eq!(reidentified(&-&secrets, &secrets), 0.0);
    assert_eq!(reidentified(&(0.0 * &secrets), &secrets), 25.0);
}
