"""The parts of an HTML page that needs no other file, and runs no script. They escape all text."""

import base64
import io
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
h1, p, li { overflow-wrap: anywhere; }
pre { background: #f4f7f8; padding: 1rem; overflow: auto; }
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
</style>
"""


def page(title: str, parts: Iterable[str]) -> str:
    text = escape(title)
    return f"{_HEAD}<title>{text}</title>\n<h1>{text}</h1>\n{''.join(parts)}</html>\n"


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>\n"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>\n"


def verbatim(text: str) -> str:
    return f"<pre>{escape(text)}</pre>\n"


def warning_list(texts: Sequence[str]) -> str:
    items = "".join(f"<li>{escape(text)}</li>\n" for text in texts)
    return items and f'<ul class="warnings">\n{items}</ul>\n'


def facts(pairs: Mapping[str, str]) -> str:
    rows = (f"<tr><th>{escape(k)}</th><td>{escape(v)}</td></tr>\n" for k, v in pairs.items())
    return f"<table>\n{''.join(rows)}</table>\n"


def table(rows: Iterable[Sequence[str]], chosen: int | None = None) -> str:
    """Return a table whose first row is the header. `chosen` highlights a row, from 0 below it."""

    def row(at: int, cells: Sequence[str]) -> str:
        tag, style = "th" if at < 0 else "td", ' class="chosen"' if at == chosen else ""
        return f"<tr{style}>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>\n"

    body = "".join(row(at, cells) for at, cells in enumerate(rows, start=-1))
    return f'<div class="list"><table>\n{body}</table></div>\n'


def figures(plots: Plots) -> str:
    """Return the plots as captioned figures. A plot that fails is left out, with a warning."""
    drawn = []
    for caption, plot in plots.items():
        try:
            source, text = _picture(plot), escape(caption)
        except Exception as error:
            warnings.warn(f"the report lacks a plot, which failed ({error})", stacklevel=2)
        else:
            picture = f'<img src="{source}" alt="{text}">'
            drawn.append(f"<figure>{picture}<figcaption>{text}</figcaption></figure>\n")
    return f'<div class="figures">\n{"".join(drawn)}</div>\n'


def _picture(plot: Callable[[Axes], object]) -> str:
    figure, picture = Figure(figsize=(6.4, 4.4), layout="constrained"), io.BytesIO()
    # Keep labels as text in the SVG, so that the browser draws them: it has fonts for any language.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), hide_warnings(True):
        ax = figure.add_subplot()
        ax.spines[["top", "right"]].set_visible(False)
        plot(ax)
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
