"""Cutting a stream of TOML at its table headers, so that one hand at a time is in memory.

A line such as `[2]` starts a new section, unless it stands inside a string or an array. A hand that
leaves one of those open would swallow the hands after it. So a section notes the headers it passed
over, and is cut at them after all if it grows too large or turns out not to be TOML.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from riverlog.history.lines import MAX_HAND_CHARS, check_skipped, read_lines

_KEY = r"""(?:[\w-]++|"[^"]*+"|'[^']*+')"""
# A header that lost its closing bracket still counts, so that it does not spoil the hand before it.
_HEADER = re.compile(rf"\s*+\[\[?\s*+({_KEY})\s*+((?:\.\s*+{_KEY}\s*+)*+)\]*+\s*+(?:#|$)")
_REST_OF_STRING = {
    '"""': re.compile(r'(?:[^"\\]|\\.|"(?!""))*+"{3,5}'),
    "'''": re.compile(r"(?:[^']|'(?!''))*+'{3,5}"),
}
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\]|\\.)*+"?|'[^']*+'?|#.*""")


@dataclass(slots=True)
class Section:
    """The lines from one header to the next. The first section of a file has no `name`."""

    first_line: int
    name: str | None = None
    lines: list[str] = field(default_factory=list)
    size: int = 0
    most_dots: int = 0  # In any one key.
    open_quotes: str = ""
    open_brackets: int = 0
    passed_headers: bool = False

    @property
    def too_large(self) -> bool:
        return self.size > MAX_HAND_CHARS

    def add(self, line: str) -> None:
        if self.lines and self.name_after(line) is not None:
            self.passed_headers = True
        self.lines.append(line)
        self.size += len(line) + 1
        if self.too_large:
            return
        syntax = self._without_strings(line)
        self.open_brackets += syntax.count("[") - syntax.count("]")
        if syntax.count(".") > self.most_dots:
            dots = max(part.count(".") for part in re.split("[=,]", syntax))
            self.most_dots = max(self.most_dots, dots)

    def name_after(self, line: str) -> str | None:
        """The name of the section that this line would start. A hand keeps its own sub-tables."""
        header = _HEADER.match(line)
        if not header:
            return None
        name = header[1].strip("\"'")
        return None if name.startswith("_") or (header[2] and name == self.name) else name

    def cut_at_passed_headers(self) -> list["Section"]:
        sections = [Section(self.first_line, self.name)]
        for index, line in enumerate(self.lines):
            if index and (name := sections[-1].name_after(line)) is not None:
                sections.append(Section(self.first_line + index, name))
            sections[-1].add(line)
        return sections

    def _without_strings(self, line: str) -> str:
        if not self.open_quotes and '"""' not in line and "'''" not in line:
            return _STRING_OR_COMMENT.sub("", line)
        syntax: list[str] = []
        position = 0
        while True:
            if self.open_quotes:
                if not (rest := _REST_OF_STRING[self.open_quotes].match(line, position)):
                    return "".join(syntax)
                self.open_quotes, position = "", rest.end()
            if not (found := _STRING_OR_COMMENT.search(line, position)):
                return "".join(syntax) + line[position:]
            syntax.append(line[position : found.start()])
            position = found.end()
            if (quotes := line[found.start() : found.start() + 3]) in _REST_OF_STRING:
                self.open_quotes, position = quotes, found.start() + 3


def read_sections(texts: Iterable[str]) -> Iterator[Section]:
    """Yield each section when it ends, or as soon as it is too large."""
    section = Section(1)
    for number, line in read_lines(texts, MAX_HAND_CHARS):
        is_open = not section.too_large and (section.open_quotes or section.open_brackets > 0)
        if not is_open and (name := section.name_after(line)) is not None:
            if not section.too_large:
                yield section
            section = Section(number, name)
        if section.too_large:
            section.size += len(line) + 1
            check_skipped(section.size, section.first_line)
            continue
        section.add(line)
        if section.too_large and section.passed_headers:
            *ended, section = section.cut_at_passed_headers()
            yield from ended
        if section.too_large:
            yield section
    if not section.too_large:
        yield section
