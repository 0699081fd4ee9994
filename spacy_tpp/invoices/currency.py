"""Determines the ISO 4217 code of an invoice from the codes and symbols that it prints."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from babel import Locale
from babel.numbers import get_territory_currencies, list_currencies

from .candidates import Candidate, DocText, Proposal, apply_prior, merge_repeats, normalize_score

# The local symbols that CLDR's English data lacks or gives one meaning, the most common first.
_LOCAL_SYMBOLS = {
    "$": "USD CAD AUD NZD SGD HKD MXN ARS CLP COP UYU TWD DOP BRL",
    "kr Kr": "SEK NOK DKK ISK",
    "¥ ￥": "JPY CNY",
    "Rs ₨": "INR PKR LKR NPR MUR",
    "€ Euro Euros euro euros EURO EUROS Eur eur": "EUR",
    "US$ U$S $US": "USD",
    "C$ $CA": "CAD",
    "AU$": "AUD",
    "S$": "SGD",
    "Fr. SFr": "CHF",
    "zł": "PLN",
    "Kč": "CZK",
    "Ft": "HUF",
    "lei Lei": "RON",
    "лв": "BGN",
    "₺ TL": "TRY",
    "₽ руб": "RUB",
    "₴ грн": "UAH",
    "₸": "KZT",
    "円": "JPY",
    "元 RMB": "CNY",
    "원 ￦": "KRW",
    "฿ บาท": "THB",
    "RM": "MYR",
    "Rp": "IDR",
    "S/": "PEN",
    "₦": "NGN",
    "KSh Ksh": "KES",
    "ر.س": "SAR",
    "د.إ": "AED",
    "ج.م": "EGP",
}
# These are no words or product codes, so they count even without an amount beside them.
_DISTINCTIVE = re.compile(r"EUR|USD|GBP|CHF|[CAS][AUG]D|NZD|[SND][EOK]K|PLN|CZK|.*[$£€¥₹₽₺]|zł|Kč")
_AMOUNT_BEFORE = re.compile(r"\d[.,](?:\d\d|-) ?$")
_AMOUNT_AFTER = re.compile(r"\.? ?-?\d[\d.,' ]*[.,](?:\d\d|-)")
# The probabilities of a currency beside a total, beside another amount, and elsewhere.
_TOTAL_PROBABILITY, _AMOUNT_PROBABILITY, _TEXT_PROBABILITY = 0.995, 0.95, 0.8
_GUESS_PROBABILITY = 0.6


def select_currency(
    text: DocText,
    tokens: range,
    candidates: Sequence[Candidate],
    totals: Iterable[Proposal],
    country: str | None,
) -> Proposal | None:
    """Return the currency of the invoice that consists of `tokens`, or None if it prints none.

    Args:
        text: The Doc's text.
        tokens: The invoice's tokens.
        candidates: The invoice's predicted entities.
        totals: The selected totals, whose symbols count most.
        country: The seller's ISO 3166 code if known, which decides between crowns, for example.
    """
    codes_by_symbol, pattern = _load_symbols()
    token_probs = {
        token: probability
        for candidate in candidates
        if (probability := candidate.role_probs.get("currency", 0)) > 0.3
        for token in candidate.tokens
    }
    for total in totals:
        line = text.get_line_tokens(total.tokens[0])
        for token in (total.tokens[0] - 1, *total.tokens, total.tokens[-1] + 1):
            if token in line:
                token_probs[token] = _TOTAL_PROBABILITY

    mentions = []
    for match in pattern.finditer(text.text, *text.get_offsets(tokens)):
        if (codes := codes_by_symbol.get(match[0])) is None:
            continue
        start, end = match.span()
        symbol_tokens = text.find_tokens(start, end)
        line_start, line_end = text.get_offsets(text.get_line_tokens(symbol_tokens[0]))
        score = _TEXT_PROBABILITY if _DISTINCTIVE.fullmatch(match[0]) else 0.0
        if _AMOUNT_AFTER.match(text.text, end, line_end) or _AMOUNT_BEFORE.search(
            text.text, max(line_start, start - 5), start
        ):
            score = _AMOUNT_PROBABILITY if score else _TEXT_PROBABILITY / 2
        score = max(score, *(token_probs.get(token, 0) for token in symbol_tokens))
        if score:
            mentions.append(Proposal(codes, symbol_tokens, score))

    explicit = merge_repeats(mention for mention in mentions if len(mention.value) == 1)
    local_codes = get_territory_currencies(country) if country else []
    proposals = merge_repeats(_resolve_symbol(item, explicit, local_codes) for item in mentions)
    if not proposals or proposals[0].score < 0.5:
        return None
    best, *competitors = apply_prior(proposals, "currency")
    best = normalize_score(best, competitors)
    # Repeating an ambiguous symbol does not make its meaning more certain.
    is_certain = best.value in ("USD", *local_codes, *(item.value[0] for item in explicit))
    return best if is_certain else best._replace(score=min(best.score, _GUESS_PROBABILITY))


def _resolve_symbol(
    mention: Proposal, explicit: Sequence[Proposal], local_codes: Sequence[str]
) -> Proposal:
    """Replace the possible codes of `mention` by the one that the invoice states or implies."""
    preferred_codes = [*(proposal.value[0] for proposal in explicit), *local_codes, *mention.value]
    return mention._replace(value=next(code for code in preferred_codes if code in mention.value))


@cache
def _load_symbols() -> tuple[dict[str, tuple[str, ...]], re.Pattern[str]]:
    """Return the codes that each symbol can denote, and a pattern that finds possible symbols."""
    english_symbols = Locale("en").currency_symbols.items()
    symbols: dict[str, tuple[str, ...]] = {symbol: (code,) for code, symbol in english_symbols}
    for names, codes in _LOCAL_SYMBOLS.items():
        symbols |= dict.fromkeys(names.split(), tuple(codes.split()))
    # Letters before or after a symbol make it part of a word.
    alternatives = [
        (r"(?<![^\W\d])" if symbol[0].isalpha() and symbol[0] < "\u0e00" else "")
        + re.escape(symbol)
        + (r"(?![^\W\d])" if symbol[-1].isalpha() and symbol[0] < "\u0e00" else "")
        for symbol in sorted(symbols, key=len, reverse=True)
    ]
    first_characters = re.escape("".join({symbol[0] for symbol in symbols}))
    alternatives.append(r"(?<![^\W\d])[A-Z]{3}(?![^\W\d])")
    pattern = f"(?=[A-Z{first_characters}])(?:{'|'.join(alternatives)})"
    return {code: (code,) for code in list_currencies()} | symbols, re.compile(pattern)
