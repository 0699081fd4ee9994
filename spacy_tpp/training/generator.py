"""The documented import path of the page generator."""

from ..synthetic import generate_form, generate_page

__all__ = ["generate_form", "generate_page"]
