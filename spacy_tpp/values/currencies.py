"""Recognize currency codes, symbols and abbreviations, and the number format that they imply."""

import re
from functools import cache

import regex
from babel.numbers import list_currencies

# Casefolded and without the final dot. Single ASCII letters are left out: beside a number they
# are more often a unit or a tax code.
_ABBREVIATIONS = """
    aud brl cad chf cny czk dkk eur gbp huf idr inr jpy myr nok nzd php pln sek sgd usd zar
    af afl ar b/ bd br bs bs.f bs.s cf cfa cfp cg d-mark da den dh dhs din dinara dkr dm dollar
    dollars dt euro euros fbu fc fcfa fcfp fdj fg fl fr frs ft gs ikr jd k.d kd km kn kr kronor
    kroner ksh kshs kz kč ld le lei lek lekë leu lm ls lt mk mtn nfk nis nkr nprs ntd nu pkrs pta
    ptas pts qr r.o rf rm rmb ro rp rs s/ sfr sk skr slrs sr ssh tk tl tsh uf um ush vnđ vt yen yr
    zk zł ös đ ƒ δρ δρχ грн ден дин динар лв ман р руб сом тг тңг դր र रु नेरू টকা රු บาท ብር
    円 元 圆 人民币 원 ש"ח ש״ח تومان جنيه درهم دينار ريال ریال ރ
    أ.م ج.س ج.م د.أ د.إ د.ب د.ت د.ج د.ع د.ك د.ل د.م ر.س ر.ع ر.ق ر.ي ل.س ل.ل
"""
# A symbol with an optional country, such as "$", "US$" or "$CA".
_SYMBOL = regex.compile(r"[A-Za-z]{0,3}\p{Sc}|\p{Sc}[A-Za-z]{1,3}")

# Currencies without a minor unit in use: a separator before three digits groups thousands.
NO_DECIMALS = re.compile(r"[¥￥円₩￦원₫đ₲]|(?<![a-z])(?:JPY|KRW|VND|IDR|CLP|ISK|Rp)(?![a-z])", re.I)
# Currencies with three decimals, written after a point. Tunisia also writes them after a comma.
THREE_DECIMALS = re.compile(r"(?<![A-Za-z])(?:KWD|BHD|OMR|JOD|LYD|TND)(?![A-Za-z])")
THREE_DECIMAL_ABBREVIATIONS = re.compile(r"\b(?:K\.?D|BD|R\.?O|JD|DT|د\.[كبأ]|ر\.ع)\b")


def is_currency(text: str) -> bool:
    """Return whether each word of `text` names a currency, as in `EUR`, `kr.` or `USD $`."""
    codes, abbreviations = _load_currency_names()
    words = [word.strip(".():") for word in text.replace("F CFA", "CFA").split()]
    return all(
        word in codes or word.casefold() in abbreviations or _SYMBOL.fullmatch(word)
        for word in words
    )


@cache
def _load_currency_names() -> tuple[frozenset[str], frozenset[str]]:
    """Return the ISO 4217 codes and the abbreviations."""
    return frozenset(list_currencies()), frozenset(_ABBREVIATIONS.split())
