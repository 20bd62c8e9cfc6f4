import os
import subprocess
import sys

KERNEL = """
from pgm_pages._base.arrays import kernel

@kernel
def twice(number):
    return 2 * number

print(twice(21))
"""


def test_no_state_of_the_cache_fails_a_run(tmp_path):
    (script := tmp_path / "script.py").write_text(KERNEL)

    def run(**settings):
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | settings
        assert subprocess.check_output([sys.executable, script], env=settings).strip() == b"42"

    run()
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    run()
    assert index.stat().st_size
    index.unlink()
    index.mkdir()
    run()
    run(NUMBA_DISABLE_JIT="1")
