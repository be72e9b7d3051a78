"""Usage: run.py BUILD [SECONDS]. Runs each fuzzer from fresh seeds.

Without a time it makes a fixed number of inputs, from a fixed seed. With one, it goes
on from the corpus that earlier runs left in BUILD.
"""

import io
import re
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

ROOT = Path(__file__).resolve().parents[2]
TABLES = [
    "1,2\n3,4.5\n",
    'title\n\nx;"y z"\r\n1,5;nan\r\n-2e3;inf\r\n',
    "sep=\t\n# note\n\tx\tw\n\t1\t2\n",
]


def saved(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def list_files():
    dense = np.array([[1, 0], [0, 2], [3, 4], [0, 0]])
    for dtype in ["?", "u1", ">i2", "u8", "f2", ">f8"]:
        yield b"n0" + saved(np.save, np.asfortranarray(dense.astype(dtype)))
    for option, table in enumerate(TABLES):
        for encoding in ["utf-8", "utf-16"]:
            yield b"c%d" % option + table.encode(encoding)
    matrix = scipy.sparse.coo_array(dense)
    square = matrix @ matrix.T
    for option, text in enumerate([dense, matrix * 0.5, square, square.toarray()]):
        yield b"m%d" % option + saved(scipy.io.mmwrite, text)
    for format in ["csr", "csc", "coo", "dia", "bsr"]:
        packed = saved(scipy.sparse.save_npz, matrix.asformat(format))
        archive = zipfile.ZipFile(io.BytesIO(packed))
        parts = [[name.encode(), archive.read(name)] for name in archive.namelist()]
        yield b"z0" + b"<|>".join(sum(parts, []))


def list_sources():
    for folder in ["examples", "bench", "test"]:
        for path in sorted((ROOT / folder).rglob("*.ing")):
            text = re.sub(rb"(?m)^ *#.*\n", b"", path.read_bytes())
            if b"import boost" not in text:
                yield text
    for page in sorted(ROOT.glob("docs/*.md")):
        yield from re.findall(
            rb"(?s)```ingot\n(?!import boost)(.*?)```", page.read_bytes()
        )


def list_words():
    """The manual's own, so that the fuzzer knows each keyword and function."""
    text = "".join((ROOT / f"docs/{n}.md").read_text() for n in ["language", "odes"])
    code = " ".join(re.findall(r"`([^`\n]+)`", text))
    return sorted(set(re.findall(r"[a-z_][a-z_0-9]+", code)))


def fuzz(name, seeds, runs):
    folder = build / f"fuzz-{name}"
    if not seconds:
        shutil.rmtree(folder, ignore_errors=True)
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    options = (
        [f"-max_total_time={seconds}"] if seconds else [f"-runs={runs}", "-seed=1"]
    )
    if name == "source":
        (folder / "words").write_text("".join(f'"{word}"\n' for word in list_words()))
        options.append("-dict=words")
    # A sparse matrix may have 2^28 empty rows, whose offsets take 2 GiB.
    options += ["-max_len=2048", "-timeout=120", "-rss_limit_mb=8192"]
    with open(folder / "log", "w") as log:
        program = build / "bin" / f"ingot-fuzz-{name}"
        status = subprocess.call([program, "corpus", *options], cwd=folder, stderr=log)
    lines = (folder / "log").read_text(errors="replace").splitlines()
    print(f"{folder}:", *lines[-60 if status else -1 :], sep="\n")
    return status


build, seconds = Path(sys.argv[1]), "".join(sys.argv[2:])
with ThreadPoolExecutor() as pool:
    statuses = pool.map(
        fuzz, ["files", "source"], [list_files(), list_sources()], [50_000, 10_000]
    )
sys.exit(any(statuses))
