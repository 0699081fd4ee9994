import io

import pikepdf
import pytest
from reportlab.pdfgen.canvas import Canvas

from spacy_tpp import read
from spacy_tpp.invoices.assembly import assemble_invoices
from spacy_tpp.invoices.candidates import Candidate

CII = """<r:{0} xmlns:r="urn:r" xmlns="urn:a"><r:{1}ExchangedDocument><ID>17</ID><IssueDateTime>
<DateTimeString>20240305</DateTimeString></IssueDateTime></r:{1}ExchangedDocument><r:Transaction>
<Settlement><Summation><GrandTotalAmount>90.00</GrandTotalAmount></Summation></Settlement>
</r:Transaction></r:{0}>"""
FACTUR_X = CII.format("CrossIndustryInvoice", "")
UBL = """<Invoice xmlns="urn:u"><ID>17</ID><LegalMonetaryTotal>
<TaxInclusiveAmount>90.00</TaxInclusiveAmount></LegalMonetaryTotal></Invoice>"""


def read_invoice_with_attachment(xml, vocab):
    content = io.BytesIO()
    canvas = Canvas(content)
    canvas.drawString(50, 700, "Invoice 17 total 90")
    canvas.save()
    result = io.BytesIO()
    with pikepdf.open(content) as pdf:
        pdf.attachments["factur-x.xml"] = xml.encode()
        pdf.save(result)
    doc = read(result.getvalue(), vocab)
    roles = {0: "invoice_title", 1: "number", 3: "total"}
    assemble_invoices(doc, [[Candidate([token], {role: 0.99}) for token, role in roles.items()]])
    return doc._.invoices[0]


@pytest.mark.parametrize("xml", [FACTUR_X, CII.format("CrossIndustryDocument", "Header"), UBL])
def test_xml_is_a_check_and_no_source_of_values(xml, vocab):
    assert read_invoice_with_attachment(xml, vocab).checks["embedded_xml"] is True
    for changed_xml in (xml.replace("90.00", "91.00"), xml.replace(">17<", ">18<")):
        invoice = read_invoice_with_attachment(changed_xml, vocab)
        assert "embedded_xml check failed" in invoice.problems
        assert (invoice.number.value, invoice.total.value, invoice.issue_date) == ("17", 90, None)


@pytest.mark.parametrize(
    "xml",
    [
        FACTUR_X[:-9],
        "<Order><ID>18</ID></Order>",
        '<!DOCTYPE Invoice [<!ENTITY id "18">]><Invoice><ID>&id;</ID></Invoice>',
        f"<Invoice><ID>18</ID>{' ' * 6_000_000}</Invoice>",
    ],
    ids=["truncated", "other type", "entities", "oversized"],
)
def test_unusable_attachment_is_not_compared(xml, vocab):
    assert read_invoice_with_attachment(xml, vocab).checks["embedded_xml"] is None
