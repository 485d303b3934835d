#!/usr/bin/env bash
# Makes a bare Debian or Ubuntu ready for the labs. Run it as root.
set -euo pipefail
cd "$(dirname "$0")/.."

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
  binutils ca-certificates clangd cmake g++ gdb git ninja-build python3 python3-pip

# This fetches nvcc and builds the labs. It exits with 1 while tasks are left, which is no trouble.
python3 scripts/lab check --backend cpu || [ $? -eq 1 ]
test -e build/cpu/liblabs_runtime.a
