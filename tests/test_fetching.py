"""CMake takes an installed header-only library, and otherwise fetches the pinned release."""

import hashlib
import shutil
import subprocess
from pathlib import Path

MODULES = Path(__file__).parents[1] / "framework" / "cmake"


def release(folder, name, answer):
    (folder / name / "include" / "toy").mkdir(parents=True)
    (folder / name / "include" / "toy" / "toy.h").write_text(f"const int answer = {answer};\n")
    (folder / name / "CMakeLists.txt").write_text("message(FATAL_ERROR not-to-be-built)\n")
    return Path(shutil.make_archive(folder / name, "gztar", folder, name))


def answer_with(folder, archive, digest, *options):
    shutil.rmtree(folder / "build", ignore_errors=True)
    (folder / "main.cpp").write_text("#include <toy/toy.h>\nint main() { return answer; }\n")
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22...3.31)
        project(user CXX)
        include({MODULES}/FindOrFetchHeaders.cmake)
        add_library(headers INTERFACE)
        planted_find_or_fetch(headers Toy 2 toy/toy.h {archive.as_uri()} {digest} TARGET toy)
        add_executable(user main.cpp)
        target_link_libraries(user headers)
    """)
    for words in (["-S", ".", "-B", "build", *options], ["--build", "build"]):
        if subprocess.run(["cmake", *words], cwd=folder).returncode != 0:
            return None
    return subprocess.run(folder / "build" / "user").returncode


def test_a_release_is_fetched_unless_a_new_enough_one_is_installed(tmp_path):
    archive = release(tmp_path, "pinned", 7)
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    assert answer_with(tmp_path, archive, digest) == 7
    assert answer_with(tmp_path, archive, "0" * 64) is None

    release(tmp_path, "installed", 5)
    package = tmp_path / "installed"
    for version, answer in [(3, 5), (1, 7)]:
        (package / "ToyConfig.cmake").write_text(f"""
            set(Toy_VERSION {version})
            add_library(toy INTERFACE IMPORTED)
            target_include_directories(toy INTERFACE {package}/include)
        """)
        assert answer_with(tmp_path, archive, digest, f"-DToy_DIR={package}") == answer
