//! `--method`.

use speech_privacy_neural::STUDIO;
use speech_privacy_tests::Subject;

use crate::folder::{Folder, LIVE_MODEL, RATE_HZ, assert_close};

#[test]
fn without_studio_the_default_is_vae_and_a_key_is_taken_as_typed() {
    let folder = Folder::new();
    folder.run(r#"unnamed in.wav out.wav --set 'voice-key="a\b ! c'"#);
    folder.write("key", r#""a\b ! c"#);
    let subject =
        Subject::element("vaeanonymize").with("voice-key-file", folder.path("key").display());
    assert_close(&folder.samples("out.wav"), &subject.run(RATE_HZ, &folder.samples("in.wav")));
    folder.refuses("unnamed in.wav new.wav --set voice=tenor", "there is no voice \"tenor\"");
    folder.refuses("unnamed in.wav new.wav --set model=absent", "cannot read absent");
}

fn with_studio(script: &str) -> String {
    format!("export SPEECH_PRIVACY_MODELS={:?}; {script}", STUDIO.folder().parent().unwrap())
}

#[test]
fn the_best_installed_model_is_chosen_and_named() {
    let folder = Folder::new();
    folder.run("ffmpeg -i in.wav -t 1 short.wav");
    let said = folder.says("unnamed short.wav live.wav", 0);
    assert!(said.starts_with(LIVE_MODEL) && said.contains("models get studio"), "{said}");
    assert!(
        folder.says(&with_studio("unnamed short.wav best.wav"), 0).contains("used model=studio")
    );
    let named =
        "unnamed short.wav studio.wav --set model=studio; unnamed short.wav vae.wav --method vae";
    assert_eq!(folder.says(&with_studio(named), 0), "");
    folder.run("cmp best.wav studio.wav; cmp live.wav vae.wav");
    assert!(folder.read("best.wav") != folder.read("live.wav"));
    for option in ["prosody=keep", "vocoder=griffin-lim", "voice-key=a"] {
        let said = folder.says(&with_studio(&format!("unnamed short.wav - --set {option}")), 0);
        assert!(said.starts_with(LIVE_MODEL) && !said.contains("models get"), "{said}");
    }
}

#[test]
fn an_archive_keeps_the_live_model_once_studio_is_installed() {
    let folder = Folder::new();
    folder.run("mkdir in; cp in.wav in/1.wav; unnamed in out --keep-names; cp in.wav in/2.wav");
    let said = folder.says(&with_studio("unnamed in out --keep-names"), 0);
    assert!(said.contains("begun with the live model") && said.contains(LIVE_MODEL), "{said}");
    assert!(!said.contains("made again"), "{said}");
    folder.run("cmp out/1.wav out/2.wav");
    let named = with_studio("unnamed in out --keep-names --set model=studio");
    folder.refuses(&named, "other settings (model)");
}

#[test]
fn the_pitch_methods_own_options_choose_it_and_say_so() {
    let folder = Folder::new();
    for option in ["--set target-pitch=200", "--mean-pitch whole"] {
        let named = folder.run(&format!("anonymize in.wav - {option}"));
        assert!(folder.run(&format!("unnamed in.wav - {option} 2>said")) == named);
        assert!(String::from_utf8(folder.read("said")).unwrap().contains("chose --method pitch"));
    }
    folder.refuses("unnamed in.wav out.wav --method vae --mean-pitch whole", "only for");
    folder.refuses("unnamed in.wav out.wav --method vae --set formants=preserve", "cannot set");
}

#[test]
fn the_gan_method_is_chosen_by_name_or_by_its_attribute() {
    let folder = Folder::new();
    folder.run("unnamed in.wav named.wav --method gan --set attribute=accent");
    folder.run("unnamed in.wav implied.wav --set attribute=accent");
    let subject = Subject::element("gananonymize").with("attribute", "accent");
    assert_close(&folder.samples("named.wav"), &subject.run(RATE_HZ, &folder.samples("in.wav")));
    assert!(folder.read("named.wav") == folder.read("implied.wav"));
    folder.refuses("unnamed in.wav out.wav --method vae --set attribute=accent", "cannot set");
}

#[test]
fn the_help_says_what_is_not_hidden_and_which_languages_work() {
    let folder = Folder::new();
    for arguments in ["--help", "anonymize -h", "mic --help", "generate man"] {
        let help = String::from_utf8(folder.run(&format!("\"$0\" {arguments}"))).unwrap();
        assert!(help.contains("does not make anyone anonymous") && help.contains("Languages: "));
        assert!(!help.to_lowercase().contains("removes"), "{help}");
    }
}
