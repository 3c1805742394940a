"""Pairing hypothesis files with references, by id."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError, some
from ..text.phoneme_texts import are_ipa_texts, are_phoneme_texts, are_symbol_texts
from .edits import Transcribed
from .rule import Rule
from .transcripts import Transcripts, one_word_id, read_transcripts, same_run

log = logging.getLogger(__name__)


def read_hypotheses(paths: Sequence[Path]) -> Transcripts:
    """The parts of one run, merged."""
    merged = read_transcripts(paths[0])
    for path in paths[1:]:
        part = read_transcripts(path)
        if repeated := sorted(merged.texts.keys() & part.texts.keys()):
            raise InputError(f"{path}: duplicate ids ({some(repeated)}); give each part once")
        if merged.run and part.run and not same_run(merged.run, part.run):
            raise InputError(f"{path} was made with other options than {paths[0]}; score it alone")
        merged.texts |= part.texts
        merged.speakers |= part.speakers
        merged.errors |= part.errors
    return merged


def rule_for_files(
    references: Transcripts, hypotheses: Transcripts, metric: str | None, **given: bool
) -> Rule:
    """Results are scored as `eval` scored them, unless told otherwise."""
    earlier = hypotheses.run or {}
    sides = references.texts.values(), hypotheses.texts.values()
    if not metric and earlier.get("metric") in ("per", "wer", "cer"):
        metric = earlier["metric"]
    phonemes = any(are_phoneme_texts(side) or are_ipa_texts(side) for side in sides)
    metric = metric or ("per" if phonemes else "wer")
    other_phones = metric == "per" and all(map(are_symbol_texts, sides))
    return Rule(
        metric,
        stress=given["stress"] and earlier.get("stress") is not False,
        boundaries=given["boundaries"] or earlier.get("boundaries") is True,
        verbatim=given["verbatim"] or earlier.get("verbatim") is True or other_phones,
    )


def pair(
    rule: Rule, references: Transcripts, hypotheses: Transcripts
) -> tuple[list[Transcribed], list[str]]:
    """A row for each reference, and the ids of the hypotheses that have none."""
    texts = hypotheses.texts.copy()
    for name in sorted(references.texts.keys() - texts.keys()):  # trn and CTM change some ids
        if (written := one_word_id(name)) in texts and written not in references.texts:
            texts[name] = texts.pop(written)
    extra = [name for name in texts if name not in references.texts]
    if not references.texts or (extra and len(extra) == len(texts)):
        raise InputError(
            f"no id is in both files: the references have {some(references.texts, 2) or 'none'}, "
            f"the hypotheses {some(extra, 2) or 'none'}; start each line with its utterance's id"
        )
    if extra:
        log.warning(
            "%d hypotheses have no reference, and are left out: %s", len(extra), some(extra)
        )
    ids = list(references.texts)
    said = rule.convert(list(references.texts.values()))
    heard = rule.convert([texts.get(name, "") for name in ids])
    speakers = hypotheses.speakers | references.speakers
    errors = dict.fromkeys(references.texts.keys() - texts.keys(), "missing hypothesis")
    errors |= hypotheses.errors
    rows = map(Transcribed, ids, said, heard, map(speakers.get, ids), map(errors.get, ids))
    return list(rows), extra
