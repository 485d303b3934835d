# For course forks: the tests on the CPU backend. No GPU is needed, and the build fetches nvcc.
name: labs
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        compiler: [g++, clang++]
    env:
      CXX: ${{ matrix.compiler }}
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y bubblewrap clang cmake g++ libgtest-dev python3-pip python3-venv
      - name: Let bubblewrap start
        run: |
          sudo install -m 644 scripts/bwrap.apparmor /etc/apparmor.d/bwrap
          sudo apparmor_parser -r /etc/apparmor.d/bwrap
      - run: scripts/lab test
