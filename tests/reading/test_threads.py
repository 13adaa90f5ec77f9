"""One Reader a thread, as the manual advises."""

import subprocess
import sys

from daemon.rig import drop

SCRIPT = """
import sys
from concurrent.futures import ThreadPoolExecutor
import samehand

def read(_):
    with samehand.Reader(type="image") as reader:
        return [(page.id, page.status) for _ in range(10) for page in reader.read(sys.argv[1])]

alone = read(None)
with ThreadPoolExecutor(4) as threads:
    assert list(threads.map(read, range(4))) == [alone] * 4
print(len(alone), {status for _, status in alone})
"""


def typed_pdf():
    """Four small pages of text, in fonts that PDFium must load and cache."""
    fonts = ("Helvetica", "Times-Roman", "Courier", "Times-BoldItalic")
    text = "".join(f"BT /F {4 + row % 5} Tf 5 {8 * row} Td (Sphinx of black quartz {row}) Tj ET\n" for row in range(12))
    pages = "".join(
        f"{4 + n} 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 120 100]/Contents 3 0 R"
        f"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/{font}>>>>>>>> endobj\n"
        for n, font in enumerate(fonts)
    )
    return (
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n"
        "2 0 obj <</Type/Pages/Count 4/Kids[4 0 R 5 0 R 6 0 R 7 0 R]>> endobj\n"
        f"3 0 obj <</Length {len(text)}>> stream\n{text}endstream endobj\n{pages}trailer <</Root 1 0 R>>\n%%EOF\n"
    ).encode()


def test_threads_read_a_pdf_with_text_alike(tmp_path):
    done = subprocess.run([sys.executable, "-c", SCRIPT, drop(tmp_path / "a.pdf", typed_pdf())], capture_output=True)
    assert (done.returncode, done.stdout.strip()) == (0, b"40 {'ok'}"), done.stderr.decode()
