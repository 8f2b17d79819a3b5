"""Expand a persona with commonsense, without contradicting it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .metrics import metric_path
from .models.errors import InputError

if TYPE_CHECKING:
    from .data.dialogues import read_dialogues
    from .data.profiles import read_profiles
    from .data.sources import Column
    from .jobs.augment import augment
    from .jobs.chat import Conversation, chat
    from .jobs.check import check
    from .jobs.expand import expand
    from .jobs.export import export_expander, export_judge, export_linker, export_ranker, export_responder
    from .jobs.link import index_personas, link
    from .jobs.loading import (
        load_comet,
        load_expander,
        load_judge,
        load_linker,
        load_pipeline,
        load_ranker,
        load_responder,
        load_scoring_judge,
    )
    from .jobs.publish import push_to_hub
    from .jobs.rank import rank
    from .models.judge import Judge
    from .models.modeling_link import PersonaLinkConfig, PersonaLinkModel
    from .models.modeling_peck import PeckConfig, PeckModel
    from .models.modeling_rank import ReplyRankerConfig, ReplyRankerModel
    from .models.modeling_reply import ResponderModel, ResponderModelConfig
    from .models.persona_index import PersonaIndex
    from .models.processing_peck import PeckProcessor

__version__ = "0.1.0"

# Imported on first use, so that `import peck_hf` and `peck --help` do not wait for torch.
_HOMES = {
    "augment": ".jobs.augment",
    "chat": ".jobs.chat",
    "check": ".jobs.check",
    "expand": ".jobs.expand",
    "export_expander": ".jobs.export",
    "export_judge": ".jobs.export",
    "export_linker": ".jobs.export",
    "export_ranker": ".jobs.export",
    "export_responder": ".jobs.export",
    "index_personas": ".jobs.link",
    "link": ".jobs.link",
    "load_comet": ".jobs.loading",
    "load_expander": ".jobs.loading",
    "load_judge": ".jobs.loading",
    "load_linker": ".jobs.loading",
    "load_pipeline": ".jobs.loading",
    "load_ranker": ".jobs.loading",
    "load_responder": ".jobs.loading",
    "load_scoring_judge": ".jobs.loading",
    "push_to_hub": ".jobs.publish",
    "rank": ".jobs.rank",
    "read_dialogues": ".data.dialogues",
    "read_profiles": ".data.profiles",
    "Column": ".data.sources",
    "Conversation": ".jobs.chat",
    "Judge": ".models.judge",
    "PeckConfig": ".models.modeling_peck",
    "PeckModel": ".models.modeling_peck",
    "PeckProcessor": ".models.processing_peck",
    "PersonaIndex": ".models.persona_index",
    "PersonaLinkConfig": ".models.modeling_link",
    "PersonaLinkModel": ".models.modeling_link",
    "ReplyRankerConfig": ".models.modeling_rank",
    "ReplyRankerModel": ".models.modeling_rank",
    "ResponderModel": ".models.modeling_reply",
    "ResponderModelConfig": ".models.modeling_reply",
}

__all__ = [
    "Column",
    "Conversation",
    "InputError",
    "Judge",
    "PeckConfig",
    "PeckModel",
    "PeckProcessor",
    "PersonaIndex",
    "PersonaLinkConfig",
    "PersonaLinkModel",
    "ReplyRankerConfig",
    "ReplyRankerModel",
    "ResponderModel",
    "ResponderModelConfig",
    "augment",
    "chat",
    "check",
    "expand",
    "export_expander",
    "export_judge",
    "export_linker",
    "export_ranker",
    "export_responder",
    "index_personas",
    "link",
    "load_comet",
    "load_expander",
    "load_judge",
    "load_linker",
    "load_pipeline",
    "load_ranker",
    "load_responder",
    "load_scoring_judge",
    "metric_path",
    "push_to_hub",
    "rank",
    "read_dialogues",
    "read_profiles",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
