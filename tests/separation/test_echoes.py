import numpy as np

from stochloc.separation.echoes import from_strongest_paths


def test_swapped_frequencies_follow_the_majority():
    delays = np.array([[0, 40, -75], [0, -13, 22]])
    steering = np.exp(-1j * np.linspace(0, np.pi, 513)[:, None, None] * delays)
    true = steering[..., None] * steering[..., None, :].conj()
    swapped = np.random.default_rng(0).random(513) < 0.3
    mended = from_strongest_paths(np.where(swapped[:, None, None, None], true[:, ::-1], true))

    fits = np.einsum("fkij,flij->fkl", mended, true.conj()).real
    assert np.mean(fits[swapped].argmax(axis=2) == (0, 1)) > 0.98
    assert np.linalg.eigvalsh(mended).min() > 0
