#!/bin/sh
# Make sure that the tests have Chromium, and the JavaScript clients of the page and the service.
set -e
if ! command -v chromium >/dev/null && ! command -v chromium-browser >/dev/null; then
    if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
        echo "The tests need Chromium on PATH. On Debian: sudo apt-get install chromium" >&2
        exit 1
    fi
    apt-get update --quiet
    apt-get install --quiet --yes --no-install-recommends chromium
fi
if ! command -v npm >/dev/null; then
    echo "The tests need Node.js and npm. On Debian: sudo apt-get install npm" >&2
    exit 1
fi
npm install --prefix tests/app --no-package-lock --no-audit --no-fund --silent
npm install --prefix tests/service --no-package-lock --no-audit --no-fund --silent
