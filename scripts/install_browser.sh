#!/bin/sh
# Make sure that the tests have Chromium, the programs that visitors use with the page, and the JavaScript clients.
set -e
missing=
command -v chromium >/dev/null || command -v chromium-browser >/dev/null || missing=chromium
needs_chromium=$missing
command -v nginx >/dev/null || missing="$missing nginx-light"
command -v soffice >/dev/null || missing="$missing libreoffice-calc-nogui"
command -v zsh >/dev/null || missing="$missing zsh"
if [ -n "$missing" ]; then
    if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
        apt-get update --quiet
        apt-get install --quiet --yes --no-install-recommends $missing
    else
        echo "The tests need Chromium on PATH, and some skip without nginx, LibreOffice or zsh." >&2
        echo "On Debian: sudo apt-get install $missing" >&2
        [ -z "$needs_chromium" ]
    fi
fi
if ! command -v npm >/dev/null; then
    echo "The tests need Node.js and npm. On Debian: sudo apt-get install npm" >&2
    exit 1
fi
npm install --prefix tests/app --no-package-lock --no-audit --no-fund --silent
npm install --prefix tests/service --no-package-lock --no-audit --no-fund --silent
