"""Derive the column names of line items from entity labels."""

STANDARD_COLUMNS = ("name", "quantity", "unit_price", "price")

_CORD_COLUMNS = {
    "nm": "name",
    "cnt": "quantity",
    "unitprice": "unit_price",
    "price": "price",
    "num": "code",
    "discountprice": "discount",
    "itemsubtotal": "subtotal",
}


def is_sub_item_label(label: str) -> bool:
    """Return whether `label` belongs to a sub-item, as `menu.sub.nm` does."""
    return ".sub." in label


def get_column_name(label: str) -> str:
    """Return `label` without `.sub`, with CORD's abbreviations expanded."""
    label = label.replace(".sub.", ".")
    family, _, name = label.partition(".")
    return _CORD_COLUMNS.get(name, label) if family == "menu" else label
