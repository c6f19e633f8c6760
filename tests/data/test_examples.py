import numpy as np
import pytest

from riskbounds.data import load_example


@pytest.mark.parametrize(
    ("name", "shape", "counts"),
    [
        ("breast_cancer", (569, 30), {"benign": 357, "malignant": 212}),
        ("diabetes", (442, 10), {"above 140": 221, "at most 140": 221}),
        ("digits", (1797, 64), {"even": 891, "odd": 906}),
        ("wine", (178, 13), {"class 1": 71, "rest": 107}),
        ("leukemia", (38, 5000), {"ALL": 27, "AML": 11}),
        ("medulloblastoma", (34, 5893), {"classic": 25, "desmoplastic": 9}),
    ],
)
def test_examples_have_their_published_shapes(name, shape, counts):
    data = load_example(name)
    assert data.X.shape == shape
    assert data.y.value_counts().to_dict() == counts
    assert np.isfinite(data.X.to_numpy()).all()
    assert data.notes[0] in repr(data)


def test_an_unknown_name_lists_the_examples():
    with pytest.raises(ValueError, match="leukemia"):
        load_example("iris")
