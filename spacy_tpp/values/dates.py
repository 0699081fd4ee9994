"""Parse the text of a date into every date that it can denote."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache

import regex
from babel import Locale

from .value_types import fold_text

# If two languages give one name to different months, the earlier language decides.
LANGUAGES = (
    *("en", "de", "fr", "es", "nl", "it", "pt", "id", "ms", "da", "nb", "sv"),
    *("fi", "pl", "cs", "hu", "ro", "tr", "el", "ru", "uk"),
)
# A two-digit year is 1950 to 2049, so that results do not depend on today's date.
MIN_TWO_DIGIT_YEAR = 1950
YEAR_RANGE = range(1800, 2200)
MAX_DATE_LENGTH = 64

# Regional and older names that the CLDR data of `LANGUAGES` lacks.
_EXTRA_MONTH_NAMES = {
    1: "janner djan djanuari",
    2: "feber febr peb pebruari",
    3: "mrz maerz",
    6: "djuni",
    7: "djuli",
    8: "aou ag agt",
    9: "setiembre septembro",
    11: "nop nopember",
}
_EXTRA_WEEKDAY_NAMES = "tues thur thurs die mit don mand tisd onsd torsd fred lord sond"
# Ordinal suffixes, and the function words around the parts of a date and before its time.
_FILLER = re.compile(
    "st|nd|rd|th|er|re|ste|de|del|of|the|day|on|at|le|den|dem|am|um|vom|il|el|a|o|as|las|om|op"
    "|alle|ore|feira|d|e|kl|klo|r|roku|г|года|р|року"
)
_TIME = re.compile(
    r"(?:(?<!\d)|t)(?:[01]?\d|2[0-4])"
    r"(?::[0-5]\d(?::[0-5]\d(?:\.\d+)?)?|h[0-5]\d|\.[0-5]\d(?= ?(?:uhr|uur|[ap]m)\b))(?!\d)"
    r"(?:\s*(?:[ap]\.?m\b\.?|uhr|uur|h\b))?(?:\s*(?:z|utc|gmt|ces?t)\b)?(?:[+-]\d\d:\d\d$)?"
    r"|\bklo?\.? ?\d\d?\.\d\d\b"
)
_WORD = re.compile(r"[^\W\d_]+")
_DATE_CHARACTERS = re.compile(r"(?:[^\W_]|[\s.,/'’°:()\[\]-])+")
_SEPARATED_DATE = re.compile(r"\W*(\d+) ?([./-]| ) ?(\d+) ?\2 ?(\d+)\W*")
_UNSEPARATED_DATE = re.compile(r"\W*(\d{6}|\d{8})\W*")
_VIETNAMESE_DATE = re.compile(r"(?:ngay )?(\d+) thang (\d+),? (?:nam )?(\d{4})\W*")

# The Gregorian year before the first year of each Japanese era, and of the Taiwanese calendar.
_ERA_OFFSETS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "民國": 1911, "民国": 1911}
_CJK_DIGITS = str.maketrans("〇零○元一二三四五六七八九", "0001123456789")
_CJK_WEEKDAY = re.compile(
    r"\( ?[月火水木金土日월화수목금토일] ?\)|\(?(?:.曜日?|(?:星期|周|週).|.요일)\)?"
)
_CJK_TIME = re.compile(r"(?:午前|午後|上午|下午|오전|오후)|\d+ ?[時时시点](?: ?\d+ ?[分분秒초])*")
_CJK_DATE = re.compile(
    rf"(?:西暦|中華)?({'|'.join(_ERA_OFFSETS)})?(\d+)([年년])(\d+)[月월](\d+)[日号일]\W*"
)


def date_readings(text: str) -> frozenset[date]:
    """Return every date that `text` can denote.

    Args:
        text: One date with its day, month and year. A weekday or a time beside it is ignored.

    Returns:
        Up to three dates, one for each order of the parts, or none if `text` is not a date.
    """
    return frozenset(parse_date_candidates(text).values())


@lru_cache(maxsize=4096)
def parse_date_candidates(text: str) -> Mapping[str, date]:
    """Return the date that `text` denotes under each order: "DMY", "MDY" or "YMD".

    A date whose month is named or marked has a single candidate, under "named".
    """
    if len(text) > MAX_DATE_LENGTH or sum(map(str.isnumeric, text)) < 2:
        return {}
    candidates: dict[str, date] = {}
    for order, year, month, day in _split_date(_normalize_date(text)):
        if len(year) in (2, 4) and len(month) <= 2 and len(day) <= 2:
            with suppress(ValueError):
                candidate = date(_expand_year(year), int(month), int(day))
                if candidate.year in YEAR_RANGE:
                    candidates[order] = candidate
    return candidates


def _normalize_date(text: str) -> str:
    """Return `text` folded, without its time, direction marks, footnote mark or CJK weekday."""
    text = regex.sub(r"\p{Cf}|\p{No}+\W*$", "", text)
    text = regex.sub(r"[\p{Pd}−]", "-", fold_text(text))
    for pattern in (_CJK_WEEKDAY, _CJK_TIME, _TIME):
        text = pattern.sub(" ", text)
    return " ".join(text.split())


def _split_date(text: str) -> Iterator[tuple[str, str, str, str]]:
    """Yield each (order, year, month, day) that the normalized `text` allows."""
    if "年" in text or "년" in text:
        yield from _split_cjk_date(text)
    elif match := _VIETNAMESE_DATE.fullmatch(text):
        yield "named", match[3], match[2], match[1]
    elif _DATE_CHARACTERS.fullmatch(text):
        yield from _split_worded_date(text) if _WORD.search(text) else _split_numeric_date(text)


def _split_numeric_date(text: str) -> Iterator[tuple[str, str, str, str]]:
    if match := _SEPARATED_DATE.fullmatch(text):
        first, _, second, third = match.groups()
        yield "DMY", third, second, first
        yield "MDY", third, first, second
        yield "YMD", first, second, third
    elif match := _UNSEPARATED_DATE.fullmatch(text):
        digits = match[1]
        yield "DMY", digits[4:], digits[2:4], digits[:2]
        yield "MDY", digits[4:], digits[:2], digits[2:4]
        yield "YMD", digits[:-4], digits[-4:-2], digits[-2:]


def _split_worded_date(text: str) -> Iterator[tuple[str, str, str, str]]:
    """Yield the parts of a date that has a month name, a weekday or both."""
    numbers = re.findall(r"\d+", text)
    if len(numbers) not in (2, 3):
        return
    months, weekdays = _load_calendar_names()
    all_words = _WORD.findall(text)
    words = [word for word in all_words if not _FILLER.fullmatch(word)]
    # "mar" is a Tuesday as well as March, so the month is the last word that can be one.
    month_names = [word for word in words if word in months][-1:] if len(numbers) == 2 else []
    if any(word not in weekdays and word not in month_names for word in words):
        return
    if month_names:
        day, year = numbers
        if int(day) > 31:
            day, year = year, day
        yield "named", year, str(months[month_names[0]]), day
    # A filler word that touches the number, as in "A12-03-20", belongs to an identifier.
    elif words or re.fullmatch(r"(?:\D+[ .])?[\d ./-]+(?: ?[rгр]\.?| \D+)?", text):
        yield from _split_numeric_date(re.sub(r"^\D+|\D+$", "", text))


def _split_cjk_date(text: str) -> Iterator[tuple[str, str, str, str]]:
    digits = text.replace(" ", "").translate(_CJK_DIGITS)
    # 十 is ten: 十五 is 15, and 二十 is 20.
    digits = re.sub(r"(\d?)十(\d?)", lambda match: (match[1] or "1") + (match[2] or "0"), digits)
    if match := _CJK_DATE.fullmatch(digits):
        era, year, year_marker, month, day = match.groups()
        if era:
            yield "named", str(_ERA_OFFSETS[era] + int(year)), month, day
        # Before 年, a two-digit year may count from an era that is not named.
        elif len(year) == 4 or year_marker == "년":
            yield "named", year, month, day


def _expand_year(year: str) -> int:
    if len(year) == 4:
        return int(year)
    return MIN_TWO_DIGIT_YEAR + (int(year) - MIN_TWO_DIGIT_YEAR) % 100


@cache
def _load_calendar_names() -> tuple[dict[str, int], frozenset[str]]:
    """Return the number of each folded month name, and the words of the folded weekday names."""
    months = {name: month for month, names in _EXTRA_MONTH_NAMES.items() for name in names.split()}
    weekdays = set(_EXTRA_WEEKDAY_NAMES.split())
    for locale in map(Locale, LANGUAGES):
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for month, name in locale.months[context][width].items():
                    months.setdefault(fold_text(name).rstrip("."), month)
                weekday_names = " ".join(locale.days[context][width].values())
                weekdays.update(_WORD.findall(fold_text(weekday_names)))
    # One letter before a number is more often a part of an identifier.
    return months, frozenset(word for word in weekdays if len(word) > 1)
