"""Real sentences from a user's file, made safe to stand in Typst's markup, its strings and SVG."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sparsedoc.common.errors import InputError

# Text is cut at any letter and used in three languages, so markup is replaced rather than escaped.
_LOOK_ALIKES = str.maketrans({"'": "\u2019", '"': "”", "[": "(", "]": ")", "/": "-", "&": "and"})
_UNSAFE = re.compile("[^A-Za-zÀ-ÖØ-öø-ž0-9,.:;?!%()§°€£\u2018\u2019“”–—-]+")
_SENTENCE_END = re.compile(r"(?<=[a-z)][.?!]) (?=[A-Z])")
_FEWEST_WORDS = 50
_LONGEST_WORD = 13  # In letters. A longer one would stick out of a table's narrow column.
_LONGEST_TOKEN = 24


class Corpus(NamedTuple):
    """A text's sentences and words, in their order."""

    sentences: list[str]  # Each starts with a letter and ends with a stop.
    words: list[str]  # Letters only.


@cache
def read_corpus(file: Path) -> Corpus:
    """Reads a UTF-8 file with a paragraph on each line. Only its text in the Latin script is kept."""
    try:
        lines = file.read_text("utf-8-sig").splitlines()
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: is not UTF-8 text") from error
    sentences = [sentence for line in lines for sentence in _sentences(line)]
    tokens = (token.strip(",.:;?!") for sentence in sentences for token in sentence.split())
    words = [token.lower() for token in tokens if token.isalpha() and len(token) <= _LONGEST_WORD]
    if len(words) < _FEWEST_WORDS:
        raise InputError(f"{file}: has fewer than {_FEWEST_WORDS} words in Latin-script sentences")
    return Corpus(sentences, words)


def _sentences(paragraph: str) -> list[str]:
    safe = _UNSAFE.sub(" ", unicodedata.normalize("NFKC", paragraph).translate(_LOOK_ALIKES))
    text = " ".join(token for token in safe.split() if len(token) <= _LONGEST_TOKEN)
    sentences = []
    for sentence in _SENTENCE_END.split(text):
        # Typst takes a leading digit or dash for a list, and a bracket for a function's arguments.
        if sentence[:1].isalpha() and sentence.count(" ") >= 2:
            sentences.append(sentence if sentence[-1] in ".?!" else sentence.rstrip(",:;") + ".")
    return sentences
