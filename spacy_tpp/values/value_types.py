"""Infer the type of a value from its key or label."""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache


class ValueType(Enum):
    """The type of value that a key or a label denotes."""

    DATE = auto()
    MONEY = auto()
    QUANTITY = auto()
    # Names and identifiers, which stay text even if they look like a number.
    TEXT = auto()
    UNKNOWN = auto()


def _compile_keywords(words: str, suffixes: str) -> re.Pattern[str]:
    """Return a pattern that matches whole `words`, and any word that ends in one of `suffixes`.

    Suffixes cover compounds such as `Rechnungsdatum`, `unitprice` and `請求番号`.
    """
    return re.compile(rf"\b(?:{words})\b|(?:{suffixes})\b")


# The first match decides: "Tax No" is not money, and "Invoice Total" is not an identifier.
_KEYWORDS = (
    (
        ValueType.DATE,
        _compile_keywords(
            "dated?|duedate|dob|born|birthda(?:te|y)|fecha|data|echeance|scadenza|vencimi?ento",
            "datum|dato|geburtstag|日付|日期|年月日|期限|[求行文品払引収期]日|일자|날짜",
        ),
    ),
    (
        ValueType.TEXT,
        _compile_keywords(
            r"no|nos|n|num|numero|id|ref|reference|reg|zip|plz|cp|cap|cep|tel|fax|mobile|iban|bic"
            r"|vat ?id|[nc]if|cnpj|cpf|siret|siren|sku|ean|account(?! balance| total)|year|time"
            r"|version|partita|telefono?|telefone|telefoon|codigo|codice|terms",
            "number|nummer|nr|code|phone|leitzahl|(?<!s)konto|(?<=\\w)skonto"
            "|番号|号码|编号|號碼|編號|번호",
        ),
    ),
    (
        ValueType.QUANTITY,
        _compile_keywords(
            "cnt|count|units|qte|quantite|cantidad|cant|quantita|qta|quantidade|qtde?"
            "|hours|stk|stuck|stuks",
            "qty|quantity|menge|anzahl|aantal|数量|수량",
        ),
    ),
    (
        ValueType.MONEY,
        _compile_keywords(
            "sum|tax|vat|gst|fees?|costs?|charges?|balance|paid|cash|change|tip|net|gross|rate"
            "|discount|deposit|freight|mwst|ust|netto|brutto|gesamt|rabatt|skonto|prix|montant|tva|ttc|ht"
            "|remise|solde|precio|importe|monto|iva|descuento|saldo|btw|korting|prezzo|importo"
            "|imponibile|sconto|preco|valor|desconto|moms",
            "total[es]?|amount|price|betrag|summe|preis|steuer|kosten|bedrag|prijs|totaal"
            "|belopp|belob|belop|summa|額|额|合計|合计|小計|小计|単価|单价|금액|합계|단가",
        ),
    ),
    # An "Invoice Due" is a date or an amount, depending on its value.
    (
        ValueType.UNKNOWN,
        _compile_keywords("due|issued|placed|received|shipped|value", "fallig|falligkeit"),
    ),
    (
        ValueType.TEXT,
        _compile_keywords(
            "invoice|order|po|receipt|customer|company|vendor|supplier|nm|description|item|page"
            "|rechnung|bestellung|facture|commande|factura|fatura|fattura|factuur|pedido|ordine"
            "|lieferant|kunde|firma|artikel|bezeichnung|fournisseur|client[e]?|proveedor|fornitore"
            "|fornecedor|leverancier|klant|bank|sort|bsb",
            "name|naam|address|adresse|adres|anschrift",
        ),
    ),
)


# "Paid to Date" and "Year to Date" denote a running total. "To Date" alone ends a period.
_TO_DATE = re.compile(r"(?<=\w) (?:to|till) date\b")
_PERIOD_TO_DATE = re.compile(r"\b(?:(?:year|quarter|month|period) to date|[yqm]td)\b")
# In "Amount after due date" the date only qualifies the amount.
_QUALIFYING_DATE = re.compile(r" (?:at|by|on|after|before|as of) .*\bdate\b")
# In "kg/year" and "Visits per customer", the denominator says nothing of the type.
_DENOMINATOR = re.compile(r"/ ?year\b|(?<=\w) per (?:year|time|customer|order|item|page)\b", re.I)
# "Number of employees" is a count, and "Number of invoice" an identifier.
_COUNT = re.compile(r"(?:total )?(?:number|no) of (?:\w+ ){0,2}(?:\w+[^\Wsu]s|people|children)\b")
_UNDECOMPOSED_LETTERS = str.maketrans("øłđı", "oldi")


@lru_cache(maxsize=4096)
def infer_value_type(name: str) -> ValueType:
    """Return the type of value that the key or label `name` denotes."""
    words = normalize_name(_DENOMINATOR.sub("", name))
    if _COUNT.match(words):
        return ValueType.QUANTITY
    subject, period_count = _PERIOD_TO_DATE.subn("", words)
    subject, to_date_count = _TO_DATE.subn("", subject)
    if period_count or to_date_count:
        value_type = _match_keywords(subject)
        if value_type in (ValueType.MONEY, ValueType.QUANTITY, ValueType.DATE):
            return value_type
        return ValueType.MONEY if period_count else ValueType.UNKNOWN
    if _match_keywords(_QUALIFYING_DATE.sub("", words)) is ValueType.MONEY:
        return ValueType.MONEY
    return _match_keywords(words)


def _match_keywords(words: str) -> ValueType:
    matches = (value_type for value_type, pattern in _KEYWORDS if pattern.search(words))
    return next(matches, ValueType.UNKNOWN)


def normalize_name(name: str) -> str:
    """Return the folded words of `name`: `Invoice #` and `invoiceNo` both give `invoice no`."""
    spaced = re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", name).replace("#", " no ")
    return " ".join(re.findall(r"[a-z]+|[^\W\d_a-z]+", fold_text(spaced)))


def fold_text(text: str) -> str:
    """Return `text` in lower case and without diacritics, which OCR often loses."""
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    letters = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    # NFC recomposes Korean syllables.
    return unicodedata.normalize("NFC", letters).translate(_UNDECOMPOSED_LETTERS)
