"""The classes of the bundled models. A user's own model may have any others."""

import string

DIGITS = string.digits
UPPER = string.ascii_uppercase
LOWER = string.ascii_lowercase
SEPARATORS = ".,-"
MARKS = SEPARATORS + "/+"
BLOT = "\ufffd"  # a crossed-out character, a scribble, or a sign outside the alphabet
BUNDLED = DIGITS + UPPER + LOWER + MARKS + BLOT

# What the bundled word recogniser reads.
ACCENTED = "àáâãäåāăąæçćčďđðèéêëēėęěğģìíîïīįķłľļñńňņòóôõöőøœřśšşșťțþùúûüūůűųýÿźżž"
FRACTIONS = {"½": "1/2", "¼": "1/4", "¾": "3/4"}
RING = "◯"  # stands before writing that is circled
PUNCTUATION = ".,-/+'\":;!?()[]=<>_#*%@&€£$°"
WORDS = (
    " " + DIGITS + UPPER + LOWER + ACCENTED + ACCENTED.upper() + "ßıİ" + PUNCTUATION + "".join(FRACTIONS) + RING + BLOT
)
