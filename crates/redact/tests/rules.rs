//! What is muted in a transcript. Each case marks those words with `*`.

use std::sync::{Arc, LazyLock};

use speech_privacy_infer::BackendChoice;
use speech_privacy_redact::{Finder, Finding, Passage, Reason, Rules, Terms, Turn, Word, overlaps};

const WORD: f64 = 0.5;

fn rules(kinds: &str, terms: &str) -> Arc<Rules> {
    let backend = BackendChoice::Builtin.resolve(None, &mut Vec::new()).ok().unwrap();
    Arc::new(Rules::load(kinds.parse().unwrap(), Terms::new(terms), backend).unwrap())
}

static NUMBERS: LazyLock<Arc<Rules>> = LazyLock::new(|| rules("numbers", ""));
static NAMES: LazyLock<Arc<Rules>> = LazyLock::new(|| rules("names", ""));

/// A word that ends in `~` was doubted, and one that ends in `^` had even odds.
fn passage(case: &str, start: f64) -> Passage {
    let word = |(at, text): (usize, &str)| Word {
        text: text.trim_matches(['*', '~', '^']).into(),
        start: start + WORD * at as f64,
        end: start + WORD * (at + 1) as f64,
        confidence: match text.chars().last() {
            Some('~') => 0.05,
            Some('^') => 0.5,
            _ => 0.9,
        },
    };
    let words: Vec<_> = case.split(' ').enumerate().map(word).collect();
    Passage { start, until: words[words.len() - 1].end, words, ..Passage::default() }
}

fn found(rules: &Arc<Rules>, passage: &Passage) -> Vec<Finding> {
    Finder::new(Arc::clone(rules)).read(passage).unwrap()
}

fn covers(findings: &[Finding], start: f64, end: f64) -> bool {
    let is_in = |time: f64| findings.iter().any(|one| one.start <= time && time <= one.end);
    (0..=10).all(|step| is_in(start + (end - start) * f64::from(step) / 10.0))
}

#[track_caller]
fn assert_mutes(rules: &Arc<Rules>, cases: &[&str]) {
    let seen = |case: &&str| {
        let passage = passage(case, 0.0);
        let findings = found(rules, &passage);
        let show = |(word, text): (&Word, &str)| {
            let mark = if covers(&findings, word.start, word.end) { "*" } else { "" };
            format!("{mark}{}", text.trim_start_matches('*'))
        };
        passage.words.iter().zip(case.split(' ')).map(show).collect::<Vec<_>>().join(" ")
    };
    let wrong: Vec<_> =
        cases.iter().map(seen).filter(|seen| !cases.contains(&seen.as_str())).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn runs_of_digits_are_muted_however_they_are_said_or_written() {
    assert_mutes(
        &NUMBERS,
        &[
            "my card is *4111-1111 *1111, thanks",
            "it ends in *four *double *five today",
            "try *oh *seven *oh then",
            "the code is *forty-two *seventeen now",
            "it was *one, *um, *two, *and *then *three there",
            "use *triple *nine please",
            "about *two *hundred people",
            "dial *5 *to *8 *for *1 now",
            "IT IS *FOUR *ONE *NINE SIR",
            "under *AB12 please",
            "the digits *٤٢١ here",
            "it is *one *hour~ *two *three there",
            "it is *two *three *eight~ *times^ thank^ you",
            "it is *two *three *eight~ thank you",
            "it is *two *three *eight thank^ you",
            "it is *4 *1 *9 *heaven^ *fine^ *8 *2 *2 sir",
            "it is *4 *1 *9 not^ this *8 *2 *2 sir",
        ],
    );
}

#[test]
fn small_numbers_and_their_sound_alikes_stay() {
    assert_mutes(
        &NUMBERS,
        &[
            "I have two cats and one dog",
            "she is forty-two and well",
            "oh I see you are too late for tea",
            "you may go first",
            "it is OK on TV at 5 PM",
            "meet me at home in a bit",
        ],
    );
}

#[test]
fn dates_spellings_and_addresses_are_muted() {
    assert_mutes(
        &NUMBERS,
        &[
            "born on *March *3rd, *1928, sir",
            "on the *twenty *first *of *June we left",
            "since *May *5 it works",
            "that is *S-M-I-T-H, thanks",
            "spelled *A *L *L *E *V *A there",
            "it starts *B *as *in *boy and goes on",
            "write to *jo.bloggs@example.com today",
            "it is *jo *dot *bloggs *at *example *dot *co *dot *uk thanks",
            "send it to *jo *at *gmail please",
        ],
    );
}

#[test]
fn doubt_beside_a_finding_mutes_more_and_elsewhere_nothing() {
    assert_mutes(&NUMBERS, &["well~ it is *heaven~ *4 *1 *9 *wine~ now", "is *for~ *1 *9 to me"]);
}

#[test]
fn a_run_goes_on_from_the_passage_before() {
    let mut finder = Finder::new(Arc::clone(&NUMBERS));
    assert_eq!(finder.read(&passage("it is four one", 0.0)).unwrap(), []);
    let findings = finder.read(&passage("nine thanks", 5.0)).unwrap();
    assert!(covers(&findings, 1.0, 2.0) && covers(&findings, 5.0, 5.5));
    assert!(!covers(&findings, 3.0, 4.0), "a long pause is left as it is");
}

#[test]
fn speech_that_no_word_accounts_for_is_muted() {
    let speech = vec![true; 5 * Passage::FRAMES_A_SECOND];
    let mut heard = Passage { speech, until: 5.0, ..passage("hello there", 0.0) };
    for last_end in [1.0, 5.0] {
        heard.words[1].end = last_end;
        let findings = found(&NUMBERS, &heard);
        assert!(covers(&findings, 1.1, 5.0) && !covers(&findings, 0.1, 0.2));
        assert_eq!(findings[0].reason, Reason::Unrecognized);
    }
    let foreign = Passage { is_foreign: true, ..passage("hello there", 0.0) };
    assert!(covers(&found(&NUMBERS, &foreign), 0.0, 1.0));
}

/// Words with their times, and the times of speech.
fn timed(case: &str, words: &[(f64, f64)], speech: &[(f64, f64)]) -> Passage {
    let mut heard = Passage { until: 6.0, ..passage(case, 0.0) };
    heard.words.iter_mut().zip(words).for_each(|(word, &times)| (word.start, word.end) = times);
    let times = (0..300).map(|frame| f64::from(frame) / Passage::FRAMES_A_SECOND as f64);
    heard.speech = times.map(|time| speech.iter().any(|&(a, b)| a <= time && time < b)).collect();
    heard
}

#[test]
fn an_utterance_that_its_neighbours_stretch_over_is_muted() {
    let speech = [(0.0, 0.6), (2.0, 3.1), (4.0, 4.6)];
    let stretched = timed("blinking I have", &[(0.0, 2.3), (2.4, 3.4), (4.1, 4.6)], &speech);
    let findings = found(&NUMBERS, &stretched);
    assert!(covers(&findings, 2.0, 3.1));
    assert!(findings.iter().all(|one| 0.6 < one.start && one.end < 4.0));
    let filled = timed("blinking absolutely have", &[(0.0, 0.6), (2.0, 3.1), (4.1, 4.6)], &speech);
    assert_eq!(found(&NUMBERS, &filled), []);
}

#[test]
fn a_doubted_word_beside_an_omission_is_muted_with_it() {
    let words = [(1.0, 1.5), (1.5, 1.6), (1.6, 1.7), (1.7, 2.0)];
    for (case, is_muted) in [("quote^ it is so", true), ("quote it is so", false)] {
        let findings = found(&NUMBERS, &timed(case, &words, &[(0.0, 2.0)]));
        assert!(covers(&findings, 0.0, 0.9) && covers(&findings, 1.0, 1.5) == is_muted);
    }
}

#[test]
fn a_run_that_begins_at_the_end_of_a_passage_is_muted_whole() {
    let cut = Passage { until: 1.0, ..passage("it is four one nine two", 0.0) };
    assert!(covers(&found(&NUMBERS, &cut), 1.0, 3.0));
}

#[test]
fn terms_are_matched_by_spelling_and_by_sound() {
    let terms = rules("none", "Stephen\r\nProject Nightjar, Müller\n\nKowalczyk\n北京\nKate");
    assert_mutes(
        &terms,
        &[
            "ask *Steven about it",
            "on *project *night *jar today",
            "in *Muller's room",
            "with *Kovalchik~ here",
            "他 *去北京了",
            "*Cate got a good coat",
            "the project was even better at night",
        ],
    );
}

#[test]
fn people_places_and_organizations_are_muted_with_or_without_capitals() {
    assert_mutes(
        &NAMES,
        &[
            "Yes, *Charles *Darwin wrote to *Siemens from *Lisbon about the bill.",
            "yes *charles *darwin wrote from *lisbon about it",
            "YES *CHARLES *DARWIN WROTE FROM *LISBON ABOUT IT",
            "Hello, my name is *hope and I called Mr. *baker today.",
            "Hello, this is *so *fear~ calling again.",
            "The heater is broken, and I paid on Monday in English.",
        ],
    );
}

#[test]
fn turns_overlap_only_beyond_their_padding() {
    let turn = |(start, end, speaker)| Turn { start, end, speaker };
    let turns = [(0.0, 5.0, 0), (2.0, 3.0, 1), (4.9, 7.0, 1), (6.0, 9.0, 0)].map(turn);
    assert_eq!(overlaps(&turns), [(2.0, 3.0), (6.0, 7.0)]);
}
