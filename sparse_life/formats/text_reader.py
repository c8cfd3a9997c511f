"""Format detection for text: plain patterns, forum posts and web pages."""

import re
from collections.abc import Callable
from functools import partial

from ..errors import ParseError, convert_argument_errors, offset_line_numbers, quote_text
from ..rules.files.search_path import get_user_rule_directory
from . import apgcode, databases, grid, life, macrocell, markup, mcell, plaintext, rle
from .embedded_rules import EmbeddedRules
from .header import MULTIPLE_PATTERNS_WARNING, ReadResult
from .options import DEFAULT_READ_OPTIONS, ReadOptions
from .unknown_cells import read_with_unknown_cells

# Each reader returns None for text in another format. The least distinctive formats come last.
_TEXT_READERS: tuple[Callable[[str, ReadOptions], ReadResult | None], ...] = (
    macrocell.read_macrocell,
    apgcode.read_apgcode,
    mcell.read_mcell,
    rle.read_rle_with_header,
    databases.read_database_entry,
    life.read_life_with_signature,
    plaintext.read_with_numeric_header,
    life.read_life_without_signature,
    rle.read_headerless_rle,
    grid.read_numeric_text,
    plaintext.read_plaintext,
)


@convert_argument_errors()
def read_text(text: str, options: ReadOptions = DEFAULT_READ_OPTIONS) -> ReadResult:
    """Read a pattern in any text format, from a file, a drop or the clipboard."""
    text = markup.normalise_text(text)
    prefix_match = re.search(r"\S.{0,99}", text)
    if not prefix_match:
        raise ParseError("the input is empty")
    rules = EmbeddedRules()
    result = (
        _read_any_format(rules.extract_rule_files(text), rules, options)
        if markup.is_raw_pattern_text(text)
        else _read_post(text, rules, options)
    )
    if result:
        return rules.add_unused_rule_warning(result)
    if rules:
        raise ParseError(
            "the input is a rule file, with no pattern: put it in its patterns' directory, or in"
            f" {get_user_rule_directory()}"
        )
    if re.match(r"<(!doctype|html)", prefix_match[0], re.IGNORECASE):
        raise ParseError("the input is a web page (HTML) that contains no pattern")
    raise ParseError(f"not a pattern in any known format; it starts {quote_text(prefix_match[0])}")


def _read_any_format(text: str, rules: EmbeddedRules, options: ReadOptions) -> ReadResult | None:
    if rules:
        options = options.with_rule_source(rules.rule_source)
    return read_with_unknown_cells(text, partial(_try_readers, options=options), options)


def _try_readers(text: str, options: ReadOptions) -> ReadResult | None:
    return next(filter(None, (read(text, options) for read in _TEXT_READERS)), None)


def _read_post(text: str, rules: EmbeddedRules, options: ReadOptions) -> ReadResult | None:
    """Read a forum post or web page: its first code block with a pattern, or else all its text.

    Return None if there is no pattern. Rule files anywhere in the text are added to `rules`.
    """
    blocks = list(markup.iter_code_blocks(text))
    contents = [rules.extract_rule_files(block.text) for block in blocks]
    rule_blocks = (
        block for block, content in zip(blocks, contents, strict=True) if content != block.text
    )
    remaining_text = markup.remove_blocks(text, rule_blocks)
    if "@RULE" in remaining_text:
        remaining_text = rules.extract_rule_files(markup.strip_markup(remaining_text))
    for index, content in enumerate(contents):
        with offset_line_numbers(blocks[index].line_offset):
            result = _read_any_format(content, rules, options)
        if result:
            if any(map(markup.is_raw_pattern_text, contents[index + 1 :])):
                result.warnings.append(MULTIPLE_PATTERNS_WARNING)
            return result._replace(is_lossless=False)  # Text outside the block is discarded.
    return _read_any_format(markup.strip_markup(remaining_text), rules, options)
