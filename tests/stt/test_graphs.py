import numpy as np

from voiced.stt.whisper import graphs


def test_shrunk_weights_keep_their_values_and_no_two_products_overflow():
    rows = np.random.default_rng(0).integers(-127, 128, (300, 64), np.int8)
    rows[0], rows[1], rows[2] = 127, -127, rows[2] // 2
    scales = np.full(len(rows), 0.01, np.float32)
    shrunk, new_scales = graphs.without_saturation(rows, scales)
    pairs = shrunk.astype(int).reshape(len(rows), -1, 2).sum(axis=2)
    assert 255 * np.abs(pairs).max() <= np.iinfo(np.int16).max
    assert np.allclose(shrunk * new_scales[:, None], rows * scales[:, None], atol=0.0101)
    assert np.array_equal(shrunk[2], rows[2])
