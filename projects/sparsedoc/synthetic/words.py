"""Real or invented words, and numbers. They hold nothing that Typst or SVG would take for markup."""

import random
from collections.abc import Callable
from functools import cache

from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.corpus import Corpus
from sparsedoc.synthetic.english import CONTENT_WORDS, GRAMMAR_WORDS

_ALPHABETS = {  # Consonants and vowels, the common ones repeated.
    "accented": ("ttnnssrrlldcmpgvkzjčšß", "eeaaooiiuéäöüí"),
    "cyrillic": ("ннттссррввллкмдпзбгчжш", "оооееааииуыя"),
    "greek": ("ττννσσρπκμλγδθχ", "ααοοιιεηυω"),
    "arabic": ("للممننتبرعفقسدهكحج", "ااايوة"),
    "hebrew": ("ללממתרבשנעדקכח", "ייווהא"),
}
_HAN = (
    "的一是在不了有和人中大上国我以要他来用生到作地于出就分成会可主年同工也能下子面而方后多定行学法所民得十三之着等"
    "部度家力里如水化高自二理起小物加量都体制机当使点本去把性好合因由其些然前外天政四日那社事平形相全表重新公司報告資"
)
# The numbers are weights: they say how often each script is chosen.
SCRIPTS = {"latin": 70, "accented": 6, "han": 14, "cyrillic": 4, "greek": 1, "arabic": 3, "hebrew": 1}
LAYOUT_SCRIPTS = SCRIPTS | {"latin": 170, "han": 10}
_HAN_WIDTH = 1.9  # The width of a Han character, in Latin letters.


@cache
def _vocabulary(script: str) -> list[str]:
    """Returns a few thousand words, which are the same in every run."""
    chance = random.Random(script)
    if script == "latin":
        frequencies = [1 / rank for rank in range(2, len(GRAMMAR_WORDS) + 2)]
        return chance.choices(GRAMMAR_WORDS, frequencies, k=1500) + 5 * CONTENT_WORDS
    if script == "han":
        return ["".join(chance.choices(_HAN, k=chance.choice([1, 2, 2, 3]))) for _ in range(2000)]
    consonants, vowels = _ALPHABETS[script]
    words = []
    for length in chance.choices(range(1, 13), [2, 17, 19, 14, 10, 8, 8, 7, 6, 4, 3, 2], k=4000):
        word = ""
        for position in range(length):
            is_vowel = position % 2 == 1 and chance.random() < 0.9
            word += chance.choice(vowels if is_vowel else consonants)
        words.append(word)
    return words


def shortened(text: str, length: int) -> str:
    """Returns at most `length` characters of the text, cut after a word unless that loses too much."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", 0, length + 1)
    return text[: space if space > 0.6 * length else length].strip()


class Words:
    """A source of text in one of the `SCRIPTS`. Latin text is from the corpus, if there is one."""

    def __init__(self, chance: Chance, script: str, corpus: Corpus | None = None) -> None:
        self.chance = chance
        self.script = script
        self.is_right_to_left = script in ("arabic", "hebrew")
        self.full_stop = "\u3002" if script == "han" else "."
        self._corpus = corpus if script == "latin" else None
        self._words = _vocabulary(script)
        self._space = "" if script == "han" else " "
        self._next_sentence = chance.randrange(len(self._corpus.sentences)) if self._corpus else 0

    def phrase(self, fewest: int, most: int | None = None) -> str:
        """Returns from `fewest` to `most` words, or exactly `fewest`. The first has a capital."""
        count = self.chance.randint(fewest, max(fewest, most or fewest))
        if self._corpus is None:
            words = self.chance.choices(self._words, k=count)
        else:
            source = self._corpus.words
            start = self.chance.randrange(len(source))
            words = [source[(start + offset) % len(source)] for offset in range(count)]
        if words and self.script == "latin":  # Headings and labels seldom start or end with "of".
            for end in (0, -1):
                if words[end] in GRAMMAR_WORDS:
                    words[end] = self.chance.choice(CONTENT_WORDS)
        return self._space.join(words).capitalize()

    def phrase_within(self, letters: float) -> str:
        """Returns a phrase that is no wider than this many Latin letters."""
        character_width = _HAN_WIDTH if self.script == "han" else 1
        characters = max(1, int(letters / character_width))
        return shortened(self.phrase(1 + characters // 2), characters)

    def title(self, fewest: int, most: int) -> str:
        """Returns a phrase in sentence case, title case or capitals."""
        text = self.phrase(fewest, most)
        return self.chance.choice([text, text.title(), text.title(), text.upper()])

    def sentence(self) -> str:
        """Returns one to three clauses, with a full stop and any space that follows it."""
        if self._corpus is not None:
            self._next_sentence = (self._next_sentence + 1) % len(self._corpus.sentences)
            return self._corpus.sentences[self._next_sentence] + " "
        chance = self.chance
        comma = "\uff0c" if self.script == "han" else ", "
        clauses = [self.phrase(4, 14).lower() for _ in range(chance.randint(1, 3))]
        if chance.happens(0.25):
            year = chance.randint(1950, 2030)
            aside = f"({self.phrase(1, 3)})"
            next_number = self.number_source()
            clauses[-1] += f" {chance.choice([year, aside, next_number()])}"
        return comma.join(clauses).capitalize() + self.full_stop + self._space

    def number_source(self) -> Callable[[], str]:
        """Returns a function that gives random numbers in one format, as a table's column has them."""
        chance = self.chance
        largest = 10 ** chance.randint(1, 7)

        def accounting_number() -> str:
            template = chance.choice(["{:,}", "{:,}", "{:,}", "({:,})", "–"])
            return template.format(int(chance.log_uniform(1, largest)))

        sources: list[Callable[[], str]] = [
            lambda: f"{int(chance.log_uniform(1, largest)):,}",
            accounting_number,
            lambda: f"{chance.log_uniform(0.1, min(largest, 1000)):.1f}",
            lambda: f"{chance.log_uniform(0.1, largest):,.2f}",
            lambda: f"{chance.random():.3f}",
            lambda: f"{chance.uniform(0, 100):.1f}%",
            lambda: f"{chance.uniform(1, 99):.1f} ± {chance.uniform(0, 5):.1f}",
            lambda: str(chance.randrange(min(largest, 1000))),
        ]
        return chance.choice(sources)
