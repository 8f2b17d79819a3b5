"""Results as HTML. Every value is escaped."""

from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import escape

from ..models.sentences import RELATIONS

HINT = "<p class='note'>The first expansion loads the models. After that, a sentence takes a few seconds.</p>"
STYLE = """
.relations { display: grid; grid-template-columns: repeat(auto-fit, minmax(16rem, 1fr)); gap: 0 1rem; }
.note, #expansions h4, #expansions summary { color: color-mix(in srgb, var(--body-text-color) 65%, transparent); }
.conflict { border-left: 4px solid #dc2626; padding-left: .6rem; }
.turn { border-top: 1px solid var(--border-color-primary); padding: .4rem 0; }
#expansions, #talk { overflow-wrap: anywhere; }
#expansions li { margin: 0; }
"""

_ENVIRONMENT = Environment(autoescape=True, undefined=StrictUndefined)
_PROFILE = _ENVIRONMENT.from_string("""
{% for each in conflicts %}
<p class="conflict"><q>{{ each.first }}</q> contradicts <q>{{ each.second }}</q></p>
{% else %}
<p class="note">No two sentences contradict each other.</p>
{% endfor %}
{% for sentence in persona | unique(true) %}
<h3>{{ sentence }}</h3>
<div class="relations">
  {% for relation in relations %}
  <div><h4>{{ relation }}</h4><ul>
    {% for each in expansions if each.anchor == sentence and each.relation == relation %}
    <li>{{ each.text }}</li>
    {% endfor %}
  </ul></div>
  {% endfor %}
</div>
{% set refused = rejected | selectattr("anchor", "eq", sentence) | list %}
{% if refused %}
<details><summary>{{ refused | length }} rejected</summary><ul>
  {% for each in refused %}
  <li><del>{{ each.text }}</del> <span class="note">because of <q>{{ each.conflicts_with }}</q></span></li>
  {% endfor %}
</ul></details>
{% endif %}
{% endfor %}
""")
_TALK = _ENVIRONMENT.from_string("""
{% for turn in turns | reverse %}
<div class="turn">
  <p><b>You:</b> {{ turn.message }}</p>
  <p><b>Persona:</b> {{ turn.reply }}</p>
  {% if turn.grounding %}<p class="note">rests on <q>{{ turn.grounding }}</q></p>{% endif %}
  {% for each in turn.links if each.match %}
  <p class="note">links to <q>{{ each.persona }}</q> ({{ "%.2f" % each.score }})</p>
  {% endfor %}
</div>
{% endfor %}
""")


def profile(record: dict[str, Any]) -> str:
    """Show an expanded and checked profile."""
    return _PROFILE.render(record, relations=RELATIONS)


def talk(turns: list[dict[str, Any]]) -> str:
    """Show a talk, the last turn first."""
    return _TALK.render(turns=turns)


def text(message: str) -> str:
    """Show a message as it is."""
    return str(escape(message))
