"""Make transcribed books look as if they had been scanned and read by OCR.

A transcription lacks what a scan has: covers, blank leaves, stamps, running heads, page numbers,
short lines and misread letters. Each book gets its own mix of these, seeded by its name.
"""

import re
import zlib
from collections import Counter

import numpy as np
import pandas as pd

from pgm_pages.features.tokens import tokenize

BLANK = "blank"

_PLACES = re.findall(
    r"\w+",
    "Michigan California Illinois Toronto Wisconsin Virginia Oxford Harvard Cornell Princeton "
    "Stanford Chicago Glasgow Dublin Boston Indiana Minnesota Columbia Ottawa Sydney Texas Iowa",
)
_NAMES = ["John H. Alden", "Mrs. E. P. Thayer", "Charles Winslow", "Prof. W. R. Hale", "A. M. Cole"]
_STAMPS = [
    "LIBRARY\nOF THE\nUNIVERSITY OF {PLACE}",
    "THE UNIVERSITY\nOF {PLACE}\nLIBRARIES\n{shelf}",
    "{PLACE} COLLEGE LIBRARY\nFROM THE BEQUEST OF\n{NAME}\n{year}",
    "The {place} Public Library\nPresented by\n{name}\n{shelf}",
    "{PLACE}\nUNIVERSITY LIBRARY",
    "THE LIBRARY OF\nTHE UNIVERSITY OF {PLACE}",
    "{PLACE} PUBLIC LIBRARY",
    "EX LIBRIS\n{NAME}",
    "GIFT OF\n{name}\n{shelf}",
    "{shelf}\n{barcode}",
    "Class {shelf}\nBook\nCOPYRIGHT DEPOSIT",
    "Digitized by the Internet Archive\nin 20{day} with funding from\nUniversity of {place}",
    "This is a digital copy of a library book, scanned to preserve it and to make it available "
    "online.\nIt is in the public domain. Digitized by Google",
]
_SLIPS = [
    "DATE DUE\n{month} {day} {year}\n{month} {day}\nPRINTED IN U.S.A.",
    "This book should be returned to the Library on or before the last date stamped below.\n"
    "A fine is charged for each day that it is overdue.\n{month} {day} {year}",
    "RETURN TO CIRCULATION DEPARTMENT\nLOAN PERIOD\nBooks may be renewed or recalled\n"
    "DUE AS STAMPED BELOW\n{month} {day} {year}\nUNIVERSITY OF {PLACE}",
    "UNIVERSITY OF {PLACE}\n{barcode}\nDO NOT REMOVE CARD FROM POCKET",
    "{PLACE} LIBRARY\n{barcode}",
]
_COPYRIGHTS = [
    "Copyright, {printed}, by\n{NAME}\nAll rights reserved",
    "COPYRIGHT {printed}\nBY {NAME} & CO.\nPrinted in the United States of America",
    "Entered according to Act of Congress, in the year {printed}, by\n{NAME},\n"
    "in the Office of the Librarian of Congress, at Washington.",
    "LONDON:\nPRINTED BY {NAME} AND SONS.",
]
_RUNNING_HEADS = {
    "dedication": "DEDICATION",
    "preface": "PREFACE",
    "contents": "CONTENTS",
    "subscribers": "SUBSCRIBERS",
    "appendix": "APPENDIX",
    "index": "INDEX",
}
_FRONT = {"title_page", "dedication", "preface", "contents", "subscribers", "other_front"}
_MISREADINGS = dict(zip("ecilnuhbaosrtmILOSBE.,", "celiunbhoaatfn1IQ8RF,.", strict=True))
_SPECKS = list("iIl1rtfeoaAVWMj4.,:;'-~*^|/•■")


def scanned(pages, seed=0, clean_share=0.0):
    """The page table of these books as scans, except for a share of them that stay as they are."""
    books = []
    for name, book in pages.groupby("document", sort=False):
        random = np.random.default_rng([seed, zlib.crc32(name.encode())])
        leaves = list(zip(book["text"], book["label"], strict=True))
        if random.random() >= clean_share:
            leaves = Scanner(random).scan(leaves)
        table = pd.DataFrame(leaves, columns=["text", "label"])
        books.append(table.assign(document=name, page=table.index + 1))
    return pd.concat(books, ignore_index=True)[["document", "page", "text", "label"]]


def as_counts(pages):
    """The same pages as bags of words, which is how HathiTrust releases most volumes."""
    counts = [dict(Counter(words)) for words in tokenize(pages["text"].tolist()).lists()]
    return pages.drop(columns="text").assign(counts=counts)


class Scanner:
    """How one book was printed, bound and read."""

    def __init__(self, random):
        self.random = random
        self.width = int(random.integers(38, 76))
        self.long_s = self.pick(["s", "s", "s", "f", "f", "ſ"])
        self.modern = self.long_s == "s" and random.random() < 0.7
        self.error_rate = self.pick([0.001, 0.003, 0.01, 0.02, 0.04])
        self.head = self.pick(["one line", "one line", "two lines", "two lines", "number", "foot"])
        # Were these common, "INDEX" would seldom open a section, and not be learned as a heading.
        self.section_heads = _RUNNING_HEADS if random.random() < 0.2 else {}
        self.blank_versos = self.pick([0.2, 0.6, 0.95])
        self.plates = self.pick([0, 0, 0.003, 0.02])
        self.watermark = self.pick(["", "", "", "", "\nDigitized by Google"])

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def scan(self, leaves):
        """(text, label) for each image, from the same for each transcribed page."""
        title = self.short_title(leaves)
        images, before = self.endpapers(_STAMPS), None
        if leaves[0][1] == "title_page" and self.random.random() < 0.4:
            images += [(title, "title_page"), *[self.blank()] * self.pick([1, 1, 3])]
        for number, (text, label) in enumerate(leaves, 1):
            opens = label != before
            if before == "title_page" and self.modern and number < 5 and self.random.random() < 0.7:
                images.append((self.filled(self.pick(_COPYRIGHTS)), "other_front"))
            elif before and self.random.random() < (self.blank_versos if opens else self.plates):
                images += [self.blank()] * self.pick([1, 1, 1, 2])
            # OCR finds nothing on an engraved title.
            if label == "title_page" and self.random.random() < 0.08:
                text, label = self.blank()
            text = self.typeset(text)
            if label not in (BLANK, "title_page") and not opens:
                text = self.with_head(text, self.section_heads.get(label, title), number, label)
            images.append((text, label))
            before = label
        images += self.endpapers(_SLIPS)[::-1]
        return [(self.misread(text) + self.watermark, label) for text, label in images]

    def short_title(self, leaves):
        words = re.findall(r"[^\W\d]{3,}", " ".join(text for text, _ in leaves[:2]))
        return " ".join(words[: self.random.integers(2, 6)]).upper()

    def blank(self):
        """A leaf with no print, in whose stains OCR sometimes finds a few characters."""
        specks = self.random.integers(1, 25) if self.random.random() < 0.2 else 0
        return "".join(
            self.pick(_SPECKS) + self.pick(["", " ", "\n"]) for _ in range(specks)
        ), BLANK

    def endpapers(self, marks):
        """From the cover inwards."""
        return [
            (self.filled(self.pick(marks)), BLANK)
            if self.random.random() < 0.5 / (1 + leaf / 2)
            else self.blank()
            for leaf in range(self.random.integers(0, 11))
        ]

    def filled(self, template):
        place, name, number = self.pick(_PLACES), self.pick(_NAMES), self.random.integers
        return template.format(
            place=place,
            PLACE=place.upper(),
            name=name,
            NAME=name.upper(),
            year=number(1890, 1999),
            printed=number(1840, 1925),
            month=self.pick(["JAN", "FEB", "APR", "JUL", "OCT", "DEC"]),
            day=number(10, 29),
            shelf=f"{self.pick(['PR', 'PS', 'DA', 'E', ''])} {number(999)}\n.{name[0]}{number(99)}",
            barcode=f"3 {number(1000, 9999)} {number(10000, 99999)} {number(1000, 9999)}",
        )

    def typeset(self, text):
        text = text.replace("ſ", self.long_s)
        if self.modern:
            text = re.sub(r"(?<=[a-z]{2})'d\b", "ed", text)
            text = re.sub(r"(?<=[a-z,] )[A-Z](?=[a-z]{2})", self.mostly_lower, text)
        return "\n".join(line for block in text.split("\n") for line in self.wrapped(block))

    def mostly_lower(self, capital):
        return capital[0].lower() if self.random.random() < 0.5 else capital[0]

    def wrapped(self, block):
        while len(block) > self.width:
            space = block.rfind(" ", 1, self.width)
            if block[self.width - 4 : self.width + 2].isalpha() or space < 0:
                yield block[: self.width - 1] + "-"
                block = block[self.width - 1 :]
            else:
                yield block[:space]
                block = block[space + 1 :]
        yield block

    def with_head(self, text, head, number, label):
        folio = _roman(number) if label in _FRONT else str(number)
        if self.head == "foot":
            return f"{text}\n{folio}"
        if self.head == "number":
            return f"{self.pick(['( {} )', '[ {} ]', '{}']).format(folio)}\n{text}"
        parts = [f"{head}.", folio] if number % 2 else [folio, f"{head}."]
        return (" " if self.head == "one line" else "\n").join(parts) + "\n" + text

    def misread(self, text):
        letters = list(text)
        errors = self.random.binomial(len(letters), self.error_rate)
        for at in self.random.choice(len(letters), errors, replace=False):
            if letters[at] != "\n":
                likely = _MISREADINGS.get(letters[at], "")
                letters[at] = self.pick([likely, likely, self.pick(_SPECKS), letters[at] + " "])
        return "".join(letters)


def _roman(number):
    units = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
    return "x" * (number // 10 % 4) + units[number % 10]
