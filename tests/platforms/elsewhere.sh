#!/usr/bin/env bash
# Runs a command in a copy of this checkout, on another platform's own Python from conda-forge.
#
#   elsewhere.sh windows make.bat test            in Windows' command prompt, under Wine
#   elsewhere.sh arm -m pytest tests/golden       Python's arguments, on 64-bit Arm under QEMU
#
# It needs x86-64 Linux, micromamba, and Debian's packages:
#   windows: wine wine64 binutils-mingw-w64-x86-64
#   arm:     qemu-user-static libc6-arm64-cross
# All that it installs and compiles stays in .venv-windows or .venv-arm.
set -euo pipefail
cd "$(dirname "$0")/../.."
platform=$1 home=$PWD/.venv-$1
shift

need() {
    for program; do
        command -v "$program" >/dev/null || { echo "$program is missing: see the top of $0" >&2; exit 1; }
    done
}

# fetch_python CONDA_PLATFORM
fetch_python() {
    [[ -e $home/fetched ]] && return
    rm -rf "$home/python"
    micromamba create --yes --quiet --prefix "$home/python" --platform "$1" --channel conda-forge python=3.11
    "${PYTHON:-python3}" -m venv "$home/tools"
    "$home/tools/bin/pip" install --quiet --constraint constraints.txt uv
    touch "$home/fetched"
}

# fetch_wheels WHEEL_PLATFORM SITE_PACKAGES REQUIREMENT...; from here it is many times quicker than emulated.
fetch_wheels() {
    [[ $(echo "$home"/python/conda-meta/python-3*) =~ python-([0-9.]+)-[^/]*$ ]]
    "$home/tools/bin/uv" pip install --quiet --python "$home/tools/bin/python" --python-version "${BASH_REMATCH[1]}" \
        --python-platform "$1" --target "$2" --only-binary :all: --constraint constraints.txt "${@:3}"
}

# copy_checkout FOLDER; its .venv is kept.
copy_checkout() {
    mkdir -p "$1"
    find "$1" -mindepth 1 -maxdepth 1 ! -name .venv -exec rm -rf {} +
    git ls-files -z --cached --others --exclude-standard |
        tar --create --ignore-failed-read --null --files-from - | tar --extract --directory "$1"
}

windows() {
    need micromamba wine x86_64-w64-mingw32-ld
    fetch_python win-64
    # A folder as Windows users have them, with a space and a letter outside ASCII.
    local copy="$home/wine/drive_c/Zoë's work"
    export LC_ALL=C.UTF-8 WINEPREFIX=$home/wine WINEDEBUG=-all WINEPATH="Z:$home/python/Library/bin"
    # Microsoft's C runtime, which Python brings, rather than Wine's; and no offer to install .NET or Gecko.
    export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree=;mshtml=;winemenubuilder.exe="
    # Wine does not know this machine's mirrors and certificates, so all that pip needs is fetched beforehand.
    [[ -e $home/prepared ]] || "$home/tools/bin/pip" download --quiet --dest "$home/wheels" hatchling editables
    unset DISPLAY
    export KMP_AFFINITY=disabled  # torch's OpenMP would call a function that Wine 8 lacks
    trap 'wineserver --kill || true' EXIT  # of this WINEPREFIX only
    if [[ ! -e $home/prepared ]]; then
        wine wineboot --init
        wine winecfg -v win10
        local system=$WINEPREFIX/drive_c/windows/system32
        cp "$home"/python/{ucrtbase,vcruntime140*,msvcp140*}.dll "$system"
        # Rust's standard library, as in pydantic-core, takes its random numbers from a DLL that
        # Wine 8 lacks. This one forwards the call to RtlGenRandom.
        printf '%s\n' "LIBRARY bcryptprimitives" EXPORTS "ProcessPrng = advapi32.SystemFunction036" > "$home/random.def"
        x86_64-w64-mingw32-as /dev/null -o "$home/empty.o"
        x86_64-w64-mingw32-ld --dll --entry 0 "$home"/{empty.o,random.def} -o "$system/bcryptprimitives.dll"
        touch "$home/prepared"
    fi
    copy_checkout "$copy"
    # Wine's Python does not start if its output is a file, hence the pipes.
    [[ -d $copy/.venv ]] || (cd "$copy" && : | wine "$home/python/python.exe" -m venv .venv 2>&1 | cat)
    fetch_wheels windows "$copy/.venv/Lib/site-packages" --requirement pyproject.toml --extra table --extra test
    cd "$copy"
    home=Z:${home//\//\\}
    export PYTHON="$home\\python\\python.exe" PIP_NO_INDEX=1 PIP_FIND_LINKS="$home\\wheels"
    # Every process under Wine holds the pipe open, so one that a test left behind must be ended.
    : | (trap 'wineserver --kill || true' EXIT; wine cmd /c "$@") 2>&1 | cat
}

arm() {
    need micromamba qemu-aarch64-static
    fetch_python linux-aarch64
    copy_checkout "$home/checkout"
    cd "$home/checkout"
    "$home/tools/bin/uv" build --quiet --wheel --clear --out-dir "$home/wheel"
    fetch_wheels aarch64-manylinux_2_28 "$home/python/lib/python3.11/site-packages" \
        --reinstall-package future-energy-env "$(echo "$home"/wheel/*.whl)[test]"
    FUTURE_ENERGY_CACHE=$home/compiled qemu-aarch64-static -L /usr/aarch64-linux-gnu "$home/python/bin/python3.11" "$@"
}

"$platform" "$@"
