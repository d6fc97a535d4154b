"""Fine-tuning the small real BERT on each kind of task, and reading its saved model back."""

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, XLNetConfig, XLNetModel

import core
from core.corpus import Example
from core.embeddings.contextual import Encoder
from core.serving.saved import predict_with_saved_models
from core.store.library import open_study


def raw_test_rows(study):
    return [
        Example(row["text"], text_b=row["text_b"], tokens=tuple(row["words"]) * study.task.per_word)
        for row in study.texts("test").to_pylist()
    ]


@pytest.mark.parametrize(
    ("data", "least"), [("nli.csv", 95), ("similarity.csv", 80), ("sample-entities", 15)]
)
def test_every_weight_trains_and_the_saved_models_repeat_their_answers(task_studies, tiny_bert, data, least):
    source = task_studies / data if data.endswith(".csv") else data
    names = ["finetuned", *["tfidf"] * data.endswith(".csv")]
    report = core.run(source, embeddings=names, encoder=tiny_bert, fractions=[1], device="cpu")
    assert report.contenders["finetuned"] == "Fine-tuned BERT-tiny"
    assert min(point.score for point in report.curves) >= least

    study = open_study(report.path)
    tuned = study.weights(study.runs_at("finetuned", 1)[0])
    for name, before in Encoder(tiny_bert, torch.device("cpu")).fresh_model().named_parameters():
        if not name.endswith("key.bias") and "pooler" not in name:  # no output depends on these
            assert not np.array_equal(tuned[f"body.model.{name}"], before.detach().half().numpy()), name
    for run, again in predict_with_saved_models(study, raw_test_rows(study), "cpu").items():
        np.testing.assert_allclose(again.values, study.predicted(run), atol=0.01)


def test_several_encoders_share_a_study_and_one_may_be_a_local_xlnet(
    reviews_file, tiny_bert, brief_training, tmp_path
):
    tokenizer = AutoTokenizer.from_pretrained(tiny_bert, padding_side="left")
    tokenizer.save_pretrained(tmp_path / "xlnet")
    config = XLNetConfig(vocab_size=len(tokenizer), d_model=32, n_layer=1, n_head=2, d_inner=32)
    XLNetModel(config).save_pretrained(tmp_path / "xlnet")
    names = ["bert-tiny", str(tmp_path / "xlnet"), f"finetuned:{tmp_path / 'xlnet'}", "random"]
    with brief_training():
        report = core.run(reviews_file, embeddings=names, fractions=[1], device="cpu")
    assert [point.embedding for point in report.curves] == [
        "bert-tiny",
        "enc-xlnet",
        "finetuned-enc-xlnet",
        "random",
    ]
    assert report.verdict.contextual == max(report.curves[:3], key=lambda point: point.dev_score).embedding
    assert not any("Frozen only" in caveat for caveat in report.verdict.caveats)
