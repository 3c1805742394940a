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
mixed=(train-clean-100 train-clean-100 "$corpora/common_voice/transcripts.tsv" "$labelled")
arctic=$corpora/cmu_arctic/transcripts.tsv
common=(--root "$corpora" --valid dev-other --valid-limit 200 --resume "$@")

stage() { # OUTPUT, then the arguments of `ctcdecode train`
    ctcdecode train "${@:2}" --output "$1" "${common[@]}"
}

amend() {
    python "$(dirname "$0")/amend.py" "$@" --output "$work/$name.pt"
}

first=$work/$name-first.pt more=$work/$name-more.pt clean=$work/$name-clean.pt
case $name in
lstm)
    stage "$first" "${mixed[@]}" "$arctic" "$corpora/kathleen/transcripts.tsv" \
        --epochs 20 --batch-seconds 280 --dropout 0.15
    stage "$more" "${mixed[@]}" --init "$first" --epochs 12 --batch-seconds 200 --learning-rate 0.01
    stage "$clean" train-clean-100 "$corpora/common_voice/transcripts.tsv" --init "$more" \
        --epochs 1 --batch-seconds 300 --learning-rate 0.002 --no-augment
    amend "$more" "$clean" --clock 0.28 0.12 # as the benchmark word_edges fits them
    ;;
wav2vec2-phones)
    stage "$work/$name.pt" train-clean-100 --arch "$name" --tap 9 --tap 10 \
        --epochs 5 --batch-seconds 100
    ;;
tacotron)
    stage "$first" "${mixed[@]}" "$arctic" --arch "$name" --epochs 4 --batch-seconds 160 \
        --dropout 0.05 --attention 64 --ctc-weight 0.6
    # After so few epochs it is still underfitted, and gains from ending on clean books alone.
    stage "$clean" train-clean-100 --init "$first" --epochs 2 --learning-rate 0.006 --no-augment
    amend "$first" "$clean"
    ;;
*)
    echo "there is no bundled model called $name" >&2
    exit 2
    ;;
esac
