"""Print fillings of a template to one PDF, and measure where the browser put each text node."""

import re
from pathlib import Path
from typing import Any

from lxml import etree, html
from playwright.sync_api import Page

from spacy_tpp.synthetic.locales import load_locale
from spacy_tpp.synthetic.rng import Rng
from spacy_tpp.synthetic.values import ValueSampler

from .filling import fill_template
from .wording import Wording

# `texts` has the rectangles, placeholder, cell and paragraph of each text node, and `cells` the
# rectangle and row of each table cell. Rectangles are in points from the top left of the page.
PageLayout = dict[str, Any]

_LOCALE_WEIGHTS = {
    **{"en_US": 26, "en_GB": 18, "en_AU": 4, "en_CA": 3, "en_IN": 3, "de_DE": 9, "de_CH": 2},
    **{"fr_FR": 9, "es_ES": 5, "es_MX": 2, "it_IT": 7, "nl_NL": 7, "pt_PT": 3, "pt_BR": 3},
}
_STYLE = """
@page { size: 612pt 792pt; margin: 0 }
* { page: auto !important }
body { margin: 0 !important }
section { width: 612pt; height: 792pt; contain: strict; break-after: page }
section:last-child { break-after: auto }
section * { break-before: auto !important; break-after: auto !important }
article { position: absolute; transform-origin: 0 0; width: %spt }
[data-name^=summary], [data-name$=total], [data-name$=price] { white-space: nowrap }
img { visibility: hidden }
"""
_MEASURE_SCRIPT = """() => [...document.querySelectorAll("article")].map(article => {
  const page = article.parentNode.getBoundingClientRect();
  const toBox = r => [r.left - page.left, r.top - page.top, r.right - page.left,
                      r.bottom - page.top].map(value => value * 0.75);
  const nodes = [], walker = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) if (walker.currentNode.data.trim()) nodes.push(walker.currentNode);
  const getBoxes = node => {
    const range = new Range();
    range.selectNodeContents(node);
    return [...range.getClientRects()].map(toBox);
  };
  // Center the text horizontally, and shrink it if it exceeds the margins.
  const boxes = nodes.flatMap(getBoxes), margin = Number(article.dataset.margin);
  const [left, top] = [0, 1].map(side => Math.min(...boxes.map(box => box[side])));
  const [right, bottom] = [2, 3].map(side => Math.max(...boxes.map(box => box[side])));
  const scale = Math.min(1, 560 / (right - left), (766 - margin) / (bottom - top));
  article.style.transform = `translate(${306 - scale * (left + right) / 2}pt,
    ${margin - scale * top}pt) scale(${scale})`;
  const cells = [...article.querySelectorAll("td, th")], rows = [...article.querySelectorAll("tr")];
  const paragraphs = [...article.querySelectorAll("p, div, td, th, h1, h2, h3, h4")];
  return {
    texts: nodes.map(node => ({
      name: "", role: "", ...node.parentNode.closest("[data-name]")?.dataset,
      text: node.data.trim(),
      boxes: getBoxes(node),
      cell: cells.indexOf(node.parentNode.closest("td, th")),
      paragraph: paragraphs.indexOf(node.parentNode.closest("p, div, td, th, h1, h2, h3, h4")),
    })),
    cells: cells.map(cell => ({
      box: toBox(cell.getBoundingClientRect()), row: rows.indexOf(cell.parentNode),
    })),
  };
})"""


def print_template(
    tab: Page, path: Path, wording: Wording, page_count: int
) -> tuple[bytes, list[PageLayout]]:
    """Return a PDF with `page_count` fillings of the template at `path`, and each one's layout."""
    template = html.parse(path).getroot()
    etree.strip_tags(template, etree.Comment)
    for image in template.iter("img"):
        # A source that does not load would collapse the space of the logo.
        image.set("src", "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>")
    style = "".join(element.text_content() for element in template.iter("style"))
    margins = re.search(r"@page[^}]*?\smargin:[\d.]+\w+ ([\d.]+)pt", style)
    width = 612 - 2 * (float(margins[1]) if margins else 50)
    sections = []
    for index in range(page_count):
        rng = Rng(f"{path.stem} {index}")
        sampler = ValueSampler(rng, load_locale(rng.choose_weighted(_LOCALE_WEIGHTS)))
        content = fill_template(template.body, wording, sampler)
        margin = rng.randint(25, 80)
        sections.append(f'<section><article data-margin="{margin}">{content}</article></section>')
    style = re.sub(r"@(page|font-face)[^}]*\}|<!--|-->", "", style) + _STYLE % width
    tab.set_content(f"<style>{style}</style><body>{''.join(sections)}</body>")
    layouts = tab.evaluate(_MEASURE_SCRIPT)
    return tab.pdf(prefer_css_page_size=True, print_background=True), layouts
