"""How much of the quadratic field classifier's exact search its bound saves."""

import numpy as np

from samehand.pipeline.evaluation.fields import Bench, paste_fields
from samehand.pipeline.evaluation.studies import StudyOptions
from samehand.pipeline.terminal import print_table
from samehand.stages.adaptation.em import WriterGlyphs
from samehand.stages.adaptation.style import reliance
from samehand.stages.field.classifier import FieldGlyphs
from samehand.stages.field.paths import edges_by_field, viterbi
from samehand.stages.field.quadratic import fewest_field_errors

LENGTHS = (2, 3, 4, 5, 6)
FIELDS = 60


def run(options: StudyOptions) -> None:
    """The input is a set of digits. Every character keeps its whole shortlist, and no beam limits the search."""
    hands, rows = options.test_hands(), []
    for length in LENGTHS[: 2 if options.quick else None]:
        fields = paste_fields(hands, length)
        bench = Bench(fields[:: max(len(fields) // FIELDS, 1)], model=options.model or "default", type="digits")
        style, counts = bench.engine.model.style, []
        for evidence in (seen.observation.evidence for seen in bench.seen if seen.observation):
            path = list(viterbi(edges_by_field(evidence.lattice, 1)[0]).rows)
            if len(path) == length:
                classes, ones = evidence.classes[path], np.ones(evidence.classes[path].shape)
                writing = WriterGlyphs(style, evidence.features[path], classes, evidence.scores[path], ones[:, 0], ones)
                weights = reliance(writing.unadapted[1], style.own.shape[1])
                glyphs = FieldGlyphs(
                    style, style.prior, writing.u.reshape(*classes.shape, -1), classes, writing.scores, weights
                )
                tree = sum(classes.shape[1] ** depth for depth in range(1, length + 1))
                counts.append((tree, fewest_field_errors(glyphs, None).visited))
        tree, visited = np.mean(counts, axis=0)
        rows.append((length, round(tree), round(visited), f"{1 - visited / tree:.0%}"))
    print_table(("field length", "partial labellings", "scored", "pruned"), rows, "Mean for a field")
