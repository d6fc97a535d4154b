from core.paths import BUNDLED
from core.store.costs import costs_of
from core.store.keys import has_suffix
from core.store.read import Study


def test_every_bundled_model_has_a_cost_from_one_machine():
    studies = [Study(folder) for folder in (BUNDLED / "studies").iterdir()]
    for study in studies:
        keys = {each.key for each in (*study.manifest.rungs, *study.manifest.trained) if not has_suffix(each)}
        assert keys <= costs_of(study).models.keys(), study.path.name
    assert len({costs_of(study).machine for study in studies}) == 1
