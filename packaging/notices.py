"""Prints the licences of the crates that are linked into what is shipped.

Arguments choose another package or target, as for `cargo tree`.
"""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
NOTICE_NAMES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE")


def _cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, text=True)


def main() -> None:
    tree = _cargo("tree", "--edges", "normal,no-proc-macro", "--prefix", "none", *sys.argv[1:])
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = _cargo("metadata", "--format-version", "1", "--filter-platform", "host-tuple")
    users: defaultdict[str, list[str]] = defaultdict(list)
    for crate in json.loads(metadata)["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            files = sorted(Path(crate["manifest_path"]).parent.iterdir())
            notices = [f for f in files if f.is_file() and f.name.upper().startswith(NOTICE_NAMES)]
            texts = [file.read_text(errors="replace").strip() for file in notices]
            for text in texts or [f"Under {crate['license']}; the crate holds no notice."]:
                users[text].append(f"{crate['name']} {crate['version']}")
    for text, crates in users.items():
        print(f"\n{'=' * 80}\n{', '.join(crates)}\n\n{text}")


if __name__ == "__main__":
    main()
