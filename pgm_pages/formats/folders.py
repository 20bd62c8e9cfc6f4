"""One folder's files, and which of them belong together."""

import re
from collections import defaultdict
from functools import cache, cached_property
from urllib.parse import unquote

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Format
from pgm_pages.formats.registry import (
    DAMAGED,
    DJVU,
    IMAGES,
    SCANDATA,
    TEXT,
    ZIP,
    recognise,
)

_LINK = re.compile(rb"""href\s*=\s*["']([^"']*)""")
_GROUP = re.compile(rb"""USE\s*=\s*["']([^"']*)""")
_TEXT_FOLDER = re.compile(r"(^|[_.-])(alto|fulltext|h?ocr|page|te?xt|xml)$", re.I)
_WORD_END = re.compile(r"[_.-]|$")
# What digitisation workflows append to a volume's name, to name its other files and folders.
_DERIVATIVE = re.compile(
    "([_.-](abbyy|alto|bw|bz2|c?hocr|dc|djvu|files|fulltext|gz|html|images|jp2|jpg|json|marc|media"
    "|meta|mets|numbers|ocr|orig|page|pageindex|pdf|raw|reviews|scandata|searchtext|tei|te?xt|tif"
    "|xml|zip))*"
)


class Folder:
    """With a `wanted` format, the files in it count or, if none is, those in no known format."""

    def __init__(self, source: File, wanted: Format | None = None) -> None:
        self.source, self.wanted = source, wanted
        self.files, self.folders = source.listing()
        self._recognised = cache(recognise)

    def format(self, file: File) -> Format | None:
        found = self._recognised(file)
        if self.wanted is None or found in (ZIP, SCANDATA):
            return found
        return self.wanted if file in self._in_wanted_format else None

    @cached_property
    def _in_wanted_format(self) -> set[File]:
        assert self.wanted
        formats = {f: self._recognised(f) for f in self.files if f.suffix not in IMAGES}
        found = {f for f, format in formats.items() if format and format.sniff is self.wanted.sniff}
        if not found:
            return {f for f, format in formats.items() if format in (None, DAMAGED, TEXT)}
        return found | {
            f for f in formats if formats[f] == DAMAGED and f.suffix in self.wanted.suffixes
        }

    def namesakes(self, stem: str) -> list[File]:
        """Files and folders such as `stem.pdf`, `stem_meta.xml` and `stem_alto`."""
        return self._by_stem.get(stem.casefold(), [])

    def scandata_of(self, djvu: File) -> File | None:
        for file in self.namesakes(djvu.stem.removesuffix("_djvu")):
            if "scandata" in file.name.lower() and self.format(file) in (SCANDATA, DAMAGED):
                return file
        return self._only_scandata

    def companions_of(self, mets: File) -> list[File]:
        """The files, folders and zips here in which a METS file's pages may lie."""
        try:
            content = mets.read()
        except InputError:
            content = b""
        links = b"\n".join(_LINK.findall(content) + _GROUP.findall(content))
        names: set[str] = set()
        for link in (
            unquote(links.decode(errors="replace")).replace("\\", "/").casefold().split("\n")
        ):
            # Of a web address, only the end can name anything here.
            *folders, name = link.split("/")[-2 if link.startswith("http") else 0 :]
            names.update(folders, (name, name.partition(".")[0]))
        index = self._by_first_part
        found = [entry for name in sorted(names & index.keys()) for entry in index[name]]
        found += self.namesakes(re.sub(r"[_-]mets$", "", mets.stem, flags=re.I))
        owns_folder = mets.stem.lower() in ("mets", "meta", self.source.name.lower())
        found += self.folders if owns_folder else self._text_folders
        return [entry for entry in dict.fromkeys(found) if entry != mets]

    def is_anchor(self, mets: File) -> bool:
        """Whether a METS file only lists the volumes of a set."""
        try:
            content = mets.read()
        except InputError:
            return False
        return b"mptr" in content and b"fptr" not in content and b"mets>" in content[-200:]

    @cached_property
    def _by_stem(self) -> dict[str, list[File]]:
        index = defaultdict(list)
        for entry in self.files + self.folders:
            name = entry.name.casefold()
            for end in _WORD_END.finditer(name, 1):
                if _DERIVATIVE.fullmatch(name, end.start()):
                    index[name[: end.start()]].append(entry)
        return index

    @cached_property
    def _by_first_part(self) -> dict[str, list[File]]:
        index = defaultdict(list)
        for file in self.files:
            index[file.name.casefold().partition(".")[0]].append(file)
        for folder in self.folders:
            index[folder.name.casefold()].append(folder)
        return index

    @cached_property
    def _text_folders(self) -> list[File]:
        """Folders such as `alto` and `ocr_txt`, unless they are named after some other file."""
        stems = {file.stem.casefold() for file in self.files}
        return [
            folder
            for folder in self.folders
            if (match := _TEXT_FOLDER.search(folder.name))
            and folder.name[: match.start()].casefold() not in stems
        ]

    @cached_property
    def _only_scandata(self) -> File | None:
        formats = [self.format(file) for file in self.files]
        if formats.count(DJVU) == formats.count(SCANDATA) == 1:
            return self.files[formats.index(SCANDATA)]
        return None
