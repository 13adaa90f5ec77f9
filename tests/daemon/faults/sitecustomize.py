"""On PYTHONPATH, this makes pages of certain heights break a decoder or a stage, in every process."""

import os
import resource
import signal
import time

from samehand.pipeline.intake.images import ImageFile
from samehand.stages.recogniser import Recogniser

CRASHES, HANGS, RAISES, RAISES_LATER = 201, 202, 203, 204
decode, classify, decide = ImageFile.page, Recogniser.classify, Recogniser.decide


def page(self, index):
    grey = decode(self, index)
    if len(grey) == CRASHES:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.kill(os.getpid(), signal.SIGSEGV)
    if len(grey) == HANGS:
        time.sleep(600)
    marks.append(len(grey))
    return grey


def faulty_classify(self, segmented, described):
    if marks[-1] == RAISES:
        raise ZeroDivisionError("planted")
    observation = classify(self, segmented, described)
    if marks[-1] == RAISES_LATER:
        observation.evidence.misfit[:] = RAISES_LATER
    return observation


def faulty_decide(self, pages, profile, values):
    if any(RAISES_LATER in page.evidence.misfit for page in pages):
        raise ZeroDivisionError("planted later")
    return decide(self, pages, profile, values)


marks = []
ImageFile.page, Recogniser.classify, Recogniser.decide = page, faulty_classify, faulty_decide
