#!/usr/bin/env bash
# Reproduce a bundled checkpoint. Run it again after an interruption, and it goes on.
#
#   train-model.sh lstm|wav2vec2-phones|tacotron CORPORA WORK [options of `ctcdecode train`...]
#
# CORPORA is laid out as checkpoints/README.md says. The result is WORK/NAME.pt.
set -euo pipefail

if (($# < 3)); then
    echo "usage: $0 lstm|wav2vec2-phones|tacotron CORPORA WORK [train options...]" >&2
    exit 2
fi
name=$1 corpora=$(cd "$2" && pwd) work=$3
shift 3
mkdir -p "$work"

labelled=$work/model-labelled.tsv
# These labels are label.py's, which takes half an hour. They name files in clips/ beside them.
gzip -dc "$(dirname "$0")/model-labelled.tsv.gz" >"$labelled"
[[ -e $work/clips ]] || ln -s "$corpora/common_voice_untranscribed/clips" "$work/clips"
# Read books are the target, so they are heard twice in each epoch.
mixed=(train-clean-100 train-clean-100 "$corpora/common_voice/transcripts.tsv" "$labelled"
    "$corpora/cmu_arctic/transcripts.tsv")

case $name in
lstm)
    recipe=("${mixed[@]}" "$corpora/kathleen/transcripts.tsv"
        --epochs 20 --batch-seconds 280 --dropout 0.15)
    ;;
wav2vec2-phones)
    recipe=(train-clean-100 --tap 9 --tap 10 --epochs 5 --batch-seconds 100)
    ;;
tacotron)
    recipe=("${mixed[@]}" --epochs 4 --batch-seconds 160 --dropout 0.05 --attention 64
        --ctc-weight 0.6)
    ;;
*)
    echo "there is no bundled model called $name" >&2
    exit 2
    ;;
esac
common=(--root "$corpora" --valid dev-other --valid-limit 200 --resume "$@")
if [[ $name == tacotron ]]; then
    # After so few epochs it is still underfitted, and gains from ending on clean books alone.
    ctcdecode train "${recipe[@]}" --arch "$name" --output "$work/$name-mixed.pt" "${common[@]}"
    ctcdecode train train-clean-100 --init "$work/$name-mixed.pt" --epochs 2 --no-augment \
        --learning-rate 0.006 --output "$work/$name-clean.pt" "${common[@]}"
    python "$(dirname "$0")/amend.py" "$work/$name"{-mixed,-clean}.pt --output "$work/$name.pt"
else
    ctcdecode train "${recipe[@]}" --arch "$name" --output "$work/$name.pt" "${common[@]}"
fi
