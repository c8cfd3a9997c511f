"""Rule files embedded in a pattern's text: after an RLE's cells, in a post, or in comments."""

import re

from ..errors import LimitError, quote_text
from ..rules.files.search_path import RuleSource, find_matching_name
from .header import RULE_TAG, ReadResult

_MAX_RULE_FILES = 1000
_RULE_FILE_REGEX = re.compile(r"^[ \t]*+@RULE[ \t]++(\S++)", re.MULTILINE)
_TAGGED_LINE_REGEX = re.compile(rf"^{RULE_TAG}(?: (.*))?$", re.MULTILINE)
_TABLE_OR_TREE_REGEX = re.compile(r"^[ \t]*+@(?:TABLE|TREE)[ \t]*+(?:#.*)?$", re.MULTILINE)
_SECTION_REGEX = re.compile(r"^[ \t]*+@[A-Z]", re.MULTILINE)
_PATTERN_START_REGEX = re.compile(
    r"^[ \t]*+(?:#CXRLE|\[M2\]|x[ \t]*+=[ \t]*+\d++[ \t,]*+y[ \t]*+=)", re.MULTILINE
)
_VARIABLE_REGEX = re.compile(r"^[ \t]*+var[ \t]++([^\s=]++)", re.MULTILINE | re.IGNORECASE)
_SETTING_REGEX = re.compile(r"var\s|(?:n_states|neighborhood|symmetries)\s*+:|num_\w++\s*+=", re.I)
_UNSPACED_LIST_REGEX = re.compile(r"[^\s,]++(?:,[^\s,]++){3}")


class EmbeddedRules:
    """The rule files that have been extracted from a text, by rule name."""

    def __init__(self) -> None:
        self._text_by_name: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._text_by_name)

    @property
    def rule_source(self) -> RuleSource:
        return RuleSource("the pattern's text", self._read_rule_file, is_embedded=True)

    def extract_rule_files(self, text: str) -> str:
        """Store the rule files in `text`, and return the remainder, preserving line numbers."""
        if "@RULE" not in text:
            return text
        if name_match := _RULE_FILE_REGEX.match(
            tagged_text := "\n".join(_TAGGED_LINE_REGEX.findall(text))
        ):
            self._text_by_name[name_match[1]] = tagged_text
            return text
        segments: list[str] = []
        position = 0
        follows_pattern = False
        while rule_match := _RULE_FILE_REGEX.search(text, position):
            if len(segments) > _MAX_RULE_FILES:
                raise LimitError(f"a text is limited to {_MAX_RULE_FILES:,} rule files")
            follows_pattern |= bool(_PATTERN_START_REGEX.search(text, position, rule_match.start()))
            end = _find_rule_file_end(text, rule_match.end(), follows_pattern)
            rule_text = text[rule_match.start() : end]
            if not _TABLE_OR_TREE_REGEX.search(self._text_by_name.get(rule_match[1], "")):
                self._text_by_name[rule_match[1]] = rule_text
            segments.append(text[position : rule_match.start()] + "\n" * rule_text.count("\n"))
            position = end
        return "".join([*segments, text[position:]])

    def add_unused_rule_warning(self, result: ReadResult) -> ReadResult:
        """Return `result` with a warning about any unused rule files, which a save would omit."""
        rule = result.simulation.rule.transition
        used_name = find_matching_name(str(rule), self._text_by_name) if rule.file_text else None
        unused_names = [name for name in self._text_by_name if name != used_name]
        if not unused_names:
            return result
        names = ", ".join(map(quote_text, unused_names[:5])) + (
            ", …" if len(unused_names) > 5 else ""
        )
        warning = f"the pattern's rule is {rule}, so the rule file {names} in its text was ignored"
        return result._replace(warnings=[*result.warnings, warning], is_lossless=False)

    def _read_rule_file(self, file_name: str) -> bytes | None:
        name = (
            find_matching_name(file_name.removesuffix(".rule"), self._text_by_name)
            if ".rule" in file_name
            else None
        )
        return self._text_by_name[name].encode(errors="replace") if name else None


def _find_rule_file_end(text: str, start: int, follows_pattern: bool) -> int:
    """Return the index in `text` at which the rule file that contains index `start` ends.

    It ends at the next rule file, at a pattern, or at prose after its table. A pattern before the
    table is an example, and does not end it. If `follows_pattern` (`text` has a pattern before the
    rule file), the same applies to a pattern in a section after the table.
    """
    next_rule_match = _RULE_FILE_REGEX.search(text, start)
    end = next_rule_match.start() if next_rule_match else len(text)
    table_match = _TABLE_OR_TREE_REGEX.search(text, start, end)
    section_match = table_match and _SECTION_REGEX.search(text, table_match.end(), end)
    search_end = section_match.start() if section_match and follows_pattern else end
    if pattern_match := _PATTERN_START_REGEX.search(
        text, table_match.end() if table_match else start, search_end
    ):
        end = pattern_match.start()
    if not table_match or (section_match and section_match.start() < end):
        return end
    variables = set(_VARIABLE_REGEX.findall(text, table_match.end(), end))
    position = end
    has_trailing_text = bool(pattern_match)
    while position > table_match.end() + 1:
        line_start = text.rfind("\n", 0, position - 1) + 1
        line = text[line_start:position].partition("#")[0].strip()
        if _is_table_line(line, variables):
            break
        position = line_start
        has_trailing_text = has_trailing_text or bool(line)
    return position if has_trailing_text else end


def _is_table_line(line: str, variables: set[str]) -> bool:
    """Return True if `line` belongs to a table or tree, even a malformed one."""
    tokens = re.findall(r"[^\s,;{}]+", line[:1000])
    entry_count = sum(token.isdigit() or token in variables for token in tokens)
    return bool(
        _SETTING_REGEX.match(line) or _UNSPACED_LIST_REGEX.match(line)
    ) or 2 * entry_count > len(tokens)
