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

# As in a plain clone: only Snakemake and what parsing needs, so that no job can borrow a package that its env lacks.
rm -rf .tools/launcher
.venv/bin/python -m venv .tools/launcher
.tools/launcher/bin/pip install --quiet --constraint requirements.lock snakemake numpy openpyxl xlrd
.tools/launcher/bin/snakemake --sdm conda --cores all --quiet rules host progress \
    --config results="$results" figures="{cases: {memobench: [Street_001]}}" # a strip has an env of its own
test -s "$results/tables/figures/memobench_strip.pdf"
.venv/bin/python tools/same_scores.py results "$results"
