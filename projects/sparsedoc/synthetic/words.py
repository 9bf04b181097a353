"""Invented words and numbers. They hold nothing that Typst or SVG would take for markup."""

import random
from collections.abc import Callable
from functools import cache

from sparsedoc.synthetic.chance import Chance

_ALPHABETS = {  # Consonants and vowels, the common ones repeated.
    "latin": ("tttnnnsssrrrhhllddccmmfpgwybvk", "eeeeaaaoooiiiu"),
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
SCRIPTS = {"latin": 70, "accented": 6, "han": 14, "cyrillic": 4, "greek": 1, "arabic": 3, "hebrew": 1}


@cache
def _vocabulary(script: str) -> list[str]:
    chance = random.Random(script)
    if script == "han":
        return ["".join(chance.choices(_HAN, k=chance.choice([1, 2, 2, 3]))) for _ in range(2000)]
    lengths = chance.choices(range(1, 13), [2, 17, 19, 14, 10, 8, 8, 7, 6, 4, 3, 2], k=4000)
    letters = _ALPHABETS[script]
    return [
        "".join(chance.choice(letters[place % 2 and chance.random() < 0.9]) for place in range(length))
        for length in lengths
    ]


class Words:
    def __init__(self, chance: Chance, script: str) -> None:
        self.chance, self.script = chance, script
        self._words, self._space = _vocabulary(script), "" if script == "han" else " "

    def phrase(self, fewest: int, most: int | None = None) -> str:
        count = self.chance.randint(fewest, max(fewest, most or fewest))
        return self._space.join(self.chance.choices(self._words, k=count)).capitalize()

    def fitting(self, letters: float) -> str:
        """A phrase no wider than so many Latin letters."""
        letters = max(1, int(letters / (1 if self._space else 1.9)))
        return self.phrase(1 + letters // 2)[:letters].strip()

    def title(self, fewest: int, most: int) -> str:
        text = self.phrase(fewest, most)
        return self.chance.choice([text, text.title(), text.title(), text.upper()])

    def sentence(self) -> str:
        chance = self.chance
        comma, stop = (", ", ". ") if self._space else ("\uff0c", "\u3002")
        clauses = [self.phrase(4, 14).lower() for _ in range(chance.randint(1, 3))]
        if chance.happens(0.25):
            clauses[-1] += chance.choice(
                [f" {chance.randint(1950, 2030)}", f" ({self.phrase(1, 3)})", f" {self.numbers()()}"]
            )
        return comma.join(clauses).capitalize() + stop

    def numbers(self) -> Callable[[], str]:
        """A source of numbers in one format, as a column has."""
        chance, top = self.chance, 10 ** self.chance.randint(1, 7)
        formats: list[Callable[[], str]] = [
            lambda: f"{int(chance.skewed(1, top)):,}",
            lambda: chance.choice(["{:,}", "{:,}", "{:,}", "({:,})", "–"]).format(int(chance.skewed(1, top))),
            lambda: f"{chance.skewed(0.1, min(top, 1000)):.1f}",
            lambda: f"{chance.skewed(0.1, top):,.2f}",
            lambda: f"{chance.random():.3f}",
            lambda: f"{chance.uniform(0, 100):.1f}%",
            lambda: f"{chance.uniform(1, 99):.1f} ± {chance.uniform(0, 5):.1f}",
            lambda: str(chance.randrange(min(top, 1000))),
        ]
        return chance.choice(formats)
