use speech_privacy_tests::*;

#[test]
fn speech_keeps_its_length() {
    let input = speech::CARDS.load(16_000);
    for subject in subjects() {
        assert_eq!(subject.run(16_000, &input).len(), input.len());
    }
}
