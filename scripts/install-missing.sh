#!/bin/sh
# Usage: install-missing.sh build|test|lint
# Installs the Debian or Ubuntu packages that the purpose needs and the machine lacks.
set -eu

packages='make gcc libc6-dev libcjson-dev opencl-c-headers ocl-icd-libopencl1 libopenblas0'
for_tests='libcmocka-dev pkg-config binutils pocl-opencl-icd'
case $1 in
build) ;;
test) packages="$packages $for_tests" ;;
lint) packages="$packages $for_tests clang-format clang-tidy oclgrind shellcheck python3-venv" ;;
*) echo "install-missing.sh: unknown purpose $1" >&2 && exit 2 ;;
esac

if ! command -v apt-get > /dev/null; then
    echo "This is not Debian or Ubuntu. Going on as if it had the likes of: $packages"
    exit 0
fi

set --
for package in $packages; do
    dpkg-query -W -f '${Status}' "$package" 2> /dev/null | grep -q 'ok installed' ||
        set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0

echo "Installing $*"
sudo=
[ "$(id -u)" -eq 0 ] || sudo=sudo
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
