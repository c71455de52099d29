//! `--redact`, with the recognizer.

use speech_privacy_tests::rms;
use speech_privacy_tests::speech::CARD;

use crate::archives::report;
use crate::folder::Folder;

#[test]
fn a_name_and_a_number_are_muted_in_their_own_channel_and_the_rest_is_untouched() {
    let folder = Folder::new();
    let places = folder
        .speak("call.wav", &[&["I am calling about", "Margaret Thatcher."], &CARD[..]].concat());
    folder.run("ffmpeg -i call.wav -i in.wav -filter_complex '[1]apad[b];[0][b]amerge' two.wav");
    let said =
        folder.says("unnamed two.wav out.wav --method none --redact numbers,names --report r", 0);
    assert!(
        said.contains("keeps the ORIGINAL voices") && said.contains("must still listen"),
        "{said}"
    );
    let left = |name| folder.samples(name).into_iter().step_by(2).collect::<Vec<_>>();
    let (before, after) = (left("two.wav"), left("out.wav"));
    assert_eq!(before.len(), after.len());
    for item in [1, 3] {
        assert!(after[places[item].clone()].iter().all(|&sample| sample == 0.0), "part {item}");
    }
    let last = places[4].start + 4000..places[4].end;
    assert!(after[last.clone()] == before[last] && after[..8000] == before[..8000]);
    let right = |name| folder.samples(name).into_iter().skip(1).step_by(2).collect::<Vec<_>>();
    assert!(right("out.wav")[places[1].clone()] == right("two.wav")[places[1].clone()]);
    let line = &report(&folder, "r")[0];
    assert_eq!((&line["settings"]["method"], &line["muted_in"][0]), (&"none".into(), &1.into()));
    let told = format!("{said}{line}").to_lowercase();
    assert!(!told.contains("thatcher") && !told.contains("morning"), "{told}");
    assert_eq!(folder.names(), ["call.wav", "in.wav", "out.wav", "r", "two.wav"]);
}

#[test]
fn an_archive_of_telephone_calls_gets_a_tone_and_resumes_only_with_the_same_choice() {
    let folder = Folder::new();
    let places = folder.speak("call.wav", &CARD);
    folder.run("mkdir calls; ffmpeg -i call.wav -ar 8000 -c:a pcm_mulaw calls/a.wav");
    let command = "unnamed calls out --keep-names --redact-with tone --redact";
    folder.says(&format!("{command} numbers"), 0);
    let after = folder.samples("out/a.wav");
    let number = &after[places[1].start / 2..places[1].end / 2];
    assert!(rms(number) > 0.03 && number.iter().zip(&number[8..]).all(|(a, b)| a == b));
    assert!(rms(&after[places[2].start / 2..]) > 0.01);
    folder.refuses(&format!("{command} none"), "other settings (redact");
}

#[test]
fn another_language_is_refused() {
    let folder = Folder::new();
    let text = "de: Guten Morgen, ich rufe wegen meiner Rechnung an. Meine Nummer ist vier eins neun zwei, \
        und ich möchte gerne wissen, warum sie so hoch ist.";
    folder.speak("de.wav", &[text]);
    folder.refuses("anonymize de.wav out.wav --redact numbers", "not English");
}

#[test]
fn options_that_would_mute_nothing_are_refused() {
    let folder = Folder::new();
    folder.write("empty", " \n,\n");
    for (options, cause) in [
        ("--method none", "changes nothing"),
        ("--method none --redact numbers --set voice=deep", "takes no --set"),
        ("--redact-words empty", "lists none"),
        ("--redact-words missing", "No such file"),
        ("--redact-words in.wav", "not text"),
        ("--transcript empty", "needs --redact"),
        ("--method pitch --speakers 2", "method with voices"),
    ] {
        folder.refuses(&format!("unnamed in.wav out.wav {options}"), cause);
    }
    let script = "SPEECH_PRIVACY_MODELS=none anonymize in.wav out.wav --redact numbers";
    folder.refuses(script, "models get words");
    assert!(folder.says("anonymize in.wav out.wav --redact number", 2).contains("write numbers"));
}
