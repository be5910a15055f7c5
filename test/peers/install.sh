#!/usr/bin/env bash
# Installs what `npm run test:peers` runs against, all inside this folder. Needs Python 3.11 and Go.
set -euo pipefail
cd "$(dirname "$0")"

npm ci --ignore-scripts --no-audit --prefer-offline --loglevel=error

[[ -x .venv/bin/pip ]] || python3 -m venv --clear .venv
.venv/bin/pip install --quiet --disable-pip-version-check --no-deps -r requirements.txt

go build -C servers/go -mod=readonly -o ../../.bin/words

# The conformance suite needs Node 22.
if (($(node -p 'parseInt(process.versions.node)') < 22)) && [[ ! -x .node/bin/node ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "The conformance suite needs Node 22. Run this on Node 22, or install micromamba." >&2
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$PWD/.node" --channel conda-forge nodejs=22
fi
