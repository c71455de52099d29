"""The command line."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import EvaluationError, NotMeasurable
from .measures import GROUPS, MEASURES
from .models.runtime import configure_process

if TYPE_CHECKING:
    from .plan import Plan

RECOGNIZER_FAMILIES = ("whisper", "wav2vec2")
EPILOG = """\
systems:
  none | noise [sigma=0.04] | rubberband [target-pitch=170] | mcadams
  'ELEMENT [property=value...]'      an element of the plugin
  'command PROGRAM {input} {output}' anything that turns one WAV file into another
  'python MODULE:FACTORY ARGUMENT'   a function of samples, such as a checkpoint
  'LABEL: SYSTEM'                    any of these, under a name of your own

other commands (each has --help):
  report, listening-test, score-listening, endurance, redaction

docs/evaluation.md explains every figure."""


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _add_against(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="LABEL",
        help="also give paired differences from this system, beside those from none",
    )


def _evaluation_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "scripts/evaluate",
        description="Measures the fidelity, privacy and efficiency of speech anonymizers.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--data", type=Path, metavar="DIR", help="the folder of corpora that the table needs")
    add("--corpus", type=Path, metavar="DIR", help="speech to test on, in place of LibriSpeech")
    add("--system", nargs="+", action="extend", required=True, help="what to measure; see below")
    add("--out", type=Path, required=True, metavar="DIR", help="gains the results and the report")
    add("--quick", action="store_true", help="development data, and a smaller sample")
    add("--originals", action="store_true", help="put original voices in the report and audio/")
    add(
        "--train-corpus", type=Path, metavar="DIR", help="other speakers, for attackers to learn on"
    )
    add("--accent-corpus", type=Path, metavar="DIR", help="the Speech Accent Archive")
    add(
        "--measures",
        metavar="LIST",
        help="such as linking,words-clean or table,-languages; from "
        + ", ".join(GROUPS | MEASURES),
    )
    add("--plugin", type=Path, metavar="FILE", help="instead of building one")
    add("--jobs", type=_count, default=len(os.sched_getaffinity(0)), help="cores (default: all)")
    add("--transcribe", type=_count, metavar="N", help="clips for Whisper-base")
    add("--clips", type=_count, metavar="N", help="clips a row (default: 40; --quick: 24)")
    add("--language", default="en", metavar="CODE", help="of the corpus (default: en)")
    add(
        "--exclude-speakers",
        type=Path,
        metavar="TABLE",
        help="lists an anonymizer's training speakers, in a column named speaker",
    )
    add(
        "--kin",
        action="append",
        default=[],
        metavar="LABEL=FAMILY",
        help=f"marks a system as taught by a recognizer: {' or '.join(RECOGNIZER_FAMILIES)}",
    )
    _add_against(parser)
    return parser


def _kin(options: Sequence[str], labels: Sequence[str]) -> dict[str, list[str]]:
    kin: dict[str, list[str]] = {label: [] for label in labels}
    for option in options:
        label, _, family = option.rpartition("=")
        if label not in kin or family not in RECOGNIZER_FAMILIES:
            raise EvaluationError(
                f"--kin {option!r} must name a system of this run ({', '.join(labels)}) "
                f"and {' or '.join(RECOGNIZER_FAMILIES)}"
            )
        kin[label].append(family)
    return kin


def _plan(options: argparse.Namespace) -> "Plan":
    from dataclasses import replace

    from .corpus import COLUMNS, read_corpus
    from .data_folder import DataFolder
    from .plan import FULL, QUICK, make_plan
    from .tables import read_table

    sizes = QUICK if options.quick else FULL
    each_row = options.clips or sizes.each_row
    sizes = replace(
        sizes,
        transcribed=options.transcribe or sizes.transcribed,
        each_row=each_row,
        each_row_by_whisper=min(each_row, sizes.each_row_by_whisper),
    )
    if options.data:
        sizes = replace(sizes, rated=min(sizes.rated, each_row))
    excluded = []
    if options.exclude_speakers:
        excluded = read_table(options.exclude_speakers, COLUMNS, ["speaker"])
    if options.data and not options.data.is_dir():
        raise EvaluationError(f"--data {options.data} is not a folder")
    data = DataFolder(options.data, "dev" if options.quick else "test")
    corpus, training = options.corpus or data.find(data.librispeech), options.train_corpus
    return make_plan(
        read_corpus(corpus) if corpus else None,
        read_corpus(training) if training else None,
        sizes,
        frozenset(row["speaker"] for row in excluded),
        options.language,
        options.accent_corpus,
        data,
    )


def _evaluate(arguments: Sequence[str]) -> None:
    parser = _evaluation_parser()
    options = parser.parse_args(arguments)
    if not options.data and not options.corpus:
        parser.error("name the speech, with --data or --corpus")
    configure_process(options.jobs)

    from .evaluation import describe, evaluate
    from .measures import choose_measures
    from .measures.base import Subject
    from .records import OutputFolder
    from .report import check_labels, write_report
    from .systems import parse_system

    systems = dict([parse_system("none", None)])
    for text in options.system:
        label, system = parse_system(text, options.plugin)
        if systems.setdefault(label, system).fingerprint != system.fingerprint:
            raise EvaluationError(f"two systems are labelled {label!r}; write 'LABEL: SYSTEM'")
    choice = options.measures or ("table" if options.data else "core" if options.quick else "all")
    measures = {
        label: choose_measures(choice, s.gets_slow_measures) for label, s in systems.items()
    }
    kin = _kin(options.kin, list(systems))
    folder = OutputFolder(options.out)
    check_labels(options.against, [*systems, *(record.label for record in folder.records())])

    plan = _plan(options)
    folder.claim(describe(plan))
    for label, system in systems.items():
        subject = Subject(plan, system, options.jobs)
        evaluate(label, subject, measures[label], kin[label], folder, options.originals)
    print(write_report(folder, options.against))


def _parser_of(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"scripts/evaluate {command}", description=description)
    parser.add_argument("out", type=Path, metavar="DIR", help="the --out of an evaluation")
    return parser


def _report(arguments: Sequence[str]) -> None:
    parser = _parser_of("report", "Writes the report again, measuring nothing.")
    _add_against(parser)
    options = parser.parse_args(arguments)

    from .records import OutputFolder
    from .report import write_report

    print(write_report(OutputFolder(options.out), options.against))


def _listening_test(arguments: Sequence[str]) -> None:
    parser = _parser_of("listening-test", "Writes a blind page on which people rate naturalness.")
    parser.add_argument(
        "--system", nargs="+", default=[], metavar="LABEL", help="only these (default: all)"
    )
    options = parser.parse_args(arguments)

    from .listening.page import write_page
    from .records import OutputFolder

    print(f"Send listeners {write_page(OutputFolder(options.out), options.system)}, and no more.")


def _score_listening(arguments: Sequence[str]) -> None:
    parser = _parser_of("score-listening", "Scores the answers to a listening test.")
    parser.add_argument("answers", type=Path, nargs="+", metavar="FILE", help="from the page")
    options = parser.parse_args(arguments)

    from .listening.scoring import score
    from .records import OutputFolder
    from .report import markdown

    print(markdown.render(score(OutputFolder(options.out), options.answers)))


def _endurance(arguments: Sequence[str]) -> None:
    description = "Sends hours of speech through each element, and compares the end with the start."
    parser = argparse.ArgumentParser("scripts/evaluate endurance", description=description)
    parser.add_argument("corpus", type=Path, help="English speech with transcripts")
    parser.add_argument("elements", nargs="+", metavar="'ELEMENT [property=value...]'")
    parser.add_argument("--hours", type=float, default=24, help="(default: 24)")
    options = parser.parse_args(arguments)
    configure_process(1)

    from .corpus import read_corpus
    from .endurance import HEADER, endure
    from .plan import QUICK
    from .sampling import choose_clips

    clips = choose_clips(read_corpus(options.corpus), QUICK.clips)
    print(HEADER)
    for element in options.elements:
        print(endure(element, clips, options.hours), flush=True)


def _redaction(arguments: Sequence[str]) -> None:
    description = "Measures what --redact misses and takes, and how well --speakers tells talkers."
    parser = argparse.ArgumentParser("scripts/evaluate redaction", description=description)
    add, built = parser.add_argument, Path(__file__).parents[2] / "target/release/speech-privacy"
    add("--data", type=Path, required=True, metavar="DIR", help="has LibriSpeech, an4 and pyannote")
    add("--quick", action="store_true", help="the part that is for tuning")
    add("--command", type=Path, default=built, metavar="FILE", help="(default: the release build)")
    options = parser.parse_args(arguments)
    configure_process(1)

    from .data_folder import DataFolder
    from .redaction import HEADER, rows

    data = DataFolder(options.data, "dev" if options.quick else "test")
    print(HEADER)
    for row in rows(options.command.absolute(), data):
        print(row, flush=True)


def main(arguments: Sequence[str]) -> int:
    # Notices that our dependencies give each other are of no use to the user.
    warnings.filterwarnings("ignore", message=".*(deprecated|pkg_resources).*")
    commands = {
        "report": _report,
        "listening-test": _listening_test,
        "score-listening": _score_listening,
        "endurance": _endurance,
        "redaction": _redaction,
    }
    try:
        if arguments and arguments[0] in commands:
            commands[arguments[0]](arguments[1:])
        else:
            _evaluate(arguments)
    except (EvaluationError, NotMeasurable, OSError) as error:
        print(f"evaluate: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("evaluate: interrupted; the same command resumes", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
