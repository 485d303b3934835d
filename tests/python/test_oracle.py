"""The engine gives the answers that an H100 gave: see tests/oracle."""

import json
import math

from oracle import answers
from oracle.operands import as_float, operands

H100 = json.loads(answers.RECORDED.read_text())
RECORD_AGAIN = "the questions have changed, so record the answers again"


def values(kind, word):
    if kind.endswith("x2"):
        return [as_float(kind[:-2], word & 0xFFFF), as_float(kind[:-2], word >> 16)]
    return [as_float(kind, word)]


def is_within(error, ours, theirs):
    if math.isnan(theirs):
        return math.isnan(ours)
    return math.isclose(ours, theirs, rel_tol=error[0], abs_tol=error[1])


def differences(form, answer):
    recorded = H100["instructions"][answers.name_of(form)]
    if not form.error:
        return [] if answer == recorded else [form.text]
    (kind,) = form.results
    return [
        f"{form.text} of {operands(form.operands[0], 0)[case]:x} gives {ours}, not {theirs}"
        for case, ours, theirs in zip(answers.SAMPLED, answer.split(), recorded.split())
        for pair in zip(values(kind, int(ours, 16)), values(kind, int(theirs, 16)))
        if not is_within(form.error, *pair)
    ]


def test_every_instruction_answers_as_on_an_h100(cpu):
    asked, results = answers.instruction_results(cpu)
    assert (asked, len(results)) == (H100["operands"], len(H100["instructions"])), RECORD_AGAIN
    wrong = [differences(form, answers.answer_of(form, words)) for form, words in results]
    assert [lines[0] for lines in wrong if lines] == []


def test_whole_kernels_answer_as_on_an_h100(cpu):
    asked, digests = answers.kernel_answers(cpu)
    assert asked == H100["kernel_source"], RECORD_AGAIN
    assert digests == H100["kernels"] and len(set(digests)) == len(digests)
