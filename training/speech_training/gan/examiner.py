"""How badly Whisper-tiny takes down a known text from the element's sound."""

import re

import torch
from speech_eval.models.runtime import model_folder
from torch import Tensor
from torch.nn import functional
from transformers import WhisperTokenizer

from .. import voice_frames as voice
from ..listener import WHISPER_RANGE, Rendering, hear, whisper
from ..precision import quick_products
from ..whisper_start import MODEL
from .model import CONTRAST, INTONATION, VOICING

PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
# Ġ is the space before a word, and can be a piece by itself.
WORD_PIECE = re.compile("Ġ?[A-Za-z']*")
# A piece's pull falls with this power of its chance, so names and wrong transcripts do not rule.
DOUBT = 0.15
CONTRAST_REACH = 5


def plain_words(text: str) -> str:
    """Empty if the text has figures or foreign letters, whose sound is not known."""
    text = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    is_plain = all(letter.isascii() and not letter.isdigit() for letter in text if letter.isalnum())
    return " ".join(re.findall("[a-z]+(?:'[a-z]+)*", text)) if is_plain else ""


def _sharpened(envelope: Tensor) -> Tensor:
    """As the element does it: deeper peaks and valleys, at the same loudness."""
    points = torch.arange(voice.ENVELOPE_POINTS, device=envelope.device)
    reach = points.minimum(points.flip(0)).clamp(max=CONTRAST_REACH)
    around = ((points[:, None] - points).abs() <= reach) / (2 * reach + 1)
    plain = envelope.clamp(min=0)
    sharp = plain + CONTRAST * (plain - plain @ around)
    before, after = ((voice.SCALE * one).logsumexp(2, keepdim=True) for one in (plain, sharp))
    return sharp - (after - before) / voice.SCALE


def levels_of(frames: Tensor) -> Tensor:
    others, (none, full) = frames[..., voice.ENVELOPE.stop :], VOICING
    voicing = ((frames[..., voice.VOICING] - none) / (full - none)).clamp(0, 1)
    sharp = torch.cat([_sharpened(frames[..., voice.ENVELOPE]), others], dim=2)
    return Rendering(INTONATION * frames[..., voice.PITCH]).levels(sharp, voicing)


class Examiner:
    """Punctuation and capitals are not marked, or the model would learn to act them."""

    def __init__(self, device: torch.device) -> None:
        self.tokenizer = WhisperTokenizer.from_pretrained(model_folder(MODEL))
        self.decoder, self.device = whisper(device).decoder, device
        vocabulary = self.tokenizer.get_vocab()
        pieces = sorted(piece for piece in vocabulary if piece and WORD_PIECE.fullmatch(piece))
        self.spellings = {piece.lower(): number for number, piece in enumerate(pieces)}
        self.spelt = torch.tensor([self.spellings[one.lower()] for one in pieces], device=device)
        self.embeddings = self.decoder.embed_tokens.weight[[vocabulary[one] for one in pieces]]

    def surprises(self, levels: Tensor, words: str) -> Tensor:
        """The cross-entropy of each piece of one clip's words."""
        pieces = self.tokenizer.tokenize(" " + words)
        given = self.tokenizer.convert_tokens_to_ids(PROMPT + pieces[:-1])
        heard = hear(levels, levels.detach().max() - WHISPER_RANGE)
        with quick_products(self.device):
            hidden = self.decoder(
                torch.tensor([given], device=self.device),
                encoder_hidden_states=heard,
                use_cache=False,
            ).last_hidden_state[0, len(PROMPT) - 1 :]
            scores = functional.linear(hidden, self.embeddings).float()
        wanted = torch.tensor([self.spellings[one.lower()] for one in pieces], device=self.device)
        right = scores.masked_fill(self.spelt != wanted[:, None], -torch.inf)
        return scores.logsumexp(dim=1) - right.logsumexp(dim=1)

    def loss(self, frames: Tensor, words: str) -> Tensor:
        """Summed over the pieces (generalized cross-entropy; Zhang and Sabuncu, 2018)."""
        return -(-DOUBT * self.surprises(levels_of(frames), words)).expm1().sum() / DOUBT
