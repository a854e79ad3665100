"""make acceptance [ARGS="motion toe"]: the checks and cases in ../shared whose commands hold those words."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
LIBRARIES = {"judge", "shape", "_common"}
GODOT = os.environ.get("GODOT") or shutil.which("godot") or "/var/tmp/digifit-godot/godot"
# Each runs with these arguments. Any other script runs once, with none.
VARIANTS = {
    "motion": ["--all", "", "--set game_character"],
    "layering": ["", *(f"--seed {seed}" for seed in range(1, 5)), "--firm"],
    "outfits": [
        *(f"--strict {option}" for option in ("", "--frame 10", "--frame 20", "--frame 30", "--morph 1")),
        "--set game_character",
    ],
    "ranger": ["", "--refit"],
    "hair": ["", "--mode OFFSET"],
    "crowd": [GODOT],
}


def run(script: Path, arguments: str) -> bool:
    start = time.monotonic()
    command = [sys.executable, str(script), *arguments.split()]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, errors="replace")
    lines = [line for line in done.stdout.splitlines() if "(limit" in line or line.startswith(("ok", "FAULT"))]
    figures = "; ".join(lines or (done.stdout + done.stderr).strip().splitlines()[-1:])
    verdict, seconds = "FAIL" if done.returncode else "pass", time.monotonic() - start
    print(f"{verdict} {seconds:4.0f} s  {script.stem} {arguments}: {figures}", flush=True)
    return not done.returncode


def main(words: list[str]) -> int:
    scripts = [script for script in sorted(SHARED.glob("*/*.py")) if script.stem not in LIBRARIES]
    if not scripts:
        print(f"Skipped: there are no checks in {SHARED}.")
    jobs = [(script, arguments) for script in scripts for arguments in VARIANTS.get(script.stem, [""])]
    jobs = [job for job in jobs if not words or any(word in f"{job[0].stem} {job[1]}" for word in words)]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as threads:
        passed = list(threads.map(lambda job: run(*job), jobs))
    print(f"{sum(passed)} passed, {len(passed) - sum(passed)} failed")
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
