"""Personas with their embeddings, computed once."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from .errors import InputError, loading

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class PersonaIndex:
    """A linker's unit vector for each persona, in order."""

    personas: Sequence[str]
    vectors: torch.Tensor

    def save(self, path: str | Path) -> None:
        """Write one safetensors file, which holds the personas too."""
        text = torch.frombuffer(bytearray(json.dumps(list(self.personas)), "ascii"), dtype=torch.uint8)
        tensors = {"personas": text, "vectors": self.vectors.cpu().contiguous()}
        save_file(tensors, path, {"persona_index": str(FORMAT_VERSION)})

    @classmethod
    def load(cls, path: str | Path) -> "PersonaIndex":
        """Read what `save` wrote."""
        with loading(str(path)), safe_open(path, "pt") as file:
            version = (file.metadata() or {}).get("persona_index")
            if version is None:
                raise InputError(f"{path} holds no saved personas")
            if int(version) > FORMAT_VERSION:
                raise InputError(f"{path} was written by a newer peck_hf: upgrade to read it")
            return cls(json.loads(file.get_tensor("personas").numpy().tobytes()), file.get_tensor("vectors"))
