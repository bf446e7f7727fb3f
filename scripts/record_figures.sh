#!/bin/sh
# Measure the shipped models, refit Perspective's scale, and write the cards. It takes about 35 minutes of two cores.
# Usage: sh scripts/record_figures.sh DATA LAST_RELEASE HARDWARE [STEP...]
# LAST_RELEASE holds that release's `starter` and `small`. Run the step `speed` on a quiet machine.
set -eu
data=$1 last=$2 hardware=$3 models=conceptx_hub/toxicity
shift 3
[ $# -gt 0 ] || set -- small starter multilingual compare languages scale speed cards

for step; do
    case $step in
    small | starter | multilingual)
        conceptx evaluate "$data/civil_comments" --model "$models/$step" --record civil_comments
        conceptx evaluate "$data/surge/toxicity_en.csv" --model "$models/$step" --record surge
        conceptx evaluate "$data/toxic_spans/trial.csv" --model "$models/$step" --record toxic_spans
        conceptx behaviour --hate "$data/hatexplain" --model "$models/$step" --record behaviour
        ;;
    compare)
        python -m benchmarks.quality "$data" "$models/starter" "$models/small" \
            --last-release "$last/starter" "$last/small" --int8 --record
        ;;
    languages)
        python -m benchmarks.languages "$data" --record
        python -m benchmarks.quality "$data" "$models/multilingual" --record
        python scripts/fit_perspective_scale.py "$data/civil_comments" "$data/wikipedia" --model multilingual
        ;;
    scale)
        python scripts/fit_perspective_scale.py "$data/civil_comments" "$data/wikipedia" \
            --recorded "$data/perspective/scores.parquet"
        ;;
    speed)
        for model in small multilingual; do
            python -m benchmarks.small "$data/civil_comments" --model $model --timed-rows 128 --memory-rows 400 --record "$hardware"
        done
        python -m benchmarks.toxicity "$data/civil_comments" --timed-rows 24 --rows 100 --memory-rows 20 --record "$hardware"
        ;;
    cards) python scripts/build_cards.py --only target concept onnx small multilingual ;;
    *) echo "Unknown step: $step" >&2 && exit 2 ;;
    esac
done
