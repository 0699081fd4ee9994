"""Read the main values of the e-invoices attached to a PDF: Factur-X, ZUGFeRD and UBL."""

import re
import zlib
from contextlib import suppress
from itertools import islice

import pikepdf

from ...errors import ReadError
from ..ocr_output.markup import Element, parse_xml

_MAX_ATTACHMENTS = 20
_MAX_XML_BYTES = 5_000_000
_MAX_VALUE_LENGTH = 200

# The element path of each field, by the name of the root element. ZUGFeRD 1 has other names than
# later versions of the Cross Industry Invoice for the levels that these paths skip.
_CII_PATHS = {
    "number": "*/IssueDateTime/../ID",
    "issue_date": "*/IssueDateTime/DateTimeString",
    "seller_name": "*/*/SellerTradeParty/Name",
    "iban": "*/*/*/PayeePartyCreditorFinancialAccount/IBANID",
    "currency": "*/*/InvoiceCurrencyCode",
    "net_total": "*/*/*/TaxBasisTotalAmount",
    "tax_total": "*/*/*/TaxTotalAmount",
    "total": "*/*/*/GrandTotalAmount",
}
_UBL_PATHS = {
    "number": "ID",
    "issue_date": "IssueDate",
    "seller_name": "AccountingSupplierParty/Party/PartyName/Name",
    "currency": "DocumentCurrencyCode",
    "net_total": "LegalMonetaryTotal/TaxExclusiveAmount",
    "tax_total": "TaxTotal/TaxAmount",
    "total": "LegalMonetaryTotal/TaxInclusiveAmount",
}
_PATHS_BY_ROOT = {
    "CrossIndustryInvoice": _CII_PATHS,
    "CrossIndustryDocument": _CII_PATHS,
    "Invoice": _UBL_PATHS,
    "CreditNote": _UBL_PATHS,
}
_DECIMAL = re.compile(r"[+-]?\d+(?:\.\d*)?")


def read_embedded_invoices(pdf: pikepdf.Pdf) -> list[dict[str, list[str]]]:
    """Return each e-invoice's texts by field. Attachments that cannot be read are skipped."""
    invoices = []
    errors = (pikepdf.PikepdfError, AttributeError, KeyError, RuntimeError, TypeError, ValueError)
    with suppress(*errors):
        for attachment in islice(pdf.attachments.values(), _MAX_ATTACHMENTS):
            with suppress(*errors, ReadError, zlib.error):
                if attachment.filename.lower().endswith(".xml"):
                    root = parse_xml(_read_stream(attachment.get_file().obj))
                    invoices.append(_read_fields(root))
    return [fields for fields in invoices if fields]


def _read_stream(stream: pikepdf.Object) -> bytes:
    """Return at most `_MAX_XML_BYTES` of `stream`, because qpdf would decompress any amount."""
    content = stream.read_raw_bytes()
    if "/Filter" in stream:
        return zlib.decompressobj().decompress(content, _MAX_XML_BYTES)
    return content[:_MAX_XML_BYTES]


def _read_fields(root: Element) -> dict[str, list[str]]:
    """A field can have several texts, such as two accounts, or the tax in a second currency."""
    fields = {}
    for name, path in _PATHS_BY_ROOT.get(root.tag.rpartition("}")[2], {}).items():
        elements = root.iterfind(re.sub(r"(\w+)", r"{*}\1", path))
        texts = [(element.text or "").strip()[:_MAX_VALUE_LENGTH] for element in elements]
        if texts := list(filter(_DECIMAL.fullmatch if name.endswith("total") else None, texts)):
            fields[name] = texts
    return fields
