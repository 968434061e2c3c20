"""A Sphinx extension that lets the same Markdown serve the repository and the site."""

from docutils import nodes
from latex2mathml.converter import convert
from myst_parser.parsers.sphinx_ import MystParser
from pygments.lexers.special import TextLexer
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective, new_document
from sphinx.writers.html5 import HTML5Translator

# The README and CONTRIBUTING.md lie above docs/, so their links start from there.
LINKS_FROM_THE_ROOT = {
    "](docs/": "](",
    "](CONTRIBUTING.md)": "](contributing.rst)",
    "](CHANGELOG.md)": "](changelog.rst)",
    "](CITATION.cff)": "](../CITATION.cff)",
    "](LICENSE)": "](../LICENSE)",
}


class RootPage(SphinxDirective):
    """`.. root-page:: FILE` shows a Markdown file from the root of the repository."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        path = self.env.srcdir.parent / self.arguments[0]
        self.env.note_dependency(path)
        text = path.read_text(encoding="utf-8")
        for written, moved in LINKS_FROM_THE_ROOT.items():
            text = text.replace(written, moved)
        page = new_document(str(path), self.state.document.settings)
        MystParser().parse(text, page)
        return page.children


def write_formula(translator: HTML5Translator, node: nodes.Element) -> None:
    """Browsers draw MathML themselves, so the site needs no script from the network."""
    display = "block" if isinstance(node, nodes.math_block) else "inline"
    formula = convert(node.astext(), display=display)
    # Without a space, "ln N" would read as one word.
    translator.body.append(formula.replace("<mi>ln</mi>", '<mi>ln</mi><mspace width="0.15em"/>'))
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.add_directive("root-page", RootPage)
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
    app.add_lexer("csv", TextLexer)
