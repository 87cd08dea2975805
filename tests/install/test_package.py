"""The wheel and `pip install git+file://` work in a new environment. Run by `make test-package`."""

import json
import os
import re
import subprocess
import tempfile
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# What a manylinux wheel may expect of the system.
BASE_LIBRARIES = r"ld-linux|lib(c|m|dl|rt|pthread|util|z|gcc_s|stdc\+\+)\.so"


class Environment:
    """A virtual environment with Crosswind, and nothing that leads back to the checkout."""

    def __init__(self, folder, requirement):
        self.folder = folder
        venv.create(folder / "venv", with_pip=True)
        self.run("pip", "install", "--no-compile", requirement)
        [self.site] = folder.glob("venv/lib/python*/site-packages")

    def run(self, program, *arguments, code=0):
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        finished = subprocess.run(
            [self.folder / "venv/bin" / program, *arguments],
            cwd=self.folder,
            env=variables | {"CROSSWIND_CACHE": str(self.folder / "cache")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert finished.returncode == code, finished.stdout
        return finished.stdout

    def printed(self, expression):
        return self.run("python", "-c", f"import crosswind, json; print({expression})")


def installed(requirement):
    """Not in pytest's folders, which outlive the run: an environment takes most of a gigabyte."""
    with tempfile.TemporaryDirectory() as folder:
        yield Environment(Path(folder), requirement)


def git(*arguments):
    return subprocess.check_output(["git", "-C", ROOT, *arguments], text=True).strip()


@pytest.fixture(scope="module")
def wheel():
    [file] = ROOT.glob("dist/*.whl")
    yield from installed(file)


@pytest.fixture(scope="module")
def source():
    address = f"git+{ROOT.as_uri()}@{git('rev-parse', 'HEAD')}"
    yield from installed(address)


@pytest.fixture(params=["wheel", "source"])
def environment(request):
    return request.getfixturevalue(request.param)


def test_the_demo_runs(environment):
    environment.run("crosswind", "demo", "--sf", "0.01")
    assert "q22" in (environment.folder / "demo/report.html").read_text()


def test_nothing_is_loaded_from_the_checkout(environment):
    assert f"{ROOT}/" not in environment.printed("open('/proc/self/maps').read(), crosswind")


def test_every_file_of_the_package_is_there(environment):
    tracked = git("ls-files", "python/crosswind", "workloads").splitlines()
    names = [name.removeprefix("python/crosswind/") for name in tracked]
    assert [name for name in names if not (environment.site / "crosswind" / name).exists()] == []


def test_a_plugin_builds_against_it(environment):
    build, prefix = environment.folder / "plugins", environment.run("crosswind", "prefix").strip()
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_COMPILER=clang++-19"]
    subprocess.check_call(["cmake", "-S", ROOT / "examples/plugins", "-B", build, *options])
    subprocess.check_call(["cmake", "--build", build, "--target", "best_filter"])
    plugin = ["--plugin", build / "libbest_filter.so", "--set", "sip=best_filter"]
    assert "best_filter" in environment.run("crosswind", "sql", *plugin, "-c", "show sip")


def test_it_knows_its_commit(environment):
    info = json.loads(environment.printed("json.dumps(crosswind.build_info())"))
    assert info["commit"] == git("rev-parse", "HEAD")
    assert info["compiler"].startswith("Clang 19.")


def test_the_wheel_brings_its_libraries(wheel):
    listing = subprocess.check_output(["ldd", *wheel.site.glob("_crosswind.*.so")], text=True)
    found = dict(re.findall(r"(\S+) => (\S+)", listing))
    assert any("LLVM" in name for name in found)
    outside = [name for name, file in found.items() if not file.startswith(str(wheel.site))]
    assert [name for name in outside if not re.match(BASE_LIBRARIES, name)] == []


def test_the_wheel_brings_their_licences(wheel):
    [folder] = wheel.site.glob("crosswind-*.dist-info/licenses/bundled")
    assert "LLVM" in (folder / "libllvm19.copyright").read_text()
    assert "Apache License" in (folder / "common-licenses/Apache-2.0").read_text()


def test_a_missing_library_is_named(wheel):
    [library] = wheel.site.glob("crosswind.libs/libre2*")
    hidden = library.rename(library.with_name("hidden"))
    try:
        output = wheel.run("crosswind", "sql", "-c", "select 1", code=1)
    finally:
        hidden.rename(library)
    assert f"Crosswind's engine cannot be loaded: {library.name}" in output
