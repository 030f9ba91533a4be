"""Whether memory and the time of small commands stay flat as the log grows."""

from dataclasses import replace

from scripts.benchmarks.harness import Bench, threecard

_SMALL = 1000
_QUICK_COMMANDS = ("replay 500", "receipt 500", "checkpoint", "games", "scoreboard", "new-game")


def _peaks(bench: Bench, games: int) -> tuple[str, dict[str, float]]:
    db, export = bench.new_store(), bench.folder / "export.jsonl"
    peaks = {
        "new-game --count": threecard("new-game", "--count", games, "--db", db),
        "audit": threecard("audit", "--db", db),
        "export": threecard("export", "-o", export, "--db", db),
        "verify": threecard("verify", export),
        "import": threecard("import", export, "--db", bench.new_store()),
    }
    export.unlink()
    return db, peaks


def scale(bench: Bench) -> None:
    _, tenth = _peaks(bench, bench.large // 10)
    large, whole = _peaks(bench, bench.large)
    for command, usage in whole.items():
        measure = f"peak memory of `{command}`, {bench.large:,} games against {bench.large // 10:,}"
        rate = f"{bench.large / usage.seconds:,.0f} games/s"
        bench.report(measure, usage.megabytes, tenth[command].megabytes, "MB", rate)

    threecard("new-game", "--count", _SMALL, "--db", small := bench.new_store())
    for command in _QUICK_COMMANDS:
        times = replace(bench, runs=3 * bench.runs).medians(
            *(
                lambda db=db, words=command: 1000 * threecard(*words.split(), "--db", db).seconds
                for db in (large, small)
            )
        )
        bench.report(f"`{command}`, {bench.large:,} games against {_SMALL:,}", *times, "ms")
