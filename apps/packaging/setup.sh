# Installs tools and libraries, from Debian's packages or from conda-forge. The scripts that source
# this run in the project's folder, and also under bash 3.2, which is macOS's.
# shellcheck shell=bash

jobs=$(getconf _NPROCESSORS_ONLN)

missing_packages() {
  local package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      echo "$package"
  done
}

# Whether these packages are there or can be installed, in versions that are new enough. That holds
# from Debian 12 and Ubuntu 24.04 on, which apt's own version tells from the older ones.
can_use_debian() {
  command -v apt-get >/dev/null &&
    dpkg --compare-versions "$(dpkg-query -W -f '${Version}' apt)" ge 2.6 &&
    { ((EUID == 0)) || command -v sudo >/dev/null || [[ -z $(missing_packages "$@") ]]; }
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so please install the equivalents of: $*" >&2
    return
  fi
  local missing as_root=env
  missing=$(missing_packages "$@" | xargs)
  [[ $missing ]] || return 0
  echo "Installing $missing"
  ((EUID == 0)) || as_root=sudo
  $as_root apt-get update -qq
  # shellcheck disable=SC2086
  $as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends $missing >/dev/null
}

# conda_packages PATTERN lists those of environment.yml whose line matches.
conda_packages() {
  sed -n '/^dependencies:/,$s/^  - //p' environment.yml | grep -E "$1" | awk '{print $1}'
}

# make_conda_env FOLDER PACKAGE…, where the folder's path is absolute.
make_conda_env() {
  local folder=$1 tool
  shift
  [[ $(cat "$folder/packages.txt" 2>/dev/null) != "$*" ]] || return 0
  echo "Installing $* from conda-forge"
  rm -rf "$folder"
  if tool=$(command -v micromamba || command -v mamba || command -v conda); then
    "$tool" create -q -y -p "$folder" --override-channels -c conda-forge "$@" >/dev/null
  else
    python3 -c 'import ensurepip' 2>/dev/null || install_packages ca-certificates python3-venv
    make_venv build/rattler python3 py-rattler
    build/rattler/bin/python apps/packaging/conda_env.py "$folder" "$@"
  fi
  # These headers are not everywhere on conda-forge. Where Debian has them, CMake need not fetch them.
  if ((EUID == 0)) && can_use_debian; then install_packages librandom123-dev libspectra-dev; fi
  echo "$*" >"$folder/packages.txt"
}

use_conda_env() {
  export CONDA_PREFIX=$1 PATH=$1/bin:$PATH CMAKE_PREFIX_PATH=$1 CXX=$1/bin/c++
  python=$1/bin/python
}

# make_venv FOLDER PYTHON REQUIREMENT…
make_venv() {
  local folder=$1 base=$2
  shift 2
  [[ $(cat "$folder/requirements.txt" 2>/dev/null) != "$*" ]] || return 0
  "$base" -m venv "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check "$@"
  echo "$*" >"$folder/requirements.txt"
}

# configure FOLDER [OPTIONS]
configure() {
  local folder=$1
  shift
  [[ -f $folder/CMakeCache.txt ]] || set -- -G Ninja "$@"
  cmake -S . -B "$folder" --log-level=NOTICE "$@"
}

# configure_with_python FOLDER [OPTIONS]
configure_with_python() {
  # shellcheck disable=SC2046
  make_venv "$1/venv" "$python" $(cat tests/requirements.txt)
  configure "$@" -DPLANTED_PYTHON=ON -DPython_EXECUTABLE="$PWD/$1/venv/bin/python"
}

# build_and_test FOLDER
build_and_test() {
  cmake --build "$1" -j "$jobs"
  ctest --test-dir "$1" -j "$jobs" --output-on-failure
  PLANTED_BUILD=$1 PYTHONPATH=$1/python "$1/venv/bin/pytest" -q -n "$jobs"
}
