"""Builds Docs with predicted roles and tables from marked-up text.

`<total 9.00>` is an entity, and `<total=0.4,paid=0.6 9.00>` gives it probabilities. A line such as
`item| Pen | 2.00` is a table row with its role, and `columns| name | amount` starts a table.
"""

import re

from spacy.vocab import Vocab

from spacy_tpp.document.builder import make_aligned_doc
from spacy_tpp.document.grids import Grid, GridCell, set_grids
from spacy_tpp.document.page import Page, Word
from spacy_tpp.invoices.assembly import assemble_invoices
from spacy_tpp.invoices.candidates import Candidate

ENTITY = re.compile(r"<([\w=.,]+) ([^>]+)>")
HEADER = """
<seller_name Acme Ltd>
<invoice_title Invoice> No <number A-17>
Date <issue_date 2024-03-05>
Currency <currency EUR>
"""
BILLS = (
    """
    <seller_name =Acme Ltd>
    <invoice_title Invoice> No <number 007>
    Date <issue_date 2024-03-05>
    To <buyer_name=0.7 Bo Ltd>
    columns| name | quantity | unit_price | amount
    item| Pen | 2 | 1.50 | 3.00
    item| Ink | 1 | 4.00 | 4.00
    Net <net_total 7.00>
    Tax <tax_total 1.40>
    Total <total 8.40> <currency EUR>
    """,
    """
    <seller_name Other Ltd>
    <invoice_title Invoice> No <number B-2> Ref
    Net <net_total 10.00>
    Tax <tax_total 2.00>
    Total <total 15.00> <currency EUR>
    """,
)


def assemble(*pages):
    """Return a Doc with the invoices of the marked-up `pages`."""
    text, built_pages, entities, tables = "", [], [], []
    for page_index, markup in enumerate(pages):
        words = []
        for row, line in enumerate(markup.strip().splitlines()):
            cells = [cell.strip() for cell in line.split("|")]
            row_role = cells.pop(0) if len(cells) > 1 else None
            if row_role == "columns":
                tables.append((cells, [], []))
                continue
            for column, cell in enumerate(cells):
                plain = ENTITY.sub(r"\2", cell)
                for match in ENTITY.finditer(cell):
                    start = len(text) + len(ENTITY.sub(r"\2", cell[: match.start()]))
                    entities.append((page_index, match[1], range(start, start + len(match[2]))))
                if plain and row_role:
                    position = (len(tables[-1][1]), column)
                    tables[-1][2].append((position, range(len(text), len(text) + len(plain))))
                x, y = 10 + 200 * column, 10 + 20 * row
                words.append(Word(plain, (x, y, x + 4 * len(plain), y + 10), (row, column)))
                text += plain
            if row_role:
                tables[-1][1].append(row_role)
        page = Page.from_words(words, width=1600, height=y + 50, number=page_index + 1)
        built_pages.append(page)
    doc, offsets = make_aligned_doc(built_pages, Vocab())

    def find_tokens(characters):
        return ((offsets >= characters.start) & (offsets < characters.stop)).nonzero()[0].tolist()

    grids = [
        Grid(
            [GridCell(*at, find_tokens(span), role=column_roles[at[1]]) for at, span in cells],
            row_roles,
        )
        for column_roles, row_roles, cells in tables
    ]
    set_grids(doc, grids)
    candidates = [[] for _ in pages]
    for page_index, roles, characters in entities:
        pairs = (role.partition("=") for role in roles.split(","))
        role_probs = {role: float(probability or 0.99) for role, _, probability in pairs}
        candidates[page_index].append(Candidate(find_tokens(characters), role_probs))
    assemble_invoices(doc, candidates)
    return doc


def read_invoice(markup, header=HEADER):
    """Return the only invoice of a page with `header` and `markup`."""
    (invoice,) = assemble(header + markup.strip())._.invoices
    return invoice


def get_values(record, *names):
    """Return the values of an invoice's fields or a line's cells, as strings or None."""
    return [(value := getattr(record, name)) and str(value.value) for name in names]
