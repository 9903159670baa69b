"""The parts of an HTML page that needs no other file, and runs no script. They escape all text."""

import base64
import io
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from antlearn._errors import hide_warnings

#: Maps each caption to a function that draws its plot on the given axes.
Plots = dict[str, Callable[[Axes], object]]

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2529; background: white;
       max-width: 70rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; line-height: 1.25; }
h1, p, li, figcaption, .facts td { overflow-wrap: anywhere; }
pre { background: #f4f7f8; padding: 1rem; overflow: auto; max-height: 40rem; }
.verdict { background: #e6f1f5; border-left: 4px solid #1f6f8b; padding: .25rem 1rem; }
.verdict p { color: inherit; margin: .6rem 0; }
nav { margin: 1rem 0; } nav a { color: #1f6f8b; margin-right: 1rem; display: inline-block; }
h2 { margin: 2.5rem 0 .5rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: .25rem 1.5rem .25rem .25rem;
         border-bottom: 1px solid #e4e8ea; }
td { max-width: 36rem; overflow-wrap: break-word; }
.list { max-height: 60rem; overflow: auto; margin: 1rem 0; }
.list th { position: sticky; top: 0; background: white; }
.chosen { background: #e6f1f5; font-weight: 600; }
.warnings { background: #fdf3ee; border-left: 4px solid #d1603d; padding: .5rem 1rem .5rem 2rem; }
.figures { display: grid; gap: 2rem; margin: 1rem 0;
           grid-template-columns: repeat(auto-fill, minmax(min(28rem, 100%), 1fr)); }
figure { margin: 0; } img { width: 100%; } figcaption, p { color: #45535a; }
@media (max-width: 40rem) { table, pre { font-size: 12px; } th, td { padding-right: .4rem; } }
@media print {
  body { font-size: 10pt; margin: 0; } nav { display: none; } h2 { break-after: avoid; }
  .list { max-height: none; overflow: visible; } .list th { position: static; }
  td:first-child, td:last-child, pre { overflow-wrap: anywhere; }
  pre { white-space: pre-wrap; font-size: 8pt; max-height: none; }
  figure, tr { break-inside: avoid; } .figures { grid-template-columns: 1fr 1fr; }
}
</style>
"""


def page(title: str, lead: Iterable[str], parts: Iterable[str]) -> str:
    """Return a page with the `lead` at its top, and then links to the headings of the `parts`."""
    text, body = escape(title), "".join(parts)
    found = re.findall(r'<h2 id="(.*?)">(.*?)</h2>', body)
    links = "\n".join(f'<a href="#{anchor}">{name}</a>' for anchor, name in found)
    top = f"<title>{text}</title>\n<h1>{text}</h1>\n{''.join(lead)}<nav>{links}</nav>\n"
    return f"{_HEAD}{top}{body}</html>\n"


def in_a_frame(content: str) -> str:
    """Return a page as one element of another, such as a notebook, whose style it leaves alone."""
    own = content.replace("<title>", '<base href="about:srcdoc"><title>', 1)
    style = "width: 100%; height: 45rem; border: 0"
    return f'<iframe sandbox="" style="{style}" srcdoc="{escape(own)}"></iframe>'


def heading(text: str) -> str:
    anchor = "-".join(re.findall(r"\w+", text.lower()))
    return f'<h2 id="{anchor}">{escape(text)}</h2>\n'


def verdict(sentences: Iterable[str]) -> str:
    return f'<div class="verdict">\n{"".join(map(paragraph, sentences))}</div>\n'


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>\n"


def verbatim(text: str) -> str:
    return f"<pre>{escape(text)}</pre>\n"


def warning_list(texts: Sequence[str]) -> str:
    items = "".join(f"<li>{escape(text)}</li>\n" for text in texts)
    return items and f'<ul class="warnings">\n{items}</ul>\n'


def facts(pairs: Mapping[str, str]) -> str:
    rows = (f"<tr><th>{escape(k)}</th><td>{escape(v)}</td></tr>\n" for k, v in pairs.items())
    return f'<table class="facts">\n{"".join(rows)}</table>\n'


def table(rows: Iterable[Sequence[str]], chosen: int | None = None) -> str:
    """Return a table whose first row is the header. `chosen` highlights a row, from 0 below it."""

    def row(at: int, cells: Sequence[str]) -> str:
        tag, style = "th" if at < 0 else "td", ' class="chosen"' if at == chosen else ""
        return f"<tr{style}>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>\n"

    body = "".join(row(at, cells) for at, cells in enumerate(rows, start=-1))
    return f'<div class="list"><table>\n{body}</table></div>\n'


def figures(plots: Plots, height: float = 4.4) -> str:
    """Return the plots as captioned figures. A plot that fails is left out, with a warning."""
    drawn = []
    for caption, plot in plots.items():
        try:
            source, text = _picture(plot, height), escape(caption)
        except Exception as error:
            warnings.warn(f"the report lacks a plot, which failed ({error})", stacklevel=2)
        else:
            picture = f'<img src="{source}" alt="{text}">'
            drawn.append(f"<figure>{picture}<figcaption>{text}</figcaption></figure>\n")
    return f'<div class="figures">\n{"".join(drawn)}</div>\n'


def _picture(plot: Callable[[Axes], object], height: float) -> str:
    figure, picture = Figure(figsize=(6.4, height), layout="constrained"), io.BytesIO()
    # Keep labels as text in the SVG, so that the browser draws them: it has fonts for any language.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), hide_warnings(True):
        ax = figure.add_subplot()
        ax.spines[["top", "right"]].set_visible(False)
        plot(ax)
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
