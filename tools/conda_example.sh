#!/usr/bin/env bash
# Scores the example afresh with each rule in its own env, and compares the scores with the local run's.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v conda >/dev/null; then
    if [ ! -x .tools/conda/condabin/conda ]; then
        command -v micromamba >/dev/null || { echo "Skipped: neither conda nor micromamba is installed."; exit 0; }
        micromamba create --yes --quiet --prefix "$PWD/.tools/conda" --override-channels --channel conda-forge conda
    fi
    export PATH="$PWD/.tools/conda/condabin:$PATH"
fi

results=.tools/conda-results
rm -rf "$results"
.venv/bin/worldgauge run
.venv/bin/worldgauge run --sdm conda --config results="$results"
.venv/bin/python tools/same_scores.py results "$results"
