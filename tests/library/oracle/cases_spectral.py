"""Fourier transforms and windows."""

from tests.library.oracle.cases_linalg import templates_into

ADD_MISTAKES = True

CASES = {}
cases = templates_into(CASES)


def spelled(suffix):
    return " ".join(f"ops.{stem}fft{suffix}" for stem in ("", "i", "r", "ir", "h", "ih"))


cases(spelled(""), "f(*{stack}, 5)", "f(*{s}); {n}", "f(*{s}); {n}; {axis}", "f(6, *{s}); dim=0")
cases(spelled("2"), "f(*{s}, 5)", "f(*{s}, 4); ({m}, {n})", "f(3, *{s}); ({m}, {n}); (1, 0)", "f(6, *{s}); dim=(1, 0)")
cases(spelled("n"), "f(*{stack}, 5)", "f(*{s}, 4); ({m}, {n})", "f(*{s}); ({n},); (0,)", "f(6, *{s}); dim=(1, 0)")
cases("ops.fftfreq ops.rfftfreq", "{n}", "5; 0.5")
cases(
    "ops.hann_window ops.hamming_window ops.kaiser_window ops.bartlett_window ops.blackman_window",
    "{n}",
    "{n}; {flag}",
    "Tensor({n})",
)
cases(
    "ops.stft",
    "f({m}, 41); 8",
    "f(40); 9; {n}; center={flag}",
    "f({m}, 40); 8; {n}; onesided={flag}; return_complex={other_flag}",
)
cases("ops.STFT", "8, {n}, 8, False, {flag}, {other_flag} | f({m}, 41); f(8)")
