//! Chooses, for each chunk, between the English model and the one for all other languages.

/// What came before a chunk counts as this many frames of its speech. So a short answer
/// goes the way of the last sentence, and a new sentence its own way.
const REMEMBERED_FRAMES: f32 = 60.0;
/// A stream starts as if after an English sentence, whose usual log odds these are. A second of
/// speech does not tell its language, and the English model hides more.
const FIRST_LOG_ODDS: f32 = 7.0;

pub struct LanguageChoice {
    mean_log_odds: f32,
}

impl Default for LanguageChoice {
    fn default() -> Self {
        Self { mean_log_odds: FIRST_LOG_ODDS }
    }
}

impl LanguageChoice {
    /// Takes the log odds of English of a chunk's frames of speech, and gives the chunk's own.
    pub fn log_odds(&mut self, log_odds: impl Iterator<Item = f32>) -> f32 {
        let before = (self.mean_log_odds * REMEMBERED_FRAMES, REMEMBERED_FRAMES);
        let (sum, frames) = log_odds.fold(before, |(sum, frames), one| (sum + one, frames + 1.0));
        self.mean_log_odds = sum / frames;
        self.mean_log_odds
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::LanguageChoice;

    #[test]
    fn a_pause_or_a_word_keeps_the_language_and_a_sentence_changes_it() {
        let mut choice = LanguageChoice::default();
        let chunks = [(-5.0, 70), (-5.0, 600), (0.0, 0), (3.0, 30), (5.0, 200), (-3.0, 30)];
        let chosen =
            chunks.map(|(log_odds, frames)| choice.log_odds(repeat_n(log_odds, frames)) >= 0.0);
        assert_eq!(chosen, [true, false, false, false, true, true]);
    }
}
