//! `gananonymize`'s `attribute`.

use speech_privacy_tests::{Rig, assert_same};

use crate::{RATE_HZ, SPEECH, gan, refusal, shipped, vae, variants};

#[test]
fn each_attribute_is_a_model_of_its_own_and_gender_is_the_default() {
    let input = &SPEECH[..16_000];
    let [speaker, gender, accent] = variants().map(|variant| variant.run(RATE_HZ, input));
    assert!(speaker != gender && gender != accent && accent != speaker);
    assert_same(&gan().run(RATE_HZ, input), &gender);
    assert_same(&vae().with("model", shipped("gan").display()).run(RATE_HZ, input), &gender);
}

#[test]
fn the_attribute_survives_a_seek() {
    let [speaker, gender, _] = variants().map(|variant| {
        let mut rig = Rig::new(&variant, RATE_HZ);
        rig.push(&[0.0; 3200]);
        rig.flush();
        rig.push(&SPEECH[..16_000]);
        rig.finish().samples()
    });
    assert!(speaker != gender);
}

#[test]
fn a_pack_without_variants_is_refused_for_any_but_the_default() {
    let (input, on_vae) = (&SPEECH[..12_000], gan().with("model", shipped("vae").display()));
    assert_same(&on_vae.run(RATE_HZ, input), &vae().run(RATE_HZ, input));
    let error = refusal(&on_vae.with("attribute", "accent"));
    assert!(error.contains("not trained against that attribute"), "{error}");
}
