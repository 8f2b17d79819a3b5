"""Linking by word overlap. Each function scores every utterance against every persona."""

from collections.abc import Sequence

import bm25s
import numpy as np
import Stemmer
import torch
from sklearn.feature_extraction.text import TfidfVectorizer


def tfidf_scores(utterances: Sequence[str], personas: Sequence[str]) -> torch.Tensor:
    """Return cosines of TF-IDF vectors, weighted by the personas."""
    words = TfidfVectorizer()
    documents = words.fit_transform(personas)
    return torch.tensor((words.transform(utterances) @ documents.T).toarray()).float()


def bm25_scores(utterances: Sequence[str], personas: Sequence[str]) -> torch.Tensor:
    """Return BM25 scores, over stems and without stop words."""
    queries, documents = (
        bm25s.tokenize(list(texts), stemmer=Stemmer.Stemmer("english"), return_ids=False, show_progress=False)
        for texts in (utterances, personas)
    )
    index = bm25s.BM25()
    index.index(documents, show_progress=False)
    return torch.tensor(np.stack([index.get_scores(each) if each else np.zeros(len(personas)) for each in queries]))
