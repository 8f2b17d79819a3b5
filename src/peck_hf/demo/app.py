"""The demo's page and what its buttons do."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import gradio as gr

from ..jobs.chat import chat
from ..jobs.check import check
from ..jobs.expand import expand
from ..jobs.link import index_personas, link
from ..models.errors import InputError
from ..models.persona_index import PersonaIndex
from ..models.profile import as_profile, as_utterance
from . import views

#: A visitor waits for the page, and others wait behind them.
MAX_SENTENCES = 30

_EXAMPLE = "Mara is a nurse who works nights. She has a bad knee. She loves hiking with her dog."
_REMEMBERED_TURNS = 20

type Record = dict[str, Any]


@dataclass
class Actions:
    """Each visitor's state is the record that `expand` gave, with the `turns` of their talk.

    Attributes:
        personas: More facts that a reply may reveal.
    """

    personas: PersonaIndex | None
    model: str | None
    device: str | None

    def expand(self, text: str) -> tuple[Record, str, str]:
        """Return a new state, and the views of the profile and of its talk."""
        with _shown_errors():
            if len(profile := as_profile(text)) > MAX_SENTENCES:
                raise InputError(f"the demo takes {MAX_SENTENCES} sentences, and this has {len(profile)}")
            state = check(expand(profile, model=self.model, device=self.device), device=self.device) | {"turns": []}
        return state, views.profile(state), views.talk([])

    def say(self, state: Record | None, message: str) -> tuple[Record, str, str]:
        """Return the state after a reply, the view of the talk, and the emptied message."""
        with _shown_errors():
            if state is None:
                raise InputError("expand a profile first")
            recent = state["turns"][-_REMEMBERED_TURNS:]
            history = [turn[name] for turn in recent for name in ("message", "reply")] + [as_utterance(message)]
            record = {"persona": state["persona"], "expansions": state["expansions"], "history": history}
            turn = chat(record, self.personas, device=self.device)
            lists = filter(None, (state["persona"], self.personas))
            links = [each for own in lists for each in link(turn["reply"], own, device=self.device)["links"]]
        turns = [
            *state["turns"],
            {"message": message, "links": links} | {name: turn[name] for name in ("reply", "grounding")},
        ]
        return state | {"turns": turns}, views.talk(turns), ""


@contextmanager
def _shown_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise gr.Error(views.text(str(error)), print_exception=False) from None


def launch(personas: Any = None, model: str | None = None, device: str | None = None, **options: Any) -> Any:
    """Serve the demo, and return it. The options are those of Gradio's `launch`."""
    actions = Actions(personas and index_personas(personas, device=device), model, device)
    with gr.Blocks(title="peck_hf", analytics_enabled=False) as page:
        gr.Markdown("# peck_hf\nExpand a persona with commonsense, without contradicting it.")
        state = gr.State()
        with gr.Row():
            with gr.Column(scale=3):
                profile = gr.Textbox(_EXAMPLE, label="Profile", lines=3)
                button = gr.Button("Expand", variant="primary")
                expansions = gr.HTML(views.HINT, elem_id="expansions")
            with gr.Column(scale=2):
                message = gr.Textbox(label="Say something", max_lines=1, submit_btn="Send")
                talk = gr.HTML(elem_id="talk")
        # The models keep what they have read, so only one request runs at a time.
        button.click(actions.expand, profile, [state, expansions, talk], concurrency_id="models")
        message.submit(actions.say, [state, message], [state, talk, message], concurrency_id="models")
    theme = gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"])  # no font is fetched
    page.launch(share=False, theme=theme, css=views.STYLE, footer_links=[], ssr_mode=False, max_file_size=1, **options)
    return page
