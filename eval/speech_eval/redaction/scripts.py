"""Sentences of a call, each with one item that should be silenced. The two parts share none."""

# ruff: noqa: SIM905  # As literals, the lists would take a line for each word.

from dataclasses import dataclass

import numpy as np

from ..splits import Split

ONES = "zero one two three four five six seven eight nine".split()
TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
MONTHS = "January February April June July August September October November December".split()
DAYS = "third fifth eighth ninth twelfth fourteenth nineteenth twentieth".split()
GIVEN = """Maria James Priya Robert Aisha Daniel Sofia Michael Yuki Thomas Fatima Kevin Olga Carlos
    Hannah Omar Grace Victor Emily Rajesh Laura Peter Nadia Samuel Rose Mark Ingrid Diego Chloe
    Andrew Mei Patrick Helen Ahmed Jessica Brian Amara Frank Natalie Stefan""".split()
FAMILY = """Johnson Garcia Patel Baker Nguyen Miller Kowalski Thompson Okafor Rodriguez Young Tanaka
    Wilson Schneider Hassan Cooper Petrov Anderson Kim Murphy Brown Rossi Sullivan Chen Walker
    Fernandez Lindberg Hill Abbott Singh Harris Novak Campbell Mendoza Fisher Yamamoto Bennett
    Ibrahim Foster Dubois""".split()
PLACES = """Denver Manchester Toronto Siemens Nairobi Microsoft Portland Barclays Glasgow Toyota
    Sacramento Lisbon Boeing Melbourne Walmart Baltimore""".split()
CARRIERS = {
    "digits": (
        "I think the number on the card is {}, but let me check again.",
        "You can reach me on {} any time in the afternoon or evening.",
        "The letter that you sent me last week has the reference {}.",
        "Yes, it is {}, and I would like to close that account today.",
        "My policy number should be {} if I am reading this properly.",
        "{} is the code that they gave me at the front desk.",
        "Could you please look up order {} and tell me where it went?",
        "They told me to call back and quote {} when somebody answered.",
    ),
    "person": (
        "Good morning, my name is {}, and I am calling about my bill.",
        "I spoke with {} yesterday, and nothing has happened since then.",
        "The account belongs to my neighbour, who is called {}.",
        "{} said that the parcel would arrive before the weekend.",
        "Hello, this is {} calling again about the broken heater.",
        "Please tell {} that the meeting has been moved upstairs.",
        "It was signed by {} and left outside the back door.",
        "We asked {} to look into it, but never got an answer.",
    ),
    "place": (
        "I moved away from {} soon after the trouble started at work.",
        "The complaint was sent to {} and nobody has replied yet.",
    ),
    "date": (
        "I was born on {}, if that helps you find the record.",
        "The payment went out on {} and never came back to me.",
    ),
    "letters": (
        "That is spelled {}, just as it appears on the form.",
        "Let me spell it for you, {}, and please read it back.",
    ),
    "e-mail": (
        "Please send the receipt to {} as soon as you can.",
        "My address is {}, and I check it every evening.",
    ),
}
PLAIN = (
    "I have been waiting for a long time and would really like some help.",
    "That sounds fine, but I still do not understand the extra charge.",
    "Could you explain what happens next and how long it usually takes?",
    "The delivery was late again, and the box was open when it came.",
    "Thank you for checking, I will hold while you look at the notes.",
    "Nobody told me that the price would change after the trial ended.",
    "We tried turning it off and on, but the light is still blinking.",
    "I would rather have the money back than wait for a replacement.",
)
# Of every twenty items.
KINDS = ["digits"] * 10 + ["person"] * 6 + ["place", "date", "letters", "e-mail"]


@dataclass(frozen=True)
class Line:
    carrier: str  # With {} where the item goes.
    kind: str = ""
    spoken: str = ""
    secret: str = ""  # Its digits, letters or words.

    @property
    def text(self) -> str:
        return self.carrier.format(self.spoken)


def in_words(number: int) -> str:
    """From 10 to 99."""
    tens, ones = divmod(number, 10)
    return TEENS[ones] if tens == 1 else TENS[tens - 2] + (f"-{ONES[ones]}" if ones else "")


def _digits(random: np.random.Generator) -> tuple[str, str]:
    style, groups, digits = random.choice(["plain", "plain", "oh", "double", "pairs"]), [], ""
    for _ in range(random.choice([1, 2, 2, 3, 4])):
        group = random.integers(style == "pairs", 10, 4)
        words = ["oh" if style == "oh" and not digit else ONES[digit] for digit in group]
        if style == "double":
            group[2], words[1:3] = group[1], ["double", words[1]]
        if style == "pairs":
            words = [in_words(10 * group[at] + group[at + 1]) for at in (0, 2)]
        groups.append(" ".join(words))
        digits += "".join(map(str, group))
    return random.choice([", ", ". ", ", um, "], p=[0.6, 0.3, 0.1]).join(groups), digits


def lines(split: Split, count: int) -> list[Line]:
    part = ["dev", "test"].index(split)
    random = np.random.default_rng(part)

    def pick(choices: list[str] | tuple[str, ...]) -> str:
        return str(random.choice(choices[part::2]))

    def line(kind: str) -> Line:
        given, family, place, month = map(pick, (GIVEN, FAMILY, PLACES, MONTHS))
        name, year = (
            str(random.choice([given] + 2 * [f"{given} {family}"])),
            int(random.integers(41, 99)),
        )
        spoken, secret = {
            "digits": _digits(random),
            "person": (name, name),
            "place": (place, place),
            "date": (f"{month} {pick(DAYS)}, nineteen {in_words(year)}", f"{month} 19{year}"),
            "letters": (", ".join(family.upper()), family),
            "e-mail": (f"{given} dot {family} at example dot com", f"{given} {family}"),
        }[kind]
        return Line(pick(CARRIERS[kind]), kind, spoken, secret)

    return [line(kind) for kind in random.permutation(np.resize(KINDS, count)).tolist()]


def plain_line(split: Split, index: int) -> Line:
    own = PLAIN[split == "test" :: 2]
    return Line(own[index % len(own)])
