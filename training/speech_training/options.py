"""The command line."""

import argparse
import os
from pathlib import Path

from .student import SHAPES

STAGES = ("label", "donors", "teacher", "student", "dictation", "pack")


def _positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"{text} is not above zero")
    return float(text)


def _count(text: str) -> int:
    _positive(text)
    return int(text)


def parse_options(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "scripts/train",
        description="Trains a model pack from folders of speech. Run it again to resume.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--corpus", type=Path, nargs="+", required=True, help="folders of speech")
    add("--shares", type=_positive, nargs="+", help="how many clips each gives, relatively")
    add("--noise", type=Path, nargs="+", default=[], help="folders of noise")
    add("--rooms", type=Path, nargs="+", default=[], help="folders of impulse responses")
    add("--credit", action="append", default=[], help="a line on the data, for the manifest")
    add("--work", type=Path, required=True, help="the folder for labels, checkpoints and plots")
    add("--out", type=Path, help="the pack's folder; otherwise pack/ in the work folder")
    add("--from-pack", type=Path, help="a pack to start from, instead of Whisper-tiny")
    add("--only", choices=STAGES, nargs="+", default=STAGES, help="the stages to run")
    add("--kind", choices=("vae", "gan", "studio"), default="vae", help="the kind of pack")
    add("--size", choices=SHAPES, default="full", help="tiny is for tests")
    add("--hours", type=_positive, default=5, help="speech to label")
    add("--donor-minutes", type=_positive, default=40, help="donor speech to synthesize")
    add("--teacher-steps", type=_count, default=900, help="the teacher's steps")
    add("--steps", type=_count, default=5000, help="the student's steps, in all")
    add("--recitals", type=_count, default=100, help="sentences that start a studio pack off")
    add("--crops", type=_count, default=10, help="crops of 2.56 s in a step")
    add("--bottleneck-from", type=int, default=1400, help="first step of bottleneck and norms")
    add("--private-from", type=int, default=3000, help="first step of the private encoder")
    add("--listener-from", type=int, default=3000, help="first step of the listener")
    add("--cooling-from", type=int, default=3000, help="first step of a falling learning rate")
    add("--divergence", type=float, default=0.03, help="the weight of the KL loss")
    add("--reconstruction", type=float, default=0.1, help="the weight of the paper's other losses")
    add("--listener", type=float, default=1, help="the weight of the listener's loss")
    add("--encoded-crops", type=_count, default=2400, help="crops that a gan pack's stages use")
    add("--adversary-steps", type=int, default=900, help="steps of stage one, for all attributes")
    add("--adversary", type=float, default=1, help="the weight of the classifiers' loss")
    add("--generator-steps", type=int, default=600, help="steps of stage two")
    add("--restraint", type=float, default=35, help="the weight that holds the residual down")
    add("--dictation-steps", type=int, default=0, help="steps of a gan pack's last stage")
    add("--recognition", type=float, default=0.5, help="the weight of its recognizer's loss")
    add("--seed", type=int, default=1, help="decides every random draw")
    add("--device", default="auto", help="cpu, cuda, or auto")
    add("--jobs", type=_count, default=os.cpu_count(), help="cores to use")
    options = parser.parse_args(arguments)
    options.shares = options.shares or [1] * len(options.corpus)
    if len(options.shares) != len(options.corpus):
        parser.error("--shares needs one number for each corpus")
    options.out = options.out or options.work / "pack"
    return options
