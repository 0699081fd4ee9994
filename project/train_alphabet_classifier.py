"""Train the classifier that detects letters outside the alphabet of the OCR model.

Run it again whenever the recognition model in `spacy_tpp/readers/scans/engine.py` changes:

    python -m project.train_alphabet_classifier /usr/share/fonts

The training lines are generated from CLDR's names of countries, languages and currencies. The
bundled weights used these Debian packages: fonts-{breip,crosextra-carlito,dancingscript,
dejavu-core,dkg-handwriting,ecolier-court,freefont-ttf,humor-sans,ipafont-gothic,kristi,liberation,
nanum,noto-core,roboto-unhinted,sjfonts,tlwg-garuda-ttf,tlwg-kinnari-ttf,wqy-microhei}.
"""

import re
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import torch
import typer
from babel import Locale
from faker import Faker
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps
from safetensors.torch import save_file
from scipy.ndimage import gaussian_filter

from spacy_tpp.readers.scans import alphabet, engine

SUPPORTED_LANGUAGES = [
    "en",
    "en",
    "en",
    "en",
    "de",
    "fr",
    "es",
    "pt",
    "pl",
    "cs",
    "tr",
    "ro",
    "hu",
    "sv",
    "is",
    "lt",
    "ja",
    "zh",
]
UNSUPPORTED_LANGUAGES = [
    "ru",
    "ru",
    "uk",
    "bg",
    "el",
    "el",
    "el",
    "vi",
    "vi",
    "vi",
    "vi",
    "he",
    "ar",
    "fa",
    "th",
    "th",
    "hi",
    "ko",
    "bn",
    "ta",
    "ka",
    "hy",
    "km",
]
# The Vietnamese letters that the model lacks, and every script between Latin and Chinese.
UNSUPPORTED_LETTER = re.compile("[\u0370-\u1eff\uac00-\ud7af]")
NUMBER_PATTERNS = ["##/##/####", "$#,###.##", "###-####", "No. #####", "#,## €", "##%", "(#)"]
SYMBOLS = [*"☐☒☑✓→•©®™§µΩαβΔ±°*#&@", "......", "_____", "xxxxx", "***", "==="]


class LineGenerator:
    """Renders text lines with the defects of real scans."""

    def __init__(self, font_directory: Path, seed: int) -> None:
        self.random = Random(seed)
        self.noise = np.random.default_rng(seed)
        self.font_families: dict[Path, list[Path]] = {}
        for path in sorted(font_directory.rglob("*.[to]t[fc]")):
            self.font_families.setdefault(path.parent, []).append(path)

    def generate_line(self, is_unsupported: bool) -> Image.Image:
        random = self.random
        texts = [self.sample_supported_text() for _ in range(random.choice([1, 1, 2]))]
        if is_unsupported:
            texts = [*texts[: random.random() < 0.4], self.sample_unsupported_text()]
        random.shuffle(texts)
        font_size = random.choice([14, 18, 24, 32] if is_unsupported else [9, 11, 13, 16, 22, 30])
        try:
            image = self.render_texts(texts)
        except LookupError:
            return self.generate_line(is_unsupported)
        if not is_unsupported and random.random() < 0.35:
            image = self.add_obstruction(image)
        if random.random() < 0.08:
            image = image.rotate(180)
        return self.degrade_image(image, font_size / 40)

    def generate_prose_line(self) -> Image.Image:
        """Return a line of ordinary words, or of the Vietnamese words that the model can read."""
        random = self.random
        words = random.choices(random.choice(load_prose_vocabularies()), k=random.randint(1, 3))
        text = random.choice([str.upper, str.title, str.lower])(" ".join(words)[:18])
        image = self.render_texts([text + random.choice(["", "", ":", ".", ",", " ____"])])
        return self.degrade_image(image, random.choice([10, 13, 16, 22, 30]) / 40)

    def sample_supported_text(self) -> str:
        random = self.random
        if random.random() < 0.2:
            return re.sub("#", lambda _: str(random.randrange(10)), random.choice(NUMBER_PATTERNS))
        text = self.sample_words(random.choice(SUPPORTED_LANGUAGES))
        return random.choice([text, text, f"{text}:", f"{random.choice(SYMBOLS)} {text}"])

    def sample_unsupported_text(self) -> str:
        language = self.random.choice(UNSUPPORTED_LANGUAGES)
        while True:
            text = self.sample_words(language)
            if len(UNSUPPORTED_LETTER.findall(text)) >= (1 if language == "vi" else 4):
                return text

    def sample_words(self, language: str) -> str:
        words = self.random.choices(load_words(language), k=self.random.choice([1, 2, 2]))
        text = " ".join(words)[:18]
        return text.upper() if language != "ka" and self.random.random() < 0.3 else text

    def choose_font(self, text: str) -> ImageFont.FreeTypeFont:
        """Return a random font that has a glyph for every character of `text`."""
        for _ in range(10_000):
            family = self.random.choice(list(self.font_families.values()))
            path = self.random.choice(family)
            if all(has_glyph(path, character) for character in text.replace(" ", "")):
                return load_font(path)
        raise LookupError(f"no font has the characters of {text!r}")

    def render_texts(self, texts: list[str]) -> Image.Image:
        image = Image.new("L", (2000, 160), 255)
        draw, x = ImageDraw.Draw(image), 40.0
        for text in texts:
            font = self.choose_font(text)
            draw.text((x, 100), text, 0, font, anchor="ls")
            x += font.getlength(text) + self.random.uniform(10, 30)
        left, top, right, bottom = ImageOps.invert(image).getbbox() or (40, 70, 80, 100)
        margins = [self.random.randint(3, 14) for _ in range(4)]
        box = (left - margins[0], top - margins[1], right + margins[2], bottom + margins[3])
        return image.crop(box)

    def add_obstruction(self, image: Image.Image) -> Image.Image:
        """Return `image` with marks that are illegible, but are not letters of another script."""
        random, (width, height) = self.random, image.size
        draw, x = ImageDraw.Draw(image), random.randrange(width)
        match random.randrange(7):
            case 0:  # A signature.
                steps = gaussian_filter(self.noise.normal(size=(400, 2)), (random.uniform(2, 4), 0))
                points = steps * height * 0.8 + (x / 2, height / 2)
                points[:, 0] += np.linspace(0, width * 0.7, len(points))
                if random.random() < 0.6:
                    draw.rectangle((x / 2, 0, width, height), fill=255)
                draw.line(points.ravel().tolist(), fill=0, width=random.randint(1, 3))
            case 1:  # A bar code.
                draw.rectangle((0, 0, width, height), fill=255)
                for left in range(8, width - 8, 9):
                    draw.rectangle((left, 5, left + random.randint(1, 6), height - 5), fill=0)
            case 2:  # Shading, or faded print.
                mask = gaussian_filter(self.noise.normal(size=(height, width)), 2) > 0.02
                image.paste(random.choice([0, 255, 255]), mask=Image.fromarray(mask))
            case 3:  # Overtyped text.
                image.paste(0, (random.randint(5, 40), 2), mask=ImageOps.invert(image))
            case 4:  # A ticked box.
                draw.rectangle((x, 8, x + height * 0.7, height * 0.8), 255, outline=0, width=3)
                draw.line((x, 8, x + height * 0.7, height * 0.8), fill=0, width=4)
                draw.line((x, height * 0.8, x + height * 0.8, 0), fill=0, width=4)
            case 5:  # Cancelled text.
                for _ in range(random.randint(1, 3)):
                    y0, y1 = (random.uniform(0.3, 0.7) * height for _ in range(2))
                    draw.line((0, y0, width, y1), fill=0, width=random.randint(2, 5))
            case 6:  # A line that is cut off.
                return image.crop((0, height * random.uniform(0.2, 0.45), width, height))
        return image

    def degrade_image(self, image: Image.Image, scale: float) -> Image.Image:
        random, (width, height) = self.random, image.size
        draw = ImageDraw.Draw(image)
        if random.random() < 0.2:
            y = height - random.randint(2, 12)
            draw.line((0, y, width, y), fill=0, width=2)
        if random.random() < 0.1:
            x = random.randrange(width)
            draw.line((x, 0, x, height), fill=0, width=3)
        for _ in range(random.choice([0, 0, 0, width // 30])):
            draw.circle((random.randrange(width), random.randrange(height)), 2, fill=0)
        if random.random() < 0.4:
            blurred = np.asarray(image.filter(ImageFilter.GaussianBlur(random.uniform(0.5, 1.6))))
            noisy = blurred + gaussian_filter(self.noise.normal(0, 70, blurred.shape), 1)
            image = Image.fromarray(noisy > random.uniform(140, 195)).convert("L")
        image = image.resize((max(4, round(width * scale)), max(4, round(height * scale))))
        if random.random() < 0.3:
            pixels = np.asarray(image) * 0.7 + self.noise.normal(45, 7, image.size[::-1])
            image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        if random.random() < 0.05:
            image = ImageOps.invert(image)
        line_width = max(16, round(engine.LINE_HEIGHT * width / height * random.uniform(0.85, 1.1)))
        size = (line_width, engine.LINE_HEIGHT)
        return image.resize(size, Image.Resampling.BILINEAR).convert("RGB")


@cache
def load_words(language: str) -> list[str]:
    locale = Locale(language)
    names = [*locale.territories.values(), *locale.languages.values(), *locale.currencies.values()]
    return sorted({word for name in names for word in name.split() if word.isprintable()})


@cache
def load_prose_vocabularies() -> list[list[str]]:
    english, german = (Faker(locale).get_words_list() for locale in ("en_US", "de_DE"))
    vietnamese = [word for word in load_words("vi") if not UNSUPPORTED_LETTER.search(word)]
    return [english, english, german, vietnamese]


@cache
def load_font(path: Path) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, 40)


@cache
def has_glyph(path: Path, character: str) -> bool:
    font = load_font(path).font_variant(layout_engine=ImageFont.Layout.BASIC)
    glyph, missing_glyph = (bytes(font.getmask(text)) for text in (character, "\U0010ffff"))
    return any(glyph) and glyph != missing_glyph


def fit_classifier(lines: list[np.ndarray], labels: list[bool]) -> dict[str, torch.Tensor]:
    """Return the weights of a frame classifier that is trained on the labels of whole lines."""
    torch.manual_seed(0)
    frames = torch.tensor(np.concatenate(lines))
    line_indices = torch.tensor(np.repeat(np.arange(len(lines)), list(map(len, lines))))
    # The features are whitened, in the 120 dimensions of the hidden state that they derive from.
    mean = frames.mean(0)
    variances, axes = torch.linalg.eigh(torch.cov(frames.T.double()))
    projection = (axes[:, -120:] / variances[-120:].sqrt()).float()
    inputs, targets = (frames - mean) @ projection, torch.tensor(labels).float()
    hidden, output = torch.nn.Linear(120, 48), torch.nn.Linear(48, 1)
    optimizer = torch.optim.AdamW([*hidden.parameters(), *output.parameters()], 0.01)
    for _ in range(1500):
        is_in_batch = torch.rand(len(lines)) < 0.05
        frame_mask = is_in_batch[line_indices]
        batch = torch.nn.functional.dropout(inputs[frame_mask], 0.2)
        odds = output(hidden(batch).relu())[:, 0].clamp(-30, 30).exp()
        line_odds = torch.zeros(len(lines)).index_add(0, line_indices[frame_mask], odds)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            line_odds[is_in_batch].log(), targets[is_in_batch]
        )
        optimizer.zero_grad()
        (loss + 1e-3 * hidden.weight.square().sum()).backward()
        optimizer.step()
        optimizer.param_groups[0]["lr"] *= 0.998
    hidden_weight = projection @ hidden.weight.T
    weights = {
        "hidden_weight": hidden_weight,
        "hidden_bias": hidden.bias - mean @ hidden_weight,
        "output_weight": output.weight[0],
        "output_bias": output.bias,
    }
    return {name: tensor.detach().contiguous() for name, tensor in weights.items()}


def train_classifier(
    font_directory: Path, line_count: int = 3500, prose_line_count: int = 1000
) -> None:
    generator, prose_generator = (LineGenerator(font_directory, seed) for seed in (0, 1))
    labels = [index % 5 < 2 for index in range(line_count)]
    images = [generator.generate_line(label) for label in labels]
    images += [prose_generator.generate_prose_line() for _ in range(prose_line_count)]
    labels += [False] * prose_line_count
    lines = [engine.recognize_line(image).frame_features for image in images]
    save_file(fit_classifier(lines, labels), alphabet.WEIGHTS_PATH)


if __name__ == "__main__":
    typer.run(train_classifier)
