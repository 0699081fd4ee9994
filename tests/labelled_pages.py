"""Small labelled Docs and pipelines that the tests share."""

import pickle

import spacy
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from thinc.api import Adam, fix_random_seed

import spacy_tpp
from spacy_tpp.document.builder import make_doc
from spacy_tpp.document.page import Page, Word

NER, LINKER, ORDER = COMPONENTS = ("token_path_ner", "token_path_linker", "token_path_order")
HEADS = {NER: "SuccessorHead", LINKER: "LinkHead", ORDER: "OrderHead"}
ENCODER = {
    "@architectures": "spacy_tpp.CompactEncoder.v1",
    "width": 32,
    "depth": 1,
    "embed_rows": 512,
    "embed_width": 16,
    "word_dropout": 0.0,
}

# Two cells wrap side by side, so that their lines alternate.
FORM_LINES = [
    ("Delivery note", 10, 10),
    ("Ship to", 10, 40),
    ("Bill to", 200, 40),
    ("Harbour Road", 10, 55),
    ("Mill Lane", 200, 55),
    ("Leeds", 10, 70),
    ("York", 200, 70),
    ("Date:12/3", 10, 100),
    ("Signed", 200, 100),
    ("page one", 10, 180),
]
FORM_ENTITIES = [
    ("header", "Delivery note"),
    ("question", "Ship to"),
    ("question", "Bill to"),
    ("answer", "Harbour Road Leeds"),
    ("answer", "Mill Lane York"),
    ("question", "Date:"),
    ("answer", "12/3"),
    ("question", "Signed"),
]
FORM_FIELDS = [
    ("Ship to", "Harbour Road Leeds"),
    ("Bill to", "Mill Lane York"),
    ("Date:", "12/3"),
    ("Signed", None),
]
FORM_ORDER = [0, 1, 2, 3, 6, 7, 10, 4, 5, 8, 9, 11, *range(12, 20)]

COPY_METHODS = {
    "copy": lambda doc: doc.copy(),
    "bytes": lambda doc: Doc(Vocab()).from_bytes(doc.to_bytes()),
    "pickle": lambda doc: pickle.loads(pickle.dumps(doc)),
    "DocBin": lambda doc: next(
        DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(Vocab())
    ),
}


def make_words(lines, *, numbered=True):
    """Return the words of `(text, x, y)` lines. Each character is 5 wide and 10 high."""
    words = []
    for number, (line, x, y) in enumerate(lines):
        for text in line.split():
            box = (x, y, x + 5 * len(text), y + 10)
            words.append(Word(text, box, number if numbered else None))
            x = box[2] + 4
    return words


def make_doc_from_words(*pages, vocab=None):
    """Return a Doc with one page for each list of words."""
    pages = [Page.from_words(words, number=number) for number, words in enumerate(pages, 1)]
    return make_doc(pages, Vocab() if vocab is None else vocab, source="made.json")


def make_single_line_doc(text):
    return make_doc_from_words(make_words([(text, 0, 0)]))


def make_unlabelled_form(vocab=None):
    return make_doc_from_words(make_words(FORM_LINES), vocab=vocab)


def make_labelled_form(vocab=None):
    doc = make_unlabelled_form(vocab)
    entity_tokens = [[0, 1], [2, 3], [4, 5], [6, 7, 10], [8, 9, 11], [12, 13], [14, 15, 16], [17]]
    labels = [label for label, _ in FORM_ENTITIES]
    spacy_tpp.set_entities(doc, zip(labels, entity_tokens, strict=True))
    spacy_tpp.set_links(doc, [(0, 1), (1, 3), (2, 4), (5, 6)])
    spacy_tpp.set_reading_order(doc, FORM_ORDER)
    return doc


@st.composite
def labelled_docs(draw):
    """Generate Docs of up to three pages with arbitrary entities, links and reading order."""
    line = st.lists(
        st.sampled_from(["Total", "No.:7", "a1b", "שלום", "日本"]), min_size=1, max_size=3
    )
    pages = draw(st.lists(st.lists(line, max_size=4), min_size=1, max_size=3))
    doc = make_doc_from_words(
        *(
            make_words((" ".join(words), 0, 20 * y) for y, words in enumerate(page))
            for page in pages
        )
    )
    order, entities = [], []
    for tokens in spacy_tpp.get_layout(doc).get_page_tokens():
        order += draw(st.permutations(tokens))
        unused_tokens = list(draw(st.just(tokens) | st.permutations(tokens)))
        for size in draw(st.lists(st.integers(1, 4), max_size=4)):
            if entity_tokens := unused_tokens[:size]:
                entities.append((draw(st.sampled_from(["question", "answer"])), entity_tokens))
            del unused_tokens[:size]
    spacy_tpp.set_entities(doc, entities)
    pairs = [(head, tail) for head in range(len(entities)) for tail in range(head)]
    spacy_tpp.set_links(doc, draw(st.lists(st.sampled_from(pairs), max_size=4)) if pairs else [])
    spacy_tpp.set_reading_order(doc, order)
    return doc


def get_entity_texts(doc):
    return [(entity.label, entity.text) for entity in doc._.entities]


def get_field_texts(doc):
    return [(field.key, field.value) for field in doc._.fields]


def get_annotations(doc):
    """Return the entities, links and reading order, independently of the Doc's token order."""
    return {
        "entities": [
            (entity.label, entity.text, entity.page, entity.boxes) for entity in doc._.entities
        ],
        "links": [(link.head.id, link.tail.id) for link in doc._.links],
        "order": [(token.text, token._.page, token._.box) for token in doc._.reading_order],
    }


def get_scores(doc):
    return [item.score for item in (*doc._.entities, *doc._.links)]


def create_small_pipeline(names=COMPONENTS, *, shared=True):
    """Return untrained components on a `shared` encoder, or each with an embedded one."""
    fix_random_seed(0)
    nlp, encoder = spacy.blank("xx"), ENCODER
    if shared:
        nlp.add_pipe("tok2vec", config={"model": ENCODER})
        encoder = {"@architectures": "spacy.Tok2VecListener.v1", "width": 32, "upstream": "tok2vec"}
    for name in names:
        head = {"@architectures": f"spacy_tpp.{HEADS[name]}.v1", "width": 32, "depth": 1}
        nlp.add_pipe(name, config={"model": {**head, "tok2vec": encoder}})
    return nlp


def make_form_examples(nlp):
    return [spacy_tpp.make_example(nlp, make_labelled_form(nlp.vocab))]


def train_on_form(nlp, steps, optimizer=None, **options):
    """Initialize `nlp` on the form, and run `steps` updates with `options` on that one example."""
    examples = make_form_examples(nlp)
    optimizer = nlp.initialize(lambda: examples, sgd=optimizer or Adam(0.005))
    for _ in range(steps):
        nlp.update(examples, sgd=optimizer, **options)
    return nlp
