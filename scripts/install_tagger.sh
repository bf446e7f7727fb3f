#!/bin/sh
# Install spaCy's English tagger for the given Python. It is not on PyPI, and ConceptX also works without it.
python=$1
"$python" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("en_core_web_sm"))' && exit 0

if command -v micromamba >/dev/null; then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    site=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
    micromamba create --quiet --yes --no-deps --prefix "$scratch/tagger" -c conda-forge spacy-model-en_core_web_sm &&
        find "$scratch/tagger" -name 'en_core_web_sm*' -prune -exec cp -RL {} "$site" \; && exit 0
fi
"$python" -m spacy download en_core_web_sm >/dev/null 2>&1 ||
    echo "The tagger could not be downloaded. Get it later with: $python -m spacy download en_core_web_sm" >&2
