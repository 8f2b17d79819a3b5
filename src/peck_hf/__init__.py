"""Expand a persona with commonsense, without contradicting it."""

from .metrics import metric_path
from .models.errors import InputError

# So that `import peck_hf` and `peck --help` do not wait for torch.
lazy from .data.dialogues import read_dialogues
lazy from .data.profiles import read_profiles
lazy from .data.sources import Column
lazy from .jobs.augment import augment
lazy from .jobs.chat import Conversation, chat
lazy from .jobs.check import check
lazy from .jobs.expand import expand
lazy from .jobs.export import export_expander, export_judge, export_linker, export_ranker, export_responder
lazy from .jobs.link import index_personas, link
lazy from .jobs.loading import (
    load_comet,
    load_expander,
    load_judge,
    load_linker,
    load_pipeline,
    load_ranker,
    load_responder,
    load_scoring_judge,
)
lazy from .jobs.publish import push_to_hub
lazy from .jobs.rank import rank
lazy from .models.judge import Judge
lazy from .models.modeling_link import PersonaLinkConfig, PersonaLinkModel
lazy from .models.modeling_peck import PeckConfig, PeckModel
lazy from .models.modeling_rank import ReplyRankerConfig, ReplyRankerModel
lazy from .models.modeling_reply import ResponderModel, ResponderModelConfig
lazy from .models.persona_index import PersonaIndex
lazy from .models.processing_peck import PeckProcessor

__version__ = "0.1.0"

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
