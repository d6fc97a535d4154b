"""Fine-tuning the small real BERT on each kind of task, and reading its saved model back."""

import numpy as np
import pytest
import torch

import core
from core.models.embeddings.contextual import Encoder
from core.shipping.serving.saved import saved_model
from core.store.library import open_study


@pytest.mark.parametrize(
    ("data", "least"), [("nli.csv", 95), ("similarity.csv", 80), ("sample-entities", 15)]
)
def test_every_weight_trains_but_the_token_table(task_studies, tiny_bert, data, least):
    source = task_studies / data if data.endswith(".csv") else data
    names = ["finetuned", *["tfidf"] * data.endswith(".csv")]
    report = core.run(source, embeddings=names, encoder=tiny_bert, fractions=[1], device="cpu")
    assert report.contenders["finetuned"] == "Fine-tuned BERT-tiny"
    assert min(point.score for point in report.curves) >= least

    study = open_study(report.path)
    tuned = saved_model(study, study.contender("finetuned")).weights
    for name, before in Encoder(tiny_bert, torch.device("cpu")).fresh_model().named_parameters():
        if "word_embeddings" in name:  # a changed row would show that its piece was in the data
            assert f"body.model.{name}" not in tuned
        elif not name.endswith("key.bias") and "pooler" not in name:  # no output depends on these
            assert not np.array_equal(tuned[f"body.model.{name}"], before.detach().half().numpy()), name
