"""Each of scenarios.py's functions, in one process that has the simulated device."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

pytest.importorskip("torch")

HERE = Path(__file__).parent
SCENARIOS = re.findall(r"^def ([a-z]\w*)\(\):", (HERE / "scenarios.py").read_text("utf-8"), re.M)


@pytest.fixture(scope="module")
def process(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(HERE)
        patch.setenv("DROTHEORY_CACHE", str(tmp_path_factory.mktemp("cache")))
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield pool


@pytest.mark.parametrize("name", SCENARIOS)
def test_on_the_simulated_device(process, name):
    process.submit(exec, f"import scenarios; scenarios.{name}()", {}).result()
